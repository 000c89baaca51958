"""Random games agree with OpenSpiel's rules, move for move."""

import random

import numpy as np
import pytest

import solver

pyspiel = pytest.importorskip("pyspiel")


def side_by_side(name, their_name, name_of):
    """Play random games in both programs, and yield both positions before each move."""
    game, their_game = solver.load(name), pyspiel.load_game(their_name)
    for seed in range(100):
        chance = random.Random(seed)
        ours, theirs = solver.read_position(game), their_game.new_initial_state()
        while not theirs.is_terminal():
            actions = {name_of(action): action for action in theirs.legal_actions()}
            assert (ours.player, {*ours.moves}) == (theirs.current_player(), {*actions}), ours
            yield ours, theirs
            move = chance.choice(sorted(actions))
            ours = ours.play(move)
            theirs.apply_action(actions[move])
        assert ours.is_over and np.sign(ours.score) == theirs.returns()[0], ours


def test_kalah():
    for ours, theirs in side_by_side("kalah:6,4", "mancala", lambda action: str(action % 7)):
        second_store, *others = map(int, theirs.observation_tensor(0)[:14])
        assert [*map(int, str(ours).split()[:14])] == [*others, second_store]


def test_connect_four():
    for ours, theirs in side_by_side("connect4", "connect_four", lambda action: str(action + 1)):
        assert ours.draw().lower().replace(" ", "").split()[:-1] == str(theirs).split()
