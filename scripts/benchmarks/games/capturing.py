"""Clobber: move a stone onto an opposing one beside it, which is removed. The last to move wins."""

import numpy as np

import solver

STEPS = ((-1, 0), (0, -1), (0, 1), (1, 0))


def game(rows=4, cols=5):
    start = np.zeros((rows + 1, cols), dtype=int)  # The extra row holds whose turn it is.
    start[:rows] = 1 + np.indices((rows, cols)).sum(axis=0) % 2

    def moves(board, out):
        me, count = board[rows, 0] + 1, 0
        for row in range(rows):
            for col in range(cols):
                if board[row, col] == me:
                    for way, (down, right) in enumerate(STEPS):
                        y, x = row + down, col + right
                        if 0 <= y < rows and 0 <= x < cols and board[y, x] == 3 - me:
                            out[count] = 4 * (row * cols + col) + way
                            count += 1
        return count

    def play(board, move):
        row, col = divmod(move // 4, cols)
        down, right = STEPS[move % 4]
        board[row + down, col + right] = board[row, col]
        board[row, col] = 0
        board[rows, 0] = 1 - board[rows, 0]

    return solver.Game(
        initial=start,
        player=lambda board: board[rows, 0],
        moves=moves,
        play=play,
        score=lambda board: 1 if board[rows, 0] == 1 else -1,
    )
