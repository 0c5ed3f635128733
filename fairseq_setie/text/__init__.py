"""From text to the windows of token ids that a model reads."""
