"""A user's solutions and checkpoints: never believed for other rules, and never lost."""

import contextlib
import dataclasses
import os
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

import pytest

import solver
from solver.db import identity, old_identity, replay, solution_files
from solver.db.solution_files import StoredSolution
from solver.engine.distributed import checkpoint
from solver.engine.distributed.checkpoint import open_checkpoint
from solver.engine.distributed.jobs import Answer
from solver.engine.distributed.planner import key_of
from solver.support.watch import Watch

from helpers import ROOT
from stored import spoil

FIXTURES = ROOT / "tests" / "fixtures"
KAYLES_FILE = str(FIXTURES / "own-game-1" / "kayles.py")
KAYLES, SIX_PINS = solver.load(KAYLES_FILE), "63 0"
MY_PIG = dataclasses.replace(solver.load("pig:6"), name="mine")

old_bytecode = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="these old names are digests of Python 3.11's bytecode"
)

TAKE_AWAY = """
import numpy as np, solver, helpers_here.limit

def moves(state, out):
    count = min(state[0], helpers_here.limit.limit())
    for index in range(count):
        out[index] = index + 1
    return count

def play(state, move):
    state[0] -= move
    state[1] ^= 1

game = solver.Game(initial=np.array([12, 0]), player=lambda state: state[1], moves=moves, play=play,
                   score=lambda state: 1 if state[1] else -1)
"""


@pytest.fixture
def take_up_to(tmp_path):
    """Twelve counters are a loss if up to three may be taken, and a win with four."""
    (package := tmp_path / "helpers_here").mkdir()
    (package / "__init__.py").touch()
    (tmp_path / "take.py").write_text(TAKE_AWAY)

    def load(most):
        (package / "limit.py").write_text(f"def limit():\n    return {most}\n")
        return solver.load(tmp_path / "take.py")

    return load


@pytest.fixture
def blind_names(monkeypatch):
    """As if an edit lay where no digest looks."""
    monkeypatch.setattr(identity, "_name", lambda game, part: "same")


def rows(folder, table="records"):
    with contextlib.closing(sqlite3.connect(folder / "checkpoint.sqlite")) as connection:
        return connection.execute(f"SELECT * FROM {table}").fetchall()


def store_under_old_name(game):
    built = solver.db.build(game)
    old = StoredSolution(game, old_identity.rules_of(game))
    old.folder.mkdir()
    old.write(0, *StoredSolution(game).parts(Watch()), Watch())
    solver.db.remove(built.path)
    return old


# Edits.


def test_an_edit_in_a_package_leaves_stored_work_behind(take_up_to, tmp_path):
    solver.db.build(take_up_to(3))
    assert solver.solve(take_up_to(3), checkpoint=tmp_path / "work").value == -1
    assert solver.solve(take_up_to(4)).value == 1
    with pytest.raises(solver.InputError, match="other rules for take;"):
        solver.solve(take_up_to(4), checkpoint=tmp_path / "work")
    again = solver.solve(take_up_to(3))
    assert (again.value, again.nodes) == (-1, 0)


def test_a_solution_is_replayed_whatever_its_name(take_up_to, blind_names):
    (path,) = solver.db.build(take_up_to(3)).path.glob("*.solverdb")
    before = path.read_bytes()
    with pytest.warns(RuntimeWarning, match="skipped .* wrong for these rules"):
        assert solver.solve(take_up_to(4)).value == 1
    assert path.read_bytes() == before
    with pytest.warns(RuntimeWarning, match="replacing"):
        solver.db.build(take_up_to(4))
    assert solver.db.verify(take_up_to(4)).passed


def test_a_checkpoint_is_replayed_whatever_its_name(take_up_to, blind_names, tmp_path):
    solver.solve(take_up_to(3), checkpoint=tmp_path)
    before = rows(tmp_path)
    with pytest.raises(solver.InputError, match="they play otherwise"):
        solver.solve(take_up_to(4), checkpoint=tmp_path)
    assert rows(tmp_path) == before


@pytest.mark.parametrize(
    "answer",
    [
        Answer(1, 520_000, 9, 0),
        Answer(-1, 1, 10**6, 0, [(1, -1, 1), (2, -1, 1)]),
        Answer(-1, 1, 10**6, 0, [(move, -1, 1) for move in (1, 2, 3, 4)]),
    ],
    ids=["a false bound", "a missing move", "an illegal move"],
)
def test_a_checkpoints_answers_must_hold(take_up_to, tmp_path, answer):
    root = solver.read_position(take_up_to(3))
    with open_checkpoint(tmp_path, root) as journal:
        journal.record(key_of(root), answer, -1, 1)
    with pytest.raises(solver.InputError, match="deny its answer for '12 0'"):
        solver.solve(root.game, checkpoint=tmp_path)


