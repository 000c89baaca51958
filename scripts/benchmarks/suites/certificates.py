"""Writing certificates and checking them. The answer to writing one is its bytes."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import solver
from benchmarks.processes import ours
from benchmarks.suite import Case, Measurement, Options, Suite

_EXAMPLES = Path(__file__).parents[2] / "examples"
_SMALL = ["tictactoe", "mnk:4,4,4", "kalah:4,4", "connect4:5,5"]
_FILES = ["domineering.py:6,6", "othello.py:4,6", "morris.py", "morris.py:true,false"]
_LARGE = {  # What each leans on, and a small game of its kind to warm up with.
    "kalah:6,4": ("key,bounds,endgames", "kalah:6,3"),
    "kalah:6,4,capture=empty": ("key,bounds,endgames", "kalah:6,3,capture=empty"),
    "connect4": ("key,bounds", "connect4:4,4"),
}


def cases(options: Options) -> Iterator[Case]:
    games = {name: ("", name) for name in [*_SMALL, *(str(_EXAMPLES / file) for file in _FILES)]}
    for game, (trust, small) in (games if options.quick else games | _LARGE).items():
        name, warm = Path(game).name, Path(options.scratch, "warm.cert")
        path, first = Path(options.scratch, "timed.cert"), partial(write, small, trust, warm)
        yield Case(f"{name}, writing", [ours(partial(write, game, trust, path), warm_up=first)])
        second = partial(check, small, trust, warm)
        yield Case(
            f"{name}, checking", [ours(partial(check, game, trust, path), warm_up=second)], [True]
        )


def write(name: str, trust: str, path: Path) -> Measurement:
    """The time includes the solve, of the outcome alone where that is all that is certified."""
    game, start = solver.load(name), time.perf_counter()
    result = solver.solve(game, certificate=path, trust=trust, outcome_only=game.is_win_loss)
    return Measurement([path.stat().st_size], time.perf_counter() - start, result.nodes)


def check(name: str, trust: str, path: Path) -> Measurement:
    verdict = solver.verify(solver.load(name), path, trust=trust)
    return Measurement([verdict.passed], verdict.seconds, verdict.positions)


SUITE = Suite("certificates", "write and check certificates", cases, by_default=False)
