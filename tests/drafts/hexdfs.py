"""Hex, with a recursive inner function."""

import numpy as np

import solver

N = 3


def neighbours(r, c):
    for dr, dc in ((0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1)):
        if 0 <= r + dr < N and 0 <= c + dc < N:
            yield r + dr, c + dc


def connected(board, who):
    seen = set()

    def dfs(r, c):
        if (r, c) in seen or board[r, c] != who:
            return False
        seen.add((r, c))
        return r == N - 1 or any(dfs(y, x) for y, x in neighbours(r, c))

    return any(dfs(0, c) for c in range(N))


def moves(board):
    if connected(board, 1) or connected(board.T, 2):
        return []
    return [(r, c) for r, c in np.ndindex(N, N) if board[r, c] == 0]


def play(board, move):
    r, c = move
    board[r, c] = 1 + np.count_nonzero(board) % 2


game = solver.Game(
    initial=np.zeros((N, N), dtype=int),
    player=lambda b: np.count_nonzero(b) % 2,
    moves=moves,
    play=play,
    score=lambda b: 1 if connected(b, 1) else -1,
)
