"""A listed move comes back to ``play`` as it was listed, in machine code as in Python."""

import warnings

import numpy as np
import pytest

import solver


def one_move_game(moves, play, dtype=np.int64):
    """The first player picks a move, and scores what ``play`` leaves in the second cell."""
    return solver.Game(
        initial=np.zeros(2, dtype),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: int(state[1]),
        max_score=1000,
    )


def values(game):
    return dict(solver.solve(game, all_moves=True, threads=1).moves)


def test_pythons_integers_stay_pythons():
    def play(state, move):
        state[0], state[1] = 1, (1 << move) % 997 + move.bit_length()

    game = one_move_game(lambda state: [] if state[0] else [3, 70], play)
    with warnings.catch_warnings(action="ignore"):
        assert values(game) == {"3": 10, "70": 2**70 % 997 + 7}


@pytest.mark.parametrize("is_tuple", [False, True])
def test_numpys_integers_keep_their_class(is_tuple):
    def moves(state):
        for place in range(0 if state[0] else 2):
            yield np.uint64(1) << np.uint64(place)

    def pairs(state):
        return [(mask, 0) for mask in moves(state)]

    def play(state, move):
        state[0] |= move
        state[1] = ~move >> np.uint64(56)

    def play_pair(state, move):
        play(state, move[0])

    rules = (pairs, play_pair) if is_tuple else (moves, play)
    with warnings.catch_warnings(action="error"):
        assert [*values(one_move_game(*rules, np.uint64)).values()] == [255, 255]


def test_a_move_that_its_first_ones_class_cannot_hold_is_not_cut_short():
    def moves(state):
        if not state[0]:
            yield np.int8(1)
            yield 300

    def play(state, move):
        state[0], state[1] = 1, move

    assert values(one_move_game(moves, play)) == {"1": 1, "300": 300}


def finish(state, move):
    state[0], state[1] = 1, move


def filling(state, out):
    out[0] = 5
    return 1 - state[0]


def listing(state):
    return [5] * (1 - int(state[0]))


@pytest.mark.parametrize("moves", [filling, listing])
def test_moves_may_be_behind_a_wrapper_of_any_arguments(moves):
    def wrapper(*arguments):
        return moves(*arguments)

    assert values(one_move_game(wrapper, finish)) == {"5": 5}


def test_moves_that_counts_its_calls_is_not_refused():
    calls = 0

    def moves(state):
        nonlocal calls
        calls += 1
        return listing(state)

    assert values(one_move_game(moves, finish)) == {"5": 5}
