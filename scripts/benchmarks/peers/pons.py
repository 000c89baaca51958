"""Pascal Pons' Connect Four solver."""

from collections.abc import Sequence

from benchmarks.processes import run
from benchmarks.suite import Flag, Measurement, Options

FLAG = Flag("--pons", "PATH", "Pons' c4solver")


def solve(options: Options, positions: Sequence[str]) -> Measurement:
    program = FLAG.path(options)
    start_up = run(program).seconds
    finished = run(program, feed="".join(f"{moves}\n" for moves in positions))
    scores = [int(line.split()[-1]) for line in finished.output.splitlines()]
    return Measurement(scores, max(0, finished.seconds - start_up), peak_bytes=finished.peak_bytes)
