"""Games written from a seed, compiled, and compared with a naive solver."""
