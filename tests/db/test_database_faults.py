"""Whatever happens to stored files, no value changes and no sound layer is lost."""

import errno
import json
import os
import shutil
import signal

import numpy as np
import pytest
from xxhash import xxh3_128_digest

import solver
from solver import db
from solver.db import store
from solver.db.endgames import StoredLayers

from helpers import output_of, start_python
from stored import BUILD, GAME, NAME, SEEDS, SOLVE, VALUE, identities, layer, rewrite


@pytest.fixture
def folder():
    return db.build(GAME, seeds=SEEDS, threads=1).path


def edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def flip(place):
    return edit(lambda data: data[:place] + bytes([data[place] ^ 2]) + data[place + 1 :])


def replace_with(name, level):
    def replace(path):
        shutil.copy(layer(db.build(solver.load(name), seeds=level, threads=1).path, level), path)

    return replace


FAULTS = {
    "empty": (edit(lambda data: b""), "cut short"),
    "half a header": (edit(lambda data: data[:100]), "cut short"),
    "truncated": (edit(lambda data: data[:-1]), "cut short"),
    "padded": (edit(lambda data: data + b"\0"), "too long"),
    "flipped magic": (flip(0), "not a database"),
    "flipped version": (flip(8), "header fails"),
    "flipped padding": (flip(3000), "header fails"),
    "flipped entry": (flip(store.HEADER_BYTES + 900), "contents fail"),
    "other capture": (replace_with("kalah:4,3,capture=empty", 8), "other rules"),
    "other board": (replace_with("kalah:3,3", 8), "other rules"),
    "other rules version": (lambda path: rewrite(path, rules_version=2), "other rules"),
    "other level": (replace_with(NAME, 7), "out of place"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_layer_is_skipped_reported_and_repaired(fault, folder, command):
    (spoil, reason), path = FAULTS[fault], layer(folder, 8)
    sound = path.read_bytes()
    spoil(path)
    status, output, errors = command(*SOLVE, SEEDS)
    assert (status, json.loads(output)["value"], errors.count("\n")) == (0, VALUE, 1)
    assert reason in errors
    status, output, _ = command("db", "verify", folder)
    assert status == 1 and reason in output and path.name in output

    before = identities(folder)
    command.text(*BUILD, SEEDS)
    assert path.read_bytes() == sound
    assert {name for name, _ in identities(folder).items() - before.items()} == {path.name}


def test_a_missing_layer(folder):
    layer(folder, 5).unlink()
    assert db.verify(folder).problems == ("layer-005.solverdb is missing",)
    assert solver.solve(GAME, database=SEEDS).value == VALUE
    assert db.build(GAME, seeds=SEEDS).new_entries == GAME.endgames.layer_size(5)


def in_the_next_format(data):
    """Every format keeps its number and the header's checksum in the same places."""
    page = data[:8] + (store.FORMAT + 1).to_bytes(4, "little") + data[12 : store.HEADER_BYTES - 16]
    return page + xxh3_128_digest(page) + data[store.HEADER_BYTES :]


def test_a_newer_format_is_never_overwritten(folder, command):
    edit(in_the_next_format)(layer(folder, 8))
    before = identities(folder)
    with pytest.warns(RuntimeWarning, match="newer format"):
        assert solver.solve(GAME, database=SEEDS).value == VALUE
    assert "newer format" in command.error(*BUILD, SEEDS + 1)
    assert not db.verify(folder).passed and identities(folder) == before


def test_a_wrong_entry_under_a_valid_checksum(folder):
    rewrite(layer(folder, SEEDS), lambda payload: np.add.at(payload, 19000, 2))
    (problem,) = db.verify(folder).problems
    assert problem.startswith("layer-010.solverdb is wrong at entry")


@pytest.mark.parametrize("subject", [{"kind": "openings"}, {"rules": "oware"}])
def test_a_database_from_a_later_version_is_listed_and_removed(folder, subject):
    for path in store.own_files(folder):
        rewrite(path, **subject)
    assert "does not know" in db.verify(folder).problems[-1]
    assert db.stored() == (db.remove(folder),)


def test_a_disk_that_fills_up(folder, command, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = identities(folder)
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in command.error(*BUILD, SEEDS + 3)
    assert identities(folder) == before and db.verify(folder).passed


def test_two_builders_at_once():
    folder = StoredLayers(GAME.endgames).folder
    with store.changing(folder, pytest.fail):
        builders = [start_python("-m", "solver", *BUILD, SEEDS, "--json") for _ in range(2)]
        assert all("waiting" in builder.stderr.readline() for builder in builders)
    builds = [json.loads(output_of(builder)) for builder in builders]
    assert sorted(build["new_entries"] for build in builds) == [0, 43758]
    assert db.verify(folder).passed


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_build_resumes():
    script = f"""if True:
        import os, signal, solver
        calls = iter(range(6))
        os.fsync = lambda _: next(calls, None) is None and signal.raise_signal(signal.SIGKILL)
        solver.db.build(solver.load("{NAME}"), seeds={SEEDS}, threads=1)"""
    builder = start_python("-c", script)
    builder.communicate()
    (left,) = db.stored()
    assert (builder.returncode, left.seeds, left.problems) == (-signal.SIGKILL, 5, ())
    assert len(store.own_files(left.path)) == 7
    assert db.build(GAME, seeds=SEEDS).new_entries == 43758 - left.entries
    assert len(store.own_files(left.path)) == SEEDS + 1 and db.verify(GAME).passed
