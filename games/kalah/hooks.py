"""The optional hooks of Kalah: its key, bounds, move order and heuristic."""

from collections.abc import Callable

from games.base.bits import extract, popcount, select
from games.base.contract import NO_KEY, Heuristic, State, valuing_ends
from games.kalah.rules import (
    EVERY_BYTE,
    OTHER,
    OTHER_STORE,
    OWN,
    OWN_STORE,
    PLAYER,
    final_margin,
    in_play,
    is_over,
)

_FEWEST_BITS_A_PIT = 5
_EXTRA_TURN = 1 << 16
_LOW_SEVEN = 0x7F * EVERY_BYTE


def banked(state: State) -> int:
    return int(state[OWN_STORE] - state[OTHER_STORE])


def make_key(holes: int) -> Callable[[State], int] | Callable[[State], tuple[int, int]]:
    """The pits alone: neither the stores nor the mover's name changes the rest of the game."""
    pit_bits = min(8, 31 // holes)
    kept = sum(((1 << pit_bits) - 1) << 8 * index for index in range(holes))

    def both_sides(state: State) -> tuple[int, int]:
        return state[OWN], state[OTHER]

    def packed_sides(state: State) -> int:
        if (state[OWN] | state[OTHER]) & ~kept:
            # A pit this full does not fit in a one-word key. It is rare, so such positions go
            # without the table, and all other entries are half the size.
            return NO_KEY
        return extract(state[OWN], kept) << 32 | extract(state[OTHER], kept)

    return packed_sides if pit_bits >= _FEWEST_BITS_A_PIT else both_sides


def bounds(state: State) -> tuple[int, int]:
    if is_over(state):
        return final_margin(state), final_margin(state)
    return banked(state) - in_play(state), banked(state) + in_play(state)


def _filled(side: int) -> int:
    """How many bytes are not zero: adding 127 carries into the top bit of those."""
    return popcount(((side & _LOW_SEVEN) + _LOW_SEVEN | side) & ~_LOW_SEVEN)


def make_priority(holes: int) -> Callable[[State, int, State], int]:
    to_the_store = sum(holes - index << 8 * index for index in range(holes))

    def extra_turns(side: int) -> int:
        return holes - _filled(side ^ to_the_store)

    def priority(state: State, move: int, child: State) -> int:
        """Extra turns first. Then seeds gained, and few replies, which make a proof small."""
        own, other = child[OTHER], child[OWN]
        tempo = extra_turns(own) - extra_turns(other)
        gain = child[OTHER_STORE] - state[OWN_STORE]
        worth = 8 * gain - 4 * _filled(other) + 2 * tempo + _filled(own)
        return select(child[PLAYER] == state[PLAYER], _EXTRA_TURN, worth) + move

    return priority


def store_difference(state: State) -> float:
    """The difference of the stores over all the seeds."""
    return float(banked(state) / max(1, in_play(state) + state[OWN_STORE] + state[OTHER_STORE]))


def make_margin(bounds: Callable[[State], tuple[int, int]]) -> Heuristic:
    @valuing_ends
    def margin(state: State) -> float:
        """Like ``store_difference``, but a finished game is worth its final margin."""
        lower, upper = bounds(state)
        total = in_play(state) + state[OWN_STORE] + state[OTHER_STORE]
        return float((lower if lower == upper else banked(state)) / max(1, total))

    return margin
