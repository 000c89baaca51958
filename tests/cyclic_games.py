"""Random graphs with cycles and extra turns, and plain minimax over them."""

import numpy as np

import solver

NODES = 9


def scramble(state, salt):
    mixed = (state[0] * 7919 + state[1] * 613 + salt * 37) % 1_000_003
    return (mixed * mixed + 12_345) % 1_000_003 * 48_271 % 999_983


def moves(state, out):
    count = 0 if scramble(state, 1) % 4 == 0 else 1 + scramble(state, 2) % 3
    for move in range(count):
        out[move] = move
    return count


def play(state, move):
    state[1] = (state[1] + 1 + scramble(state, 3 + move) % (NODES - 1)) % NODES


def cyclic_graphs(rule, most):
    """A state is ``[seed, node]``."""
    return solver.Game(
        initial=np.zeros(2, np.int64),
        player=lambda state: scramble(state, 9) % 2,
        moves=moves,
        play=play,
        score=lambda state: scramble(state, 0) % (2 * most + 1) - most,
        max_moves=3,
        max_plies=NODES,
        max_score=most,
        repetition=solver.Repetition(rule=rule),
    )


def minimax(position):
    """For the first player. Where repetition is allowed at all, it is a draw."""
    if position.appearances(position.state):
        return 0
    values = [minimax(position.after(move)) for move in position.moves.values()]
    return (min if position.player else max)(values, default=position.score)
