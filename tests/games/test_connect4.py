import random

import pytest

import solver
from games.base.contract import WIN

from helpers import outside_data, reference
from oracles import Oracle

GAME = solver.load("connect4")
BOARDS = {
    tuple(map(int, size.split("x"))): value
    for size, value in reference("boards")["connect4"]["values_width_x_height"].items()
}


def board_cases():
    for (columns, rows), value in BOARDS.items():
        is_quick = (columns, rows) in ((4, 4), (5, 5), (6, 4))
        if columns * rows <= 36:
            yield pytest.param(columns, rows, value, marks=[pytest.mark.slow] * (not is_quick))


@pytest.mark.parametrize(("columns", "rows", "value"), [*board_cases()])
def test_published_boards(columns, rows, value):
    assert solver.solve(solver.load(f"connect4:{columns},{rows}")).value == value


@pytest.mark.slow
def test_the_usual_board_is_won_with_the_last_stone():
    result = solver.solve(GAME)
    assert (result.value, result.plies, result.best_move) == (1, 41, "4")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *[(name, 200) for name in ("L3_R1", "L2_R1", "L2_R2", "L1_R1")],
        *[
            pytest.param(name, 50 if name == "L1_R3" else 1000, marks=pytest.mark.slow)
            for name in ("L3_R1", "L2_R1", "L2_R2", "L1_R1", "L1_R2", "L1_R3")
        ],
    ],
)
def test_the_sets_of_pascal_pons(name, count):
    prover = solver.Solver(GAME)
    for line in outside_data(f"connect4/Test_{name}").read_text().splitlines()[:count]:
        played, score = line.split()
        result = prover.solve(played)
        winners_stones = (len(played) + (result.plies or 0) + 1) // 2
        assert result.value * (22 - winners_stones) == int(score), played


def quiet_ending(game, chance, empty_cells):
    """A late position, from random moves that avoid winning."""
    while True:
        position = solver.read_position(game)
        for _ in range(game.max_plies - empty_cells):
            children = [position.play(name) for name in position.moves]
            if not (children := [child for child in children if child.moves]):
                break
            position = chance.choice(children)
        else:
            return position


@pytest.mark.parametrize("size", ["4,5", "5,4", "5,5", "7,6", "8,7"])
def test_bounds_hold_in_endings(size):
    game, chance = solver.load(f"connect4:{size}"), random.Random(size)
    for number in range(8):
        oracle, waiting = Oracle(), [quiet_ending(game, chance, 8 + number % 2)]
        for position in waiting[:1] + [waiting[0].play(name) for name in waiting[0].moves]:
            value, plies = oracle.result(position)
            lower, upper = game.bounds(position.state)
            assert lower <= value * (WIN - plies) <= upper, position


@pytest.mark.parametrize(
    ("position", "said"),
    [("8", "from 1 to 7"), ("4444444", "full"), ("12121212", "after the game"), ("4x", "move 2")],
)
def test_impossible_positions(command, position, said):
    assert said in command.error("solve", "connect4", "--position", position)


@pytest.mark.parametrize("size", ["3,4", "8,8", "13,4"])
def test_board_limits(command, size):
    assert "whole number" in command.error("solve", f"connect4:{size}")
