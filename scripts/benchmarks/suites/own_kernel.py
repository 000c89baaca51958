"""A user's alpha-beta with the table, whose every step is checked, beside our own."""

import runpy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import solver
from benchmarks.processes import ours
from benchmarks.suite import Case, Measurement, Options, Suite

_EXAMPLES = Path(__file__).parents[2] / "examples"
_DEPTHS = {"kalah:6,4": 12, "connect4": 12, "chess": 6, str(_EXAMPLES / "othello.py:6,6"): 15}


def cases(options: Options) -> Iterator[Case]:
    for game, depth in _DEPTHS.items():
        plies = depth // 2 if options.quick else depth
        contestants = [
            ours(partial(search, game, plies, is_users), warm_up=partial(search, game, 1, is_users))
            for is_users in (False, True)
        ]
        contestants[1] = replace(contestants[1], name="a user's", is_ours=False)
        yield Case(f"{Path(game).name} to depth {plies}", contestants)


def search(game: str, depth: int, is_users: bool) -> Measurement:
    """The nodes are among the answers, so the two must agree on them."""
    mine = runpy.run_path(str(_EXAMPLES / "my_alpha_beta.py"))["my_alpha_beta"]
    algorithm = mine if is_users else "table-alpha-beta"
    result = solver.search(solver.load(game), depth=depth, algorithm=algorithm)
    return Measurement([result.value or 0, result.nodes], result.seconds, result.nodes)


SUITE = Suite("own-kernel", "run a user's alpha-beta beside ours", cases)
