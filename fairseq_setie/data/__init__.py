"""From annotated files to training examples: splits, augmentation and statistics."""
