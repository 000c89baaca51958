"""Each mistake in a game's rules gets its own message, with the line and the way to it."""

import re

import pytest

import solver
from solver.binding.check import checks
from solver.binding.check.callers import Plain, functions_of
from solver.binding.check.playtest import Playtest

SMALL = ["tictactoe", "mnk:2,4,3", "kalah:3,2", "kalah:2,4,capture=empty", "connect4:4,4", "go:2,2"]
LARGE = ["mnk:7,9,5", "kalah:8,15", "connect4", "connect4:8,7", "chess", "checkers", "go:7,9"]

SOUND = """import numpy as np, solver

def moves(state, out):
    count = min(state[0], 3)
    for index in range(count):
        out[index] = index + 1
    return count

def play(state, move):
    state[0] -= move
    state[1] ^= 1

def score(state):
    return 2 * state[1] - 1

rules = dict(initial=np.array([14, 0]), player=lambda state: state[1], moves=moves, play=play,
             score=score)
"""
CULPRIT = SOUND.count("\n") + 1


def hook(name, arguments, *body):
    return "\n    ".join([f"def {name}({arguments}):", *body]) + f"\nrules['{name}'] = {name}"


def reads(name, *body):
    return hook(name, "state", *body)


def plays(*body):
    return hook("play", "state, move", *body)


def lists(name, *body):
    return hook(name, "state, out", *body)


# The edit, the fault's kind, words of its message, and its line.
MISTAKES = [
    ("rules['max_moves'] = 2", "max_moves", "too many moves: 3, where max_moves is 2", 3),
    (plays("state[0] -= move", "state[2] ^= 1"), "index", "index 2 is out", CULPRIT + 2),
    (lists("moves", "return state[9]"), "index", "moves uses an index", CULPRIT + 1),
    (plays("state.flat[9 ** 9] = 1"), "index", "out of bounds for size 2", CULPRIT + 1),
    (reads("score", "return score(state) + 1"), "exception", "RecursionError", CULPRIT + 1),
    (reads("key", "return state[0] // 2"), "key", "merges different positions", CULPRIT),
    (reads("key", "return state[0] % 4"), "key", "a loss in 2 plies", CULPRIT),
    (reads("canonical", "state[0] &= ~1"), "canonical", "false symmetry", CULPRIT),
    (reads("bounds", "return 0, 1"), "bounds", "value is a loss in 0 plies", CULPRIT),
    (reads("bounds", "return -1, solver.win_in(3)"), "bounds", "is a win in 1 ply", CULPRIT),
    (reads("bounds", "return 1"), "type", "tuple (least, most)", CULPRIT),
    (lists("candidates", "return min(1, moves(state, out))"), "candidates", "best move", CULPRIT),
    (lists("candidates", "out[0] = 7", "return 1"), "candidates", "not a legal move", CULPRIT),
    (lists("candidates", "return 0"), "candidates", "lists nothing", CULPRIT),
    (reads("has_move", "return True"), "has_move", "no legal move", CULPRIT),
    ("rules['is_layered'] = True", "is_layered", "and at ply", 9),
    (reads("player", "return state[1] + 1"), "player", "0 or 1, not '2'", CULPRIT),
    (reads("score", "return 7"), "max_score", "score is 7, but max_score is 1", CULPRIT),
    (reads("score", "return 0.5"), "type", "score_scale", CULPRIT),
    (reads("score", "pass"), "type", "integer, not 'None'", CULPRIT),
    (reads("key", "state[0] = 0", "return 0"), "modifies", "key changes the state", CULPRIT),
    (plays("return state - move"), "in_place", "returns a new state", CULPRIT),
    (plays("pass"), "endless", "left the state unchanged", CULPRIT),
    (plays("state[1] ^= 1"), "endless", "comes round again", CULPRIT),
    (plays("state[0] += 1"), "max_plies", "is it endless?", CULPRIT),
    (lists("moves", "return [1, 2]"), "type", "return how many it wrote", CULPRIT),
    (lists("moves", "return 1"), "type", "never writes out[0]", CULPRIT),
    (lists("moves", "out[:2] = 1", "return 2"), "duplicate", "same move twice", CULPRIT),
    (reads("score", "return winner"), "exception", "NameError", CULPRIT + 1),
    (hook("priority", "state, move", "return 0.5"), "type", "priority must", CULPRIT),
    ("rules['heuristics'] = {'big': lambda state: 9}", "heuristic", "-1 to 1", CULPRIT),
    ("rules['notation'] = solver.Notation(move_name=lambda *_: 'a')", "notation", "two", CULPRIT),
]
UNCOMPILABLE = [
    (reads("score", "x = 1", "return PRIZES[0]") + "\nPRIZES = range(1, 2)", "PRIZES", CULPRIT + 2),
    (reads("score", "import math", "return 1"), "import", CULPRIT + 1),
    (reads("score", "return len(state.tobytes()[:1].hex()) - 1"), "tobytes", CULPRIT + 1),
    (reads("score", "return prize(state)") + "\ndef prize(s): return int(np.polyval(s, 0))",
     "polyval", CULPRIT + 3),
]  # fmt: skip
# As Python the sum wraps to -56, which makes the score far too low.
WRAPS = "rules.update(initial=np.int8([14, 0, 100]), score=lambda s: (s[2] + s[2]) // 4 - 49)"


