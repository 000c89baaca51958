"""Clobber: move a stone onto an enemy stone beside it. Whoever cannot move loses."""

from itertools import product

import numpy as np

import solver

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def game(rows=2, cols=4):
    def player(board):
        return int((board == 0).sum()) % 2

    def moves(board):
        me = 1 if player(board) == 0 else -1
        found = []
        for row, col in product(range(rows), range(cols)):
            if board[row, col] != me:
                continue
            for down, right in STEPS.values():
                if not (0 <= (r := row + down) < rows and 0 <= (c := col + right) < cols):
                    continue
                if board[r, c] == -me:
                    found.append(((row, col), (r, c)))
        return found

    def play(board, move):
        source, target = move
        board[target], board[source] = board[source], 0

    return solver.Game(
        initial=np.array([[(-1) ** (r + c) for c in range(cols)] for r in range(rows)]),
        player=player,
        moves=moves,
        play=play,
        score=lambda board: -1 if player(board) == 0 else 1,
    )
