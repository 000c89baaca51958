"""Rules, notation and heuristics, in plain Python. Nothing here searches or imports Numba."""
