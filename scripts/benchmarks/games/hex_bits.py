"""Hex on bit masks, with a spare column so that no shift wraps round."""

import numpy as np

import solver
from solver.bits import lowest_bit


def hex_game(size=5):
    width = size + 1
    top, left = (1 << size) - 1, sum(1 << row * width for row in range(size))
    starts, ends = (top, left), (top << width * (size - 1), left << size - 1)

    def is_connected(state, who):
        found, before = state[who] & starts[who], 0
        while found != before:
            before = found
            for step in (1, width - 1, width):
                found |= (found << step | found >> step) & state[who]
        return found & ends[who] != 0

    def moves(state, out):
        if is_connected(state, 1 - state[2]):
            return 0
        empty, count = top * left & ~state[0] & ~state[1], 0
        while empty:
            out[count], count, empty = lowest_bit(empty), count + 1, empty & empty - 1
        return count

    def play(state, move):
        state[state[2]] |= 1 << move
        state[2] ^= 1

    return solver.Game(
        initial=np.zeros(3, dtype=int),
        player=lambda state: state[2],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[2] else -1,
    )
