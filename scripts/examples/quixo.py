"""Quixo on n x n: take a blank or own cube from the edge, and push it back in from another side.

A line wins, but making the opponent's line loses. The first player wins on 3x3 and 4x4.
"""

import numpy as np

import solver

SIDES = ((0, -1), (0, 1), (-1, 0), (1, 0))


def quixo(n=4):
    # The second player's cubes are -1. An extra row holds the turn.

    def has_line(board, sign):
        down = up = True
        for i in range(n):
            across = along = True
            for j in range(n):
                across &= board[i, j] == sign
                along &= board[j, i] == sign
            if across or along:
                return True
            down &= board[i, i] == sign
            up &= board[i, n - 1 - i] == sign
        return down or up

    def moves(board, out):  # A move is 4 times the cube's cell, plus the side where it goes in.
        if has_line(board, 1) or has_line(board, -1):
            return 0
        count, theirs = 0, 2 * board[n, 0] - 1
        for row in range(n):
            for col in range(n):
                if (row in (0, n - 1) or col in (0, n - 1)) and board[row, col] != theirs:
                    for side, distance in enumerate((col, n - 1 - col, row, n - 1 - row)):
                        if distance:
                            out[count] = 4 * (row * n + col) + side
                            count += 1
        return count

    def play(board, move):
        (row, col), (down, right) = divmod(move // 4, n), SIDES[move % 4]
        while 0 <= row + down < n and 0 <= col + right < n:
            board[row, col] = board[row + down, col + right]
            row, col = row + down, col + right
        board[row, col] = 1 - 2 * board[n, 0]
        board[n, 0] ^= 1

    def score(board):
        sign = 1 - 2 * board[n, 0]
        return sign if has_line(board, sign) else -sign

    def swap_players(board):
        for row in range(n):
            for col in range(n):
                board[row, col] = -board[row, col]
        board[n, 0] ^= 1

    def move_name(board, move):  # a1R takes the cube at a1, and puts it in from the right.
        row, col = divmod(move // 4, n)
        return f"{chr(ord('a') + col)}{n - row}{'LRTB'[move % 4]}"

    return solver.Game(
        initial=np.zeros((n + 1, n), int),
        player=lambda board: board[n, 0],
        moves=moves,
        play=play,
        score=score,
        repetition=solver.Repetition(),
        canonical=solver.symmetry((n, n), "all"),
        swap_players=swap_players,
        notation=solver.Notation(move_name=move_name),
    )
