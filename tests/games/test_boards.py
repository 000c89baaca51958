"""Boards as people draw them and programs print them: read rightly, or refused."""

import dataclasses
import itertools
import random
from functools import cache

import numpy as np
import pytest

import solver
from games.base.catalog import CATALOG
from games.base.position import random_moves
from solver.support.reading.position_files import read_positions

from helpers import ROOT

BUILT_IN = [
    *("tictactoe", "mnk:2,4,3", "mnk:1,5,2", "mnk:5,1,2", "mnk:7,9,5", "mnk:3,12,3,misere=true"),
    *("kalah:6,4", "kalah:1,2", "kalah:2,3", "kalah:8,15", "kalah:3,3,order=store-first"),
    *("kalah:3,3,pie=true", "kalah:3,3,sowing=relay,order=store-first,pie=true"),
    *("connect4", "connect4:base=0", "connect4:12,4", "connect4:4,4,base=0", "connect4:4,15"),
    *("chess", "checkers", "go:3,3", "go:1,4", "go:4,1", "go:12,5", "go:3,19"),
    *("pig:6", "pig", "goofspiel:4", "goofspiel", "oshi-zumo:6,2", "oshi-zumo"),
]
EXAMPLES = [
    f"{name}.py"
    for name in ("breakthrough", "connect4", "domineering", "dots", "hex", "nim", "othello")
]

C4_BOARD = """\
. . . . . . .
. . . . . . .
. . . . . . .
. . O X . . .
. X X O O O .
X O O X X X O"""
KAGGLE = [0] * 22 + [2, 0, 2, 0, 0, 0, 0, 1, 1, 1, 2, 1, 2, 2, 1, 2, 1, 1, 2, 1]
C4_UCI = ",".join("bbbbbbobbbbboxobbbxoxoxbxxobbbbbbbbbbbbbbb") + ",win"
KALAH_PICTURE = (
    "       1   0   0   2   0   1\n[ 18]             [ 20]\n       0   2   0   1   0   3"
)


def state(name, given):
    return solver.read_position(solver.load(name), given).state.tolist()


def from_file(game, path, text):
    path.write_text(text)
    return [line.position and line.position.state.tolist() for line in read_positions(game, path)]


def test_every_family_is_drawn():
    assert {name.partition(":")[0] for name in BUILT_IN} >= {*CATALOG}


@pytest.mark.parametrize("name", BUILT_IN + EXAMPLES)
def test_what_is_drawn_reads_back(name, tmp_path):
    game = solver.load(ROOT / "scripts/examples" / name if name in EXAMPLES else name)
    start, chance = solver.read_position(game), random.Random(1)
    played = [
        each for _ in range(2) for _, each in itertools.islice(random_moves(start, chance), 90)
    ]
    positions = [start, played[-1], *chance.sample(played, min(len(played), 20))]
    for position in positions:
        drawing = position.draw()
        result = solver.Result(
            position=position, value=0, lower=0, upper=0, exact=True, outcome="draw", best_move="1"
        )
        stripped = "\n".join(line.strip() for line in drawing.splitlines())
        for text in (drawing, stripped, f"{result}\n", drawing.replace("\n", "\r\n")):
            assert np.array_equal(solver.read_position(game, text).state, position.state), text
    drawings = "\n\n".join(position.draw() for position in positions)
    assert from_file(game, tmp_path / "a", drawings) == [each.state.tolist() for each in positions]
    assert from_file(game, tmp_path / "a", str(result)) == [position.state.tolist()]


