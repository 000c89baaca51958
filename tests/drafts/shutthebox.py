"""Shut the Box with one die, with bit counts."""

import solver


def open_tiles(state):
    return [t for t in range(1, 7) if state[t - 1]]


def moves(state):
    if state[6] == 0:
        return range(1, 7) if max(open_tiles(state), default=0) else []
    tiles = open_tiles(state)
    return [
        m
        for m in range(1, 64)
        if bin(m).count("1") <= 2
        and all(t in tiles for t in range(1, 7) if m >> t - 1 & 1)
        and sum(t for t in tiles if m >> t - 1 & 1) == state[6]
    ]


def play(state, move):
    if state[6] == 0:
        state[6] = move
    else:
        for t in range(int(move).bit_length()):
            state[t] &= ~(move >> t) & 1
        state[6] = 0


game = solver.Game(
    initial=[1] * 6 + [0],
    player=lambda s: solver.CHANCE if s[6] == 0 and any(s[:6]) else 0,
    moves=moves,
    play=play,
    score=lambda s: 21 - sum(open_tiles(s)),
    max_score=21,
)