@pytest.mark.parametrize("column", ["scores", "plies"])
def test_the_asked_line_is_replayed_though_the_sample_misses_it(take_up_to, monkeypatch, column):
    monkeypatch.setattr(replay, "_SAMPLE", 0)
    solver.db.build(game := take_up_to(3))
    late = solver.read_position(game, moves=solver.solve(game).line[:4])
    spoil(StoredSolution(game), column, late, lambda value: -value)
    with pytest.warns(RuntimeWarning, match="wrong for these rules"):
        assert solver.solve(game).plies == 6


@pytest.mark.parametrize(
    ("column", "change"),
    [("best", lambda slot: 1 - slot), ("lower", lambda x: x + 0.1), ("upper", lambda x: x - 0.1)],
)
def test_expectations_are_replayed(column, change):
    root = solver.read_position(MY_PIG, "0 0 2 first")
    solver.db.build(MY_PIG)
    right = solver.solve(MY_PIG, root)
    assert right.nodes == 0
    spoil(StoredSolution(MY_PIG), column, root, change)
    with pytest.warns(RuntimeWarning, match="wrong for these rules"):
        found = solver.solve(MY_PIG, root)
    assert (found.value, found.best_move) == (pytest.approx(right.value), right.best_move)


def test_the_largest_score_is_part_of_the_rules():
    assert identity.rules_of(KAYLES) != identity.rules_of(dataclasses.replace(KAYLES, max_score=2))


def test_nothing_is_replayed_or_named_without_need(monkeypatch):
    solver.db.build(solver.load("tictactoe"))
    monkeypatch.setattr(replay, "_replay", None)
    assert solver.solve(solver.load("tictactoe")).nodes == 0
    monkeypatch.setattr(solution_files, "rules_of", None)
    assert solver.solve(KAYLES, SIX_PINS).value == 1


def test_rules_that_have_no_name_store_nothing_and_meet_nothing(tmp_path):
    solver.db.build(KAYLES, SIX_PINS)
    game = dataclasses.replace(KAYLES, score=lambda state, log=sys.__stdout__: 1)
    root = solver.read_position(game, SIX_PINS)
    assert StoredSolution(game).ask([root], len) is None
    with pytest.raises(solver.RulesError, match=r"cannot be stored .* TextIOWrapper"):
        solver.db.build(game)
    with (
        pytest.raises(solver.RulesError, match="cannot be stored"),
        open_checkpoint(tmp_path, root),
    ):
        pass


def test_verify_does_not_pass_without_the_game(command):
    built = solver.db.build(KAYLES, SIX_PINS)
    assert f"{built.entries} entries agree" in command.text("db", "verify", KAYLES_FILE)
    status, said, _ = command("db", "verify", built.path, "--every-entry")
    assert status == 1 and "give the game" in said and "Not verified" in said
    assert not solver.db.verify(built.path).passed
    spoil(StoredSolution(KAYLES), "scores", -1, lambda score: -score)
    assert "is wrong" in solver.db.verify(KAYLES).problems[0]


# Other versions, of Python and of this package.


def test_what_any_python_stored_is_used(tmp_path):
    (folder,) = (FIXTURES / "own-game-3").glob("solution-*")
    shutil.copytree(folder, tmp_path / "databases" / folder.name)
    assert solver.solve(KAYLES, SIX_PINS).nodes == 0
    work = shutil.copytree(FIXTURES / "own-game-3" / "checkpoint", tmp_path / "work")
    before = solver.read_checkpoint(work)
    assert solver.solve(KAYLES, SIX_PINS, checkpoint=work).value == before.lower == 1
    assert solver.read_checkpoint(work) == before


@old_bytecode
def test_an_old_solution_opens(tmp_path, command):
    (folder,) = (FIXTURES / "own-game-1").glob("solution-*")
    shutil.copytree(folder, tmp_path / "databases" / folder.name)
    assert command.json("db", "verify", KAYLES_FILE)["rederived"] == len(
        solver.solve_all(KAYLES, SIX_PINS)
    )
    found = solver.solve(KAYLES, SIX_PINS)
    assert (found.value, found.nodes) == (1, 0)


