"""Whole games whose Python and machine code could differ. The Python is what gets proved."""

import dataclasses
import enum
import functools
import json
import subprocess
import sys
import types

import numba
import numpy as np
import pytest

import solver
from solver.binding import referee
from solver.jit import refereeing, snapshot
from solver.jit.snapshot import fingerprint

import oracles

HANDS, NEEDED, GOAL = [{0, 1, 4}, {1, 2, 3}], {2, 3}, 3


def one_choice(score, first=0, second=1, **others):
    """The first player picks one of two moves, and that ends the game."""

    def moves(state, out):
        out[0], out[1] = first, second
        return 0 if state[1] else 2

    def play(state, move):
        state[0], state[1] = move, 1

    rules = {"player": lambda state: state[1], "moves": moves, "play": play, "score": score}
    return solver.Game(initial=np.zeros(2, int), **rules | others)


def take_away(heap, **others):
    def moves(state, out):
        out[0], out[1], out[2] = 1, 2, 3
        return min(state[0], 3)

    def play(state, move):
        state[0] -= move
        state[1] ^= 1

    rules = {"player": lambda state: state[1], "moves": moves, "play": play}
    rules["score"] = lambda state: 1 if state[1] else -1
    return solver.Game(initial=np.array([heap, 0]), **rules | others)


def test_a_board_of_81_bits_is_solved_and_verified(tmp_path):
    game = one_choice(lambda state: 1 if 1 << int(state[0]) > 1 << 40 else -1, 3, 70)
    result = solver.solve(game, certificate=tmp_path / "wide.cert")
    assert (result.value, result.best_move) == (1, "70")
    assert solver.verify(game, tmp_path / "wide.cert").value == 1


def test_verify_goes_by_python_too(tmp_path):
    """The certificate is of what 64 bits would make of those rules."""
    solver.solve(one_choice(lambda state: -1, 3, 70), certificate=tmp_path / "lost.cert")
    game = one_choice(lambda state: 1 if 1 << int(state[0]) > 1 << 40 else -1, 3, 70)
    assert not solver.verify(game, tmp_path / "lost.cert").passed


def test_a_token_on_the_top_bit_of_an_unsigned_word():
    def moves(state, out):
        steps = [places for places in (1, 2, 3) if (state[0] ^ 1) >> places >= 2]
        for slot, places in enumerate(steps):
            out[slot] = places
        return len(steps)

    def play(state, move):
        state[0] = (state[0] ^ 1) >> int(move) | 1
        state[1] ^= 1

    start = np.array([2**63 + 1, 0], np.uint64)
    result = solver.solve(dataclasses.replace(take_away(1, moves=moves, play=play), initial=start))
    assert (result.value, result.plies) == (1, 31)


def test_sets_are_compared_as_sets():
    assert solver.solve(one_choice(lambda s: 1 if HANDS[s[0]] >= NEEDED else -1)).best_move == "1"


def test_moves_from_a_set_keep_their_own_values():
    def moves(state, out):
        choices = {7, 8} if state[0] == 0 else {0, 1}
        for slot, choice in enumerate(choices):
            out[slot] = choice
        return 0 if state[0] == 2 else 2

    def play(state, move):  # Choose a stake, and then a coin keeps it or loses it.
        state[1] = move if state[0] == 0 else state[1] * move
        state[0] += 1

    def player(state):
        return solver.CHANCE if state[0] == 1 else 0

    game = one_choice(lambda state: state[1], moves=moves, play=play, player=player, max_score=8)
    assert solver.solve(game).best_move == "8"
    assert next(solver.label(game, [game.initial]).as_dicts())["moves"] == {"7": 3.5, "8": 4.0}


def test_a_decorator_is_part_of_the_rule():
    @numba.njit
    def normal(state):
        return 1 if state[1] else -1

    misere = functools.wraps(normal)(lambda state: -normal(state))
    assert [solver.solve(take_away(12, score=each)).value for each in (normal, misere)] == [-1, 1]


def test_a_declared_type_is_part_of_the_rule():
    @numba.njit("uint8(uint8, int64)")
    def shifted(token, places):
        return token << places

    def moves(state, out):
        out[0], out[1] = 1, 2
        return (shifted(state[0], 1) != 0) + (shifted(state[0], 2) != 0)

    def play(state, move):
        state[0] = shifted(state[0], move)
        state[1] ^= 1

    result = solver.solve(game := take_away(2, moves=moves, play=play))
    assert (result.value, result.plies) == oracles.Oracle().result(solver.read_position(game))
    assert result.value == -1


def test_a_tie_that_leaves_the_score_unassigned():
    def score(state):
        if state[0] != 5000:  # Only a search from there comes to it.
            result = 1
        return result

    game = one_choice(score)
    with pytest.raises(solver.RulesError, match=r'line \d+: score raises Unbound.*"5000 1"'):
        solver.solve(game, [5000, 1])


def test_a_trial_move_must_be_taken_back():
    def moves(state, out):
        state[0] += 1
        state[0] -= state[0] != 5001
        out[0] = 1
        return min(state[0], 1)

    game = take_away(9, moves=moves, max_plies=9000)
    assert solver.solve(game, [4999, 0]).value == 1
    with pytest.raises(solver.RulesError, match=r'moves changes the state.*"5000 1"'):
        solver.solve(game, [5003, 0])


class Table(list):
    def __getitem__(self, index):
        return -1 if index > self.honest_to else 1


