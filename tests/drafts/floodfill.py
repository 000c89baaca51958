"""Fill a cell of the largest empty region. A recursive helper fills a set."""

import numpy as np

import solver


def flood(board, r, c, seen):
    if not (0 <= r < 3 and 0 <= c < 3) or (r, c) in seen or board[r, c] != 0:
        return
    seen.add((r, c))
    for dr, dc in [(0, 1), (1, 0), (0, -1), (-1, 0)]:
        flood(board, r + dr, c + dc, seen)


def size(board, r, c):
    seen = set()
    flood(board, r, c, seen)
    return len(seen)


def moves(board):
    sizes = {(r, c): size(board, r, c) for r in range(3) for c in range(3)}
    best = None
    for _cell, n in sizes.items():
        if best is None or n > best:
            best = n
    return [cell for cell in sizes if sizes[cell] == best and best > 1]


def play(board, cell):
    board[cell] = 1


game = solver.Game(
    initial=np.zeros((3, 3), int),
    player=lambda b: b.sum() % 2,
    moves=moves,
    play=play,
    score=lambda b: 1 if b.sum() % 2 else -1,
)
