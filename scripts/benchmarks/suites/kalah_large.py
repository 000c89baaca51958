"""What a new user waits for: the command on all cores, with nothing compiled or stored."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.processes import run
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_VALUES = {
    "kalah:6,4,capture=empty": 10,
    "kalah:6,4,capture=standard": 8,
    "kalah:6,5,capture=empty": 12,
    "kalah:6,5,capture=standard": 10,
    "kalah:5,6,capture=empty": 2,
}
_QUICK_VALUES = {"kalah:4,3,capture=empty": 8}


def cases(options: Options) -> Iterator[Case]:
    for game, value in (_QUICK_VALUES if options.quick else _VALUES).items():
        contestant = Contestant("solver, all cores", partial(solve, game), is_ours=True)
        yield Case(game, [contestant], expected=[value])


def solve(game: str) -> Measurement:
    with TemporaryDirectory() as cache:
        finished = run(
            sys.executable, "-m", "solver", "solve", game, "--json", NUMBA_CACHE_DIR=cache
        )
    result = json.loads(finished.output)
    return Measurement(
        [int(result["value"])], finished.seconds, result["nodes"], finished.peak_bytes
    )


SUITE = Suite("kalah-large", "solve up to Kalah(6,5) from nothing", cases, by_default=False)
