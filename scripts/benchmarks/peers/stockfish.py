"""The Stockfish chess engine."""

from benchmarks.processes import run
from benchmarks.suite import Flag, Measurement, Options

FLAG = Flag("--stockfish", "PATH", "the Stockfish program")


def perft(options: Options, fen: str, depth: int) -> Measurement:
    program = FLAG.path(options)
    start_up = run(program, feed=f"position fen {fen}\ngo perft 1\nquit\n").seconds
    finished = run(program, feed=f"position fen {fen}\ngo perft {depth}\nquit\n")
    lines = int(finished.output.partition("Nodes searched:")[2])
    return Measurement([lines], max(0, finished.seconds - start_up), lines, finished.peak_bytes)
