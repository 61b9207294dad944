"""The algorithms, one module each, and the kernels they share."""
