"""Tic-tac-toe, with NumPy's reductions and a winner that may be None."""

import numpy as np

import solver


def winner(board):
    for player in (1, 2):
        mine = board == player
        if (
            mine.all(axis=0).any()
            or np.any(np.all(mine, axis=1))
            or mine.diagonal().all()
            or np.fliplr(mine).trace() == 3
        ):
            return player
    return None


def moves(board):
    if winner(board) is not None:
        return []
    return list(zip(*np.where(board == 0), strict=False))


def play(board, move):
    board[move] = 1 + np.count_nonzero(board) % 2


def score(board):
    return 0 if winner(board) is None else 1 if winner(board) == 1 else -1


game = solver.Game(
    initial=np.zeros((3, 3), dtype=int),
    player=lambda b: np.count_nonzero(b) % 2,
    moves=moves,
    play=play,
    score=score,
)
