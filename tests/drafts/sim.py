"""Sim on five points, with itertools and a dictionary."""

import itertools

import solver

EDGES = list(itertools.combinations(range(5), 2))
INDEX = {edge: i for i, edge in enumerate(EDGES)}


def triangle(state, who):
    return any(
        state[INDEX[a, b]] == state[INDEX[a, c]] == state[INDEX[b, c]] == who
        for a, b, c in itertools.combinations(range(5), 3)
    )


def moves(state):
    if triangle(state, 1) or triangle(state, 2):
        return ()
    return [edge for edge, i in INDEX.items() if state[i] == 0]


def player(state):
    return sum(1 for x in state if x) % 2


def play(state, edge):
    state[INDEX[edge]] = player(state) + 1


game = solver.Game(
    initial=[0] * len(EDGES),
    player=player,
    moves=moves,
    play=play,
    score=lambda s: triangle(s, 2) - triangle(s, 1),
)
