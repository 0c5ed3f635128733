"""What models and re-rankers share: devices, kernels, packed batches, and loading from `transformers`."""
