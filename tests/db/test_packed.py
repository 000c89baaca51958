"""Packed layers hold the exact margins, clamped, and no value depends on the packing."""

import itertools
import random

import numpy as np
import pytest

import solver
from solver import db
from solver.core.layers import EXACT, ceiling_for
from solver.db import store
from solver.db.endgames import Database, StoredLayers
from solver.support.watch import Watch

from helpers import ROOT, run_python
from oracles import NaiveKalah, kalah_value
from stored import identities, layer, rewrite

NAME, TOP = "kalah:3,3", 16
GAME = solver.load(NAME)
LIMITS = [EXACT] * 11 + [15, 14, 13, 12, 11, 10]
VALUE = kalah_value((3, 3, 3, 0) * 2, "standard")


@pytest.fixture
def folder():
    return db.build(GAME, seeds=TOP, packed=True, threads=1).path


def limits(folder):
    return [store.read_header(file).limit for file in store.own_files(folder)]


def contents(folder):
    return [file.read_bytes() for file in store.own_files(folder)]


def margins(layer, count):
    """Decoded as the format is documented, with none of the solver's code."""
    if layer.limit == EXACT:
        return layer.payload
    pairs = layer.payload.view(np.uint8).astype(int)
    assert len(pairs) == (count + 1) // 2
    return 2 * np.stack([pairs % 16, pairs // 16], axis=1).ravel()[:count] - layer.limit


def built(game, top, ceiling, threads=1):
    database = Database(game.endgames)
    database.extend(top, threads, Watch(), ceiling)
    return database.layers


def check_clamped(game, layers):
    exact = built(game, len(layers) - 1, EXACT)
    assert exact[-1].limit == EXACT != layers[-1].limit
    for found, (wanted, _) in zip(layers, exact, strict=True):
        clamped = wanted.astype(int).clip(-found.limit, found.limit)
        assert np.array_equal(margins(found, len(wanted)), clamped)


def check_building(name, top):
    game = solver.load(f"kalah:{name}")
    for threads in (1, 2):
        check_clamped(game, built(game, top, ceiling_for(top), threads))


def boards(holes, levels, count):
    """A third are even, and the rest favour one side, so that margins pass both limits."""
    chance = random.Random(holes)
    for share in itertools.islice(itertools.cycle([0.1, 0.5, 0.9]), count):
        board = [0] * (2 * holes + 2)
        board[holes], board[-1] = chance.randrange(4), chance.randrange(4)
        for _ in range(chance.choice(levels)):
            board[chance.randrange(holes) + (holes + 1) * (chance.random() < share)] += 1
        yield tuple(board)


def check_solving(prover, oracle, board):
    """Returns the margin that the seeds in play are worth."""
    children, value = oracle.children(board, 0, False), oracle.value(board, 0, False)
    text = " ".join(map(str, board))
    assert prover.solve(text).value == value
    result = prover.solve(text, all_moves=True)
    assert result.value == value
    assert result.moves == {name: oracle.value(*child) for name, child in children.items()}
    return value - board[len(board) // 2 - 1] + board[-1]


# Building.


@pytest.mark.parametrize(
    ("name", "top"),
    [
        ("1,1", 31),
        ("2,1", 3),  # Every layer is packed.
        ("3,1", 25),
        ("4,1,capture=empty", 16),
        ("6,1,capture=none", 13),
        ("3,1,end=mover", 15),
        ("3,1,sowing=relay,leftovers=emptier", 14),
    ],
)
def test_packed_layers_are_the_exact_ones_clamped(name, top):
    check_building(name, top)


@pytest.mark.slow
@pytest.mark.parametrize("capture", ["standard", "empty", "none"])
@pytest.mark.parametrize(("holes", "top"), [(2, 66), (3, 36), (5, 19), (6, 16), (7, 13), (8, 12)])
def test_packed_layers_on_every_board(holes, top, capture):
    check_building(f"{holes},1,capture={capture}", top)


def test_building_and_solving_with_the_jit_off(tmp_path, monkeypatch):
    """Twelve seeds are enough for whole rows to be packed and unpacked."""
    script = f"""if True:
        import solver
        game = solver.load("{NAME}")
        solver.db.build(game, seeds=12, packed=True, threads=1)
        print(solver.solve(game, database=12).value)"""
    compiled = contents(db.build(GAME, seeds=12, packed=True).path)
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(tmp_path / "uncompiled"))
    assert int(run_python("-c", script, NUMBA_DISABLE_JIT=1)) == VALUE
    assert contents(StoredLayers(GAME.endgames).folder) == compiled


def test_the_command_packs(command):
    build = ("db", "build", NAME, "--packed", "--seeds", TOP)
    found, (listed,) = command.json(*build), command.json("db", "list")["databases"]
    assert all(found[key] == listed[key] for key in ("path", "seeds", "entries", "bytes"))
    assert limits(db.stored()[0].path) == LIMITS
    assert command.json("db", "verify", NAME)["rederived"] == found["entries"]
    assert "Already stored" in command.text(*build)


def test_only_packed_layers_need_format_two(folder):
    assert [data[8] for data in contents(folder)] == [1 + (each != EXACT) for each in LIMITS]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ((f"{NAME},leftovers=nobody", "--seeds", 8), "cannot be packed"),
        (("tictactoe",), "no endgame database"),
        ((NAME, "--moves", "1"), "not both"),
    ],
)
def test_what_cannot_be_packed_is_refused(arguments, reason, command):
    assert reason in command.error("db", "build", *arguments, "--packed")
    assert not db.stored()


