"""Games from a user's file or notebook, and the two examples."""

import contextlib
import functools
import itertools
import operator
import random
import re

import pytest

import solver
from solver.db.identity import rules_of

from helpers import ROOT

NIM, DOMINEERING = (ROOT / "scripts" / "examples" / f"{name}.py" for name in ("nim", "domineering"))
RULES = """
import numpy as np, solver

def taken(move):
    return move + 1

def moves(state, out):
    out[0], out[1] = 0, 1
    return 2 * (state[0] > 0)

def play(state, move):
    state[0] -= taken(move)
    state[1] ^= 1

def score(state):
    return 2 * state[1] - 1

def make(heap=6, name="game"):
    return solver.Game(initial=np.array([heap, 0]), player=lambda state: state[1], moves=moves,
                       play=play, score=score, name=name)
"""
UNNAMED = RULES + "fixed = make()\ndel make\n"


@functools.cache
def naive_domineering(empty, step=(1, 0)):
    """The mover's value, and the plies left if the winner hurries."""
    dominoes = ({(row, column), (row + step[0], column + step[1])} for row, column in empty)
    ends = [naive_domineering(empty - cells, step[::-1]) for cells in dominoes if cells <= empty]
    ends = [(-value, plies + 1) for value, plies in ends]
    return max(ends, key=lambda end: end[0] * (100 - end[1]), default=(-1, 0))


def test_domineering_agrees_with_a_naive_solver():
    game = solver.load(f"{DOMINEERING}:4,4")
    for rows, columns in itertools.product(range(1, 5), repeat=2):
        cells = frozenset(itertools.product(range(rows), range(columns)))
        result = solver.solve(game, [sum(1 << 5 * row + column for row, column in cells), 0])
        assert (result.value, result.plies) == naive_domineering(cells)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 4), (2, 3), (4, 3)])
def test_domineering_of_other_sizes(rows, columns):
    result = solver.solve(solver.load(f"{DOMINEERING}:{rows},{columns}"))
    cells = frozenset(itertools.product(range(rows), range(columns)))
    assert (result.value, result.plies) == naive_domineering(cells)


@pytest.mark.slow
@pytest.mark.parametrize(("side", "outcome"), [(5, "loss"), (6, "win")])
def test_larger_domineering_boards(command, side, outcome):
    assert command.json("solve", f"{DOMINEERING}:{side},{side}")["outcome"] == outcome


@pytest.mark.slow
def test_nim_agrees_with_bouton():
    prover = solver.Solver(solver.load(NIM))
    for heaps in itertools.product(range(4), range(5), range(6)):
        assert prover.solve([*heaps, 0]).value == (
            1 if functools.reduce(operator.xor, heaps) else -1
        )


@pytest.mark.parametrize("name", [NIM, f"{DOMINEERING}:4,4"], ids=["nim", "domineering"])
def test_the_examples_pass_the_check(name):
    assert solver.check(solver.load(name), effort=1000).passed


@pytest.mark.parametrize(
    ("ending", "parameters", "name", "heap"),
    [
        ("", "", "My Game", 6),
        ("", ":9", "My Game:9", 9),
        ("", "(name = Big, heap=7)", "Big", 7),
        ("game = make(3)", "", "My Game", 3),
        ("game = make(3)", ":4", "My Game:4", 4),
        ("def game(): return make(8)", "", "My Game", 8),
    ],
)
def test_the_forms_of_a_file(tmp_path, ending, parameters, name, heap):
    (tmp_path / "My Game.py").write_text(RULES + ending)
    game = solver.load(f"{tmp_path / 'My Game.py'}{parameters}")
    assert (game.name, game.initial[0]) == (name, heap)


@pytest.mark.parametrize(
    ("source", "parameters", "words"),
    [
        (None, "", "cannot read"),
        ("", "", "must define `game = solver.Game(...)`"),
        ("game = 3", "", "of type int"),
        ("def game(): pass", "", "must return a solver.Game, not NoneType"),
        ("x = (", "", "line 1: SyntaxError"),
        (RULES + "def other(): return solver.Game()", "", "several factories (make, other)"),
        (UNNAMED + "game = fixed", ":3", "takes no parameters"),
        (RULES, ":1,2,3", "expected mine.py:HEAP,NAME"),
        (RULES, ":heap=1,heap=2", "twice"),
        (RULES, ":many", "line 19: RulesError: game: initial must be an array of integers"),
    ],
    ids=itertools.count(),
)
def test_files_that_define_no_game(command, tmp_path, source, parameters, words):
    if source is not None:
        (tmp_path / "mine.py").write_text(source)
    assert words in command.error("solve", f"{tmp_path / 'mine.py'}{parameters}")


def test_any_parameters_give_a_game_or_an_error():
    chance, loaded = random.Random(0), 0
    pieces = [*"0369,,x=:()-. ", "rows", "columns", "9" * 5000]
    for _ in range(300):
        with contextlib.suppress(solver.InputError):
            text = "".join(chance.choices(pieces, k=chance.randrange(5)))
            loaded += solver.load(f"{DOMINEERING}:{text}").name.startswith("domineering")
    assert 0 < loaded < 300


def test_a_game_named_like_a_file_never_runs_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(RULES + "game = make(name='mine.py')")
    assert rules_of(solver.load("mine.py")).startswith("mine.py#")


@pytest.mark.slow
@pytest.mark.parametrize(
    "verb",
    [
        ("search", "--depth", 3),
        ("count",),
        ("normal-form",),
        ("label", "--samples", 3),
        ("match", "perfect", "random", "--games", 2, "--opening-plies", 0),
        ("tree",),
        ("sweep",),
    ],
    ids=lambda verb: verb[0],
)
def test_every_verb_takes_a_file(command, verb):
    assert command.text(verb[0], f"{NIM}:1,2", *verb[1:])


@pytest.mark.slow
def test_a_file_has_a_database(command):
    command.text("db", "build", NIM)
    assert command.json("solve", NIM)["nodes"] == 0
    command.text("db", "remove", NIM)


def test_the_tutorial_is_a_sound_game(tmp_path):
    source = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/guide/own-games.md").read_text(), re.DOTALL
    )
    (tmp_path / "mygame.py").write_text(source[1])
    assert solver.check(solver.load(tmp_path / "mygame.py"), effort=500).passed


def test_edits_in_a_jupyter_kernel_are_seen(notebook):
    solve = "result = solver.solve(game); print(result.outcome, result.plies)"
    assert notebook(RULES + "game = make()") == ""
    assert notebook(solve) == "loss 4"
    notebook("def taken(move):\n    return 3 * move + 1")  # A helper: the game object stays.
    assert notebook(solve) == "win 3"
    notebook("def score(state):\n    return 0\ngame = make()")
    assert notebook(solve) == "draw None"
    notebook("def taken(move):\n    return (1, 2)[move + 1]")
    assert "line 2: for the move 1, play uses an index out of range" in notebook(solve)
    long_solve = "solver.solve(solver.load('connect4'), seconds=1.5, progress={}).exact"
    assert "searching" in notebook(long_solve.format(True), "stderr")
    assert notebook(long_solve.format(False), "stderr") == ""
