"""Chomp, with a starred assignment."""

import numpy as np

import solver


def moves(rows):
    *heights, _turn = rows
    return [(r, c) for r, width in enumerate(heights) for c in range(width) if (r, c) != (0, 0)]


def play(rows, move):
    r, c = move
    rows[r:-1] = np.minimum(rows[r:-1], c)
    rows[-1] = not rows[-1]


game = solver.Game(
    initial=[4, 4, 4, 0],
    player=lambda s: s[-1],
    moves=moves,
    play=play,
    score=lambda s: (-1, 1)[s[-1]],
)
