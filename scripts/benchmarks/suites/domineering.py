"""A user's own game: the example Domineering, against the same game in easyAI."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import solver
from benchmarks.peers import easyai
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_EXAMPLE = Path(__file__).parents[2] / "examples" / "domineering.py"
_VALUES = {4: 1, 5: -1, 6: 1}
_LARGEST_FOR_EASYAI = 5


def cases(options: Options) -> Iterator[Case]:
    for side in [4] if options.quick else [5, 6]:
        for question, peer in (("winner", easyai.depth_first), ("distance", easyai.negamax)):
            job = partial(solve, side, outcome_only=question == "winner")
            contestants = [ours(job, warm_up=job)]
            if side <= _LARGEST_FOR_EASYAI:
                contestants.append(Contestant("easyAI", partial(peer, side)))
            yield Case(f"{side}x{side}, {question}", contestants, expected=[_VALUES[side]])


def solve(side: int, outcome_only: bool) -> Measurement:
    game = solver.load(f"{_EXAMPLE}:{side},{side}")
    result = solver.solve(game, outcome_only=outcome_only, threads=1)
    return Measurement([result.lower], result.seconds, result.nodes)


SUITE = Suite("domineering", "solve a game from a user's file", cases)
