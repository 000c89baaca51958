"""The names of users' games in stored work, and the stored work that bears them."""

import shutil
import sqlite3
import sys
import types
from contextlib import closing

import numpy as np
import pytest

import solver
from solver.db.identity import digest, hooks_of, rules_of
from solver.db.solutions import StoredSolution
from solver.support.watch import Watch

from helpers import ROOT, run_python

FIXTURES = ROOT / "tests" / "fixtures" / "own-game-1"
KAYLES_FILE = str(FIXTURES / "kayles.py")
KAYLES, SIX_PINS = solver.load(KAYLES_FILE), "63 0"

same_bytecode = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="these names are digests of Python 3.11's bytecode"
)

PRELUDE = """
import dataclasses, enum, functools, typing
import numba, numpy as np, solver
from numba import int32, int64
from solver.bits import *
"""
# Each defines ``rule``, and its name is the one under which version 1 of the formats stored it.
STORED_NAMES = {
    "c7f38ff51f31e6056ee2e859f5ee3c9c": (
        "rule = lambda s: bit(s) + popcount(s) + lowest_bit(s) + shift_right(s, word(1))"
    ),
    "494aecf28c618c3d3b26a76d28ba2260": (
        "rule = lambda s: solver.win_in(1) + solver.loss_in(2) + solver.share(1, solver.NO_KEY)"
    ),
    "eeb65dbcc2de1f3fe2c1bc638962bf77": (
        "table = steps = np.arange(3)\nrule = lambda s: solver.bits.bit(np.sum(table + steps))"
    ),
    "d031af346620fc9b57bd3424c79d8188": (
        "def check(s): return s in {1, 2}\nrule = lambda s: solver.win_in(check(s))"
    ),
    "69aef0347f512a8f6b7efa475800ba9c": (
        "@numba.njit\ndef rule(s, n=2.5): return numba.int64(s and rule(s - 1))"
    ),
    "68e573c5ac420ea8431eb7fe8b253e0b": (
        "P = typing.NamedTuple('P', [('x', int)])(1)\nrule = lambda s: P.x"
    ),
    "fed74d9469af25fa25dcc2b70aa15020": ("E = enum.IntEnum('E', 'A B')\nrule = lambda s: E.A"),
}
# Each defines ``rule`` in two ways, by what fills its gap.
VARIANTS = [
    ("kind = {}\nrule = lambda s: kind(s)", "int64", "int32"),
    ("class P(typing.NamedTuple):\n x: int = {}\nrule = lambda s: P().x", "1", "2"),
    ("class P(typing.NamedTuple):\n {}: int\nrule = lambda s: P(s)", "x", "y"),
    ("C = {}\nrule = lambda s: C[s]", "[1, [2]]", "[1, [3]]"),
    ("C = {}\nrule = lambda s: C[s]", "{'a': 1}", "{'a': 2}"),
    ("C = {}\nrule = lambda s: s in C", "{'a', 'b', 'c'}", "{'a', 'b', 'd'}"),
    ("C = [{}]\nC.append(C)\nrule = lambda s: C[0]", "1", "2"),
    ("rule = functools.partial(lambda n, s: n, {})", "1", "2"),
    ("def odd(s): return rule(s) + {}\ndef rule(s): return odd(s)", "1", "2"),
    ("def check(s): return {}\nrule = lambda s: solver.win_in(check(s))", "1", "2"),
    ("@dataclasses.dataclass\nclass G:\n n: int\n def f(g): return g.n\nrule = G({}).f", "1", "2"),
    ("class G:\n def e(g): return {}\n def f(g): return g.e()\nrule = G().f", "1", "2"),
]


def name_of(source):
    scope = {"__name__": __name__}
    exec(PRELUDE + source, scope)
    return digest(scope["rule"])


def variant_names():
    return [name_of(source.format(gap)) for source, *gaps in VARIANTS for gap in gaps]


def rows(folder, table):
    with closing(sqlite3.connect(folder / "checkpoint.sqlite")) as connection:
        return connection.execute(f"SELECT * FROM {table}").fetchall()


@same_bytecode
@pytest.mark.parametrize(("name", "source"), STORED_NAMES.items())
def test_stored_names_never_change(source, name):
    assert name_of(source) == name


def test_names_follow_contents_and_nothing_else():
    for name in solver.__all__:
        getattr(solver, name)
    names = variant_names()
    assert len(set(names)) == len(names)
    script = "import test_identity; print(*test_identity.variant_names())"
    assert run_python("-c", script, cwd=ROOT / "tests" / "db", PYTHONHASHSEED=1).split() == names


@pytest.mark.parametrize(
    "unknown", [object(), np.random.default_rng(0), np.array([None]), types.SimpleNamespace()]
)
def test_an_unknown_value_matches_nothing(unknown):
    assert digest(lambda: unknown) != digest(lambda: unknown)


@pytest.mark.parametrize(
    "name", ["tictactoe", "kalah:6,4", "connect4", "connect4:9,6", "chess", "checkers", "go:2,3"]
)
def test_a_built_in_game_is_known_by_its_name(name):
    game = solver.load(name)
    assert (rules_of(game), hooks_of(game)) == (game.name, {})


@same_bytecode
def test_an_old_solution_opens(tmp_path, command):
    (folder,) = FIXTURES.glob("solution-*")
    shutil.copytree(folder, tmp_path / "databases" / folder.name)
    found = solver.solve(KAYLES, SIX_PINS)
    assert (found.value, found.nodes) == (1, 0)
    assert command.json("db", "verify", KAYLES_FILE)["rederived"] == len(
        solver.solve_all(KAYLES, SIX_PINS)
    )


@same_bytecode
@pytest.mark.parametrize(("name", "position"), [("checkpoint", SIX_PINS), ("false-bounds", None)])
def test_an_old_checkpoint_is_kept_and_proved_again(tmp_path, name, position):
    """The second was written with a ``bounds`` hook that calls the start a loss."""
    folder = shutil.copytree(FIXTURES / name, tmp_path / name)
    old = rows(folder, "records")
    with pytest.warns(RuntimeWarning, match="proved again"):
        before = solver.read_checkpoint(folder)
    assert (before.game, before.lower, before.upper) == ("kayles", -1, 1)
    assert before.jobs == len(old) - 1
    with pytest.raises(solver.InputError, match="the position"):
        solver.solve(KAYLES, "1 0", checkpoint=folder)

    with pytest.warns(RuntimeWarning, match="proved again"):
        assert solver.solve(KAYLES, position, checkpoint=folder).value == 1
    after = solver.read_checkpoint(folder)
    assert (after.lower, after.upper) == (1, 1) and after.jobs > before.jobs
    assert rows(folder, "unproved") == old
    assert '"format": 2' in rows(folder, "records")[0][1]
    assert solver.solve(KAYLES, position, checkpoint=folder).value == 1
    assert solver.read_checkpoint(folder) == after


def test_verify_works_out_a_users_entries_only_from_the_game(command):
    built = solver.db.build(KAYLES, SIX_PINS)
    assert f"{built.entries} entries agree" in command.text("db", "verify", KAYLES_FILE)
    by_path = command.text("db", "verify", built.path, "--every-entry")
    assert "give the game" in by_path and "Sound" not in by_path

    stored = StoredSolution(KAYLES)
    atlas = stored.read(Watch())
    scores = atlas.analysis.scores.copy()
    scores[-1] *= -1
    atlas.analysis = atlas.analysis._replace(scores=scores)
    stored.write(atlas, Watch())
    assert "is wrong" in solver.db.verify(KAYLES).problems[0]
