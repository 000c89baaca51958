"""Pons' sets of Connect Four positions: one thread, no book, the table kept through a set."""

import re
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import solver
from benchmarks.peers import bitbully, pons
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Flag, Measurement, Options, Suite
from games.base.errors import InputError
from games.base.text import quoted, whole_number, words

_SETS, _QUICK_SETS = "L2_R2,L1_R2:100,L1_R3:10", "L2_R2:20,L1_R2:3"
_WARM_UP_SECONDS = 1  # Long enough for the table to grow, which has machine code of its own.

DATA = Flag("--connect4-data", "DIR", "the folder of Pons' test sets, such as Test_L2_R2")
SETS = Flag("--connect4-sets", "SET[:N],...", f"the first N of each; default: {_SETS}")


def cases(options: Options) -> Iterator[Case]:
    for choice in words(SETS.text(options) or (_QUICK_SETS if options.quick else _SETS)):
        name, _, count = choice.partition(":")
        most = whole_number(count, f"the count for {name}", 1, sys.maxsize) if count else None
        positions, scores = zip(*read_set(DATA.path(options, f"Test_{name}"))[:most], strict=True)
        contestants = [
            ours(partial(solve, positions), warm_up=warm_up),
            Contestant("Pons", partial(pons.solve, options, positions)),
            *(
                Contestant(f"bitbully, {method}", partial(bitbully.solve, method, positions))
                for method in bitbully.METHODS
            ),
        ]
        yield Case(name, contestants, expected=scores, positions=len(positions))


def read_set(path: Path) -> list[tuple[str, int]]:
    rows = []
    for line in path.read_text("utf-8-sig", errors="replace").strip().splitlines() or [""]:
        if not (match := re.fullmatch(r"\s*([1-7]+)\s+(-?[0-9]+)\s*", line)):
            raise InputError(f"{path} should have lines like '4453 -2', not {quoted(line)}")
        rows.append((match[1], int(match[2])))
    return rows


def warm_up() -> Measurement:
    result = solver.solve(solver.load("connect4"), threads=1, seconds=_WARM_UP_SECONDS)
    return Measurement([], result.seconds)


def solve(positions: Sequence[str]) -> Measurement:
    prover = solver.Solver(solver.load("connect4"), threads=1)
    prover.solve("112233")  # A win in one, because the first call loads the code.
    start = time.perf_counter()
    results = [*map(prover.solve, positions)]
    seconds = time.perf_counter() - start
    return Measurement([*map(score, positions, results)], seconds, sum(r.nodes for r in results))


def score(moves: str, result: "solver.Result") -> float:
    """Pons' score: 22 less the winner's stones at the end, signed for the player to move."""
    stones = (len(moves) + (result.plies or 0) + 1) // 2
    return result.lower * (22 - stones)


SUITE = Suite("connect4", "solve Pons' Connect Four positions", cases, [DATA, SETS, pons.FLAG])
