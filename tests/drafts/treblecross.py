"""Treblecross: both players mark X on a strip, and three in a row wins."""

import numpy as np

import solver


def find_three(strip):
    for start in range(len(strip) - 2):
        if sum(strip[start : start + 3]) == 3:
            return start
    return None


def moves(strip):
    if find_three(strip) is not None:
        return []
    return [place for place, cell in enumerate(strip) if not cell]


def play(strip, place):
    strip[place] = 1


def player(strip):
    return int(strip.sum()) % 2


def game(length=9):
    return solver.Game(
        initial=np.zeros(length, dtype=np.int8),
        player=player,
        moves=moves,
        play=play,
        score=lambda strip: (-1, 1)[player(strip)],
    )