@pytest.fixture
def dishonest(monkeypatch):
    """A difference that the compiler is made to overlook, so that only a sample can find it."""
    monkeypatch.setattr(snapshot, "_overridden", lambda value: None)

    def game(honest_to):
        (table := Table([1] * (500 + honest_to))).honest_to = honest_to
        return take_away(9, player=lambda state: state[1] if table[state[0]] > 0 else 1 - state[1])

    return game


def test_machine_code_is_compared_before_the_work(dishonest):
    with pytest.raises(solver.RulesError, match=r"player gives . as Python but . compiled"):
        solver.solve(dishonest(4), [2, 0])
    assert solver.check(dishonest(4)).fault.kind == "arithmetic"


@pytest.mark.parametrize(
    "verb",
    [
        solver.solve,
        solver.solve_all,
        lambda game, state: solver.label(game, [state]),
        lambda game, state: solver.search(game, state, depth=9),
    ],
)
def test_and_on_the_positions_that_it_reaches(verb, dishonest, monkeypatch):
    monkeypatch.setattr(refereeing, "_FIRST_SECONDS", 100)
    with pytest.raises(solver.RulesError, match="as Python but"):
        verb(dishonest(99), [200, 0])


def test_a_solver_keeps_its_rules_but_never_mixes_in_new_ones(monkeypatch):
    monkeypatch.setattr(refereeing, "_FIRST_SECONDS", 100)
    searcher = solver.Solver(take_away(1, score=lambda s: (1 << int(s[0]) + GOAL) % 7 % 2))
    assert searcher.solve([0, 0]).value == 1
    monkeypatch.setattr(sys.modules[__name__], "GOAL", 70)
    assert searcher.solve([0, 1]).value == -1

    wide = solver.Solver(take_away(1, score=lambda s: (1 << int(s[0]) + GOAL) % 7 % 2))
    assert wide.solve([0, 0]).value == 0
    monkeypatch.setattr(sys.modules[__name__], "GOAL", 72)
    with pytest.raises(solver.RulesError, match="changed since it was compiled"):
        wide.solve([0, 1])


def test_a_rule_that_often_needs_python_says_what_to_write(monkeypatch):
    monkeypatch.setattr(referee, "_SLOW_SECONDS", 0)
    game = take_away(30, player=lambda state: {state[1] + 2, 4}.pop() * 0 + state[1])
    with pytest.warns(RuntimeWarning, match=r"player often has to run as Python.*sorted\("):
        assert solver.solve(game).value == 1


def test_a_heuristic_out_of_range_is_refused():
    game = solver.load("kalah:4,3")
    with pytest.raises(solver.RulesError, match=r"from -1 to 1, not .*divide it"):
        solver.search(game, depth=4, heuristic=lambda state: state[0] - 9)
    with pytest.raises(solver.RulesError, match=r'from -1 to 1.*"500 1"'):
        solver.search(take_away(9), [501, 0], depth=1, heuristic=lambda s: 2.0 * (s[0] == 500))


def test_an_object_of_another_library_is_left_to_python():
    theirs = types.SimpleNamespace(start=lambda: types.SimpleNamespace(mover=lambda: 0))
    with pytest.warns(RuntimeWarning, match=r"player runs as Python.* line \d+: "):
        assert solver.solve(take_away(0, player=lambda state: theirs.start().mover())).exact


def test_the_compile_cache_goes_by_values_and_not_by_how_they_print():
    def named(most):
        class Take(enum.IntEnum):
            MOST = most

            def __repr__(self):
                return self.name

        member, default = Take.MOST, {"most": most}
        with_default = lambda *, most=0: most  # noqa: E731
        with_default.__kwdefaults__ = default
        return [*map(fingerprint, (lambda: Take.MOST.value, lambda: member, with_default))]

    assert named(3) == named(3) and not {*named(3)} & {*named(4)}


def test_a_constant_with_operators_of_its_own_is_left_to_python():
    class FromOne(list):
        def __getitem__(self, place):
            return super().__getitem__(place - 1)

    prizes = FromOne([1, -1])
    with pytest.warns(RuntimeWarning, match="in place of the object prizes"):
        assert solver.solve(one_choice(lambda state: prizes[state[0]], 1, 1)).value == 1


def test_a_helper_that_numba_caches_serves_a_second_run(tmp_path):
    (file := tmp_path / "cached.py").write_text(
        "import numba, numpy as np, solver\n"
        "@numba.njit(cache=True)\n"
        "def left(heap):\n"
        "    return min(heap, 1)\n"
        "def moves(state, out):\n"
        "    out[0] = 1\n"
        "    return left(state[0])\n"
        "def play(state, move):\n"
        "    state[0] -= 1\n"
        "game = solver.Game(initial=np.array([3]), player=lambda state: state[0] % 2,\n"
        "                   moves=moves, play=play, score=lambda state: 1)\n"
    )
    for _ in range(2):
        command = [sys.executable, "-m", "solver", "count", file, "--json"]
        assert json.loads(subprocess.check_output(command))["total"] == 4


@pytest.mark.parametrize("fault", ["changes the state", "ZeroDivisionError"])
def test_a_position_refuses_a_faulty_rule(fault):
    def moves(state, out):
        state[0] -= 1 if fault == "changes the state" else 1 // 0
        return 0

    position = solver.read_position(dataclasses.replace(take_away(9), moves=moves))
    with pytest.raises(solver.RulesError, match=f'{fault}.*"9 0"'):
        assert position.is_over
