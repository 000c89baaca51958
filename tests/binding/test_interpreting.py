"""Rules that do not compile run as Python, with the same verbs and results."""

import collections
import dataclasses
import os
import pickle
import signal
import time

import numpy as np
import pytest

import solver
from solver.engine import threads
from solver.graph import state_space

import oracles
from helpers import outside_data, run_python, start_python

pytestmark = pytest.mark.filterwarnings("ignore:.*as Python")

SOURCE = """import functools, re
import numpy as np
import solver

class Pile:
    TAKES = (1, 3, 4)
    def __init__(self, size):
        self.size = size
    def allows(self, take):
        return take <= self.size

@functools.cache
def sign(turn):
    return 1 if turn else -1

def moves(state):
    return [take for take in Pile.TAKES if Pile(state[0]).allows(take)]

def play(state, move):
    import math
    state[0] -= int(re.sub("x", "", f"x{move}"))
    state[1] ^= 1

def game(size=16):
    return solver.Game(initial=np.array([size, 0]), player=lambda state: state[1], moves=moves,
                       play=play, score=lambda state: sign(state[1]), max_plies=10_000)
"""


@pytest.fixture
def path(tmp_path):
    (file := tmp_path / "piles.py").write_text(SOURCE)
    return file


def test_one_line_lists_every_obstacle(path, command, recwarn):
    notice = start_python("-m", "solver", "solve", path).communicate()[1]
    assert notice.count("\n") == 1 and "score, moves and play run as Python" in notice
    for line, words in {
        17: "the class Pile",
        20: "import at the top",
        21: "in place of re.sub",
        26: "take the cache off sign",
    }.items():
        assert any(f"line {line}: " in each and words in each for each in notice.split("py, "))


def test_every_verb(path, tmp_path):
    game, oracle = solver.load(path), oracles.Oracle()
    start = solver.read_position(game)
    result = solver.solve(game, all_moves=True, threads=2, certificate=tmp_path / "proof")
    assert (result.value, result.plies) == oracle.result(start)
    assert solver.verify(game, tmp_path / "proof").passed and solver.check(game, effort=300).passed
    assert solver.search(game, depth=12).value == -1 and solver.count(game).total == len(
        oracle._known
    )
    assert solver.solve_all(game).solve(start).value == -1
    states = [[size, 1] for size in range(1, 15)]
    right = [oracle.value(solver.read_position(game, state)) for state in states]
    assert [*solver.label(game, np.array(states)).values] == right
    assert solver.solve(pickle.loads(pickle.dumps(game)), checkpoint=tmp_path / "log").value == -1


def test_with_the_jit_off(path):
    assert "wins in 10" in run_python("-m", "solver", "solve", path, NUMBA_DISABLE_JIT=1)


@pytest.mark.slow
def test_on_a_cluster(path):
    assert solver.solve(solver.load(f"{path}:30"), cluster="local", job_nodes=20).value == -1


def test_an_edit_to_a_class_is_noticed(path):
    table = solver.Table("1MB")
    old = solver.load(path)
    assert solver.solve(old, table=table).value == -1
    path.write_text(SOURCE.replace("take <= self.size", "take < self.size"))
    new = solver.load(path)
    assert solver.solve(new).value == 1
    assert solver.solve(old, table=table).value == -1
    with pytest.raises(solver.InputError, match="other rules"):
        solver.solve(new, table=table)


class Heap:
    most = 2

    def takes(self, size):
        return range(1, min(size, self.most) + 1)


def take_away(**changes):
    def play(state, move):
        state += -move, 1 - 2 * state[1]

    rules = {"moves": lambda state: Heap().takes(state[0]), "play": play}
    rules |= {"player": lambda state: state[1], "score": lambda state: 2 * state[1] - 1}
    return solver.Game(initial=[300, 0], **rules | changes)


def test_so_is_one_in_a_notebook(monkeypatch):
    kept = solver.Solver(game := take_away())
    assert kept.solve([8, 0]).value == 1
    monkeypatch.setattr(Heap, "most", 3)
    assert solver.solve(game, [8, 0]).value == -1


