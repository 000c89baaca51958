"""The optional hooks of Kalah: its key, bounds, move order and heuristic."""

from collections.abc import Callable

import numpy as np

from games.base.bits import extract, select, shift_right, swap_bytes, word
from games.base.contract import NO_KEY, Heuristic, State, valuing_ends
from games.kalah.rules import (
    EVERY_BYTE,
    MAX_SEEDS,
    OTHER,
    OTHER_STORE,
    OWN,
    OWN_STORE,
    PLAYER,
    final_margin,
    in_play,
    is_over,
    pit,
    seeds,
)

_FEWEST_BITS_A_PIT = 5
_LOW_SEVEN = 0x7F * EVERY_BYTE

# The weights of the move order, fitted to the nodes of thousands of random middle games.
_EXTRA_TURN, _GAINED, _THREATENED, _NEARER_THE_STORE = 170, 37, 5, 3
# A pit after the move, by where its last seed would fall: on the mover's side, and on the other.
_STAYS, _GOES_AGAIN, _CROSSES = (5, -14), (16, -22), (0, -9)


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


def _empty_pits(side: int) -> int:
    """A mask of the bytes that are zero: adding 127 carries into the top bit of the others."""
    return 255 * shift_right(~((side & _LOW_SEVEN) + _LOW_SEVEN | side | _LOW_SEVEN), 7)


def _prospects(holes: int, index: int, count: int) -> tuple[int, int, int]:
    """What a pit adds to a move's priority, on either side, and a mask of where it would land."""
    last, lap = index + count, 2 * holes + 1
    own, other = _STAYS if last < holes else _GOES_AGAIN if last == holes else _CROSSES
    lands = word(255 << 8 * (last % lap)) if count <= lap and last % lap < holes else 0
    return (own + count, other - count, lands) if count else (0, 0, 0)


def make_priority(holes: int) -> Callable[[State, int, State], int]:
    counts = range(MAX_SEEDS + 1)
    prospects = np.array([[_prospects(holes, at, n) for n in counts] for at in range(holes)])
    own_worth, other_worth, lands = (
        np.ascontiguousarray(each) for each in prospects.transpose(2, 0, 1)
    )

    def priority(state: State, move: int, child: State) -> int:
        """Extra turns and large captures. Then threats and few replies, which shrink a proof."""
        own, other, worth, reached = child[OTHER], child[OWN], 0, 0
        for index in range(holes):
            worth += own_worth[index, pit(own, index)] + other_worth[index, pit(other, index)]
            reached |= lands[index, pit(own, index)]
        opposite = shift_right(swap_bytes(other), 64 - 8 * holes)
        worth += _THREATENED * seeds(opposite & reached & _empty_pits(own))
        worth += _GAINED * (child[OTHER_STORE] - state[OWN_STORE]) + _NEARER_THE_STORE * move
        return select(child[PLAYER] == state[PLAYER], _EXTRA_TURN + move, worth)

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
