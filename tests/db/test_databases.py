"""Building, using, verifying and removing stored databases."""

import os
import shutil
from types import SimpleNamespace

import pytest

import solver
from solver import db
from solver.binding.binding import Binding
from solver.db import store, verifying
from solver.db.endgames import Database
from solver.engine.resources import Resources
from solver.support.watch import Watch

import oracles
from helpers import ROOT
from stored import BUILD, GAME, NAME, SEEDS, VALUE, identities, layer


@pytest.fixture
def folder():
    return db.build(GAME, seeds=SEEDS, threads=1).path


@pytest.fixture
def no_building(monkeypatch):
    monkeypatch.setattr(Database, "build_next", lambda *_: pytest.fail("a layer was built"))


def test_build_list_verify_remove(command):
    built = command.json(*BUILD, SEEDS)
    (listed,) = command.json("db", "list")["databases"]
    assert built["entries"] == 43758 and built["seconds"] > 0
    assert all(built[key] == listed[key] for key in ("path", "seeds", "entries", "bytes"))
    for target in (NAME, "kalah:4,1", built["path"], f"{built['path']}/layer-003.solverdb"):
        assert command.json("db", "verify", target)["rederived"] == built["entries"]
    assert "Already stored" in command.text(*BUILD, 4)
    assert "up to 10 seeds" in command.text("db", "list")
    assert command.json("db", "remove", NAME)["removed"] == [listed]
    assert not os.listdir(store.root())


@pytest.mark.parametrize("capture", ["standard", "empty"])
@pytest.mark.parametrize(("holes", "seeds"), [(1, 30), (6, 9)])
def test_every_entry_agrees_with_its_children(holes, seeds, capture):
    built = db.build(solver.load(f"kalah:{holes},1,capture={capture}"), seeds=seeds)
    found = db.verify(built.path)
    assert found.passed and found.rederived == built.entries


def test_large_layers_are_sampled(folder, monkeypatch):
    monkeypatch.setattr(verifying, "SAMPLE", 100)
    monkeypatch.setattr(verifying, "_BATCH", 30)
    assert 500 < db.verify(folder).rederived <= 100 * (SEEDS + 1)
    assert db.verify(folder, every_entry=True).rederived == 43758


def test_the_default_size_stops_at_the_seeds_of_the_game():
    assert db.build(solver.load("kalah:4,1")).seeds == 8


def test_solving_reads_stored_layers(folder, no_building):
    assert solver.solve(GAME, database=SEEDS).value == VALUE
    kernels = solver.compile(GAME, database=SEEDS)
    assert kernels.solve(kernels.workspace()) == VALUE


@pytest.mark.parametrize("seeds", [0, 6, SEEDS + 2])
def test_a_chosen_size_is_exact_and_nothing_is_written(seeds):
    fresh = solver.solve(GAME, database=seeds, threads=1)
    assert not store.root().exists()
    before = identities(folder := db.build(GAME, seeds=SEEDS).path)
    assert solver.solve(GAME, database=seeds, threads=1).nodes == fresh.nodes
    assert identities(folder) == before


def test_automatic_sizing_counts_stored_layers_as_cheap():
    def level(nodes, useful):
        resources = Resources(Binding(GAME), "1MB", None, 1)
        resources.grow(nodes, useful, Watch())
        return resources.database.level

    without = level(100, 24)
    db.build(GAME, seeds=SEEDS)
    assert without < level(100, 24) == SEEDS
    assert level(1, 24) < SEEDS and level(100, 7) == 7


def test_extending_leaves_earlier_layers_alone(folder, monkeypatch):
    monkeypatch.setattr(store, "_WORTH_MAPPING", 0)
    monkeypatch.setattr(store, "_CHUNK", 8192)
    before, larger = identities(folder), db.build(GAME, seeds=SEEDS + 1)
    assert before.items() < identities(folder).items()
    assert larger.new_entries == GAME.endgames.layer_size(SEEDS + 1)
    assert db.verify(GAME).passed


def test_a_build_that_cannot_fit_is_refused_at_once(command, monkeypatch, no_building):
    for free, lacking in [(1000, "of disk"), (1 << 60, "of memory")]:
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        assert lacking in command.error(*BUILD, 120)
    assert not db.stored()


def test_a_large_build_is_announced(command, monkeypatch):
    monkeypatch.setattr("solver.db.building._WORTH_A_NOTICE", 1)
    _, _, errors = command(*BUILD, SEEDS)
    assert errors == f"solver: writing 86.7 KB to {db.stored()[0].path}\n"


def test_a_read_only_cache(folder, command, no_building):
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    try:
        assert solver.solve(GAME, database=SEEDS).value == VALUE and db.verify(GAME).passed
        if not os.access(folder, os.W_OK):  # Nothing is read-only to root.
            assert "cannot write" in command.error(*BUILD, SEEDS + 1)
    finally:
        folder.chmod(0o755)


def test_a_cache_that_cannot_exist(command, monkeypatch):
    monkeypatch.setenv("SOLVER_CACHE_DIR", os.path.join(__file__, "databases"))
    assert solver.solve(GAME, database=SEEDS).value == VALUE and db.stored() == ()
    assert "SOLVER_CACHE_DIR" in command.error(*BUILD, SEEDS)


def test_remove_spares_other_files_and_running_builds(folder, command):
    (folder / "notes.txt").write_text("mine")
    with store.changing(folder, pytest.fail):
        assert "build is running" in command.error("db", "remove", folder)
    db.remove(layer(folder, SEEDS))
    assert db.stored()[0].seeds == SEEDS - 1
    layer(folder, 3).write_bytes(b"")
    command.text("db", "remove", "--all")
    assert "no database" in command.error("db", "remove", folder)
    assert os.listdir(folder) == ["notes.txt"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("build", "tictactoe", "--seeds", "3"),
        ("build", NAME, "--seeds", "0"),
        ("build", NAME, "--seeds", "many"),
        ("verify", NAME),
        ("verify", "no/such/folder"),
        ("verify", __file__),
        ("remove", __file__),
        ("remove", ""),
        ("remove",),
    ],
)
def test_bad_requests(arguments, command):
    command.error("db", *arguments)


def test_format_one_always_opens(monkeypatch, no_building):
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(ROOT / "tests" / "fixtures" / "format-1"))
    game = solver.load("kalah:2,1")
    assert db.verify(game).passed
    assert solver.solve(game, database=4).value == oracles.kalah_value((1, 1, 0) * 2, "standard")
