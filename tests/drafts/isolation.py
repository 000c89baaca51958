"""Knights' Isolation, with an optional tuple and a sort by key."""

import itertools

import numpy as np

import solver

N = 4
JUMPS = {(a, b) for a in (-2, -1, 1, 2) for b in (-2, -1, 1, 2) if abs(a) != abs(b)}


def find(board, piece):
    rows, cols = np.nonzero(board[:N] == piece)
    return (rows[0], cols[0]) if len(rows) else None


def moves(board):
    here = find(board, board[N, 0] + 1)
    if here is None:
        return [
            (r, c)
            for r, c in itertools.product(range(N), repeat=2)
            if board[r, c] == 0 and (r < 2 or board[N, 0])
        ]
    r, c = here
    options = [
        (r + a, c + b)
        for a, b in JUMPS
        if min(r + a, c + b) >= 0 and max(r + a, c + b) < N and board[r + a, c + b] == 0
    ]
    return sorted(options, key=lambda m: abs(m[0] - 1.5) + abs(m[1] - 1.5))


def play(board, move):
    me = board[N, 0] + 1
    if old := find(board, me):
        board[old] = 3
    board[move] = me
    board[N, 0] = 2 - me


game = solver.Game(
    initial=np.zeros((N + 1, N), dtype=np.int8),
    player=lambda b: b[N, 0],
    moves=moves,
    play=play,
    score=lambda b: 1 if b[N, 0] else -1,
)
