"""Exact values of two-player games, from rules written in plain Python.

>>> import solver
>>> solver.solve(solver.load("tictactoe")).outcome
'draw'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from solver.shadowing import require_own_games as _require_own_games

if TYPE_CHECKING:
    from games.catalog import load
    from games.errors import InputError, LimitError, RulesError, SolverError
    from games.game import NO_KEY, Game, Notation, Repetition, loss_in, share, win_in
    from games.position import Position, read_position
    from solver import bits, blotto, db, yahtzee
    from solver.checking.results import Check, Fault
    from solver.counting.counts import Count, count
    from solver.counting.go import legal_go_positions
    from solver.counting.sizes import Sizes, sizes
    from solver.engine.compiled import Kernels, compile
    from solver.engine.results import Interrupted, Result
    from solver.engine.searching import Searcher, search
    from solver.experiments.against_theory import time_against_theory
    from solver.experiments.labelling.grading import Blunder, Grade, grade
    from solver.experiments.labelling.labels import Labels, label
    from solver.experiments.labelling.sampling import sample
    from solver.experiments.matches.playing import match
    from solver.experiments.matches.results import Match
    from solver.experiments.sweeps.results import Sweep
    from solver.experiments.sweeps.sweeping import sweep
    from solver.experiments.timings import Timings
    from solver.experiments.trees.picture import Tree
    from solver.experiments.trees.tracing import tree
    from solver.files import Rejection
    from solver.full_check import check
    from solver.jobs.checkpoint import CheckpointSummary, read_checkpoint
    from solver.playing.agents import agent
    from solver.simultaneous.matrices import MatrixSolution, solve_matrix
    from solver.simultaneous.normal_form import normal_form
    from solver.simultaneous.normal_form_result import NormalForm
    from solver.solutions.solution import Solution, solve_all
    from solver.solving import Solver, solve
    from solver.table import Table

__all__ = [
    "NO_KEY",
    "Blunder",
    "Check",
    "CheckpointSummary",
    "Count",
    "Fault",
    "Game",
    "Grade",
    "InputError",
    "Interrupted",
    "Kernels",
    "Labels",
    "LimitError",
    "Match",
    "MatrixSolution",
    "NormalForm",
    "Notation",
    "Position",
    "Rejection",
    "Repetition",
    "Result",
    "RulesError",
    "Searcher",
    "Sizes",
    "Solution",
    "Solver",
    "SolverError",
    "Sweep",
    "Table",
    "Timings",
    "Tree",
    "agent",
    "bits",
    "blotto",
    "check",
    "compile",
    "count",
    "db",
    "grade",
    "label",
    "legal_go_positions",
    "load",
    "loss_in",
    "match",
    "normal_form",
    "read_checkpoint",
    "read_position",
    "sample",
    "search",
    "share",
    "sizes",
    "solve",
    "solve_all",
    "solve_matrix",
    "sweep",
    "time_against_theory",
    "tree",
    "win_in",
    "yahtzee",
]

_require_own_games()

# Importing Numba takes most of a second, so each name is imported when it is first used.
_HOMES = {
    "games.catalog": ["load"],
    "games.errors": ["InputError", "LimitError", "RulesError", "SolverError"],
    "games.game": ["NO_KEY", "Game", "Notation", "Repetition", "loss_in", "share", "win_in"],
    "solver.full_check": ["check"],
    "solver.checking.results": ["Check", "Fault"],
    "games.position": ["Position", "read_position"],
    "solver.counting.counts": ["Count", "count"],
    "solver.counting.go": ["legal_go_positions"],
    "solver.solutions.solution": ["Solution", "solve_all"],
    "solver.counting.sizes": ["Sizes", "sizes"],
    "solver.engine.compiled": ["Kernels", "compile"],
    "solver.engine.results": ["Interrupted", "Result"],
    "solver.engine.searching": ["Searcher", "search"],
    "solver.solving": ["Solver", "solve"],
    "solver.experiments.against_theory": ["time_against_theory"],
    "solver.experiments.timings": ["Timings"],
    "solver.playing.agents": ["agent"],
    "solver.experiments.trees.picture": ["Tree"],
    "solver.experiments.trees.tracing": ["tree"],
    "solver.experiments.matches.playing": ["match"],
    "solver.experiments.matches.results": ["Match"],
    "solver.experiments.sweeps.sweeping": ["sweep"],
    "solver.experiments.sweeps.results": ["Sweep"],
    "solver.simultaneous.matrices": ["MatrixSolution", "solve_matrix"],
    "solver.simultaneous.normal_form": ["normal_form"],
    "solver.simultaneous.normal_form_result": ["NormalForm"],
    "solver.experiments.labelling.labels": ["Labels", "label"],
    "solver.experiments.labelling.sampling": ["sample"],
    "solver.experiments.labelling.grading": ["Blunder", "Grade", "grade"],
    "solver.jobs.checkpoint": ["CheckpointSummary", "read_checkpoint"],
    "solver.files": ["Rejection"],
    "solver.table": ["Table"],
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'solver' has no attribute {name!r}")
    home = next((module for module, names in _HOMES.items() if name in names), None)
    globals()[name] = (
        getattr(import_module(home), name) if home else import_module(f"solver.{name}")
    )
    if name == "Game":  # Rules may say solver.win_in, and the compiler sees only what is loaded.
        for helper in ("NO_KEY", "bits", "loss_in", "share", "win_in"):
            __getattr__(helper)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
