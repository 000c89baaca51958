"""Atari Go, with sets and a deque."""

import copy
from collections import deque

import numpy as np

import solver

R, C = 2, 4


def around(p):
    r, c = divmod(p, C)
    return [
        y * C + x
        for y, x in [(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)]
        if 0 <= y < R and 0 <= x < C
    ]


def group(state, p):
    found, todo = {p}, deque()
    todo.append(p)
    while len(todo) > 0:
        for q in around(todo.popleft()):
            if state[q] == state[p] and q not in found:
                found.add(q)
                todo.append(q)
    return found


def liberties(state, p):
    return {q for stone in sorted(group(state, p)) for q in around(stone) if state[q] == 0}


def captured(state, who):
    return any(state[p] == who and not liberties(state, p) for p in range(R * C))


def moves(state):
    me = state[-1] + 1
    if captured(state, me):
        return []
    result = set()
    for p in filter(lambda p: state[p] == 0, range(R * C)):
        trial = copy.deepcopy(state)
        trial[p] = me
        if captured(trial, 3 - me) or len(liberties(trial, p)) > 0:
            result.add(p)
    return result


def play(state, p):
    state[p] = state[-1] + 1
    state[-1] = 1 - state[-1]


game = solver.Game(
    initial=np.zeros(R * C + 1, dtype=int),
    player=lambda s: s[-1],
    moves=moves,
    play=play,
    score=lambda s: 1 if s[-1] else -1,
)
