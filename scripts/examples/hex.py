"""Hex with no swap rule. Black joins top to bottom, and White left to right."""

import numpy as np

import solver

NEIGHBOURS = ((-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0))


def hex_game(size=4):
    if not 1 <= size <= 16:
        raise ValueError("size must be from 1 to 16")
    # A cell holds 0, 1 for Black or 2 for White. An extra row holds whose turn it is.
    start = np.zeros((size + 1, size), dtype=int)

    def is_connected(board, who):  # A flood fill from one of the player's edges.
        stack = [(0, index) if who == 1 else (index, 0) for index in range(size)]
        seen = set()
        while stack:
            row, col = stack.pop()
            if (row, col) in seen or board[row, col] != who:
                continue
            if (row if who == 1 else col) == size - 1:
                return True
            seen.add((row, col))
            for down, right in NEIGHBOURS:
                if 0 <= row + down < size and 0 <= col + right < size:
                    stack.append((row + down, col + right))
        return False

    def moves(board, out):
        if is_connected(board, 2 - board[size, 0]):  # Only the last mover can have won.
            return 0
        count = 0
        for row in range(size):
            for col in range(size):
                if board[row, col] == 0:
                    out[count] = row * size + col
                    count += 1
        return count

    def play(board, move):
        board[move // size, move % size] = board[size, 0] + 1
        board[size, 0] ^= 1

    def move_name(board, move):
        return f"{chr(ord('a') + move % size)}{move // size + 1}"

    return solver.Game(
        initial=start,
        player=lambda board: board[size, 0],
        moves=moves,
        play=play,
        score=lambda board: 1 if is_connected(board, 1) else -1,
        notation=solver.Notation(move_name=move_name, players=("Black", "White"), look="hexagons"),
    )
