"""Connect Three, with generator expressions."""

import itertools

import numpy as np

import solver

ROWS, COLS = 4, 4


def lines():
    for r, c in itertools.product(range(ROWS), range(COLS)):
        for dr, dc in [(0, 1), (1, 0), (1, 1), (1, -1)]:
            if 0 <= r + 2 * dr < ROWS and 0 <= c + 2 * dc < COLS:
                yield [(r + i * dr, c + i * dc) for i in range(3)]


LINES = list(lines())


def has_won(board, who):
    return any(all(board[r][c] == who for r, c in line) for line in LINES)


def turn(board):
    return int((board != 0).sum()) % 2


def moves(board):
    if has_won(board, 1) or has_won(board, -1):
        return
    yield from (c for c in range(COLS) if board[0, c] == 0)


def play(board, col):
    row = next(r for r in reversed(range(ROWS)) if not board[r, col])
    board[row, col] = [1, -1][turn(board)]


game = solver.Game(
    initial=np.zeros((ROWS, COLS), np.int8),
    player=turn,
    moves=moves,
    play=play,
    score=lambda b: 1 if has_won(b, 1) else -1 if has_won(b, -1) else 0,
)
