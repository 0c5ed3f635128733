"""A model behind HTTP, as `setie serve` runs it. All but `limits` needs the `serve` extra."""
