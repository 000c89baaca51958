"""The table of sizes, and timing searches against theory."""

import csv
import sys
from collections import Counter
from math import comb, isnan
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

import solver
from solver.support import plots, reports
from solver.support.files import check_writable
from solver.tools.theory import Timing, Timings, draw

from helpers import reference, run_python, start_python

SEARCHES = {
    "minimax": "minimax",
    "table": "table-minimax",
    "alpha-beta": "alpha-beta",
    "production": "pvs",
}


def naive_tree(position, depth):
    """Every node's position, by plain recursion."""
    yield position.state.tobytes()
    for move in position.moves if depth else ():
        yield from naive_tree(position.play(move), depth - 1)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [*csv.DictReader(file)]


def test_sizes_match_the_published_figures(command):
    found = command.json("sizes")
    counts = {(row["game"], row["what"]): row["count"] for row in found["rows"]}
    go = reference("boards")["go"]["legal_positions"]
    assert counts["Tic-tac-toe", "boards"] == 19_683
    assert counts["Kalah(6,3)", "positions"] == 2 * comb(49, 13)
    assert counts["Kalah(6,3)", "lines of play"] == 2**72
    assert 3e18 < counts["Yahtzee for two", "positions"] < 5e18
    assert counts["Checkers", "placements"] == 500_995_484_682_338_672_639
    assert f"{counts['Chess', 'legal positions']:.1e}" == "4.8e+44"
    assert counts["Go 5x5", "legal positions"] == int(go["5x5"])
    assert counts["Go 19x19", "legal positions"] == int(go["19x19"])
    assert counts["Blotto, 100 on 10", "strategies"] == comb(109, 9)
    for row in found["rows"]:
        assert row["seconds"] * found["positions_a_second"] == pytest.approx(row["count"])
        assert row["bytes"] == row["count"] * found["bytes_a_position"]
    assert "quoted: Tromp's count" in command.text("sizes")


def test_whole_games_and_a_search_that_is_cut_off(tmp_path):
    path, picture = tmp_path / "times.csv", tmp_path / "times.png"
    timings = solver.time_against_theory(["kalah:3,1", "kalah:3,9"], csv=path, plot=picture)
    small, large = timings.rows
    game = solver.load("kalah:3,1")
    tree = Counter(naive_tree(solver.read_position(game), 99))
    assert (small.trials["minimax"].nodes, small.reachable) == (tree.total(), len(tree))
    for search, kernel in {"table": "table_minimax", "production": "solve"}.items():
        kernels = solver.compile(game, table="64MB")
        getattr(kernels, kernel)(work := kernels.workspace())
        assert small.trials[search].nodes == work.nodes

    assert not large.trials["minimax"].finished
    assert str(timings).splitlines()[2].split()[:3] == ["kalah:3,9", "cut", "off"]
    lines = read_csv(path)
    assert [lines[0][key] for key in ("finished", "nodes")] == ["True", str(tree.total())]
    assert [lines[4][key] for key in ("finished", "nodes", "seconds")] == ["False", "", ""]
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_depths_visit_what_a_search_does():
    game = solver.load("connect4")
    for row in solver.time_against_theory(game, depths=[1, 4], seconds=60).rows:
        tree = Counter(naive_tree(solver.read_position(game), row.depth))
        assert (row.trials["minimax"].nodes, row.reachable) == (tree.total(), len(tree))
        assert (row.full_tree, row.minimal_tree) == (7**row.depth, round(7 ** (row.depth / 2)))
        for search, algorithm in SEARCHES.items():
            alone = solver.search(game, depth=row.depth, algorithm=algorithm)
            assert row.trials[search].nodes == alone.nodes


@pytest.mark.slow
def test_the_scripts():
    assert "3^361" in run_python("scripts/game_sizes.py")
    assert "549,946" in run_python("scripts/time_against_theory.py", "tictactoe", "--seconds", 60)
    refused = start_python("scripts/time_against_theory.py", "--depths", "x")
    assert (refused.communicate()[1].count("\n"), refused.returncode) == (1, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": []}, "no games"),
        ({"games": [3]}, "expected a Game"),
        ({"depths": [0]}, "a depth must be"),
        ({"depths": []}, "no depths"),
        ({"games": ["chess", "checkers"], "depths": range(1, 200)}, "at most 250"),
        ({"seconds": 0}, "more than 0"),
        ({"seconds": float("nan")}, "seconds must be"),
        ({"table": "big"}, "a size is"),
        ({"csv": "missing/times.csv"}, "cannot write"),
        ({"csv": "."}, "cannot write"),
        ({"csv": 1}, "not a path"),
        ({"plot": "times.doc"}, "must end in"),
        ({"csv": "times.csv", "plot": "times.png"}, "pip install matplotlib"),
    ],
)
def test_refusals_come_before_the_work(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    monkeypatch.delattr("solver.tools.theory._measure")
    with pytest.raises(solver.SolverError, match=message):
        solver.time_against_theory(**{"games": "tictactoe"} | options)
    assert not [*tmp_path.iterdir()]


def test_text_stays_text_in_csv(tmp_path):
    path = tmp_path / "cells.csv"
    reports.write_csv(path, [["a", "b", "c", "d"], ["=1+1", " @x", -1, None]])
    check_writable(path)
    assert read_csv(path) == [{"a": "'=1+1", "b": "' @x", "c": "-1", "d": ""}]


def test_a_plot_keeps_cut_offs_off_its_lines_and_names_as_text(tmp_path):
    def row(name, finished):
        trials = dict.fromkeys(SEARCHES, SimpleNamespace(nodes=50, seconds=1.0, finished=finished))
        theory = {"reachable": None, "bound": 10**400, "branching": 250.0, "length": 300.0}
        return Timing(game=name, depth=None, trials=trials, **theory)

    figure = draw(Timings(rows=(row(r"$\x$ <b>", True), row("b", False)), budget=1.0))
    lines = {line.get_label(): line.get_ydata() for line in figure.axes[0].lines}
    assert lines["minimax"][0] == 50 and isnan(lines["minimax"][1])
    assert {"state bound (off scale)", "reachable (not known)", "cut off at 1 s"} <= lines.keys()
    plots.save(figure, tmp_path / "plot.svg")
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")
