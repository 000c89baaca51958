import csv

import pytest

import solver
from solver.core.table import POLICIES
from solver.engine.algorithms import ALGORITHMS
from solver.tools.sweep import draw
from solver.tools.timing import Run

KALAH = solver.load("kalah:4,3")
AMPLE = 600  # Seconds, so that a busy machine cuts no run off.


def test_the_default_solves_and_shows_the_tables_worth():
    found = solver.sweep(KALAH, seconds=AMPLE)
    assert found.depth is None
    assert {(run.algorithm, run.value) for run in found.runs} == {("solve", 6)}
    for policy in POLICIES:
        small, *_, large = (run for run in found.runs if run.policy == policy)
        assert small.nodes > large.nodes and small.hit_rate < large.hit_rate
        assert small.fill == 1 > large.fill


def test_a_run_is_the_search_that_a_user_would_make():
    options = {"tables": "1 KB, 64KB", "reuse": ["same", "deeper"], "seconds": AMPLE}
    found = solver.sweep(KALAH, moves="1", depth=8, **options)
    assert {run.algorithm for run in found.runs} == {"pvs"}
    assert len(found.runs) == 2 * 2 * len(POLICIES)
    for run in found.runs[::3]:
        table = solver.Table(run.table_bytes, policy=run.policy)
        result = solver.search(KALAH, moves="1", depth=8, reuse=run.reuse, table=table)
        assert (run.value, run.nodes) == (result.value, result.nodes)
        assert (run.hit_rate, run.evictions) == (table.hits / table.probes, table.evictions)


@pytest.mark.slow
def test_every_algorithm_agrees():
    names = "minimax negamax Alpha_Beta table-minimax table-alpha-beta pvs mtdf"
    found = solver.sweep(KALAH, depth=6, algorithms=names, tables=256, seconds=AMPLE)
    assert {run.algorithm for run in found.runs} == {*ALGORITHMS}
    assert {run.value for run in found.runs} == {solver.search(KALAH, depth=6).value}
    assert [run.table_bytes for run in found.runs] == [None] * 3 + [256] * 4 * len(POLICIES)


def test_a_plot_tells_every_search_apart():
    pytest.importorskip("matplotlib")
    figures = {"nodes": 9, "seconds": 1, "hit_rate": 0.5, "evictions": 0, "fill": 1, "value": 0}
    runs = [
        Run(algorithm=name, reuse=reuse, policy="always", table_bytes=64, finished=True, **figures)
        for name in ALGORITHMS
        if ALGORITHMS[name].uses_table
        for reuse in ("same", "deeper")
    ]
    found = solver.Sweep(position=solver.read_position(KALAH), depth=1, budget=1, runs=runs)
    lines, _ = draw(found).axes[0].get_legend_handles_labels()
    assert len({line.get_marker() for line in lines}) == len(runs)
    assert len({line.get_color() for line in lines}) == len(runs)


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
    assert len(runs) == 2 * len(POLICIES)
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert [int(row["nodes"]) for row in rows] == [run["nodes"] for run in runs]
    assert "two-tier" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tables 1", "table"),
        ("--tables ,", "the list of table sizes is empty"),
        ("--tables 1PB", "PB"),
        ("--policies newest", "'newest'"),
        ("--reuse all", "same or deeper"),
        ("--algorithms best", "table-alpha-beta"),
        ("--algorithms solve --depth 3", "solve takes no depth"),
        ("--algorithms solve,pvs --reuse deeper", "solve takes no depth"),
        ("--depth 0", "depth must be"),
        ("--seconds 0", "more than 0"),
        ("--plot a.txt", "must end in"),
        ("--csv missing/a.csv", "cannot write"),
    ],
)
def test_bad_options(command, flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message.lower() in command.error("sweep", "kalah:4,3", *flags.split()).lower()
    assert not [*tmp_path.iterdir()]
