"""Domineering: one player lays dominoes down, the other across, and the last to move wins."""

import numpy as np

import solver
from solver.bits import bit, lowest_bit, popcount


def domineering(rows=5, columns=5):
    if min(rows, columns) < 1 or rows * (columns + 1) > 63:
        raise ValueError("rows * (columns + 1) must be from 2 to 63")
    steps = (columns + 1, 1)  # A spare column keeps a domino from wrapping round the edge.
    board = sum(bit(row * steps[0] + column) for row in range(rows) for column in range(columns))

    def moves(state, out):  # A state is the empty cells, then whose turn it is.
        places = state[0] & state[0] >> steps[state[1]]
        count = popcount(places)
        for index in range(count):
            out[index] = lowest_bit(places)
            places &= places - 1
        return count

    def play(state, move):
        state[0] ^= bit(move) | bit(move + steps[state[1]])
        state[1] ^= 1

    return solver.Game(
        initial=np.array([board, 0]),
        player=lambda state: state[1],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[1] == 1 else -1,
    )
