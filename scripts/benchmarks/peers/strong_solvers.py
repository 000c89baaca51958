"""Programs that solve every position of one game. Each is timed whole, with writing its file."""

import threading

from benchmarks.processes import run
from benchmarks.suite import Flag, Measurement, Options

GENTB = Flag("--gentb", "PATH", "the program gentb of Clausecker's dobutsu")
GOBBLET = Flag("--gobblet", "PATH", "Possibly Wrong's solver of Gobblet Gobblers")
PATIENCE = Flag("--patience", "SECONDS", "give up on either of those after so long")
_RULES = "3 2 1\n"  # Three sizes, two pieces of each, which may move.
_A_GAME = "-1 0\n-1 3\n-1 1\n-1 4\n-2 2\n"


def _patience(options: Options) -> float:
    return float(PATIENCE.text(options) or threading.TIMEOUT_MAX)


def gentb(options: Options, threads: int) -> Measurement:
    """It numbers positions in its own way, so its counts are not ours, and it gives no answer."""
    finished = run(GENTB.path(options), "-j", threads, "dobutsu.tb", patience=_patience(options))
    return Measurement([], finished.seconds, None, finished.peak_bytes, is_comparable=False)


def gobblet(options: Options) -> Measurement:
    """It has one thread. Once it has solved the game, it ends only when one has been played."""
    finished = run(GOBBLET.path(options), feed=_RULES + _A_GAME, patience=_patience(options))
    found = int(finished.number_after("found"))
    return Measurement([], finished.seconds, found, finished.peak_bytes, is_comparable=False)
