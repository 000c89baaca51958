"""One turn of Yahtzee for one box: a solitaire with weights. Try ``yahtzee_box.py:full_house``."""

from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np

import solver

# Every handful of up to five dice, as how many show each face. A move is a row of this.
HANDS = np.array(
    [
        np.bincount(np.array(dice, int), minlength=6)
        for size in range(6)
        for dice in combinations_with_replacement(range(6), size)
    ]
)
SIZES = HANDS.sum(axis=1)
ORDERS = np.array([factorial(sum(hand)) // prod(map(factorial, hand)) for hand in HANDS])
FACES = np.arange(1, 7)


def player(state):  # A state is the dice that are held, then the rolls left.
    return solver.CHANCE if state[:6].sum() < 5 else 0


def moves(state, out):  # Chance fills the hand, and the player keeps a part of it.
    count, missing = 0, 5 - state[:6].sum()
    for row in range(len(HANDS) if state[6] else 0):
        if SIZES[row] == missing if missing else (HANDS[row] <= state[:6]).all():
            out[count] = row
            count += 1
    return count


def play(state, move):
    if state[:6].sum() < 5:
        state[:6] += HANDS[move]
        state[6] -= 1
    else:
        state[:6] = HANDS[move]
        state[6] *= SIZES[move] < 5  # Keeping all five ends the turn.


def board(state):  # For the explorer.
    dice = [str(face) for face in FACES for _ in range(state[face - 1])]
    return [dice + [""] * (5 - len(dice)), [(None, f"rolls: {state[6]}")]]


def game(box="yahtzee"):
    worth = {
        "sixes": lambda dice: 6 * dice[5],
        "four_kind": lambda dice: (dice * FACES).sum() * (dice.max() >= 4),
        "full_house": lambda dice: 25 * ((dice == 3).any() and (dice == 2).any()),
        "large_straight": lambda dice: 40 * (dice[1:5].min() == 1 and dice.max() == 1),
        "yahtzee": lambda dice: 50 * (dice.max() == 5),
    }[box]

    def move_name(state, move):
        return "".join(str(face) * HANDS[move, face - 1] for face in FACES) or "none"

    return solver.Game(
        initial=np.array([0, 0, 0, 0, 0, 0, 3]),
        player=player,
        moves=moves,
        play=play,
        score=lambda state: worth(state[:6]),
        weight=lambda state, move: ORDERS[move],  # In how many orders those dice can fall.
        max_score=50,
        notation=solver.Notation(move_name=move_name, board=board),
    )
