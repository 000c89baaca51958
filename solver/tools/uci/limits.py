"""Reading the words after ``go``, and sharing out the clock."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from games.base.text import quoted

_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "movetime", "depth", "mate", "nodes")
_KEYWORDS = (*_NUMBERS, "infinite", "ponder")
_MOVES_PLANNED = 30
_MAX_SHARE_OF_CLOCK = 0.5
_SHARE_FOR_COMPILING = 0.25


@dataclass(frozen=True)
class Limits:
    """When one search must end."""

    seconds: float
    max_wait: float
    """How long the move can wait for an engine that is still compiling."""
    depth: int | None
    nodes: float
    moves: tuple[str, ...]
    """The only moves to search, or none for all."""
    seeks_mate: bool
    waits_for_stop: bool

    @property
    def is_endless(self) -> bool:
        """Whether nothing but ``stop`` is sure to bring a move."""
        is_unbounded = self.depth is None and self.seconds == self.nodes == math.inf
        return self.waits_for_stop or is_unbounded


def read_limits(
    words: Sequence[str], mover: int, overhead: float, complain: Callable[[str], None]
) -> Limits:
    """The limits in the words after ``go``. ``overhead`` is the seconds that each move loses."""
    given: dict[str, int] = {}
    for name, text in zip(words, [*words, ""][1:], strict=True):
        if name in _NUMBERS and (number := re.fullmatch(r"([+-]?[0-9]{1,18})(\.[0-9]*)?", text)):
            given[name] = max(0, int(number[1]))
        elif name in _NUMBERS:
            complain(f"{name} must be a whole number, not {quoted(text)}")
            given[name] = 0  # The GUI expects an answer, so a quick one is better than none.

    seconds = max_wait = max(0.0, given.get("movetime", math.inf) / 1000 - overhead)
    clock, increment = ("wtime", "winc") if mover == 0 else ("btime", "binc")
    if clock in given:
        left = given[clock] / 1000
        share = share_of(left, given.get(increment, 0) / 1000, given.get("movestogo", 0), overhead)
        seconds = min(seconds, share)
        spare = left - _MOVES_PLANNED * overhead
        max_wait = min(max_wait, max(share, spare * _SHARE_FOR_COMPILING))

    depth = 2 * given["mate"] - 1 if "mate" in given else given.get("depth")
    waits_for_stop = "infinite" in words or "ponder" in words
    listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
    return Limits(
        seconds=seconds,
        max_wait=max_wait,
        depth=None if depth is None else max(1, depth),
        nodes=given.get("nodes", math.inf),
        moves=(*takewhile(lambda word: word not in _KEYWORDS, listed),),
        seeks_mate="mate" in given,
        waits_for_stop=waits_for_stop,
    )


def share_of(left: float, increment: float, moves_to_go: int, overhead: float) -> float:
    """The seconds for this move: an even share of all that the coming moves can spend."""
    moves = min(moves_to_go or _MOVES_PLANNED, _MOVES_PLANNED)
    spendable = left + increment * (moves - 1) - overhead * (moves + 2)
    return max(0.0, min(spendable / moves, (left - overhead) * _MAX_SHARE_OF_CLOCK))
