"""What every game must satisfy. Hooks are checked against minimax over the rules alone."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

import solver
from games.base.catalog import CATALOG
from games.base.contract import NO_KEY, WIN

from helpers import random_game
from oracles import Oracle

SMALL = [
    "tictactoe",
    "mnk:2,4,3",
    "mnk:1,5,2",
    "tictactoe:misere=true",
    "mnk:2,4,2,misere=true",
    "kalah:3,2",
    "kalah:2,4,capture=empty",
    "kalah:3,2,sowing=relay,leftovers=emptier,end=mover,pie=true",
    "connect4:4,4",
]
LARGE = [
    "mnk:7,9,5",
    "mnk:5,5,4",
    "kalah:6,4",
    "kalah:8,15",
    "connect4",
    "connect4:8,7",
    "connect4:12,4",
    "chess",
    "checkers",
    "go:3,3",
    "go:7,9,komi=7.5",
    "pig:6",
    "pig",
    "goofspiel",
    "goofspiel:13,order=descending",
    "oshi-zumo",
    "oshi-zumo:4,1",
]


@cache
def with_oracle(name):
    return solver.load(name), Oracle()


def sample(game, games=12):
    return [position for seed in range(games) for position in random_game(game, seed)]


def test_every_family_is_covered():
    assert {name.partition(":")[0] for name in SMALL + LARGE} == set(CATALOG)


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_rules_and_notation(name):
    game = solver.load(name)
    assert solver.load(game.name).name == game.name
    for position in sample(game, 3):
        before, out = position.state.copy(), np.zeros(game.max_moves, np.int64)
        unencumbered = solver.Position(game, position.state)  # History may forbid some moves.
        assert len(unencumbered.moves) == game.moves(position.state, out)  # So names are distinct.
        assert position.moves.items() <= unencumbered.moves.items()
        assert position.player in (
            (0, 1, solver.CHANCE) if name.startswith(("pig", "goof")) else (0, 1)
        )
        assert position.moves or abs(game.score(position.state)) <= game.max_score
        assert all(-1 <= guess(position.state) <= 1 for guess in game.heuristics.values())
        assert position.moves or not (game.has_move and game.has_move(position.state))
        assert position.draw()
        assert np.array_equal(position.state, before)
        assert np.array_equal(solver.read_position(game, str(position)).state, before)


@pytest.mark.parametrize("name", SMALL)
def test_hooks_tell_the_truth(name):
    (game, oracle), by_key = with_oracle(name), defaultdict(set)

    def timed(value, plies):
        return value * (WIN - plies) if game.is_win_loss else value

    for position in sample(game):
        state, value = position.state.copy(), timed(*oracle.result(position))
        if game.bounds:
            lower, upper = game.bounds(state)
            lower = -WIN if game.is_win_loss and lower == -1 else lower
            upper = WIN if game.is_win_loss and upper == 1 else upper
            assert lower <= value and (value <= upper or upper == -1 == np.sign(value)), position
        if game.candidates and position.moves:
            out = np.zeros(game.max_moves, np.int64)
            kept = [position.name_of(move) for move in out[: game.candidates(state, out)]]
            assert max(timed(*oracle.after(position, move)) for move in kept) == value, position
        if game.canonical:
            game.canonical(state)
        key = game.key(state) if game.key else state.tobytes()
        if key != NO_KEY:
            by_key[key].add(value - (game.banked(position.state) if game.banked else 0))
    assert all(len(values) == 1 for values in by_key.values())


@pytest.mark.parametrize("name", SMALL)
def test_the_solver_agrees_with_minimax(name):
    game, oracle = with_oracle(name)
    prover = solver.Solver(game)
    for position in sample(game):
        result = prover.solve(position, all_moves=True)
        assert result.exact and result.value == oracle.value(position)
        assert result.moves == {move: oracle.after(position, move)[0] for move in position.moves}
        assert not position.moves or result.moves[result.best_move] == result.value
