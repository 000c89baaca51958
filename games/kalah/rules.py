"""Kalah's rules.

A state is five words, seen by the player to move::

    OWN, OTHER              a side's pits, one byte each, in sowing order from the low byte
    OWN_STORE, OTHER_STORE  the seeds in each store
    PLAYER                  0 or 1

           OTHER: byte 5  4  3  2  1  0
    OTHER_STORE                            OWN_STORE
           OWN:   byte 0  1  2  3  4  5

A move is a pit's byte. Sowing is then two additions, looked up by pit and number of seeds.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from games.base.bits import select, word
from games.base.contract import FIRST, MoveList, State

OWN, OTHER, OWN_STORE, OTHER_STORE, PLAYER = range(5)
MAX_HOLES = 8
MAX_SEEDS = 255
EVERY_BYTE = 0x0101010101010101

# The columns of the sowing table. LAST counts own pits, then the store, then the other's pits.
ADD_OWN, ADD_OTHER, STORED, LAST = range(4)


def pit(side: int, index: int) -> int:
    """The seeds in one pit of a side."""
    return side >> 8 * index & 255


def pits(side: int) -> tuple[int, ...]:
    """The seeds in each pit of a side, in sowing order. A narrower board's last pits are empty."""
    near = pit(side, 0), pit(side, 1), pit(side, 2), pit(side, 3)
    return (*near, pit(side, 4), pit(side, 5), pit(side, 6), pit(side, 7))


def seeds(side: int) -> int:
    """The seeds on a side: the multiplication sums every byte into the top one."""
    return side * EVERY_BYTE >> 56 & 255


def in_play(state: State) -> int:
    """The seeds not yet in a store."""
    return seeds(state[OWN] + state[OTHER])


def is_over(state: State) -> bool:
    """The game ends when either side is empty."""
    return bool(state[OWN] == 0 or state[OTHER] == 0)


def player(state: State) -> int:
    return int(state[PLAYER])


def final_margin(state: State) -> int:
    """The mover's margin once each player has kept the seeds on their own side."""
    return int(state[OWN_STORE] + seeds(state[OWN]) - state[OTHER_STORE] - seeds(state[OTHER]))


def score(state: State) -> int:
    return final_margin(state) if state[PLAYER] == FIRST else -final_margin(state)


def make_moves(holes: int) -> Callable[[State, MoveList], int]:
    def moves(state: State, out: MoveList) -> int:
        if is_over(state):
            return 0
        own, count = state[OWN], 0
        for index in range(holes):
            out[count] = index  # Writing first and counting after avoids a branch.
            count += pit(own, index) != 0
        return count

    return moves


def make_play(holes: int, captures_empty: bool) -> Callable[[State, int], None]:
    sowings = tabulate_sowing(holes)

    def play(state: State, move: int) -> None:
        sowing = sowings[move, pit(state[OWN], move)]
        own, other = state[OWN] + sowing[ADD_OWN], state[OTHER] + sowing[ADD_OTHER]
        store, last = state[OWN_STORE] + sowing[STORED], sowing[LAST]
        landing = min(last, holes - 1)
        facing = holes - 1 - landing
        taken = pit(other, facing)
        captures = (last < holes) & (pit(own, landing) == 1) & (captures_empty | (taken > 0))
        store += select(captures, taken + 1, 0)
        own -= select(captures, 1 << 8 * landing, 0)
        other -= select(captures, taken << 8 * facing, 0)

        passes, other_store = last != holes, state[OTHER_STORE]
        state[OWN], state[OTHER] = select(passes, other, own), select(passes, own, other)
        state[OWN_STORE] = select(passes, other_store, store)
        state[OTHER_STORE] = select(passes, store, other_store)
        state[PLAYER] ^= passes

    return play


def make_state(pits: Sequence[Sequence[int]], stores: Sequence[int], mover: int) -> State:
    """A state from the first and the second player's pits and stores."""
    sides = [_side(pits[mover]), _side(pits[1 - mover])]
    return np.array([*sides, stores[mover], stores[1 - mover], mover], np.int64)


def _side(row: Sequence[int]) -> int:
    return word(sum(count << 8 * index for index, count in enumerate(row)))


@cache
def tabulate_sowing(holes: int, *, from_any_pit: bool = False) -> NDArray[np.int64]:
    """What sowing does, for each of the mover's pits, or every place, and each number of seeds."""
    ring = 2 * holes + 1  # Every place but the opponent's store.
    table = np.zeros((ring if from_any_pit else holes, MAX_SEEDS + 1, 4), np.int64)
    for start in range(len(table)):
        change = [0] * ring
        for count in range(1, MAX_SEEDS + 1):
            last = (start + count) % ring
            change[start] -= 1
            change[last] += 1
            own, other = _side(change[:holes]), _side(change[holes + 1 :])
            table[start, count] = own, other, change[holes], last
    return table
