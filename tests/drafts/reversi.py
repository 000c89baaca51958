"""Reversi, with helpers that return empty lists."""

import itertools

import numpy as np

import solver

N = 4
DIRS = [d for d in itertools.product((-1, 0, 1), repeat=2) if d != (0, 0)]
PASS = (-1, -1)


def flips(board, r, c, me):
    if board[r, c]:
        return []
    result = []
    for dr, dc in DIRS:
        run, y, x = [], r + dr, c + dc
        while 0 <= y < N and 0 <= x < N and board[y, x] == -me:
            run.append((y, x))
            y, x = y + dr, x + dc
        if run and 0 <= y < N and 0 <= x < N and board[y, x] == me:
            result += run
    return result


def legal(board, me):
    return [(r, c) for r in range(N) for c in range(N) if flips(board, r, c, me)]


def moves(board):
    me = board[N, 0]
    if mine := legal(board, me):
        return mine
    return [PASS] if legal(board, -me) else []


def play(board, move):
    me = board[N, 0]
    if move != PASS:
        for cell in [*flips(board, *move, me), move]:
            board[cell] = me
    board[N, 0] = -me


start = np.zeros((N + 1, N), dtype=int)
start[1:3, 1:3] = [[-1, 1], [1, -1]]
start[N, 0] = 1
game = solver.Game(
    initial=start,
    player=lambda b: 0 if b[N, 0] == 1 else 1,
    moves=moves,
    play=play,
    score=lambda b: b[:N].sum(),
    max_score=16,
)
