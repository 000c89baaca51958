"""Geoffrey Irving's Kalah programs. They know only the ``empty`` rule."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.processes import Finished, run
from benchmarks.suite import Flag, Measurement, Options

FLAG = Flag("--irving", "DIR", "the folder that holds Irving's generator and kalah-s")
RULE = "empty"

_ENTRY_BITS, _TABLE_BITS, _PROBING_TABLE_BITS = 4, 24, 16


def build(options: Options, seeds: int, probes: Sequence[str]) -> Measurement:
    finished = _generate(options, seeds)
    # His entries are too narrow for the largest values, so only his search can read them all.
    searches = [search(options, seeds, probe, _PROBING_TABLE_BITS) for probe in probes]
    answers = [search.answers[0] for search in searches]
    return Measurement(answers, finished.seconds, peak_bytes=finished.peak_bytes)


def search(options: Options, seeds: int, position: str, bits: int = _TABLE_BITS) -> Measurement:
    program, database = FLAG.path(options, "kalah-s"), _database(options, seeds)
    if not database.exists():
        _generate(options, seeds)
    finished = run(program, "-t", bits, "-e", seeds, "-E", database, "p", *position.split())
    # His own clock leaves out loading the database. From a minute up it reads like 1:05.
    clock = reversed(finished.number_after("Thinking time:").split(":"))
    return Measurement(
        answers=[int(finished.number_after(", r"))],
        seconds=sum(float(part) * 60**place for place, part in enumerate(clock)),
        nodes=int(finished.number_after("Nodes searched:")),
        peak_bytes=finished.peak_bytes,
    )


def _database(options: Options, seeds: int) -> Path:
    return Path(options.scratch, f"irving-{seeds}.dat")


def _generate(options: Options, seeds: int) -> Finished:
    draft = Path(options.scratch, "irving-draft.dat")
    draft.unlink(missing_ok=True)
    finished = run(FLAG.path(options, "generator"), draft, feed=f"{_ENTRY_BITS}\nc {seeds}\nq\n")
    draft.replace(_database(options, seeds))
    return finished
