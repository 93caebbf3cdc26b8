"""The correlation filter: features, kernels, filters and size."""
