"""The learnt move order changes what a proof costs, and never what it finds."""

import dataclasses

import numpy as np
import pytest

import solver

from helpers import ROOT
from oracles import Oracle
from random_games import random_graphs, root, scramble

EXAMPLES = ROOT / "scripts" / "examples"


def nodes(game):
    return solver.solve(game, threads=1).nodes


def assert_is_proved(position):
    result = solver.solve(position.game, position, threads=1)
    value, plies = Oracle().result(position)
    assert result.value == value
    if position.game.is_win_loss and value:
        assert result.plies == len(result.line) == plies


@pytest.mark.parametrize("most", [1, 20])
@pytest.mark.parametrize("scale", [1, 1 << 28, 1 << 59])
def test_a_blended_priority_of_any_size_keeps_the_values(most, scale):
    def priority(state, move):
        return (scramble(state, move) % 5 - 2) * scale

    game = random_graphs(most, priority=priority, blends_priority=True)
    for seed in range(25):
        assert_is_proved(root(game, seed))


def test_a_priority_replaces_the_learnt_order_unless_it_is_blended():
    bare = solver.load(f"{EXAMPLES / 'domineering.py'}:5,5")
    indifferent = dataclasses.replace(bare, priority=lambda state, move: 0)
    blended = dataclasses.replace(indifferent, blends_priority=True)
    assert max(nodes(blended), nodes(bare)) < nodes(indifferent) / 2


def test_nothing_learnt_outlasts_its_solve():
    game = solver.load(f"{EXAMPLES / 'breakthrough.py'}:3,5")
    assert nodes(game) == nodes(game)


def take_away(heaps, unit=1, takes=(1, 2, 3)):
    """The last to take wins. A board of words counts what is gone, in multiples of ``unit``."""

    def moves(state, out):
        count = 0
        for heap in range(len(heaps)):
            for take in takes:
                if state[heap] // unit + take <= heaps[heap]:
                    out[count] = take * len(heaps) + heap
                    count += 1
        return count

    def play(state, move):
        state[move % len(heaps)] += move // len(heaps) * unit
        state[-1] ^= 1

    return solver.Game(
        initial=np.zeros(len(heaps) + 1, np.int64),
        player=lambda state: state[-1],
        moves=moves,
        play=play,
        score=lambda state: 2 * state[-1] - 1,
        max_moves=len(heaps) * len(takes),
        max_plies=sum(heaps),
    )


@pytest.mark.parametrize("unit", [43, -43, 256, 1 << 60])
def test_cells_that_outgrow_a_byte_still_tell_positions_apart(unit):
    game = take_away((4, 1, 2, 3, 0, 0, 0, 0, 5), unit)
    assert_is_proved(solver.read_position(game))


def test_the_quickest_win_is_found_where_the_winner_may_dawdle():
    game = take_away((121,), takes=(1, 3, 5, 21))  # Every line wins, in 9 to 121 plies.
    assert_is_proved(solver.read_position(game))


def test_more_moves_than_get_a_look_or_have_weights_of_their_own():
    game = take_away((1,) * 2 + (0,) * 300 + (9, 8), takes=tuple(range(1, 10)))
    assert_is_proved(solver.read_position(game))
