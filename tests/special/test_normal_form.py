"""Turn-based games as simultaneous ones."""

import itertools
import math
import random
from decimal import Decimal

import numpy as np
import pytest

import solver
from games.tree import tree


def naive_strategies(root):
    """For the mover and then the other player, every function from positions to moves."""
    choices, waiting = ({}, {}), [root]
    for position in waiting:
        own = choices[position.player != root.player]
        if position.moves and str(position) not in own:
            own[str(position)] = [*position.moves]
            waiting += map(position.play, position.moves)
    return choices


def play_out(root, moves):
    position = root
    while position.moves:
        position = position.play(moves.get(str(position), next(iter(position.moves))))
    return -position.score if root.player else position.score


def random_tree(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.randint(-9, 9)
    return [random_tree(chance, depth - 1) for _ in range(chance.randint(1, 2))]


TINY = [
    *[(tree(random_tree(random.Random(seed), 4)), None) for seed in range(10)],
    (solver.load("kalah:2,2"), None),
    (solver.load("tictactoe"), "XOXXO.O.."),
    (solver.load("tictactoe"), "XXXOO...."),
]


@pytest.mark.parametrize(("game", "position"), TINY)
def test_the_matrix_is_every_pair_of_strategies_played_out(game, position):
    root, form = solver.read_position(game, position), solver.normal_form(game, position)
    rows, columns = (
        [dict(zip(own, moves, strict=True)) for moves in itertools.product(*own.values())]
        for own in naive_strategies(root)
    )
    naive = [[play_out(root, row | column) for column in columns] for row in rows]
    assert form.counts == form.matrix.shape == (len(rows), len(columns))
    assert sorted(map(sorted, naive)) == sorted(map(sorted, form.matrix.tolist()))
    assert form.value == form.maximin == form.minimax == form.matrix[form.saddle]
    assert form.value == solver.solve_matrix(naive).fraction
    best_row, best_column = map(dict, form.saddle_moves)
    assert min(play_out(root, best_row | column) for column in columns) == form.value
    assert max(play_out(root, row | best_column) for row in rows) == form.value


def test_tictactoe_is_counted_exactly(command):
    choices = naive_strategies(solver.read_position(solver.load("tictactoe")))
    found = command.json("normal-form", "tictactoe")
    assert found["counts"] == [str(math.prod(map(len, own.values()))) for own in choices]
    assert sum(found["positions"]) == 5478 - 958  # All positions, less the finished ones.
    assert (found["exact"], found["value"], found["matrix"]) == (True, 0, None)


def test_counts_too_long_for_python_to_print():
    form = solver.normal_form(tree([[[0] * 3] * 100] * 100))
    assert Decimal(form.as_dict()["counts"][0]) == 100 * 3**10_000
    assert "e4773" in str(form) and "NormalForm" in repr(form)


def test_chess_is_estimated(command):
    found = command.json("normal-form", "chess")
    assert not found["exact"] and found["counts"] is None
    assert 1e40 < found["log10_counts"][0] < 1e47
    assert "30^(10^40)" in command.text(
        "normal-form", "chess", "--positions=1e40", "--branching=30"
    )


def test_a_position_that_recurs():
    def moves(state, out):
        out[0] = 1
        return 1

    def play(state, move):
        state[0] ^= 1

    rules = {"moves": moves, "play": play, "player": lambda s: s[0], "score": lambda s: 0}
    with pytest.raises(solver.RulesError, match="recur"):
        solver.normal_form(solver.Game(initial=np.zeros(1, int), **rules))
    game = solver.Game(initial=np.zeros(1, int), repetition=solver.Repetition(), **rules)
    assert solver.normal_form(game).positions == (2, 2)


def test_the_matrix_on_request(command):
    assert "[-2]" in command.text("normal-form", "kalah:2,2")
    assert "6.81e1244 by 1.22e1100" in command.error("normal-form", "tictactoe", "--matrix")
    assert "would be about" in command.error("normal-form", "connect4", "--matrix")
    assert "branching" in command.error("normal-form", "chess", "--branching", "nan")
    game = tree([[0, 1, 2, 3, 4, 5]] * 5)
    assert solver.normal_form(game).matrix is None
    assert solver.normal_form(game, matrix=True).matrix.shape == (5, 6**5)


def test_values_are_in_points(command):
    form = command.json("normal-form", "go:1,1,komi=0.5")
    assert [form[name] for name in ("value", "maximin", "minimax")] == [-0.5] * 3
    assert form["matrix"] == [[-0.5]]
    assert "[-0.5]" in command.text("normal-form", "go:1,1,komi=0.5")