@pytest.mark.parametrize(
    "given",
    [
        [["X", " ", " "], [" ", "O", " "], ["O", " ", "X"]],
        (("x", None, None), (None, "o", None), ("o", None, "x")),
        ["X", "", "", "", "O", "", "O", "", "X"],
        ["X  ", " O ", "O X"],
        ["X..", ".O.", "O.X"],
        [[1, 0, 0], [0, -1, 0], [-1, 0, 1]],
        [1, 0, 0, 0, 2, 0, 2, 0, 1],
        [[1, None, None], [None, 2, None], [2, None, 1]],
        ["X", 1, 2, 3, "O", 5, "O", 7, "X"],
        [["X", "2", "3"], ["4", "O", "6"], ["O", "8", "X"]],
        np.array([[1, 0, 0], [0, -1, 0], [-1, 0, 1]], np.int8),
        np.array([[1.0, 0, 0], [0, 2, 0], [2, 0, 1]]),
        np.array([["X", " ", " "], [" ", "O", " "], ["O", " ", "X"]]),
        " X |   |   \n---+---+---\n   | O |   \n---+---+---\n O |   | X ",
        "X |   |\n---------\n| O |\n---------\nO |   | X",
        "+---+---+---+\n| X |   |   |\n+---+---+---+\n|   | O |   |\n| O |   | X |\n+---+---+---+",
        "┌─┬─┬─┐\n│X│ │ │\n├─┼─┼─┤\n│ │O│ │\n├─┼─┼─┤\n│O│ │X│\n└─┴─┴─┘",
        "    a   b   c\n1   X |   |\n2     | O |\n3   O |   | X",
        "   0  1  2\n0  1  0  0\n1  0  2  0\n2  2  0  1",
        "_X_|___|___\n___|_O_|___\n O |   | X",
        "[X][ ][ ]\n[ ][O][ ]\n[O][ ][X]",
        "X,,\n,O,\nO,,X",
        "X--\n-O-\nO-X",
        "X../.O./O.X",
        "[X../.O./O.X]",
        "X..|.O.|O.X",
        "100020201",
        "x,b,b,b,o,b,o,b,x,negative",
        "X...O.O.X X to move",
    ],
    ids=repr,
)
def test_one_board_in_many_forms(given, tmp_path):
    expected = state("tictactoe", "X...O.O.X")
    texts = [given] if isinstance(given, str) else [str(given), repr(given)]
    for form in (given, *texts):
        assert state("tictactoe", form) == expected
    for text in texts:
        assert from_file(solver.load("tictactoe"), tmp_path / "a", text) == [expected]


