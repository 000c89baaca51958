import json
from dataclasses import replace

import numpy as np
import pytest

import solver

import oracles
from helpers import reference

TICTACTOE, KALAH = solver.load("tictactoe"), solver.load("kalah:6,4")


def test_all_of_tictactoe_against_naive_minimax():
    known = oracles.tictactoe_positions()
    labels = solver.label(TICTACTOE, known, threads=3)
    assert labels.move_names == tuple("123456789")
    for row, (board, (value, _)) in enumerate(known.items()):
        side = 1 if board.count(".") % 2 else -1
        children = [side * known[child][0] for child in oracles.tictactoe_children(board)]
        assert labels.values[row] == side * value
        assert labels.move_values[row][labels.legal[row]].tolist() == children
    assert (labels.move_values[~labels.legal] == -2).all()


@pytest.mark.parametrize("options", [{}, {"table": 64, "database": 14, "threads": 5}])
def test_reference_positions_of_kalah(options):
    known = [each for each in reference("kalah_positions")["positions"] if _in_play(each) <= 20]
    pits = np.array([each["position"].split() for each in known], int)
    labels = solver.label(KALAH, pits, **options)
    assert labels.values.tolist() == [each["standard"]["value"] for each in known]
    by_move = np.where(labels.legal, labels.move_values, None).tolist()
    assert by_move == [each["standard"]["move_values"] for each in known]
    alone = solver.label(KALAH, labels.states, all_moves=False, **options)
    assert np.array_equal(alone.values, labels.values) and alone.move_values.size == 0


def _in_play(known):
    counts = [*map(int, known["position"].split())]
    return sum(counts) - counts[6] - counts[13]


def test_a_game_with_history():
    chess = solver.load("chess")
    fens = ["7k/8/6K1/8/8/8/8/R7 w - - 99 90", "r7/8/8/8/8/6k1/8/7K b - - 99 90"]
    rows = [*solver.label(chess, fens).as_dicts()]
    assert [[move for move, value in row["moves"].items() if value] for row in rows] == [
        ["a1a8"],
        ["a8a1"],
    ]


def test_a_small_move_number_keeps_its_own_name():
    labels = solver.label(solver.load("chess"), ["k7/8/1K6/8/8/8/8/7R b - - 0 1"])
    assert (labels.move_names, labels.move_values.tolist()) == (("a8b8",), [[-1]])


def test_samples_are_seeded_live_and_within_their_limits():
    states = solver.sample(KALAH, 2000, seed=3, seeds=12)
    assert np.array_equal(states[:50], solver.sample(KALAH, 50, seed=3, seeds=12))
    assert not np.array_equal(states[:50], solver.sample(KALAH, 50, seed=4, seeds=12))
    assert len(np.unique(states, axis=0)) > 1900
    for state in states[:200]:
        position = solver.read_position(KALAH, state)
        assert position.moves and KALAH.endgames.level(state) <= 12
    boards = solver.sample(TICTACTOE, 3000, min_ply=2, max_ply=2)
    assert len(np.unique(boards, axis=0)) == 72
    with pytest.raises(solver.InputError, match="no such position"):
        solver.sample(TICTACTOE, 1, min_ply=9)


def test_kalahs_quick_check_agrees_with_its_parser():
    chance = np.random.default_rng(0)
    states = solver.sample(KALAH, 400)
    states[np.arange(400), chance.integers(5, size=400)] += chance.choice(
        [0, 1, -9, 250, 1 << 50], 400
    )
    for state, is_valid in zip(states, KALAH.notation.are_valid(states), strict=True):
        if is_valid:
            solver.read_position(KALAH, state)
        else:
            with pytest.raises(solver.InputError, match="position 0"):
                solver.label(KALAH, state[None])