def test_a_rule_is_asked_about_each_position_once():
    asked = collections.Counter()

    def moves(state):
        asked[tuple(state)] += 1
        return Heap().takes(state[0])

    searcher = solver.Solver(take_away(moves=moves), table=(table := solver.Table("1MB")))
    searcher.solve([3, 0])
    asked.clear()
    results = []
    for _ in range(3):  # Each search meets every position again.
        table.clear()
        results.append(searcher.solve(outcome_only=True, all_moves=True))
    assert {result.value for result in results} == {-1}
    assert sum(result.nodes for result in results) > 2 * len(asked) > 0
    assert asked.total() < 1.1 * len(asked)  # A few answers are asked for again, as a check.


@pytest.mark.parametrize("names", [(-1,), (-1, 255, -(2**63)), (2**32, 0, 2**63 - 1)])
def test_moves_of_any_size_are_remembered_apart_and_may_fill_the_list(names):
    def moves(state):
        return [int(format(name, "d")) for name in names[: state[0]]]

    def play(state, move):
        state += -1 - names.index(int(format(move, "d"))), 1 - 2 * state[1]

    searcher = solver.Solver(take_away(moves=moves, play=play, max_moves=len(names)))
    for size in range(12):
        assert searcher.solve([size, 0]).value == (1 if size % (len(names) + 1) else -1)


def test_a_rule_with_a_memory_is_refused():
    calls = []

    def moves(state):
        calls.append(0)
        return range(1, min(state[0], 2 + len(calls) % 2) + 1)

    with pytest.raises(solver.RulesError, match="moves gives two answers for one position"):
        solver.solve(take_away(moves=moves))


def test_a_rare_fault_is_named():
    rare = take_away(moves=lambda state: Heap().takes(state[0] + 0 * (1 // int(state[0] - 400))))
    with pytest.raises(solver.RulesError, match=r'moves raises ZeroDivisionError.*"400 1"'):
        solver.solve(rare, [401, 0])


def test_hooks_and_heuristics_run_as_python_too():
    game = solver.load("tictactoe")
    hooks = {"bounds": lambda state: (-Heap().most // 2, 1), "priority": lambda s, m: Heap().most}
    assert solver.solve(dataclasses.replace(game, **hooks)).value == 0
    assert solver.search(game, depth=1, heuristic=lambda s: 1 / Heap().most).value == pytest.approx(
        -0.5, abs=1e-4
    )


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_ctrl_c(path):
    path.write_text(SOURCE.replace("import math", "import time; time.sleep(0.002)"))
    process = start_python("-m", "solver", "solve", f"{path}:9000")
    assert "as Python" in process.stderr.readline()
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 130


def test_a_class_with_a_constant():
    assert solver.solve(solver.load(outside_data("../inputs/nojit-objects.py"))).value == -1


def test_a_new_state_is_padded_with_zeros_whatever_the_memory_held():
    def play(state, move):
        state[0] -= int(format(move, "d"))

    game = solver.Game(
        initial=np.array([5, 0, 0], np.int16),
        player=lambda state: 0,
        moves=lambda state: range(1, min(state[0], 2) + 1),
        play=play,
        score=lambda state: 0,
    )
    space, roots = state_space.StateSpace(game), state_space.rows_of(game, game.initial)
    dirty = np.full(8 * game.max_moves, 255, np.uint8).view(roots.dtype)
    made = state_space.Successors(*np.zeros((2, game.max_moves), np.int64), dirty)
    with pytest.warns(RuntimeWarning, match="play"):
        assert space.call(state_space._successors, None, roots, made) == (1, 2)
    assert dirty["state"][:2, 0].tolist() == [4, 3] and not dirty["padding"][:2].any()


@pytest.mark.filterwarnings("ignore:.*as Python")
def test_no_helper_thread_can_keep_a_search_past_its_time(monkeypatch):
    monkeypatch.setattr(threads, "_SOLO_NODES", 1)
    monkeypatch.setattr(threads, "start_thread", lambda job: pytest.fail("a helper was started"))

    def play(state, word):
        state[0], state[1] = state[0] - len(word), 1 - state[1]

    game = solver.Game(
        initial=[21, 0],
        player=lambda state: state[1],
        moves=lambda state: ["a", "bb"][: state[0]],
        play=play,
        score=lambda state: 1 if state[1] else -1,
    )
    assert solver.solve(game, threads=3).value == -1
