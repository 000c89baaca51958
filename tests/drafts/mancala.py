"""Kalah, with slices and a list for an index."""

import solver

H = 3


def side(state, p):
    return state[p * (H + 1) : p * (H + 1) + H]


def moves(state):
    if not all(side(state, p).any() for p in range(2)):
        return []
    return [i for i, seeds in enumerate(side(state, state[-1]), start=1) if seeds]


def play(state, move):
    me = state[-1]
    pit = me * (H + 1) + move - 1
    seeds, state[pit] = state[pit], 0
    store, skip = (H, 2 * H + 1) if me == 0 else (2 * H + 1, H)
    while seeds:
        pit = (pit + 1) % (2 * H + 2)
        if pit == skip:
            continue
        state[pit] += 1
        seeds -= 1
    if pit != store:
        if pit in range(store - H, store) and state[pit] == 1:
            state[store] += sum(state[i] for i in (pit, 2 * H - pit))
            state[[pit, 2 * H - pit]] = 0
        state[-1] ^= 1


game = solver.Game(
    initial=([2] * H + [0]) * 2 + [0],
    player=lambda s: s[-1],
    moves=moves,
    play=play,
    score=lambda s: sum(s[: H + 1]) - sum(s[H + 1 : -1]),
    max_score=12,
)