def test_grades():
    labels = solver.label(TICTACTOE, solver.sample(TICTACTOE, 300))
    perfect = solver.grade(solver.agent(TICTACTOE, "perfect"), labels)
    assert (perfect.optimal_share, perfect.mean_regret, perfect.blunders) == (1, 0, ())
    first = solver.grade(lambda position: int(min(position.moves)), labels)
    worst, oracle = first.blunders[0], oracles.Oracle()
    position = solver.read_position(TICTACTOE, worst.position)
    assert oracle.after(position, worst.best_move)[0] - oracle.after(position, worst.move)[0] == 2
    assert worst.regret == 2 and 0 < first.optimal_share < 1
    with pytest.raises(solver.InputError, match="not legal"):
        solver.grade(lambda position: "0", labels)


def test_files_in_and_out(command, tmp_path):
    (boards := tmp_path / "boards.txt").write_text("board\nX........\nXXXX.....\nxo.......\n")
    status, _, errors = command(
        "label", "tictactoe", "--input", boards, "--output", tmp_path / "a.npz"
    )
    assert status == 2 and errors.startswith("solver: line 3: ")
    assert np.load(tmp_path / "a.npz")["values"].tolist() == [0, 1]
    command.text(
        "label", "tictactoe", "--input", tmp_path / "a.npz", "--output", tmp_path / "a.csv"
    )
    again = command.text("label", "tictactoe", "--input", tmp_path / "a.csv")
    assert again.splitlines() == (tmp_path / "a.csv").read_text().splitlines()
    assert again.splitlines()[2] == "XO.......,1,,,0,1,1,0,1,0,0"
    rows = command.text("label", "tictactoe", "--samples", 3, "--json").splitlines()
    assert [max(row["moves"].values()) - row["value"] for row in map(json.loads, rows)] == [0] * 3
    assert (
        command.json("label", "tictactoe", "--samples", 30, "--grade", "random")["positions"] == 30
    )
    assert "overwrite" in command.error("label", "tictactoe", "--input", boards, "--output", boards)


def test_each_row_has_its_own_move_names():
    checkers, texts = solver.load("checkers"), ["B:WK32:BK1:H79", "B:WK32:BK5:H79"]
    for chosen in (texts, texts[:1]):
        names = [{*row["moves"]} for row in solver.label(checkers, chosen).as_dicts()]
        assert names == [{"1-5", "1-6"}, {"5-1", "5-9"}][: len(chosen)]


def renamed(move_name):
    return replace(TICTACTOE, notation=replace(TICTACTOE.notation, move_name=move_name))


def test_names_that_depend_on_the_state_in_a_game_without_history():
    game = renamed(lambda state, move: f"{move}/{(lambda: state[0])()}")
    states = solver.sample(TICTACTOE, 60)
    rows = zip(
        solver.label(game, states).as_dicts(),
        solver.label(TICTACTOE, states).as_dicts(),
        strict=True,
    )
    for state, (row, usual) in zip(states, rows, strict=True):
        moves = usual["moves"].items()
        assert row["moves"] == {f"{int(name) - 1}/{state[0]}": value for name, value in moves}
    with pytest.raises(solver.RulesError, match="same name"):
        solver.label(renamed(lambda state, move: str(move // 2)), states)


def test_names_that_ignore_the_state_are_not_asked_for_in_every_row():
    asked = []
    game = renamed(lambda state, move: asked.append(move) or str(move))
    assert solver.label(game, solver.sample(TICTACTOE, 500)).move_names == tuple("012345678")
    assert len(asked) <= 18


def test_a_graded_agent_sees_the_history():
    ko = solver.read_position(solver.load("go:1,2"), moves="a1 b1")
    assert [*ko.moves] == ["pass"]
    labels = solver.label(ko.game, [ko])
    assert solver.grade(lambda position: min(position.moves), labels).optimal_share == 1


def test_every_tool_counts_in_points():
    game = replace(solver.load("kalah:2,2"), score_scale=2)
    assert solver.solve(game).value == solver.normal_form(game).value == -1
    assert solver.label(game, [game.initial]).values.tolist() == [-1]
    solution = solver.solve_all(game)
    assert solution.scores[(solution.states == game.initial).all(axis=1)].tolist() == [-1]
    assert [
        each.margin
        for each in solver.match(game, "perfect", "perfect", games=2, opening_plies=0).records
    ] == [-1, 1]
