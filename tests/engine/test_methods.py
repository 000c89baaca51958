"""The chooser: every verb gets its values by one route."""

import dataclasses

import numpy as np
import pytest

import solver
from solver.engine.methods import base, chooser
from solver.engine.methods.base import Method, Request, Settings
from solver.tools.agents import Player

import random_games

TICTACTOE = solver.load("tictactoe")


@pytest.mark.parametrize(
    ("name", "settings", "asked", "methods"),
    [
        ("tictactoe", {}, {}, "Stored Search"),
        ("tictactoe", {"database": 0}, {}, "Search"),
        ("tictactoe", {}, {"is_certified": True}, "Search"),
        ("tictactoe", {"profile": True}, {"outcome_only": True}, "ProfiledSearch"),
        ("checkers", {}, {}, "Stored Retrograde"),
        ("checkers", {"database": 0}, {}, "Search"),
        ("checkers", {"checkpoint": "unused"}, {}, "Jobs"),
        ("pig:4", {}, {}, "Stored Expectation"),
    ],
)
def test_which_methods_serve(name, settings, asked, methods):
    chosen = chooser.Chooser(solver.load(name), Settings(**settings)).methods_for(Request(**asked))
    assert " ".join(type(method).__name__ for method in chosen) == methods


@pytest.mark.parametrize("game", [TICTACTOE, random_games.MARGINS])
def test_label_and_play_use_a_stored_solution(game):
    states = solver.solve_all(game).states[:300]
    searched = solver.label(game, states)
    solver.db.build(game)
    stored = solver.label(game, states)
    assert stored.nodes == 0 < searched.nodes
    assert [*stored.as_dicts()] == [*searched.as_dicts()]
    assert stored.values.dtype == searched.values.dtype
    chosen = Player(game, seconds=0).choose(solver.read_position(game))
    assert (chosen.exact, chosen.nodes) == (True, 0)


def test_a_batch_that_a_stored_solution_lacks_is_searched():
    solver.db.build(TICTACTOE, "XO.......")
    labels = solver.label(TICTACTOE, ["XO.......", "X...O...."])
    assert labels.values.tolist() == [1, 0] and labels.nodes > 0


def test_a_new_method_is_a_class_and_a_line(monkeypatch):
    class Finished(Method):
        allows, is_shortcut = frozenset({base.OUTCOME}), True

        def solve(self, root, request, watch):
            if root.is_over:
                known = dict.fromkeys(("value", "lower", "upper"), -abs(root.score))
                return solver.Result(position=root, exact=True, outcome=None, nodes=-7, **known)

    monkeypatch.setattr(chooser, "METHODS", [Finished, *chooser.METHODS])
    assert solver.solve(TICTACTOE, "XXXOO....").nodes == -7
    assert solver.solve(TICTACTOE, "XO.......").value == 1


def test_a_moves_name_may_depend_on_the_state():
    def name(state, move):
        return f"{move}{'!' * int(np.count_nonzero(state) > 0)}"

    game = dataclasses.replace(TICTACTOE, notation=solver.Notation(move_name=name))
    start = solver.read_position(game)
    positions = [start, start.after(next(iter(start.moves.values())))]
    for position, row in zip(positions, solver.label(game, positions).as_dicts(), strict=True):
        assert row["moves"].keys() == position.moves.keys()