@pytest.mark.parametrize("packed", [True, False])
def test_building_over_packed_layers_replaces_the_narrow_ones(packed, folder):
    before, top = identities(folder), TOP + packed
    again = db.build(GAME, seeds=top, packed=packed)
    assert len(before.items() & identities(folder).items()) == LIMITS.count(EXACT)
    assert again.new_entries == sum(map(GAME.endgames.layer_size, range(11, top + 1)))
    replaced = contents(folder)
    db.remove(folder)
    assert contents(db.build(GAME, seeds=top, packed=packed).path) == replaced


@pytest.mark.parametrize("packed", [True, False])
def test_layers_that_are_wide_enough_are_kept(packed):
    before = identities(folder := db.build(GAME, seeds=TOP, packed=packed).path)
    assert db.build(GAME, seeds=TOP - 3, packed=True).new_entries == 0
    assert identities(folder) == before


def test_extending_in_memory_past_a_packed_top(folder):
    before, database = identities(folder), Database(GAME.endgames)
    database.extend(TOP, 1, Watch())
    assert [each.limit for each in database.layers] == LIMITS
    database.extend(TOP + 12, 1, Watch(), ceiling_for(TOP + 12))
    assert identities(folder) == before
    db.remove(folder)
    check_clamped(GAME, database.layers)


def test_a_database_that_fits_only_packed_is_packed(monkeypatch):
    database = Database(GAME.endgames)
    monkeypatch.setattr("solver.db.endgames.free_memory", lambda: database.size(TOP))
    database.extend(TOP, 2, Watch())
    assert [each.limit for each in database.layers] == LIMITS


# Verifying.


@pytest.mark.parametrize("half", [0, 1])
def test_a_wrong_nibble_under_a_valid_checksum(half, folder):
    assert db.verify(folder, every_entry=True).passed
    rewrite(layer(folder, TOP), lambda payload: np.bitwise_xor.at(payload, 5000, 1 << 4 * half))
    (problem,) = db.verify(folder, every_entry=True).problems
    assert problem.startswith("layer-016.solverdb is wrong at entry")


@pytest.mark.parametrize("limit", [8, 11, 16])
def test_an_impossible_limit_is_skipped_reported_and_repaired(limit, folder):
    sound, path = contents(folder), layer(folder, TOP)
    header = store.read_header(path)
    store.write(path, header._replace(limit=limit), store.read(path, header, Watch()), Watch())
    assert not db.verify(folder).passed
    with pytest.warns(RuntimeWarning, match="skipped"):
        assert solver.solve(GAME, database=TOP).value == VALUE
    db.build(GAME, seeds=TOP, packed=True)
    assert contents(folder) == sound


@pytest.mark.parametrize(
    ("packed", "lost", "top"), [(True, 8, 10), (True, 12, 13), (False, 14, TOP)]
)
def test_a_repaired_layer_is_as_wide_as_those_above_it(packed, lost, top):
    sound = contents(folder := db.build(GAME, seeds=TOP, packed=packed).path)
    layer(folder, lost).unlink()
    db.build(GAME, seeds=top, packed=True)
    assert contents(folder) == sound and db.verify(folder).passed


def test_a_layer_that_is_wider_than_those_below_it(folder):
    packed = layer(folder, 14).read_bytes()
    db.build(GAME, seeds=TOP)
    layer(folder, 14).write_bytes(packed)
    assert "says more than" in db.verify(folder).problems[0]
    assert solver.solve(GAME, database=TOP).value == VALUE
    db.build(GAME, seeds=TOP, packed=True)
    assert db.verify(folder).passed


def test_format_two_always_opens(monkeypatch):
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(ROOT / "tests" / "fixtures" / "format-2"))
    monkeypatch.setattr(Database, "build_next", lambda *_: pytest.fail("a layer was built"))
    game = solver.load("kalah:2,1")
    found = db.verify(game)
    assert found.passed and limits(found.path) == [EXACT] * 7 + LIMITS[-6:]
    prover, oracle = solver.Solver(game, database=12), NaiveKalah()
    for board in boards(2, range(7, 13), 30):
        check_solving(prover, oracle, board)


# Solving.


@pytest.mark.parametrize(
    "options", [{"database": TOP}, {"database": TOP, "table": 256}, {}], ids=str
)
def test_solving_agrees_with_naive_minimax(options, folder):
    prover, oracle = solver.Solver(GAME, **options), NaiveKalah()
    found = [check_solving(prover, oracle, each) for each in boards(3, range(12, TOP + 1), 90)]
    assert min(found) < -12 and max(found) > 12
    for board in boards(3, range(TOP + 1, TOP + 5), 12):
        check_solving(prover, oracle, board)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rule", ["capture=empty", "end=mover", "sowing=relay", "leftovers=emptier"]
)
def test_solving_a_variant_agrees_with_naive_minimax(rule):
    rules = {"capture": "standard", **dict([rule.split("=")])}
    game = solver.load(",".join([NAME, *map("=".join, rules.items())]))
    oracle = NaiveKalah(**rules)
    assert db.verify(db.build(game, seeds=TOP, packed=True).path, every_entry=True).passed
    prover = solver.Solver(game, database=TOP)
    for board in boards(3, range(12, TOP + 4), 90):
        check_solving(prover, oracle, board)


def test_a_certificate_trusts_only_exact_layers(folder, tmp_path):
    path, board = tmp_path / "proof.cert", (1, 5, 8, 0, 1, 0, 1, 0)
    for position, value in (
        (None, VALUE),
        (" ".join(map(str, board)), kalah_value(board, "standard")),
    ):
        solver.solve(GAME, position, certificate=path, trust="endgames", database=TOP, table="1MB")
        verdict = solver.verify(GAME, path, trust="endgames")
        assert (verdict.passed, verdict.value, verdict.trusted) == (True, value, ("endgames",))
