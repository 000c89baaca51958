"""Names with spaces, commas and brackets in a list of moves, in any game."""

import numpy as np
import pytest

import solver


def played(names, text):
    def moves(state, out):
        out[: len(names)] = range(len(names))
        return len(names)

    def play(state, move):
        state[0] = 10 * state[0] + move + 1

    notation = solver.Notation(move_name=lambda state, move: names[move])
    game = solver.Game(
        initial=np.zeros(1, int),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=sum,
        notation=notation,
    )
    return int(solver.read_position(game, moves=text).state[0])


@pytest.mark.parametrize(
    "text",
    [
        "(1, 1) (0, 2)",
        "1,1 0,2",
        "(1,1),(0,2)",
        "[(1, 1), (0, 2)]",
        "1 1; 0 2",
        "1 1 0 2",
        [(1, 1), "0,2"],
    ],
)
def test_tuples(text):
    assert played(["(1, 1)", "(0, 2)", "(1, 1, 0)"][: 2 if text == "1 1 0 2" else 3], text) == 12


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (["1", "2", "1,2"], "1,2 1 2", 312),
        (["<", ">"], "< > >", 122),
        (["x(0,1)", "Roll 1", "Roll 11"], "Roll 11 X(0, 1) roll 1", 312),
        (["take:1;", "take:2;"], "take:2; take:1;", 21),
        (["a", "b", "a b"], "a b; a; b", 312),
    ],
)
def test_other_names(names, text, expected):
    assert played(names, text) == expected


def test_refusals():
    with pytest.raises(solver.InputError, match="could be 'a' or 'a b'"):
        played(["a", "b", "a b"], "a b a")
    with pytest.raises(solver.InputError, match=r"move 2: '\(3, 3\)' is not legal"):
        played(["(1, 1)"], "(1, 1) (3, 3)")
