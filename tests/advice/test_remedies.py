"""What is said to a job that stalls or does not fit."""

import dataclasses
import io
import pickle
import re
import sys
import threading

import numba
import numpy as np
import pytest

import solver
from games.base.adapters import adapting
from solver.advice import remedies, trials
from solver.engine.methods.base import Request, Settings
from solver.engine.methods.chooser import Chooser
from solver.support import watch

from helpers import ROOT


@pytest.fixture(autouse=True)
def without_timing(monkeypatch):
    monkeypatch.setattr(trials, "_SECONDS", 0)
    monkeypatch.setattr(remedies, "_LONGEST_WAIT", 600)
    monkeypatch.chdir(ROOT / "scripts/examples")


def advice(game, moves="", **settings):
    usable = Chooser(game, Settings(**settings)).remedies(Request())
    return remedies.advice(solver.read_position(game, moves=moves), usable)


def bare(name):
    return dataclasses.replace(solver.load(name), canonical=None, swap_players=None)


def typed(line):
    """The hook that a line gives the words for."""
    return eval(f"dict({re.search('`(.*?)`', line)[1]})", {"solver": solver})


def prizes(count=12, limit=10**6, **hooks):
    """Take the prize at either end of a row. The state is both ends, the turn and the lead."""

    def moves(state, out):
        out[0], out[1] = 0, 1
        return 0 if abs(state[3]) > limit else min(2, state[1] - state[0])

    def play(state, move):
        prize = (state[move] - move) ** 2 * 37 % 23
        state[move] += 1 - 2 * move
        state[3] += -prize if state[2] else prize
        state[2] ^= 1

    rules = {"player": lambda state: state[2], "moves": moves, "play": play, "max_score": 999}
    rules["score"] = lambda state: state[3]
    return solver.Game(initial=np.array([0, count, 0, 0]), **rules | hooks)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hex.py:5", '(5, 5), "half-turn"'),
        ("hex.py:13", '(13, 13), "half-turn"'),
        ("connect4.py:5,4", '(4, 5), "left-right"'),
        ("morris.py", '(3, 3), "all"'),
        ("gobblers.py", '(3, 3, 3), "all"'),
        ("dobutsu.py", '(4, 3), "left-right"'),
        ("nim.py:5,5,5", '(3,), "left-right"'),
    ],
)
def test_a_symmetry_is_found_whatever_the_layout(name, words):
    game = bare(name)
    line = remedies.advice(solver.read_position(game), ["canonical"])
    assert f"`canonical=solver.symmetry({words})`" in line


def test_following_a_symmetry_keeps_the_value_and_saves_nodes():
    game = solver.load("hex.py:3")
    tuned = dataclasses.replace(game, **typed(advice(game)))
    before, after = (solver.solve(each, all_moves=True, threads=1) for each in (game, tuned))
    assert after.moves == before.moves and after.nodes < before.nodes


def test_no_symmetry_that_is_false_ignored_or_idle(tmp_path):
    game = solver.load("connect4.py:5,4")
    lopsided = dataclasses.replace(game, score=lambda board: 1 if board[0, 0] == 1 else -1)
    keyed = dataclasses.replace(game, key=lambda board: solver.NO_KEY)
    superko = dataclasses.replace(game, repetition=solver.Repetition(rule="forbidden"))
    for line in (*map(advice, (lopsided, keyed, superko)), advice(game, moves="1")):
        assert "canonical" not in line
    assert "`swap_players` that exchanges 1 and 2, and flips state[9]" in advice(bare("morris.py"))
    assert not re.search(
        "canonical|swap|checkpoint", advice(bare("morris.py"), checkpoint=tmp_path)
    )


def test_following_a_running_score_keeps_the_value_and_saves_nodes():
    line = advice(game := prizes(24))
    assert "state[3:4].fill(0)`; or `--outcome-only`" in line
    tuned = prizes(24, **typed(line), key=lambda state: 100 * state[0] + 2 * state[1] + state[2])
    before, after = (solver.solve(each, threads=1) for each in (game, tuned))
    assert after.value == before.value and after.nodes < before.nodes / 2
    assert "banked" not in advice(tuned)
    assert "4 cells from state[1, 1] to state[3, 3]" in advice(solver.load("dots.py"))


