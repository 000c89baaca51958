"""Notakto: both players mark X on any live board. Whoever kills the last board loses."""

import numpy as np

import solver


def game(boards=1):
    def is_dead(board):
        return (
            board.all(axis=0).any()
            or board.all(axis=1).any()
            or all(board[i, i] for i in range(3))
            or all(board[i, 2 - i] for i in range(3))
        )

    def moves(state):
        for index, board in enumerate(state):
            if not is_dead(board):
                for row, col in np.argwhere(board == 0):
                    yield index, row, col

    def play(state, move):
        state[move] = 1

    def player(state):
        return np.count_nonzero(state) % 2

    return solver.Game(
        initial=np.zeros((boards, 3, 3), dtype=int),
        player=player,
        moves=moves,
        play=play,
        score=lambda state: 1 if player(state) == 0 else -1,
    )
