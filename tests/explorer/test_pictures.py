"""Boards, by a game's notation or guessed."""

from dataclasses import replace
from itertools import pairwise

import pytest

import solver
from solver.tools.explorer.boards import Artist

from helpers import ROOT, random_game

TICTACTOE = solver.load("tictactoe")


def kinds(game, *moves):
    """Each cell's first letter: its owner, or a dot if it is empty."""
    picture = Artist(game)(solver.read_position(game, moves=moves).state)
    return ["".join(cell[0] for cell in row) for row in picture.rows]


@pytest.mark.parametrize(
    "notation", [TICTACTOE.notation, replace(TICTACTOE.notation, board=None)], ids=["hook", "text"]
)
def test_tictactoe(notation):
    assert kinds(replace(TICTACTOE, notation=notation), "5", "1") == ["1..", ".0.", "..."]


def test_an_array_is_its_own_board():
    game = solver.load(f"{ROOT}/scripts/examples/hex.py:3")
    assert kinds(game, "a1", "c2") == ["0..", "..1", "..."]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "drafts").glob("*.py")), ids=lambda path: path.stem
)
def test_a_guessed_board_shows_every_players_move(path):
    game = solver.load(str(path))
    draw, line = Artist(game), random_game(game, 99)
    changes = [
        draw(before.state) != draw(after.state)
        for before, after in pairwise(line)
        if len(before.moves) > 1
    ]
    assert changes and all(changes)


def test_mistakes_are_named():
    with pytest.raises(solver.RulesError, match="look must be one of"):
        solver.Notation(look="round")
    with pytest.raises(solver.RulesError, match="board must give rows of cells"):
        Artist(replace(TICTACTOE, notation=solver.Notation(board=lambda state: 3)))
    broken = replace(TICTACTOE, notation=solver.Notation(board=lambda state: 1 // 0))
    assert not solver.check(broken).passed
