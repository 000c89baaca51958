"""Amazons: move a queen, then shoot an arrow as a queen moves, which blocks its cell for good.

The last to move wins. The queens start in the corners, two a side.
"""

import numpy as np

import solver

DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
ARROW = 3


def game(rows=4, cols=4):
    start = np.zeros((rows + 1, cols), dtype=int)  # The extra row holds whose turn it is.
    start[0, [0, -1]], start[rows - 1, [0, -1]] = 1, 2
    cells = rows * cols

    def reach(board, cell, vacated):
        found = []
        for down, right in DIRECTIONS:
            row, col = cell // cols + down, cell % cols + right
            while 0 <= row < rows and 0 <= col < cols:
                if board[row, col] != 0 and row * cols + col != vacated:
                    break
                found.append(row * cols + col)
                row, col = row + down, col + right
        return found

    def moves(board, out):
        count = 0
        for source in range(cells):
            if board[source // cols, source % cols] == board[rows, 0] + 1:
                for target in reach(board, source, source):
                    for arrow in reach(board, target, source):
                        out[count] = (source * cells + target) * cells + arrow
                        count += 1
        return count

    def play(board, move):
        source, target, arrow = move // cells // cells, move // cells % cells, move % cells
        board[source // cols, source % cols] = 0
        board[target // cols, target % cols] = board[rows, 0] + 1
        board[arrow // cols, arrow % cols] = ARROW
        board[rows, 0] = 1 - board[rows, 0]

    return solver.Game(
        initial=start,
        player=lambda board: board[rows, 0],
        moves=moves,
        play=play,
        score=lambda board: 1 if board[rows, 0] == 1 else -1,
        max_moves=512,
        max_plies=cells,
    )
