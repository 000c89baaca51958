"""Any Kalah solver that speaks the protocol in ``docs/internals/performance.md``."""

import json
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.processes import run
from benchmarks.suite import Flag, Measurement, Options

FLAG = Flag(
    "--yardstick", "PATH", "a Kalah program that speaks docs/internals/performance.md's protocol"
)

_TABLE_BITS = 24


def build(options: Options, rule: str, seeds: int, probes: Sequence[str]) -> Measurement:
    seconds, answers = _ask(options, rule, seeds, probes)
    return replace(answers, seconds=seconds, nodes=None)


def search(options: Options, rule: str, seeds: int, position: str) -> Measurement:
    return _ask(options, rule, seeds, [position])[1]


def _ask(
    options: Options, rule: str, seeds: int, positions: Sequence[str]
) -> tuple[float, Measurement]:
    """The database's seconds, and the searches."""
    feed = "".join(f"{position}\n" for position in positions)
    finished = run(FLAG.path(options), rule, seeds, _TABLE_BITS, feed=feed)
    database, *searches = map(json.loads, finished.output.splitlines())
    return float(database["seconds"]), Measurement(
        answers=[int(search["value"]) for search in searches],
        seconds=sum(search["seconds"] for search in searches),
        nodes=sum(search["nodes"] for search in searches),
        peak_bytes=finished.peak_bytes,
    )
