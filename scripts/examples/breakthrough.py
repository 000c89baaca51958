"""Breakthrough: pawns step straight or aslant, capture only aslant, and race to the far row."""

import numpy as np

import solver


def breakthrough(cols=3, rows=6):
    if rows < 4 or not 1 <= cols <= 26:
        raise ValueError("the board needs from 1 to 26 columns, and at least 4 rows")
    # A cell holds 0, 1 for White or 2 for Black. An extra row holds whose turn it is.
    start = np.zeros((rows + 1, cols), dtype=int)
    start[:2], start[rows - 2 : rows] = 1, 2

    def forward(pawn):
        return 1 if pawn == 1 else -1

    def moves(board, out):
        if 1 in board[rows - 1] or 2 in board[0]:
            return 0
        me, count = board[rows, 0] + 1, 0
        for row in range(rows):
            for col in range(cols):
                if board[row, col] != me:
                    continue
                for slant in (-1, 0, 1):
                    if 0 <= col + slant < cols:
                        target = board[row + forward(me), col + slant]
                        if target == 0 or (slant != 0 and target != me):
                            out[count] = 3 * (row * cols + col) + slant + 1
                            count += 1
        return count

    def cells(board, move):  # The row and column that a move leaves, and those that it reaches.
        row, col = divmod(move // 3, cols)
        return (row, col), (row + forward(board[row, col]), col + move % 3 - 1)

    def play(board, move):
        source, target = cells(board, move)
        board[target], board[source] = board[source], 0
        board[rows, 0] ^= 1

    def move_name(board, move):  # Such as a2b3.
        return "".join(f"{chr(ord('a') + col)}{row + 1}" for row, col in cells(board, move))

    return solver.Game(
        initial=start,
        player=lambda board: board[rows, 0],
        moves=moves,
        play=play,
        score=lambda board: 1 if board[rows, 0] == 1 else -1,  # The player to move has lost.
        notation=solver.Notation(move_name=move_name, players=("White", "Black")),
    )