@pytest.mark.parametrize(
    ("name", "given", "same"),
    [
        ("connect4", C4_BOARD, "44433352251766"),
        (
            "connect4",
            "|" + C4_BOARD.replace(" ", "|").replace(".", " ").replace("\n", "|\n|") + "|",
            "44433352251766",
        ),
        (
            "connect4",
            C4_BOARD.replace("X", "R").replace("O", "Y") + "\nRed to move",
            "44433352251766",
        ),
        ("connect4", KAGGLE, "434455367721226"),
        ("connect4", np.reshape(KAGGLE, (6, 7)), "434455367721226"),
        ("connect4", {"step": 15, "board": KAGGLE, "mark": 2}, "434455367721226"),
        ("connect4", C4_UCI, "444443335255"),
        ("connect4", [4, 4, 5], "445"),
        ("connect4:base=0", "3 3 3 2 2 2 4 1 1 4 0 6 5 5", "44433352251766"),
        ("connect4:base=0", KAGGLE, "434455367721226"),
        ("kalah:6,4", KALAH_PICTURE, "0 2 0 1 0 3 20 1 0 2 0 0 1 18"),
        ("kalah:3,3", "1 2 3\n4 5\n6 7 8\nSecond player to move", "6 7 8 5 3 2 1 4 2"),
        ("kalah:3,3", "1 2 3 (4) 5 6 7 (8)", "1 2 3 4 5 6 7 8"),
        ("kalah:3,3", np.arange(8), "0 1 2 3 4 5 6 7"),
        ("kalah:3,3,order=store-first", [8, 1, 2, 3, 4, 5, 6, 7, 2], "1 2 3 4 5 6 7 8 2"),
    ],
)
def test_other_games_boards(name, given, same, tmp_path):
    expected = state(name.replace(":base=0", "").replace(",order=store-first", ""), same)
    assert state(name, given) == state(name, str(given)) == expected
    assert from_file(solver.load(name), tmp_path / "a", str(given)) == [expected]


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("tictactoe", "XX.X.....", "take turns"),
        ("tictactoe", "XXXOOO...", "cannot arise"),
        ("tictactoe", "XXXOO.O..", "add 'O to move'"),
        ("tictactoe", "X........ X to move", "more stones"),
        ("tictactoe", "X 0 . . . . . . .", "0 may be a stone"),
        ("tictactoe", [[0, 1, None], [None] * 3, [None] * 3], "0 may be a stone"),
        ("tictactoe", "XO..\n..\n...", "3 rows of 3"),
        ("tictactoe", "X--\n---\n-O-\n--X", "3 rows of 3"),
        ("mnk:2,3,3", [[1, 0], [0, 0], [0, 2]], "2 rows of 3"),
        ("connect4", "\n".join(C4_BOARD.splitlines()[::-1]), "floats"),
        ("connect4", np.reshape(KAGGLE, (6, 7)).T, "6 rows of 7"),
        ("connect4", C4_BOARD.replace("X", "R").replace("O", "Y"), "either colour"),
        ("connect4:4,4", "....\n....\nX...\nO...", "no order of play"),
        ("connect4:4,4", "XO..\nXO..\nXO..\nXO..", "already has four"),
        ("connect4", "3 3 0", "base=0"),
        ("kalah:4,4", "0 3 0 2\n1 0 2 1\n4\n7", "three lines"),
        ("kalah:3,3", "1 2 3 4\n5 6 7 8", "three lines"),
        ("kalah:3,3", np.arange(8).reshape(2, 4), "three lines"),
        ("kalah:3,3", [[1, 2, 3], [4, 5], [6, 7, 8]], "three lines"),
        ("kalah:3,3", [[1, 2, 3], [4, 5, 6], 7, 8], "three lines"),
        ("kalah:2,2", "1 2\n3 4\n5 6", "three lines"),
        ("kalah:2,2", "1 2 second player\n[3] [4]\n5 6 first player", "whose move"),
        ("go:2,2", "2 X .\n1 . .\n  a b", "whose move"),
        ("go:2,3", "X.\n..\n.O", "2 rows of 3"),
        ("chess", "....k..r\n" + "........\n" * 6 + "....K...", "whose move"),
        ("chess", "....k..r\n" + "........\n" * 6 + "....K...\nBlack to move", "castling"),
    ],
)
def test_refusals_name_their_cause(name, given, cause, tmp_path):
    with pytest.raises(solver.InputError, match=cause):
        state(name, given)
    with pytest.raises(solver.InputError, match=cause):
        solver.label(solver.load(name), [given])
    assert not any(from_file(solver.load(name), tmp_path / "a", str(given)))


def test_a_drawing_in_another_order_than_the_state_is_refused():
    game = solver.load(ROOT / "scripts/examples/connect4.py")
    flipped = solver.Notation(
        draw=lambda board: "\n".join(" ".join(map(str, r)) for r in board[::-1])
    )
    game = dataclasses.replace(game, notation=flipped)
    with pytest.raises(solver.InputError, match="another order"):
        solver.read_position(game, solver.read_position(game, moves="0").draw())


def test_connect_four_that_o_began():
    for bottom in ("OXO.", "YRY.", "XO..\nO to move"):
        with pytest.raises(solver.InputError, match="exchange the colours"):
            state("connect4:4,4", f"....\n....\n....\n{bottom}")


@pytest.mark.parametrize("text", ["[1 2 0] [2 1 0]", "(1,2,0), (2,1,0) 2"])
def test_two_groups_of_kalah_pits_are_refused(text):
    with pytest.raises(solver.InputError, match=r"either way.* one flat list of 6"):
        state("kalah:2,2", text)