def test_a_score_that_matters_is_not_to_be_banked():
    assert "banked" not in advice(prizes(limit=900))  # No game comes near that limit.
    assert "banked" not in advice(prizes(score=lambda state: max(state[3], -5)))


def test_a_cell_that_only_splits_positions():
    assert "removing state[3]" in advice(prizes(score=lambda state: state[0] % 2))


@pytest.mark.parametrize(
    ("name", "smaller"),
    [
        ("connect4", "connect4:6,6"),
        ("connect4:4,5", "connect4:4,4"),
        ("kalah:6,4,capture=none", "kalah:5,4,capture=none"),
        ("domineering.py", "domineering.py:rows=4,columns=5"),
        ("nim.py:3,8", "nim.py:3,6"),
        ("connect4:4,4", None),
        ("chess", None),
    ],
)
def test_a_smaller_size_is_a_game(name, smaller):
    line = remedies.advice(solver.read_position(solver.load(name)), [])
    assert re.findall("such as `(.*?)`", line) == [smaller] * bool(smaller)


def test_rules_that_cannot_compile_are_to_be_rewritten():
    game = prizes()
    adapting(game.play, None, "Board is a class")(game.play)
    line = remedies.advice(solver.read_position(game), ["banked"])
    assert "so that they compile (Board is a class)" in line and "banked" not in line


def test_so_are_those_that_turn_out_to_run_as_python():
    game = prizes(100, score=lambda state: int(format(state[3], "d")))
    with pytest.warns(RuntimeWarning):
        assert "help: rewriting the lines" in str(solver.solve(game, seconds=0))


def test_rules_that_fail_or_hang_on_a_made_up_state(monkeypatch):
    @numba.njit
    def far_out(state):
        return state[state[3] // 1000 * 10**12]

    def score(state):
        while state[3] > 1000:
            pass
        return state[3]

    assert "banked" not in advice(prizes(score=lambda state: state[3] + 0 * far_out(abs(state))))
    monkeypatch.setattr(remedies, "_LONGEST_WAIT", 0.2)
    root, before = solver.read_position(prizes(score=score)), {*threading.enumerate()}
    assert "less play left" in remedies.advice(root, ["banked"])
    for thread in {*threading.enumerate()} - before:
        thread.join()


def test_only_a_solve_that_is_stopped_short_is_advised(monkeypatch):
    stopped = solver.solve(prizes(100), seconds=0)
    assert "banked" in str(pickle.loads(pickle.dumps(stopped))).splitlines()[-1]
    assert "_remedies" not in stopped.as_dict()
    monkeypatch.setattr(trials.Trials, "__init__", None)
    for options in ({}, {"outcome_only": True}):
        assert "might help" not in str(solver.solve(prizes(), **options))


def test_a_known_outcome_with_an_open_margin_is_advised(monkeypatch):
    solve = Chooser.solve

    def stopped_at_the_outcome(chooser, root, request, clock):
        result = solve(chooser, root, Request(outcome_only=True), clock)
        clock.stop()
        return dataclasses.replace(result, exact=False, value=None)

    monkeypatch.setattr(Chooser, "solve", stopped_at_the_outcome)
    line = str(solver.solve(prizes())).splitlines()[-1]
    assert "banked" in line and "outcome-only" not in line


@pytest.mark.parametrize("verb", [solver.solve_all, solver.db.build, solver.count])
def test_a_refusal_for_want_of_room_is_advised_in_one_line(verb, monkeypatch):
    monkeypatch.setattr("solver.support.memory.free_memory", lambda: 1 << 20)
    with pytest.raises(solver.LimitError, match=r"free\. What might help: .*`hex.py:4`") as refusal:
        verb(solver.load("hex.py:5"), threads=1)
    assert "\n" not in str(refusal.value)
    assert ("canonical" in str(refusal.value)) == (verb is not solver.count)


def test_a_long_solve_is_advised_once_above_its_bar(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    draws, draw = [], watch.Watch._draw

    def stop_at_the_third(clock):
        draws.append(draw(clock))
        if len(draws) >= 3:
            clock.stop()

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(watch, "_LONG_SECONDS", 0)
    monkeypatch.setattr(watch.Watch, "_draw", stop_at_the_third)
    solver.solve(prizes(400), threads=1)
    assert terminal.getvalue().count("What might help: keeping the running score") == 1
