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
    from solver.counting.sizes import Sizes, sizes
    from solver.databases.solutions import Solution, solve_all
    from solver.engine.compiled import Kernels, compile
    from solver.engine.results import Interrupted, Result
    from solver.engine.searching import Searcher, search
    from solver.engine.solving import Solver, solve
    from solver.experiments.against_theory import time_against_theory
    from solver.experiments.timings import Timings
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
    "Sizes",
    "Solution",
    "Solver",
    "SolverError",
    "Table",
    "Timings",
    "blotto",
    "compile",
    "count",
    "db",
    "load",
    "normal_form",
    "read_position",
    "search",
    "sizes",
    "solve",
    "solve_all",
    "solve_matrix",
    "time_against_theory",
]

# Importing Numba takes most of a second, so each name is imported when it is first used.
_HOMES = {
    "games.catalog": ["load"],
    "games.errors": ["InputError", "LimitError", "RulesError", "SolverError"],
    "games.game": ["Game", "Notation", "Repetition"],
    "games.position": ["Position", "read_position"],
    "solver.counting.counts": ["Count", "count"],
    "solver.databases.solutions": ["Solution", "solve_all"],
    "solver.counting.sizes": ["Sizes", "sizes"],
    "solver.engine.compiled": ["Kernels", "compile"],
    "solver.engine.results": ["Interrupted", "Result"],
    "solver.engine.searching": ["Searcher", "search"],
    "solver.engine.solving": ["Solver", "solve"],
    "solver.experiments.against_theory": ["time_against_theory"],
    "solver.experiments.timings": ["Timings"],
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