@pytest.mark.parametrize(
    ("name", "given", "value", "plies", "moves"),
    [
        ("kalah:6,4", KALAH_PICTURE, -2, None, {2: -2, 4: -4, 6: -2}),
        (
            "kalah:6,4,order=store-first",
            "[21, 0, 1, 0, 2, 0, 1, 19, 2, 0, 0, 1, 0, 1]",
            0,
            None,
            {2: -4, 4: -6, 6: 0},
        ),
        (
            "tictactoe",
            "[['X', ' ', ' '], [' ', 'O', ' '], ['O', ' ', 'X']]",
            1,
            3,
            {2: -1, 3: 1, 4: -1, 6: -1, 8: -1},
        ),
        (
            "tictactoe",
            "[[1, 0, 0], [0, 0, -1], [0, 0, 0]]",
            1,
            5,
            {2: -1, 3: 1, 4: 0, 5: 1, 7: 1, 8: 0, 9: 0},
        ),
        (
            "tictactoe",
            "   | X |\n---+---+---\n O | X |\n---+---+---\n   | O |",
            1,
            3,
            {1: 1, 3: 1, 6: -1, 7: 0, 9: 0},
        ),
        ("tictactoe", "X__\n_O_\n_XO", 0, None, {2: -1, 3: 0, 4: 0, 6: 0, 7: 0}),
        ("tictactoe", "O.X.O....", 0, None, {2: -1, 4: -1, 6: -1, 7: -1, 8: -1, 9: 0}),
        (
            "tictactoe:misere=true",
            "X........",
            1,
            8,
            {2: 1, 3: 0, 4: 1, 5: 0, 6: 1, 7: 0, 8: 1, 9: 0},
        ),
        ("connect4", C4_BOARD, -1, 26, dict.fromkeys(range(1, 8), -1)),
        ("connect4", str(KAGGLE), 1, 19, dict.fromkeys(range(2, 8), -1) | {1: 1}),
    ],
)
def test_values_of_boards_in_files(command, tmp_path, name, given, value, plies, moves):
    (tmp_path / "board").write_text(given)
    found = command.json(
        "solve", name, "--input", tmp_path / "board", "--all-moves", "--threads", 1
    )
    assert (found["value"], found["plies"]) == (value, plies)
    assert found["moves"] == {str(move): worth for move, worth in moves.items()}


def test_rows_of_the_tictactoe_data_set(command, tmp_path):
    (tmp_path / "rows").write_text("x,o,b,b,x,o,b,b,x,positive\no,x,x,b,o,x,b,b,o,negative\n")
    output = command.text("solve", "tictactoe", "--input", tmp_path / "rows")
    assert 0 < output.index("over: X wins") < output.index("over: O wins")


@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize(("rows", "columns", "k"), [(3, 3, 3), (2, 4, 3), (2, 3, 2)])
def test_mnk_against_a_naive_solver_whoever_began(rows, columns, k, misere):
    def has_line(board, mark):
        held = {divmod(cell, columns) for cell, each in enumerate(board) if each == mark}
        return any(
            all((row + down * step, column + across * step) in held for step in range(k))
            for row, column in held
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        )

    found = {}

    @cache
    def naive(board, mover, other):
        """The mover's value, and the plies that are left."""
        ends = [(1 if misere else -1, 0)]
        if not has_line(board, other):
            children = [board[:i] + mover + board[i + 1 :] for i, c in enumerate(board) if c == "."]
            replies = [naive(child, other, mover) for child in children]
            ends = [(-value, plies + 1) for value, plies in replies] or [(0, 0)]
        found[board, mover] = max(ends, key=lambda end: end[0] * (100 - end[1]))
        return found[board, mover]

    for players in ("XO", "OX"):
        naive("." * rows * columns, *players)
    game = solver.load(f"mnk:{rows},{columns},{k},misere={misere}")
    shared = solver.Solver(game, threads=1)  # One table, so that keys must tell who began.
    for board, mover in random.Random(1).sample(sorted(found), min(len(found), 250)):
        result, (value, plies) = shared.solve(f"{board} {mover} to move"), found[board, mover]
        assert (result.value, result.plies or 0) == (value, plies * abs(value)), (board, mover)
        assert "XO"[result.position.player] == mover
        for text in (str(result.position), result.position.draw()):
            assert np.array_equal(solver.read_position(game, text).state, result.position.state)
