"""Amazons, with generators and nested tuples for moves."""

import numpy as np

import solver

N = 3
QUEEN = {
    "N": (-1, 0),
    "S": (1, 0),
    "E": (0, 1),
    "W": (0, -1),
    "NE": (-1, 1),
    "NW": (-1, -1),
    "SE": (1, 1),
    "SW": (1, -1),
}


def reach(board, start):
    for dr, dc in QUEEN.values():
        r, c = start
        while 0 <= (r := r + dr) < N and 0 <= (c := c + dc) < N and board[r, c] == 0:
            yield (r, c)


def player(board):
    return (board == 3).sum() % 2


def moves(board):
    for r, c in np.argwhere(board == player(board) + 1):
        after = board.copy()
        after[r, c] = 0
        for to in reach(board, (r, c)):
            for arrow in reach(after, to):
                yield (r, c), to, arrow


def play(board, move):
    start, to, arrow = move
    board[to], board[start] = board[start], 0
    board[arrow] = 3


game = solver.Game(
    initial=[[1, 0, 0], [0, 0, 0], [0, 0, 2]],
    player=player,
    moves=moves,
    play=play,
    score=lambda b: 1 if player(b) else -1,
)
