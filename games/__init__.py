"""Rules, notation and heuristics, in plain Python. Nothing here searches or imports Numba."""

__version__ = "0.3.0"
