"""Exact values of two-player games, from rules written in plain Python.

>>> import solver
>>> solver.solve(solver.load("tictactoe")).outcome
'draw'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from games.catalog import load
    from games.errors import InputError, LimitError, RulesError, SolverError
    from games.game import Game, Notation, Repetition
    from games.position import Position, read_position
    from solver import blotto, db
    from solver.counting.counts import Count, count
    from solver.engine.compiled import Kernels, compile
    from solver.engine.results import Interrupted, Result
    from solver.engine.searching import Searcher, search
    from solver.engine.solving import Solver, solve
    from solver.simultaneous.matrices import MatrixSolution, solve_matrix
    from solver.simultaneous.normal_form import normal_form
    from solver.simultaneous.normal_form_result import NormalForm
    from solver.table import Table

__all__ = [
    "Count",
    "Game",
    "InputError",
    "Interrupted",
    "Kernels",
    "LimitError",
    "MatrixSolution",
    "NormalForm",
    "Notation",
    "Position",
    "Repetition",
    "Result",
    "RulesError",
    "Searcher",
    "Solver",
    "SolverError",
    "Table",
    "blotto",
    "compile",
    "count",
    "db",
    "load",
    "normal_form",
    "read_position",
    "search",
    "solve",
    "solve_matrix",
]

# Importing Numba takes most of a second, so each name is imported when it is first used.
_HOMES = {
    "games.catalog": ["load"],
    "games.errors": ["InputError", "LimitError", "RulesError", "SolverError"],
    "games.game": ["Game", "Notation", "Repetition"],
    "games.position": ["Position", "read_position"],
    "solver.counting.counts": ["Count", "count"],
    "solver.engine.compiled": ["Kernels", "compile"],
    "solver.engine.results": ["Interrupted", "Result"],
    "solver.engine.searching": ["Searcher", "search"],
    "solver.engine.solving": ["Solver", "solve"],
    "solver.simultaneous.matrices": ["MatrixSolution", "solve_matrix"],
    "solver.simultaneous.normal_form": ["normal_form"],
    "solver.simultaneous.normal_form_result": ["NormalForm"],
    "solver.table": ["Table"],
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'solver' has no attribute {name!r}")
    home = next((module for module, names in _HOMES.items() if name in names), None)
    globals()[name] = (
        getattr(import_module(home), name) if home else import_module(f"solver.{name}")
    )
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
