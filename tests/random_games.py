"""Games whose whole graph follows from a seed in the state, so one compilation serves them all.

They have transpositions, extra turns and early ends. A state is ``[seed, ply, node, player]``.
"""

import numpy as np

import solver

DEPTH = 7


def scramble(state, salt):
    mixed = (state[0] * 7919 + state[1] * 613 + state[2] * 37 + state[3] * 11 + salt) % 1_000_003
    return (mixed * mixed + 12_345) % 1_000_003 * 48_271 % 999_983


def moves(state, out):
    count = 0 if state[1] == DEPTH or scramble(state, 1) % 9 == 0 else 1 + scramble(state, 2) % 4
    for move in range(count):
        out[move] = move
    return count


def play(state, move):
    node, passes = scramble(state, 3 + move) % (3 + state[0] % 20), scramble(state, 9 + move) % 4
    state[1] += 1
    state[2] = node
    state[3] ^= min(passes, 1)


def key(state):
    return state[0] << 24 | state[1] << 16 | state[2] << 8 | state[3]


def random_graphs(most, **hooks):
    return solver.Game(
        name="random",
        initial=np.zeros(4, np.int64),
        player=lambda state: state[3],
        moves=moves,
        play=play,
        score=lambda state: scramble(state, 0) % (2 * most + 1) - most,
        max_moves=4,
        max_plies=DEPTH,
        max_score=most,
        **hooks,
    )


MARGINS = random_graphs(20, key=key, heuristics={"noise": lambda s: scramble(s, 20) % 21 / 10 - 1})
WINS = random_graphs(1)  # With no key, its four words are hashed to 128 bits.


def root(game, seed):
    return solver.read_position(game, [seed, 0, 0, seed % 2])
