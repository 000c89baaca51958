"""Rules with lists and sets, beside the same games on bit masks: the time of a million nodes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.suite import Case, Contestant, Measurement, Options, Suite
from benchmarks.suites.bare_rules import solve
from benchmarks.suites.compiling import EXAMPLES

_GAMES = Path(__file__).parents[1] / "games"
_PAIRS = {
    "Hex 5x5": (f"{EXAMPLES}/hex.py:5", f"{_GAMES}/hex_bits.py:5"),
    "Gobblers": (f"{_GAMES}/gobblers.py", f"{_GAMES}/gobblers_bits.py"),
    "Quoridor 5x5": (f"{_GAMES}/quoridor.py:5,2", f"{_GAMES}/quoridor_bits.py:5,2"),
}
_SECONDS, _BRIEFLY = 5, 0.2


def cases(options: Options) -> Iterator[Case]:
    def contestant(name: str, game: str) -> Contestant:
        measure = partial(million_nodes, options.scratch, game)
        seconds = _BRIEFLY if options.quick else _SECONDS
        is_ours = name == "solver"
        return Contestant(name, partial(measure, seconds), partial(measure, _BRIEFLY), is_ours)

    for name, (written, bits) in [*_PAIRS.items()][: 1 if options.quick else None]:
        yield Case(name, [contestant("solver", written), contestant("on bit masks", bits)])


def million_nodes(scratch: Path, game: str, seconds: float) -> Measurement:
    """With a database chosen, the search alone runs."""
    found = solve(scratch, game, "--seconds", seconds, "--database", 0)
    each = found.seconds / (found.nodes or 1)
    return replace(found, answers=[], seconds=1e6 * each, is_comparable=False)


SUITE = Suite("as-written", "search rules that use lists and sets", cases, by_default=False)
