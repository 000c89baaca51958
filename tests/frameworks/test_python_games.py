"""Games for easyAI, alpha-zero-general, AIMA and CS50, each beside plain minimax."""

import copy
import dataclasses
import pickle
import random

import numpy as np
import pytest
from easyAI import AI_Player, Negamax
from easyAI.games import Cram, GameOfBones, Knights, Nim, ThreeMusketeers, TicTacToe
from easyAI.games.Chopsticks import Chopsticks
from easyAI.games.Hexapawn import Hexapawn

import solver
from solver.binding.frameworks import positions

from foreign import (
    Grid,
    Marks,
    Pile,
    Strip,
    aima_value,
    course,
    easyai_value,
    players,
    quietly,
    zero_value,
)
from helpers import random_game

pytestmark = quietly


def value(given, position=None):
    return solver.solve(solver.load(given), position).value


@pytest.mark.parametrize(
    "game",
    [
        Knights(players(), (3, 4)),
        Hexapawn(players(), (3, 3)),
        Cram(players(), (2, 4)),
        Nim(None, piles=(1, 2, 2)),
        *(Pile(players(), size) for size in (4, 5, 6)),
    ],
    ids=lambda game: type(game).__name__,
)
def test_easyai(game):
    before = pickle.dumps(game)
    assert value(game) == easyai_value(game)
    assert pickle.dumps(game) == before


def test_a_class_gets_players():
    assert solver.solve(solver.load(GameOfBones)).best_move == "3"


def test_a_rule_may_leave_notes_for_another():
    game = solver.load(ThreeMusketeers)
    line = random_game(game, seed=1)
    assert solver.solve(game, line[-5]).value == easyai_value(line[-5].native)


def test_history_that_matters():
    class NoEcho(Pile):
        last = None

        def possible_moves(self):
            return [take for take in (1, 2, 3) if take <= self.size and take != self.last]

        def make_move(self, move):
            self.size, self.last = self.size - move, move

        def is_over(self):
            return not self.possible_moves()

    for size in (4, 6, 8):
        assert value(NoEcho(None, size)) == easyai_value(NoEcho(None, size))


def test_a_move_may_be_a_piece_of_its_position():
    class Heap:
        size = 2

    class Heaps(Pile):
        def __init__(self):
            self.heaps, self.current_player = [Heap(), Heap()], 1

        def possible_moves(self):
            return [heap for heap in self.heaps if heap.size]

        def make_move(self, heap):
            heap.size -= 1

        def is_over(self):
            return not self.possible_moves()

    game = solver.load(Heaps)
    assert len(solver.read_position(game).moves) == 2
    assert solver.solve(game).plies == 4
    assert solver.count(game).total == 9


def test_play_that_can_cycle():
    assert not solver.load(TicTacToe).repetition
    result = solver.solve(solver.load(Chopsticks))
    assert (result.value, result.analysed) == (-1, 1165)


def test_a_late_cycle_is_an_error():
    class Late(Pile):
        def possible_moves(self):
            return [1]

        def make_move(self, move):
            self.size = self.size - 1 or 2

    game = solver.load(Late(None, 300))
    with pytest.raises(solver.SolverError, match=r"endless|for ever"):
        solver.solve(game)
    assert solver.solve(dataclasses.replace(game, repetition=solver.Repetition())).value == 0


@pytest.mark.parametrize("cells", [3, 5, 6])
def test_alpha_zero_general(cells):
    strip = Strip(cells)
    game, board = solver.load(strip), strip.getInitBoard()
    assert solver.solve(game).value == zero_value(strip, board, 1)
    board[1] = 1
    labels = solver.label(game, [(board, -1), -board, board])
    assert labels.values.tolist() == [
        *[zero_value(strip, board, -1)] * 2,
        zero_value(strip, board, 1),
    ]
    assert labels.legal[0].tolist() == strip.getValidMoves(board, 1)


@pytest.mark.parametrize("worth", [1, 0.25, 1 / 3, 50])
def test_aima_keeps_margins(worth):
    grid = Grid(worth=worth)
    assert value(grid) == pytest.approx(aima_value(grid, grid.initial, "X"))


def test_states_that_are_text():
    class Tree:
        initial, leaves = "", {"aa": 3, "ab": 12, "ba": 2, "bb": 9}

        def actions(self, state):
            return ["a", "b"]

        def result(self, state, move):
            return state + move

        def to_move(self, state):
            return {0: "MAX", 1: "MIN"}[len(state)]

        def terminal_test(self, state):
            return len(state) == 2

        def utility(self, state, player):
            return self.leaves[state] * (1 if player == "MAX" else -1)

    assert [value(Tree, at) for at in (None, "b", "start a")] == [3, -2, -3]
    with pytest.raises(solver.InputError, match="'zz' is no position of Tree: KeyError"):
        value(Tree, "zz")


def test_dicts_merge_only_while_their_order_is_unread():
    class FirstCounts(Grid):
        def utility(self, state, player):
            return (sum(next(iter(state.board))) - 1) * (1 if player == "X" else -1)

    def are_merged(grid):
        game = solver.load(grid)
        one, other = (solver.read_position(game, moves=m) for m in ("0,0 1,1 0,2", "0,2 1,1 0,0"))
        return np.array_equal(one.state, other.state)

    assert are_merged(Grid()) and not are_merged(FirstCounts())
    assert value(FirstCounts()) == aima_value(FirstCounts(), Grid().initial, "X") == 2


