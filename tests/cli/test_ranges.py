"""A row for each value of a parameter."""

import csv
import json

import pytest

import solver
from games.base.catalog import games_in_range

from helpers import ROOT


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("kalah:3,1..3", ["kalah:3,1", "kalah:3,2", "kalah:3,3"]),
        ("Kalah(3, 2 .. 1)", ["Kalah(3, 2)", "Kalah(3, 1)"]),
        ("a.py:1..2x5…6", ["a.py:1x5", "a.py:1x6", "a.py:2x5", "a.py:2x6"]),
        ("../v 1..2 /a.py:k=-1...0,b", ["../v 1..2 /a.py:k=-1,b", "../v 1..2 /a.py:k=0,b"]),
        ("a.py:X1..2", []),
        ("go:2,2,komi=0.5..2.5", []),
        ("kalah:3,3", []),
    ],
)
def test_what_a_name_stands_for(name, expected):
    assert [*games_in_range(name)] == expected


def test_a_row_that_fails_keeps_the_rest(command, tmp_path):
    values = [solver.solve(solver.load(f"kalah:3,{seeds}")).value for seeds in (1, 2)]
    status, output, errors = command("solve", "kalah:3,0..2", "--json", "--csv", tmp_path / "rows")
    failed, *rows = map(json.loads, output.splitlines())
    assert status == 2 and failed["error"] in errors and errors.count("\n") == 1
    assert [(row["parameters"], row["value"]) for row in rows] == [
        ([1], values[0]),
        ([2], values[1]),
    ]
    saved = [*csv.DictReader((tmp_path / "rows").read_text().splitlines())]
    assert [row["value"] for row in saved] == ["", *map(str, values)]
    assert [row["n"] for row in saved] == ["0", "1", "2"]


def test_tables(command):
    lines = command.text("solve", f"{ROOT}/scripts/examples/kayles.py:1..5", "--nimber")
    assert [line.split()[2] for line in lines.splitlines()] == ["nimber", *"12314"]
    printed = command.text("count", "mnk:2..3,3,3", "--csv").splitlines()
    assert [row["total"] for row in csv.DictReader(printed)][1] == "5478"


def test_seconds_are_for_each_row(command):
    rows = command.text("solve", "kalah:6,6..5", "--seconds", 0, "--database", 0).splitlines()
    assert len(rows) == 3 and all(".." in row.split()[1] for row in rows[1:])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("solve kalah:1..200,1..200", "over 10,000"),
        ("solve kalah:3,1..2 --certificate proof", "for one game"),
        ("solve kalah:3,1..2 --json --csv", "cannot both"),
        ("solve kalah:3,1..2 --csv /no/such/folder/rows.csv", "/no/such/folder"),
        ("play kalah:3,1..2", "such as 'kalah:3,1'"),
        ("solve yahtzee", "solver yahtzee"),
    ],
)
def test_refusals(arguments, said, command):
    assert said in command.error(*arguments.split())
