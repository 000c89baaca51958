"""Connect Four on a plain array, with row 0 at the bottom. docs/guide/tuning.md makes it fast."""

import numpy as np

import solver

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))


def connect4(cols=5, rows=5):
    def player(board):  # A cell holds 0, or 1 more than the player whose disc it is.
        return np.count_nonzero(board) % 2

    def has_four(board, who):
        for row in range(rows):
            for col in range(cols):
                if board[row, col] != who:
                    continue
                for up, right in DIRECTIONS:
                    if row + 3 * up < rows and 0 <= col + 3 * right < cols:
                        length = 1
                        while length < 4 and board[row + length * up, col + length * right] == who:
                            length += 1
                        if length == 4:
                            return True
        return False

    def moves(board, out):
        if has_four(board, 2 - player(board)):  # Only the last mover can have won.
            return 0
        count = 0
        for col in range(cols):
            if board[rows - 1, col] == 0:
                out[count] = col
                count += 1
        return count

    def play(board, move):
        board[np.count_nonzero(board[:, move]), move] = player(board) + 1

    return solver.Game(
        initial=np.zeros((rows, cols), dtype=int),
        player=player,
        moves=moves,
        play=play,
        score=lambda board: 1 if has_four(board, 1) else -1 if has_four(board, 2) else 0,
        notation=solver.Notation(
            move_name=lambda board, move: str(move + 1),
            board=lambda board: board[rows - 1 :: -1],
            look="holes",
        ),
    )
