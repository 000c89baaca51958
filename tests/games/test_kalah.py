import random

import pytest

import solver

import oracles
from helpers import random_game, reference

GAMES = [game for game in reference("kalah")["games"] if 2 * game["holes"] * game["seeds"] <= 50]
RULES = ("standard", "empty")


def load(holes, seeds, capture):
    return solver.load(f"kalah:{holes},{seeds},capture={capture}")


def board_of(position):
    *counts, mover = map(int, str(position).split())
    half = len(counts) // 2
    return tuple(counts if mover == 1 else counts[half:] + counts[:half])


def check_game(known, **options):
    game = load(known["holes"], known["seeds"], known["capture"])
    result = solver.solve(game, all_moves="move_values" in known, **options)
    assert result.value == known["value"], known
    assert [*result.moves.values()] == known.get("move_values", []), known


@pytest.mark.parametrize("capture", RULES)
@pytest.mark.parametrize(("holes", "seeds"), [(1, 5), (3, 9), (6, 4), (8, 12)])
def test_sowing_agrees_with_one_seed_at_a_time(holes, seeds, capture):
    for seed in range(5):
        for position in random_game(load(holes, seeds, capture), seed):
            for name in position.moves:
                child = position.play(name)
                expected = oracles.kalah_move(board_of(position), int(name) - 1, capture)
                assert (board_of(child), child.player == position.player) == expected


@pytest.mark.parametrize("capture", RULES)
@pytest.mark.parametrize("holes", range(1, 7))
def test_small_reference_games(holes, capture):
    for known in GAMES:
        if (known["holes"], known["capture"]) == (holes, capture) and holes * known["seeds"] <= 18:
            check_game(known)
            check_game(known, database=0)


@pytest.mark.slow
@pytest.mark.parametrize("known", GAMES, ids=lambda g: f"{g['holes']},{g['seeds']},{g['capture']}")
def test_every_reference_game(known):
    check_game(known)


def test_the_usual_game_is_won_by_eight():
    result = solver.solve(solver.load("kalah:6,4"))
    assert (result.value, result.best_move) == (8, "3")


@pytest.mark.parametrize("capture", RULES)
@pytest.mark.parametrize("max_seeds", [24, pytest.param(255, marks=pytest.mark.slow)])
def test_reference_positions(capture, max_seeds):
    game = load(6, 4, capture)
    prover, without = solver.Solver(game), solver.Solver(game, database=0)
    for known in reference("kalah_positions")["positions"]:
        counts = [*map(int, known["position"].split())]
        in_play = sum(counts) - counts[6] - counts[13]
        for each in [prover] * (in_play <= max_seeds) + [without] * (in_play <= 20):
            result = each.solve(known["position"], all_moves=True)
            assert result.value == known[capture]["value"]
            assert [result.moves.get(pit) for pit in "123456"] == known[capture]["move_values"]


@pytest.mark.parametrize("capture", RULES)
@pytest.mark.parametrize(("holes", "seeds"), [(2, 16), (3, 11), (6, 8), (8, 7)])
def test_the_database_agrees_with_naive_minimax(holes, seeds, capture):
    chance, prover = random.Random(holes), solver.Solver(load(holes, 1, capture), database=seeds)
    for _ in range(60):
        board = [0] * (2 * holes + 2)
        for _ in range(chance.randint(0, seeds)):
            board[chance.randrange(holes) + chance.choice([0, holes + 1])] += 1
        value = oracles.kalah_value(tuple(board), capture)
        assert prover.solve(" ".join(map(str, board))).value == value


def test_pits_too_full_for_a_key():
    board = (0, 0, 0, 0, 0, 33, 0, 0, 0, 0, 0, 0, 1, 0)
    game = load(6, 4, "empty")
    results = [solver.solve(game, " ".join(map(str, board)), table=size) for size in ("1MB", None)]
    end = solver.read_position(game, results[0].position, moves=results[0].line)
    assert results[0].value == results[1].value == game.score(end.state)


@pytest.mark.parametrize("table", [64, 256, 4096, None])
@pytest.mark.parametrize("database", [0, 4])
@pytest.mark.parametrize(
    ("position", "value", "moves"),
    [
        ("1 1 3 0 0 0 18 0 1 1 1 0 4 18", 2, {"1": -6, "2": 0, "3": 2}),  # Bounds are not values.
        ("0 0 0 0 2 1 0 1 0 0 0 0 1 0", 1, {"5": -1, "6": 1}),  # An extra turn keeps the sign.
        ("0 0 0 0 0 1 20 0 0 0 0 3 4 20", -6, {"6": -6}),  # Leftovers count.
    ],
)
def test_faults_of_other_solvers(position, value, moves, table, database):
    game = solver.load("kalah:6,4")
    result = solver.solve(game, position, all_moves=True, table=table, database=database)
    assert (result.value, result.moves) == (value, moves)


@pytest.mark.parametrize(
    "text",
    ["1 2 3 4 5 6 1", "[1, 2, 3, 4, 5, 6]", "1;2;3;4;5;6", "<2,3,6,1,2,4,5>", " 1\t2 3|4 5 6\n"],
)
def test_ways_to_write_a_position(text):
    assert str(solver.read_position(solver.load("kalah:2,1"), text)) == "1 2 3 4 5 6 1"


def test_a_database_changes_no_textbook_kernel():
    game = load(3, 1, "standard")
    kernels = solver.compile(game, database=3, table="64KB")
    value = oracles.kalah_value(board_of(solver.read_position(game)), "standard")
    assert kernels.table_minimax(kernels.workspace()) == value
