"""Games as a newcomer first writes them compile, and stay in machine code."""

import functools
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import solver
from games.base.listed_moves import as_written
from solver.binding.referee import Referee

from helpers import outside_data

DRAFTS = sorted(Path(__file__).parents[1].glob("drafts/*.py"))


@pytest.fixture(autouse=True)
def in_machine_code(monkeypatch):
    """No rule falls back on Python, and no call is handed to it."""
    doubts, call = [], Referee.__call__

    def noting(referee, frame, raised, rule):
        doubts.extend([raised] * (raised is not None))
        return call(referee, frame, raised, rule)

    monkeypatch.setattr(Referee, "__call__", noting)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*as Python")
        yield
    assert not doubts


def minimax(game):
    """The first player's value, from the user's own functions and moves, with no adapter."""
    moves, play = as_written(game.moves), as_written(game.play)

    @functools.cache
    def value(cells):
        state, values = np.reshape(np.array(cells, game.initial.dtype), game.initial.shape), []
        for move in [*moves(state.copy())]:
            play(child := state.copy(), move)
            values.append(value((*child.flat,)))
        if not values:
            return int(game.score(state))
        mean = Fraction(sum(values), len(values))
        return {0: max(values), 1: min(values), solver.CHANCE: mean}[game.player(state)]

    return value((*game.initial.flat,))


@pytest.mark.parametrize("path", DRAFTS, ids=lambda path: path.stem)
def test_a_first_draft(path):
    game = solver.load(path)
    # The naive search of the larger ones starts a few moves in.
    position = solver.read_position(game)
    for _ in range({"connect": 6, "reversi": 3, "isolation": 3, "sim": 3}.get(path.stem, 0)):
        position = position.play([*position.moves][-1])
    game = solver.Game(**vars(game) | {"initial": position.state})
    sign = -1 if position.player == 1 else 1
    assert solver.solve(game, threads=1).value == pytest.approx(sign * minimax(game))


@pytest.mark.parametrize(
    ("name", "value", "plies"),
    [
        ("quixo.py:3", 1, 7),
        ("quoridor.py:3,0", -1, 4),
        pytest.param("quoridor.py:5,1", -1, None, marks=pytest.mark.slow),
        pytest.param("quixo.py:4", 1, 21, marks=pytest.mark.slow),
        pytest.param("lgame.py", 0, None, marks=pytest.mark.slow),
        pytest.param("gobblers.py", 1, 13, marks=pytest.mark.slow),
    ],
)
def test_published_values(name, value, plies):
    result = solver.solve(solver.load(f"{outside_data('../games/drafts')}/{name}"))
    assert (result.value, plies and result.plies) == (value, plies)


@pytest.mark.parametrize(
    ("name", "size", "value"),
    [
        ("notakto", 1, 1),  # Plambeck and Whitehead, "The Secrets of Notakto".
        ("notakto", 2, -1),
        ("treblecross", 11, 1),  # The octal game 0.007, in Winning Ways.
        ("treblecross", 12, -1),
        ("clobber", "1,6", -1),  # Albert, Grossman, Nowakowski and Wolfe's one even exception.
        ("clobber", "1,8", 1),
    ],
)
def test_published_values_of_small_games(name, size, value):
    assert solver.solve(solver.load(f"{DRAFTS[0].parent}/{name}.py:{size}")).value == value
