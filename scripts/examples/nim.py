"""Nim: take any counters from one heap, and the last to move wins. Try ``nim.py:3,4,5``."""

import numpy as np

import solver


def nim(*heaps):
    heaps = heaps or (3, 4, 5)

    def moves(state, out):  # A state is the heaps, then whose turn it is.
        count = 0
        for heap in range(len(state) - 1):
            for taken in range(1, state[heap] + 1):
                out[count] = taken * len(state) + heap
                count += 1
        return count

    def play(state, move):
        state[move % len(state)] -= move // len(state)
        state[-1] ^= 1

    def move_name(state, move):  # b3 takes three from the second heap.
        return f"{chr(ord('a') + move % len(state))}{move // len(state)}"

    return solver.Game(
        initial=np.array([*heaps, 0]),
        player=lambda state: state[-1],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[-1] == 1 else -1,
        max_moves=max(1, sum(heaps)),
        notation=solver.Notation(move_name=move_name),
    )
