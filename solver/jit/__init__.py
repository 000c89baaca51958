"""Compiling plain Python functions with Numba, with a disk cache that cannot go stale."""
