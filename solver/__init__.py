"""Exact values of two-player games, from rules written in plain Python.

>>> import solver
>>> solver.solve(solver.load("tictactoe")).outcome
'draw'
"""

import lazy_loader as _lazy_loader

from solver.support.shadowing import require_own_games as _require_own_games

_require_own_games()

from games import __version__ as __version__  # noqa: E402

# Importing Numba takes most of a second, so each name in __init__.pyi is imported on first use.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
