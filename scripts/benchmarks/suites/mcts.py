"""Plain UCT on Connect Four: the same playouts from the same positions, on one thread."""

import math
import time
from collections.abc import Iterator, Sequence
from functools import partial

import solver
from benchmarks.peers import open_spiel
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_EXPLORATION = math.sqrt(2)
# The columns played, and the one move that any sound UCT settles on: the centre, then three blocks.
_POSITIONS = {"": 4, "12121": 1, "41424": 4, "17273": 4}


def cases(options: Options) -> Iterator[Case]:
    positions, playouts = [*_POSITIONS], 20_000 if options.quick else 100_000
    contestants = [
        ours(partial(choose, positions, playouts), warm_up=partial(choose, positions, 1)),
        Contestant("OpenSpiel", partial(open_spiel.mcts, positions, playouts, _EXPLORATION)),
    ]
    expected = [*_POSITIONS.values()]
    yield Case(f"{playouts:,} playouts", contestants, expected, positions=len(positions))


def choose(positions: Sequence[str], playouts: int) -> Measurement:
    game = solver.load("connect4")
    agent = solver.agent(game, f"mcts,playouts={playouts},exploration={_EXPLORATION}")
    roots = [solver.read_position(game, moves=[*columns]) for columns in positions]
    start = time.perf_counter()
    columns_chosen = [int(agent(root)) for root in roots]
    return Measurement(columns_chosen, time.perf_counter() - start, playouts * len(roots))


SUITE = Suite("mcts", "make UCT's playouts on Connect Four", cases)
