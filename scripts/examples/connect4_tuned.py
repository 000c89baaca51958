"""connect4.py after each step of docs/guide/tuning.md. Try ``connect4_tuned.py:5,5,step=3``."""

from dataclasses import replace

import numpy as np
from connect4 import DIRECTIONS, connect4

import solver

TURN, WINNER = 0, 1  # Places in the extra row.


def game(cols=5, rows=5, step=6):
    if step not in range(7) or cols < 2 or cols * (rows + 1) > 63:
        raise ValueError("step must be 0 to 6, cols at least 2, and cols * (rows + 1) at most 63")

    # Step 2. Remember the turn and the winner, and look only at lines through the new disc.

    def height(board, col):
        row = 0
        while row < rows and board[row, col] != 0:
            row += 1
        return row

    def makes_four(board, row, col, who):
        for up, right in DIRECTIONS:
            length = 1
            for way in (1, -1):
                y, x = row + way * up, col + way * right
                while 0 <= y < rows and 0 <= x < cols and board[y, x] == who:
                    y, x, length = y + way * up, x + way * right, length + 1
            if length >= 4:
                return True
        return False

    def moves(board, out):
        if board[rows, WINNER] != 0:
            return 0
        count = 0
        for col in range(cols):
            if board[rows - 1, col] == 0:
                out[count] = col
                count += 1
        return count

    def play(board, move):
        row, me = height(board, move), board[rows, TURN] + 1
        board[row, move] = me
        if makes_four(board, row, move, me):
            board[rows, WINNER] = 1 if me == 1 else -1
        board[rows, TURN] ^= 1

    cheaper_rules = {
        "initial": np.zeros((rows + 1, cols), dtype=np.int8),
        "player": lambda board: board[rows, TURN],
        "moves": moves,
        "play": play,
        "score": lambda board: board[rows, WINNER],
    }

    # Step 4. Win at once, or else block, or else do not play just under the opponent's win.

    def candidates(board, out):
        count, me = moves(board, out), board[rows, TURN] + 1
        for who in (me, 3 - me):
            for col in out[:count]:
                if makes_four(board, height(board, col), col, who):
                    out[0] = col
                    return 1
        safe = 0
        for col in out[:count]:
            above = height(board, col) + 1
            if above == rows or not makes_four(board, above, col, 3 - me):
                out[safe] = col
                safe += 1
        return safe if safe else count

    # Step 5. The centre first.

    def priority(board, move):
        return -abs(2 * move - cols + 1)

    # Step 6. A column is a 1 and then a bit for each disc. The lesser reading merges mirror images.

    def key(board):
        from_left = from_right = 0
        for col in range(cols):
            column = 1
            for row in range(height(board, col)):
                column = 2 * column + int(board[row, col] == 2)
            from_left |= column << (rows + 1) * col
            from_right |= column << (rows + 1) * (cols - 1 - col)
        return min(from_left, from_right)

    steps = [
        {"initial": np.zeros((rows, cols), dtype=np.int8)},
        cheaper_rules,
        {"canonical": solver.symmetry((rows, cols), "left-right")},
        {"candidates": candidates},
        {"priority": priority},
        {"key": key},
    ]
    tuned = connect4(cols, rows)
    for changes in steps[:step]:
        tuned = replace(tuned, **changes)
    return tuned
