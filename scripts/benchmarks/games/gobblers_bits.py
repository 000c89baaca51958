"""Gobblet Gobblers on bit masks: one for each player and size, and then the turn."""

import numpy as np

import solver
from solver.bits import lowest_bit, popcount

LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
HAS_LINE = np.array([any(cells & line == line for line in LINES) for cells in range(512)])
NEW = 9


def wins(state, who):
    large, middle = state[2] | state[5], state[1] | state[4]
    return HAS_LINE[state[3 * who + 2] | ~large & (state[3 * who + 1] | ~middle & state[3 * who])]


def moves(state, out):
    if wins(state, 0) or wins(state, 1):
        return 0
    covered, count = 0, 0
    for size in (2, 1, 0):
        own = state[3 * state[6] + size]
        sources = own & ~covered | int(popcount(own) < 2) << NEW
        covered |= state[size] | state[3 + size]
        while sources:
            first, targets = 100 * size + 10 * lowest_bit(sources), 511 & ~covered
            sources &= sources - 1
            while targets:
                out[count], count = first + lowest_bit(targets), count + 1
                targets &= targets - 1
    return count


def play(state, move):
    state[3 * state[6] + move // 100] ^= 1 << move // 10 % 10 & 511 | 1 << move % 10
    state[6] ^= 1


def score(state):
    return 1 - 2 * (state[6] if wins(state, state[6]) else 1 - state[6])


game = solver.Game(
    initial=np.zeros(7, dtype=int),
    player=lambda state: state[6],
    moves=moves,
    play=play,
    score=score,
    repetition=solver.Repetition(),
)
