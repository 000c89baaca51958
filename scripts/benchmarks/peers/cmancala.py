"""Alexander Kurtz's CMancala, in its API mode, which uses no opening book and prints no times."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from benchmarks.processes import Finished, run
from benchmarks.suite import Flag, Measurement, Options

FLAG = Flag("--cmancala", "PATH", "CMancala's Mancala program")
RULE = "standard"

_TABLE_BITS = 26
_TRIVIAL = "1 0 0 0 0 0 0 1 0 0 0 0 0 0"


def build(options: Options, seeds: int, probes: Sequence[str]) -> Measurement:
    shutil.rmtree(_folder(options, seeds), ignore_errors=True)
    finished = _ask(options, seeds)
    answers = _values(_ask(options, seeds, *probes))
    return Measurement(answers, finished.seconds, peak_bytes=finished.peak_bytes)


def search(options: Options, seeds: int, position: str) -> Measurement:
    _ask(options, seeds)  # Builds the database, unless an earlier run has left it.
    start_up = _ask(options, seeds, _TRIVIAL).seconds  # Loading that, and clearing the table.
    finished = _ask(options, seeds, position)
    seconds = max(0, finished.seconds - start_up)
    return Measurement(_values(finished), seconds, peak_bytes=finished.peak_bytes)


def _folder(options: Options, seeds: int) -> Path:
    """Where it runs, and so where it keeps its database."""
    return Path(options.scratch, f"cmancala-{seeds}")


def _ask(options: Options, seeds: int, *positions: str) -> Finished:
    program, folder = FLAG.path(options), _folder(options, seeds)
    folder.mkdir(exist_ok=True)
    feed = "".join(f"SOLVE {_code(position)}\n" for position in positions)
    return run(program, "--api", "--egdb", seeds, "--cache", _TABLE_BITS, feed=feed, cwd=folder)


def _code(position: str) -> str:
    """A byte for each pit and store, above one bit that is set when the first player is to move."""
    cells = int.from_bytes(bytes(map(int, position.split())), "little")
    return f"{cells << 1 | 1:027x}"


def _values(finished: Finished) -> list[int]:
    return [int(value) for value in re.findall(r"OK EVAL (-?\d+)", finished.output)]