@pytest.fixture
def write(tmp_path):
    def write(edit=""):
        (tmp_path / "mine.py").write_text(f"{SOUND}{edit}\ngame = solver.Game(**rules)\n")
        return tmp_path / "mine.py"

    return write


@pytest.mark.parametrize(("edit", "kind", "words", "line"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_mistakes(write, edit, kind, words, line):
    fault = solver.check(solver.load(write(edit))).fault
    assert (fault.kind, fault.line) == (kind, line), fault
    assert words in fault.message and str(fault).startswith(f"mine.py, line {line}: ")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        pytest.param(edit, words, id=words, marks=[pytest.mark.slow] * (number > 4))
        for number, (edit, kind, words, _) in enumerate(MISTAKES)
        if kind not in ("max_plies", "duplicate", "heuristic", "notation")  # Kernels survive these.
    ],
)
def test_the_quick_check_finds_them_too(write, edit, words):
    with pytest.raises(solver.RulesError, match=re.escape(words)):
        solver.Solver(solver.load(write(edit)))


def test_the_moves_lead_to_the_position(write, command):
    path = write(reads("bounds", "return -1, 1 if state[0] != 6 else 0"))
    status, output, _ = command("check", path, "--json")
    fault = solver.check(game := solver.load(path)).fault
    assert status == 1 and '"passed": false' in output and fault.position.startswith("6 ")
    assert str(solver.read_position(game, moves=fault.moves)) == fault.position


@pytest.mark.parametrize(("edit", "words", "line"), UNCOMPILABLE, ids=[u[1] for u in UNCOMPILABLE])
def test_what_numba_cannot_compile(write, command, edit, words, line):
    status, _, notice = command("check", write(edit))
    assert status == 0 and "score runs as Python" in notice and f"mine.py, line {line}: " in notice
    assert words in notice and len(notice) < 400


@pytest.mark.slow
def test_other_verbs_name_the_line_too(write, command):
    edit, words, line = UNCOMPILABLE[0]
    status, _, notice = command("solve", write(edit))
    assert status == 0 and f"mine.py, line {line}" in notice and words in notice


@pytest.mark.parametrize("verb", [["solve"], ["count"], ["search", "--depth", 2], ["normal-form"]])
def test_a_new_game_is_checked_before_it_runs(write, command, verb):
    edit, _, _, line = MISTAKES[1]
    assert f"mine.py, line {line}" in command.error(*verb, write(edit))


def test_a_sum_that_wraps_is_blamed_and_not_what_comes_of_it(write):
    game = solver.load(write(WRAPS))
    assert solver.check(game).fault.kind == "overflow"
    with pytest.raises(solver.RulesError, match=f"line {CULPRIT}: score overflows.*widen it"):
        solver.Solver(game)


def test_the_quick_check_runs_once_and_never_for_built_in_games(write, monkeypatch, tmp_path):
    runs = []
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(checks, "_quick_fault", lambda game, _: runs.append(game.name))
    for name in SMALL + LARGE:
        solver.compile(solver.load(name))
    for edit in ("", "", "rules['max_moves'] = 9", ""):
        solver.Solver(solver.load(write(edit)))
    assert runs == ["mine", "mine"]


def test_a_sound_game_passes(write, command):
    hooks = "rules['bounds'] = lambda s: (solver.loss_in(0), solver.win_in(1))"
    found = command.json("check", write(hooks))
    assert found.pop("version") == solver.__version__
    assert found == {"game": "mine", "passed": True, "fault": None, "positions": 28, "solved": 28}
    assert "effort" in command.error("check", "tictactoe", "--effort", 0)


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_built_in_games_pass_as_python(name):
    functions = functions_of(game := solver.load(name), game.heuristics)
    playtest = Playtest(game, functions, Plain(functions), is_strict=True)
    assert playtest.run(150, 0, lambda: False) is None and len(playtest.facts) > 10


@pytest.mark.slow
@pytest.mark.parametrize("name", SMALL + LARGE)
def test_built_in_games_pass(name):
    assert solver.check(solver.load(name), effort=1000).fault is None
