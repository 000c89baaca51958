"""Looking for the quickest win first changes what a proof costs, and never what it finds."""

import dataclasses

import cyclic_games
import numpy as np
import pytest

import solver
from solver.core import deepening, nodes
from solver.engine import proof
from solver.engine.threads import Team

from helpers import ROOT
from oracles import Oracle
from random_games import random_graphs, root

EXAMPLES = ROOT / "scripts" / "examples"


def test_turns_that_end_anywhere_keep_values_and_distances(monkeypatch):
    monkeypatch.setattr(nodes, "NODES_A_POLL", 1)
    for name, value in {"_FIRST_TURN": 2, "_LEAST_SHARE": 32}.items():
        monkeypatch.setattr(deepening, name, value)
    game = random_graphs(1)
    for seed in range(60):
        result = solver.solve(game, position := root(game, seed), threads=1)
        value, plies = Oracle().result(position)
        assert result.value == value
        assert not value or result.plies == len(result.line) == plies


def test_a_short_win_on_a_large_board_needs_few_nodes():
    game = solver.load(f"{EXAMPLES / 'connect4.py'}:6,7")
    position = solver.read_position(game, moves=[4, 4, 5, 5])
    result = solver.solve(game, position, threads=1)
    assert (result.value, result.plies) == (1, 3) and result.nodes < 20_000


def quickest(position, plies):
    """The first player's score, if either can force a win within so many plies, or else 0."""
    if position.appearances(position.state) or not position.moves or not plies:
        return 0 if position.moves else position.score
    values = [quickest(position.after(move), plies - 1) for move in position.moves.values()]
    return (min if position.player else max)(values)


def mirrored_graphs():
    """The last cell says which twin this is. A move may flip it, which lengthens cycles."""

    def play(state, move):
        state[2] ^= cyclic_games.scramble(state, 20 + move) % 2
        cyclic_games.play(state, move)

    def canonical(state):
        state[2] = 0

    return dataclasses.replace(
        cyclic_games.cyclic_graphs("draw", 1),
        initial=np.zeros(3, np.int64),
        play=play,
        canonical=canonical,
        max_plies=2 * cyclic_games.NODES,
    )


@pytest.mark.parametrize("history", [0, 3])
def test_twins_and_repetition_together(history):
    game, decided = mirrored_graphs(), 0
    prover = solver.Solver(game, database=0, threads=1)
    for seed in range(120):
        position = solver.read_position(game, [seed, 0, 0])
        for _ in range(history):
            position = position.play([*position.moves][-1]) if position.moves else position
        if position.appearances(position.state):
            continue
        result = prover.solve(position)
        value = result.value * (1 - 2 * position.player)
        if not position.history or not value:
            assert quickest(position, result.plies if value else 7) == value, seed
        if value and result.plies:
            decided += 1
            assert not quickest(position, result.plies - 1), seed
            assert solver.read_position(game, position, moves=result.line).score == value
    assert decided > 5


def test_a_draw_is_proved_where_the_table_is_too_small_to_forget_history():
    def moves(state):
        return [1, 2, 3]

    def play(state, step):
        state[:] = (state[0] + step) % 4, 1 - state[1]

    game = solver.Game(
        initial=np.zeros(2, np.int64),
        player=lambda state: state[1],
        moves=moves,
        play=play,
        score=lambda state: 1,
        repetition=solver.Repetition(),
    )
    result = solver.solve(game, table=64, database=0, threads=1, seconds=60)
    assert result.value == 0 and result.nodes < 1_000_000


def test_twins_are_shared_where_play_can_cycle():
    game = solver.load(f"{EXAMPLES / 'quixo.py'}:3")
    bare = dataclasses.replace(game, canonical=None)
    folded, whole = (solver.solve(each, database=0, threads=1) for each in (game, bare))
    assert folded.plies == whole.plies == 7 and folded.nodes < whole.nodes / 2


def test_the_outcome_is_told_before_the_distance(monkeypatch, capsys):
    said, close_bounds = [], Team.close_bounds

    def stall_after_the_outcome(team, alpha, beta, watch, *_):
        close_bounds(team, -1, 1, watch)
        while not "".join(said).endswith("\n") and not watch.stopped:
            said.append(capsys.readouterr().err)
        watch.stop()

    monkeypatch.setattr(proof, "_NEWS_SECONDS", 0)
    monkeypatch.setattr(Team, "close_bounds", stall_after_the_outcome)
    result = solver.solve(solver.load(f"{EXAMPLES / 'hex.py'}:3"), seconds=30)
    assert "".join(said).startswith(f"Proven: a {result.outcome} for the player to move")
    assert result.outcome == "win" and result.plies is None


@pytest.mark.slow
def test_hex_after_a_corner():
    result = solver.solve(solver.load(f"{EXAMPLES / 'hex.py'}:5"), moves="a1")
    assert (result.value, result.plies) == (1, 13)


@pytest.mark.slow
def test_the_acute_corner_loses_hex():
    game = solver.load(f"{EXAMPLES / 'hex.py'}:5")
    assert solver.solve(game, moves="a1", outcome_only=True).outcome == "win"  # Beck's theorem.
