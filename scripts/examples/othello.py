"""Othello. The value is the final difference in discs, and empty cells count for nobody."""

import numpy as np

import solver

DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
PASS = -1


def othello(rows=4, cols=4):
    if min(rows, cols) < 2 or cols > 26:
        raise ValueError("the board needs at least 2 rows, and from 2 to 26 columns")
    # A cell holds 0, 1 for Black or 2 for White. An extra row holds whose turn it is.
    start = np.zeros((rows + 1, cols), dtype=int)
    start[rows // 2 - 1 : rows // 2 + 1, cols // 2 - 1 : cols // 2 + 1] = [[2, 1], [1, 2]]

    def holds(board, row, col, who):
        return 0 <= row < rows and 0 <= col < cols and board[row, col] == who

    def flips(board, row, col, down, right, me):  # How many discs turn in this direction.
        steps = 1
        while holds(board, row + steps * down, col + steps * right, 3 - me):
            steps += 1
        return steps - 1 if holds(board, row + steps * down, col + steps * right, me) else 0

    def is_legal(board, row, col, me):
        if board[row, col] == 0:
            for down, right in DIRECTIONS:
                if flips(board, row, col, down, right, me) > 0:
                    return True
        return False

    def placements(board, me, out):
        count = 0
        for row in range(rows):
            for col in range(cols):
                if is_legal(board, row, col, me):
                    out[count] = row * cols + col
                    count += 1
        return count

    def moves(board, out):
        me = board[rows, 0] + 1
        count = placements(board, me, out)
        if count == 0 and placements(board, 3 - me, out) > 0:
            out[0] = PASS
            return 1
        return count

    def play(board, move):
        me = board[rows, 0] + 1
        if move != PASS:
            row, col = divmod(move, cols)
            for down, right in DIRECTIONS:
                for step in range(1, flips(board, row, col, down, right, me) + 1):
                    board[row + step * down, col + step * right] = me
            board[row, col] = me
        board[rows, 0] ^= 1

    def move_name(board, move):
        return "pass" if move == PASS else f"{chr(ord('a') + move % cols)}{move // cols + 1}"

    return solver.Game(
        initial=start,
        player=lambda board: board[rows, 0],
        moves=moves,
        play=play,
        score=lambda board: np.sum(board[:rows] == 1) - np.sum(board[:rows] == 2),
        max_score=rows * cols,
        notation=solver.Notation(move_name=move_name, players=("Black", "White")),
    )
