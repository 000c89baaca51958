"""Hexapawn, with a closure that appends."""

import numpy as np

import solver


def moves(state):
    board, me = state[:9].reshape(3, 3), state[9]
    if 1 in board[0] or 2 in board[2]:
        return []
    ahead = -1 if me == 0 else 1
    found = []

    def go(r, c, dc, wanted):
        if 0 <= c + dc < 3 and board[r + ahead][c + dc] == wanted:
            found.append(((r, c), (r + ahead, c + dc)))

    for (r, c), piece in np.ndenumerate(board):
        if piece == me + 1:
            go(r, c, 0, 0)
            go(r, c, -1, 2 - me)
            go(r, c, 1, 2 - me)
    return found


def play(state, move):
    board = state[:9].reshape(3, 3)
    (r, c), target = move
    board[target] = board[r, c]
    board[r, c] = 0
    state[9] ^= 1


game = solver.Game(
    initial=[2] * 3 + [0] * 3 + [1] * 3 + [0],
    player=lambda s: s[9],
    moves=moves,
    play=play,
    score=lambda s: 1 if s[9] else -1,
)