@pytest.mark.parametrize("game", [KAYLES, MY_PIG], ids=repr)
def test_an_old_solution_is_checked_in_full_once(game, monkeypatch):
    store_under_old_name(game)
    assert solver.solve(game).nodes == 0
    monkeypatch.setattr(solution_files, "confirm", None)
    assert solver.solve(game).nodes == 0
    assert len(solver.db.stored()) == 2
    solver.db.remove(game)
    assert not solver.db.stored()


def test_a_build_takes_an_old_solution_over():
    store_under_old_name(KAYLES)
    built = solver.db.build(KAYLES, SIX_PINS)
    assert (built.new_entries, built.path) == (0, StoredSolution(KAYLES).folder)
    assert solver.db.verify(KAYLES).rederived == built.entries > 20_000


def test_one_wrong_row_condemns_an_old_solution():
    old = store_under_old_name(KAYLES)
    spoil(old, "plies", 1, lambda plies: plies + 2)
    old.read(Watch())  # A sample misses it.
    with pytest.warns(RuntimeWarning, match="wrong for these rules"):
        assert solver.solve(KAYLES, SIX_PINS).nodes > 0
    assert [found.path for found in solver.db.stored()] == [old.folder]
    assert not solver.db.verify(KAYLES).passed


@old_bytecode
@pytest.mark.parametrize(
    ("name", "position", "table"),
    [
        ("own-game-1/checkpoint", SIX_PINS, "unproved"),
        ("own-game-1/false-bounds", None, "unproved"),  # Its hook called the start a loss.
        ("own-game-2/checkpoint", SIX_PINS, "unproved"),
        ("own-game-2/upgraded", SIX_PINS, "unproved_again"),
    ],
)
def test_an_old_checkpoint_is_kept_and_proved_again(tmp_path, name, position, table):
    folder = shutil.copytree(FIXTURES / name, tmp_path / "work")
    old = rows(folder)
    with pytest.warns(RuntimeWarning, match="proved again"):
        before = solver.read_checkpoint(folder)
    assert (before.game, before.lower, before.upper) == ("kayles", -1, 1)
    assert before.jobs >= len(old) - 1
    with pytest.raises(solver.InputError, match="the position"):
        solver.solve(KAYLES, "1 0", checkpoint=folder)
    with pytest.raises(solver.InputError, match="other rules"):
        solver.solve(dataclasses.replace(KAYLES, score=lambda s: 1), position, checkpoint=folder)

    with pytest.warns(RuntimeWarning, match="proved again"):
        assert solver.solve(KAYLES, position, checkpoint=folder).value == 1
    after = solver.read_checkpoint(folder)
    assert (after.lower, after.upper) == (1, 1) and after.jobs > before.jobs
    assert rows(folder, table) == old
    assert solver.solve(KAYLES, position, checkpoint=folder).value == 1
    assert solver.read_checkpoint(folder) == after


# A checkpoint's folder.


def test_a_new_checkpoint_leaves_backups_alone(tmp_path):
    for name in ("checkpoint.sqlite-backup", "checkpoint.sqlite-wal", "checkpoint.sqlite-partial"):
        (tmp_path / name).write_text(name)
    assert solver.solve(solver.load("tictactoe"), checkpoint=tmp_path).value == 0
    kept = [path.read_text() for path in sorted(tmp_path.glob("checkpoint.sqlite-*"))]
    assert kept == ["checkpoint.sqlite-backup", "checkpoint.sqlite-wal"]


def test_a_checkpoint_leaves_write_ahead_logging(tmp_path):
    folder = shutil.copytree(FIXTURES / "checkpoint-1", tmp_path / "old")
    solver.solve(solver.load("kalah:4,3"), checkpoint=folder)
    with checkpoint._connect(folder / "checkpoint.sqlite") as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)


@contextlib.contextmanager
def unwritable_copy(folder):
    """Permissions do not stop the superuser, who must be somebody else for a while."""
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*-shm"))
        for path in Path(copy).iterdir():
            path.chmod(0o444)
        os.chmod(copy, 0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            yield copy
        finally:
            os.seteuid(user)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_checkpoint_is_read_where_nothing_can_be_written(tmp_path, mode):
    root = solver.read_position(solver.load("tictactoe"))
    with open_checkpoint(tmp_path, root) as journal:
        journal._connection.execute(f"PRAGMA journal_mode = {mode}")
        journal.record(key_of(root), Answer(0, 0, 7, 0), 0, 0)
        with unwritable_copy(tmp_path) as killed:
            assert solver.read_checkpoint(killed).nodes == 7
    with unwritable_copy(tmp_path) as finished:
        assert solver.read_checkpoint(finished).nodes == 7
