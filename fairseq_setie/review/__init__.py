"""Where an annotator's time is best spent: the texts to label next, and the labels to check again."""
