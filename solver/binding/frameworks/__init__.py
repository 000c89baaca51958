"""Games written for other frameworks, as ordinary games whose rules run as Python.

Nothing here imports Numba, nor any framework until one of its games is asked for.
"""
