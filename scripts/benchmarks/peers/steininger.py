"""Christophe Steininger's Connect Four solver. Its settings and its position are compiled in."""

import re

from benchmarks.processes import run
from benchmarks.suite import Failed, Flag, Measurement, Options

FLAG = Flag("--steininger", "PATH", "Steininger's c4, built for one thread")
GAME = "connect4"


def solve(options: Options) -> Measurement:
    """The empty board. A score of 1 is a win with the last stone, so it holds the distance too."""
    finished = run(FLAG.path(options), LC_ALL="C")  # Other locales group the digits.
    if not re.search(r"7 x 6 board.* and 1 threads", finished.output):
        raise Failed("build it for a 7 x 6 board and one thread")
    return Measurement(
        answers=[int(finished.number_after("Final strong score is"))],
        seconds=float(finished.number_after("Time to solve")),
        nodes=int(finished.number_after("Total")),
        peak_bytes=finished.peak_bytes,
    )
