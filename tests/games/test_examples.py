"""The example board games, against published values and plain minimax."""

import pytest

import solver

from helpers import ROOT, random_game
from oracles import Oracle

EXAMPLES = ROOT / "scripts" / "examples"
SMALL = {
    "othello.py:4,4": -8,
    "hex.py:3": 1,
    "breakthrough.py:3,4": -1,
    "dots.py:2,2": 2,
    "connect4.py:4,4": 0,
}
LARGER = {
    "othello.py:4,6": 16,
    "hex.py:4": 1,
    "breakthrough.py:3,6": 1,
    "breakthrough.py:4,5": -1,
    "dots.py:2,3": -2,
    "dots.py:3,3": -3,
    "connect4.py:5,5": 0,
}


@pytest.mark.parametrize(("name", "value"), SMALL.items())
def test_small_boards(name, value):
    game = solver.load(str(EXAMPLES / name))
    session, oracle = solver.Solver(game, threads=1), Oracle()
    assert session.solve().value == value
    for seed in range(3):
        for position in random_game(game, seed)[-5:]:
            assert session.solve(position).value == oracle.value(position)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "value"), LARGER.items())
def test_larger_boards(name, value):
    assert solver.solve(solver.load(str(EXAMPLES / name))).value == value


@pytest.mark.parametrize(
    ("name", "first_moves"),
    [
        ("othello.py:4,4", "b1 a2 d3 c4"),
        ("hex.py:2", "a1 b1 a2 b2"),
        ("breakthrough.py:2,5", "a2a3 a2b3 b2a3 b2b3"),
        ("dots.py:1,1", "a1b1 a1a2 b1b2 a2b2"),
        ("connect4.py:4,4", "1 2 3 4"),
    ],
)
def test_move_names(name, first_moves):
    assert [*solver.read_position(solver.load(str(EXAMPLES / name))).moves] == first_moves.split()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sowing.py:3,2", "capturing.py:3,4", "many_moves.py:3,3"])
def test_the_benchmarks_games_agree_with_plain_minimax(name):
    game = solver.load(str(ROOT / "scripts" / "benchmarks" / "games" / name))
    result, (value, plies) = solver.solve(game), Oracle().result(solver.read_position(game))
    assert (result.value, result.plies) == (value, plies if game.is_win_loss else None)
