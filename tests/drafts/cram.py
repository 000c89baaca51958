"""Cram, with masks, and a flag in each move."""

import numpy as np

import solver


def moves(state):
    board = state[:-1]
    across = (board[:, :-1] == 0) & (board[:, 1:] == 0)
    down = (board[:-1] == 0) & (board[1:] == 0)
    return [(r, c, True) for r, c in zip(*across.nonzero(), strict=False)] + [
        (r, c, False) for r, c in np.argwhere(down)
    ]


def play(state, move):
    r, c, is_across = move
    size = (1,) * 2
    if is_across:
        state[r, c : c + 2] = size[0]
    else:
        state[r : r + 2, c] = 1
    state[-1, 0] ^= 1


game = solver.Game(
    initial=np.zeros((4, 4), dtype=bool),
    player=lambda s: int(s[-1, 0]),
    moves=moves,
    play=play,
    score=lambda s: 1 if s[-1, 0] else -1,
)
