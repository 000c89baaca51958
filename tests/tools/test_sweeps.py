import csv

import pytest

import solver
from solver.core.table import POLICIES

KALAH = solver.load("kalah:4,3")


def test_the_default_solves_and_shows_the_tables_worth():
    found = solver.sweep(KALAH)
    assert found.depth is None and {run.value for run in found.runs if run.finished} == {6}
    for policy in POLICIES:
        small, *_, large = (run for run in found.runs if run.policy == policy)
        assert small.nodes > large.nodes and small.hit_rate < large.hit_rate
        assert small.fill == 1 > large.fill


def test_a_run_is_the_search_that_a_user_would_make():
    found = solver.sweep(KALAH, moves="1", depth=8, tables="1 KB, 64KB", reuse=["same", "deeper"])
    assert len(found.runs) == 2 * 2 * len(POLICIES)
    for run in found.runs[::3]:
        table = solver.Table(run.table_bytes, policy=run.policy)
        result = solver.search(KALAH, moves="1", depth=8, reuse=run.reuse, table=table)
        assert (run.value, run.nodes) == (result.value, result.nodes)
        assert (run.hit_rate, run.evictions) == (table.hits / table.probes, table.evictions)


@pytest.mark.slow
def test_every_algorithm_agrees(tmp_path):
    names = "minimax negamax Alpha_Beta table-minimax pvs mtdf"
    found = solver.sweep(KALAH, depth=6, algorithms=names, tables=256, plot=tmp_path / "all.png")
    assert len({run.value for run in found.runs}) == 1
    assert [run.table_bytes for run in found.runs] == [None] * 3 + [256] * 12


def test_a_job_too_big_is_searched_or_cut_off():
    big = "9 9 9 9 0 9 9 9 9 0"
    assert solver.sweep(KALAH, big, tables="1MB", policies="always").depth > 1
    for task in ({"algorithms": "solve"}, {"depth": 200}):
        found = solver.sweep(KALAH, big, tables=64, policies="always", seconds=0.01, **task)
        assert [(run.finished, run.value) for run in found.runs] == [(False, None)]
        assert "cut off" in str(found)


def test_the_command_writes_what_it_prints(command, tmp_path):
    pytest.importorskip("matplotlib")
    files = "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.svg"
    runs = command.json("sweep", "kalah:4,3", "--tables", "4KB,1MB", *files)["runs"]
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert [int(row["nodes"]) for row in rows] == [run["nodes"] for run in runs]
    assert "two-tier" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    "flags",
    [
        "--tables 1",
        "--tables ,",
        "--tables 1PB",
        "--policies newest",
        "--reuse all",
        "--algorithms best",
        "--algorithms solve --depth 3",
        "--algorithms solve,pvs",
        "--depth 0",
        "--seconds 0",
        "--plot a.txt",
        "--csv missing/a.csv",
    ],
)
def test_bad_options(command, flags, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command.error("sweep", "kalah:4,3", *flags.split()).startswith("solver: ")
