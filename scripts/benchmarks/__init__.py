"""The benchmark's harness and suites. ``docs/internals/performance.md`` describes the method.

A child's peak memory counts its parent's, so nothing here imports NumPy or Numba at the top.
"""
