"""Solutions in format 3: in layers, across a stop, on a cluster, and checked page by page."""

import dataclasses
import itertools
import shutil

import numpy as np
import pytest
from large import as_if_large

import solver
from solver.db import bundles, store
from solver.graph import position_sets

import random_games
from helpers import ROOT

BOARD = solver.load("connect4:4,4")
TICTACTOE = solver.load("tictactoe")
CRAMPED = str(ROOT / "scripts" / "examples" / "connect4.py:3,3")


def contents(folder):
    return {file.name: file.read_bytes() for file in store.own_files(folder)}


def assert_labels_as(game, solution, step=1):
    labels = solver.label(game, states := solution.states[::step], all_moves=False)
    sides = [1 - 2 * game.player(state) for state in states]
    assert labels.nodes == 0 and np.array_equal(labels.values * sides, solution.scores[::step])


def test_layers_agree_with_one_analysis():
    built = solver.db.build(BOARD)
    assert len(store.own_files(built.path)) == 17
    assert built.entries == solver.count(BOARD, symmetry=True).total
    assert solver.db.verify(BOARD).rederived == built.entries
    assert_labels_as(BOARD, solver.solve_all(BOARD), step=40)


@pytest.mark.slow
def test_margins_and_extra_turns_in_layers():
    game = dataclasses.replace(random_games.MARGINS, is_layered=True)
    for seed in range(6):
        with as_if_large():
            solver.db.build(game, root := random_games.root(game, seed))
        assert_labels_as(game, solver.solve_all(game, root))
    assert len(store.own_files(solver.db.stored()[0].path)) > 12
    assert solver.db.verify(game).passed


def test_layers_leave_out_what_is_stored():
    first = solver.db.build(TICTACTOE, "X...O....")
    with as_if_large():
        whole = solver.db.build(TICTACTOE)
    assert (whole.entries, whole.new_entries) == (765, 765 - first.entries)
    assert solver.db.verify(TICTACTOE).rederived == 765
    assert_labels_as(TICTACTOE, solver.solve_all(TICTACTOE))


@pytest.mark.parametrize(
    "writes", [10, 11, *(pytest.param(each, marks=pytest.mark.slow) for each in (1, 6, 16, 19))]
)
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_build_goes_on_from_its_last_file(writes, is_damaged, monkeypatch):
    with as_if_large():
        expected = contents(folder := solver.db.build(TICTACTOE).path)
        solver.db.remove(TICTACTOE)
        write, count, limit = bundles.write, itertools.count(), [writes]

        def mortal(*arguments):
            if next(count) == limit[0]:
                raise SystemExit
            write(*arguments)

        monkeypatch.setattr(bundles, "write", mortal)
        with pytest.raises(SystemExit):
            solver.db.build(TICTACTOE)
        if is_damaged:
            last = sorted(folder.glob("*-frontier"))[-1]
            last.write_bytes(last.read_bytes()[:-1] + b"\x55")
        assert solver.solve(TICTACTOE).value == 0
        solver.db.build(TICTACTOE)
    assert next(count) == 21 + is_damaged  # Ten frontiers and ten layers, and the one that failed.
    assert contents(folder).keys() == expected.keys()
    assert solver.db.verify(TICTACTOE).rederived == 765


def test_a_cluster_gives_the_same_files():
    pytest.importorskip("distributed")
    with as_if_large():
        game = solver.load(CRAMPED)
        game = dataclasses.replace(
            game, is_layered=True, canonical=solver.symmetry((3, 3), "left-right")
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(position_sets, "_LEAST_BATCH", 40)
            alone = contents(solver.db.build(game).path)
            solver.db.remove(game)
            assert contents(solver.db.build(game, cluster="local:1").path) == alone
    with pytest.raises(solver.InputError, match="does not fall into layers"):
        solver.db.build(solver.load("pig:3"), cluster="local")


def test_a_look_up_checks_the_pages_that_it_reads():
    game = dataclasses.replace(BOARD, is_layered=False)
    (path,) = store.own_files(solver.db.build(game).path)
    states, data = solver.solve_all(game).states, bytearray(path.read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)
    finished = next(each for each in states[::-1] if solver.Position(game, each).is_over)
    with as_if_large():
        prover = solver.Solver(game)
        with pytest.warns(RuntimeWarning, match="layer-000.solverdb, which is damaged"):
            assert solver.label(game, states[::50]).nodes > 0
        assert prover.solve(finished).exact
    assert "damaged" in solver.db.verify(game).problems[0]
    with pytest.warns(RuntimeWarning, match="replacing"):
        assert solver.db.build(game).new_entries > 0
    assert solver.db.verify(game).passed


def test_a_missing_layer_is_told_and_rebuilt():
    with as_if_large():
        folder = solver.db.build(TICTACTOE).path
        store.layer_path(folder, 4).unlink()
        assert "missing" in solver.db.stored()[0].problems[0]
        with pytest.warns(RuntimeWarning, match="layer-004"):
            assert solver.solve(TICTACTOE).value == 0
        with pytest.warns(RuntimeWarning, match="replacing"):
            assert 0 < solver.db.build(TICTACTOE).new_entries < 765
    assert solver.db.verify(TICTACTOE).rederived == 765


def test_a_solution_is_found_again_when_a_symmetry_is_added():
    game = solver.load(CRAMPED)
    folded = dataclasses.replace(game, canonical=solver.symmetry((3, 3), "left-right"))
    bare = solver.db.build(game)
    assert solver.solve(folded).nodes == 0
    solver.db.remove(folded)
    assert solver.db.build(folded).entries < bare.entries and solver.solve(game).nodes > 0


def test_an_old_part_keeps_no_twin_out_of_a_new_one(tmp_path):
    shutil.copytree(ROOT / "tests" / "fixtures" / "solutions-1", tmp_path / "databases")
    assert solver.db.build(TICTACTOE).new_entries == 765
    assert solver.db.verify(TICTACTOE).passed
    assert_labels_as(TICTACTOE, solver.solve_all(TICTACTOE))


def test_a_build_mends_a_part_that_its_root_does_not_need():
    first, second = (solver.db.build(TICTACTOE, root) for root in ("XO.XO....", "XO......."))
    path = store.layer_path(second.path, 1)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.warns(RuntimeWarning, match="replacing .*layer-001.* cut short"):
        assert solver.db.build(TICTACTOE, "XO.XO....").entries == first.entries
    assert solver.db.verify(TICTACTOE).passed


def test_a_job_that_cannot_fit_is_refused_with_the_figure(monkeypatch):
    monkeypatch.setattr(position_sets, "free_memory", lambda: 1 << 20)
    with pytest.raises(solver.LimitError, match=r"roughly [\d,]+ positions in .* of memory"):
        solver.db.build(solver.load(str(ROOT / "scripts" / "examples" / "gobblers.py")))
    assert not solver.db.stored()


@pytest.mark.parametrize(
    ("name", "position", "value"),
    [
        ("tictactoe", "XO.XO....", 1),
        ("checkers", "B:W18:B14", 1),
        ("pig:2", None, 5 / 7),
        ("lights.py", None, -1),
    ],
)
def test_format_3_always_opens(tmp_path, name, position, value):
    fixtures = ROOT / "tests" / "fixtures" / "solutions-3"
    shutil.copytree(fixtures, tmp_path / "databases", ignore=shutil.ignore_patterns("*.py"))
    game = solver.load(str(fixtures / name) if ".py" in name else name)
    result = solver.solve(game, position)
    assert result.nodes == 0 and result.value == pytest.approx(value)
    assert solver.db.verify(game).passed