def test_an_order_that_is_read_late_is_refused():
    class Late(Grid):
        def actions(self, state):
            return [*state.board] if "rare" in state.board else super().actions(state)

    with pytest.raises(solver.SolverError, match="OrderedDict"):
        value(Late(), Marks("X", {"rare": "X", "cells": "O"}))


def test_objects_that_are_known_by_identity():
    class Sided(Grid):
        first, second = object(), object()

        def __init__(self):
            super().__init__()
            self.initial = Marks(self.first, {})

        def result(self, state, move):
            other = self.second if state.to_move is self.first else self.first
            return Marks(other, state.board | {move: state.to_move})

    sided = Sided()
    assert value(sided) == aima_value(sided, sided.initial, Sided.first)


def test_cs50():
    game = solver.load(rules := course())
    assert solver.count(game).total == 5478
    board = rules.result(rules.result(rules.initial_state(), (0, 0)), (0, 1))
    result = solver.solve(game, board)
    assert (result.value, str(result.position)) == (1, "start (0, 0) (0, 1)")
    assert result.position.draw() == "X O .\n. . .\n. . ."
    assert solver.read_position(game, board, moves=" ".join(result.line)).score == 1


def variant(**methods):
    return type("Variant", (Grid,), methods)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (variant(chances=lambda self, state: [1]), "StochasticGame"),
        (variant(to_move=lambda self, state: len(state.board) % 3), "more than two players"),
        (variant(utility=lambda self, state, player: 1), "general sum"),
        (variant(utility=lambda self, state, player: np.pi * (-1) ** (player == "X")), "fraction"),
        (variant(actions=lambda self, state: []), "not over, but there is no move"),
        (variant(actions=lambda self, state: 1 / 0), "ZeroDivisionError"),
        (variant(result=lambda s, at, _: Grid.result(s, at, random.choice(s.cells))), "random"),
        (variant(result=lambda self, state, move: Marks("O", iter(x for x in ()))), "generator"),
        (Pile([None] * 3), "3 players"),
        (object(), "a game is a name"),
    ],
)
def test_refusals(given, reason):
    with pytest.raises(solver.SolverError, match=reason) as refusal:
        solver.load(given)
    assert "\n" not in str(refusal.value)


# Handing back.


def test_an_agent_plays_inside_easyai():
    perfect = solver.agent(solver.load(Pile), "perfect")
    game = Pile([AI_Player(Negamax(2)), AI_Player(perfect)])
    winner = 1 if easyai_value(Pile()) > 0 else 2
    game.players = game.players if winner == 2 else game.players[::-1]
    game.play(verbose=False)
    assert game.opponent_index == winner


def test_an_agent_plays_inside_the_others():
    grid, strip, rules = Grid(), Strip(), course()
    after = grid.result(
        grid.initial, solver.agent(solver.load(grid), "perfect")(grid, grid.initial)
    )
    assert aima_value(grid, after, "X") == aima_value(grid, grid.initial, "X")
    assert solver.agent(solver.load(strip), "perfect")(np.array([0, 1, 1, -1, -1, 0])) == 0
    board = [["X", "X", None], ["O", "O", None], [None, None, None]]
    assert solver.agent(solver.load(rules), "perfect")(board) == (0, 2)


def test_grading_an_agent_from_elsewhere():
    game = solver.load(Pile)
    labels = solver.label(game, [Pile(None, size) for size in range(1, 8)])
    assert solver.grade(lambda at: Negamax(9)(at.native), labels).optimal_share == 1
    assert solver.read_position(game, labels.states[2]).native.size == 3
    assert solver.read_position(game).native_moves == {"1": 1, "2": 2}


# The table of positions.


def test_a_state_from_elsewhere_is_found_or_refused():
    state = solver.read_position(solver.load(Grid), moves="1,1 0,0").state
    assert str(solver.read_position(solver.load(Grid), state)) == "start (1, 1) (0, 0)"
    with pytest.raises(solver.InputError, match="not among the positions"):
        solver.read_position(solver.load(Grid), state + 1)


def test_positions_are_made_again_when_they_have_been_dropped(monkeypatch):
    for limit in ("_MOST_KEPT", "_MOST_OPEN", "_MEMORY_CHECKS"):
        monkeypatch.setattr(positions, limit, 4)
    assert value(Grid()) == aima_value(Grid(), Grid().initial, "X")


def test_memory_runs_out_cleanly(monkeypatch):
    game = solver.load(Cram(None, (4, 4)))
    monkeypatch.setattr(positions, "_MEMORY_CHECKS", 4096)
    monkeypatch.setattr(positions, "free_memory", lambda: 0)
    with pytest.raises(solver.LimitError, match="has filled memory"):
        solver.count(game)


def test_pickling():
    position = solver.read_position(solver.load(Grid), moves="1,1 0,0")
    twin = pickle.loads(pickle.dumps(copy.copy(position)))
    assert solver.solve(twin.game, twin).value == solver.solve(position.game, position).value
