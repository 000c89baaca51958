"""Files of plans and of mixed strategies, as people type and save them."""

import contextlib
import random

import numpy as np
import pytest

from solver import SolverError
from solver.special.blotto.plan_files import read_mixture, read_plans, write_mixture

FORMS = [
    "1,2,7\n2.5,0.5,7",
    "1, 2,7\t\n\n# A note\n2.5, .5, 7",
    "Round 3\n\na;b;c\n1;2;7\n;;\n2,5;0,5;7",
    "Field 1 Field 2 Field 3\n1 2 7\n2.5 0.5 7",
    "Ann Lee 1 2 7\nBo 2.5 0.5 7",
    "[[1, 2, 7],\n [2.5, 0.5, 7]]",
    '"1,2,7"\n"2.5,0.5,7"',
    ",0,1,2\n0,1,2,7\n1,2.5,0.5,7",
    "id,a,b,c,total\n1,1,2,7,10\n2,2.5,0.5,7,10",
    'name,a,b,c,why\nAnn,1,2,7,\nBo,2.5,0.5,7,"So\n3,3,4\n"',
    'Ann,1,2,7,"never closed\nBo,2.5,0.5,7,"closed"',
    "```\n1,,2,\uff17\n2.5,,0.5,7\n```",
    "#team,1,2,7\nBo,2.5,0.5,7",
    '1\t2\t7\n"2,5"\t0,5\t7',
]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.csv").write_text(text, "utf-8")
        return tmp_path / "file.csv"

    return save


@pytest.mark.parametrize("text", FORMS)
def test_forms_of_the_same_plans(text, saved):
    file = read_plans(saved(text))
    assert [entry.plan for entry in file.entries] == [(1, 2, 7), (2.5, 0.5, 7)]
    assert not file.rejected


def test_each_invalid_row_is_listed(saved):
    text = "2p,4,4\n0.1,0.2,9.7\n5,5,0\n-1,4,7\n3,3,4.00001\n5,5\n5,,5\n5,5,0,1\nno,idea,sorry"
    assert [*map(str, read_plans(saved(text)).rejected)] == [
        "line 1: '2p' is not a number",
        "line 4: '-1' is negative",
        "line 5: the total is 10.00001, not 10",
        "line 6: it has 2 numbers, not 3",
        "line 7: number 2 is missing",
        "line 8: it has 4 numbers, not 3",
        "line 9: 'no' is not a number",
    ]


def test_words_below_the_heading_are_listed(saved):
    assert [r.line for r in read_plans(saved("Title\na,b,c\nno,idea,sorry\n1,1,1")).rejected] == [3]


def test_numbers_as_names_and_comments(saved):
    for text in ("7,1,9\n3,2,8\n5,4,6", "Al,1,9,why\n007,2,8,not\nBo,4,6,42\nCy,0,0,oops"):
        assert [entry.plan for entry in read_plans(saved(text)).entries] == [(1, 9), (2, 8), (4, 6)]


def test_a_first_plan_that_counts_up_is_no_heading(saved):
    assert len(read_plans(saved("1,2,3\n9,9,9\n2,2,2\n6,0,0")).entries) == 3


def test_a_mixture_reads_back_exactly(tmp_path):
    chance = np.random.default_rng(0)
    plans, probabilities = chance.multinomial(9, [0.25] * 4, 50), chance.dirichlet([0.1] * 50)
    write_mixture(tmp_path / "mix.csv", plans, probabilities)
    assert all(map(np.array_equal, read_mixture(tmp_path / "mix.csv"), (plans, probabilities)))


@pytest.mark.parametrize("chances", [("1/3", "2/3"), ("33%", "66%"), (33.3, 66.6), (0.333, 0.666)])
def test_forms_of_probabilities(chances):
    _, probabilities = read_mixture([[3, 0, chances[0]], [1, 2, chances[1]]])
    assert probabilities == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("2,2,0.5", "line 2: the plan uses 4 units, not 3"),
        ("1.5,1.5,0.5", "line 2: .* whole number"),
        ("1,2,-0.5", "line 2: .* negative"),
        ("1,2,half", "line 2: .* not a number"),
        ("1,2,1e999", "line 2: .* no probability"),
        ("1,2,0.2", "sum to 0.7"),
    ],
)
def test_a_bad_mixture(line, problem, saved):
    with pytest.raises(SolverError, match=problem):
        read_mixture(saved(f"3,0,0.5\n{line}"))


def test_an_ambiguous_number_is_named(saved):
    with pytest.raises(SolverError, match="line 1: '1,234' could be decimal or group thousands"):
        read_plans(saved("1,234\t2\n3\t4"))


def test_fuzzed_files_give_valid_plans_or_a_clear_error(saved):
    chance, accepted = random.Random(0), 0
    pieces = [*'019,;.\t\n "#-/%[]e²٣x', "", "1e999", "9" * 5000, "1,000"]
    for _ in range(600):
        text = [*chance.choice([*FORMS, "3,0,0.5\n1,2,1/2", "1"])]
        for _ in range(chance.randint(1, 5)):
            text[chance.randrange(len(text))] = chance.choice(pieces)
        path = saved("".join(text))
        with contextlib.suppress(SolverError):
            assert read_mixture(path)[1].sum() == pytest.approx(1)
        with contextlib.suppress(SolverError):
            file = read_plans(path)
            assert all(sum(e.plan) == file.units and min(e.plan) >= 0 for e in file.entries)
            accepted += 1
    assert accepted > 200


def test_numbered_headings_between_tabs(tmp_path):
    (path := tmp_path / "mix.tsv").write_text(
        "field 1\tfield 2\tprobability\n3\t0\t0.5\n1\t2\t0.5\n"
    )
    assert [part.tolist() for part in read_mixture(path)] == [[[3, 0], [1, 2]], [0.5, 0.5]]


def test_a_heading_alone_is_no_plan(tmp_path):
    (tmp_path / "plans.csv").write_text("name,Field 1,Field 2,Field 3\n")
    with pytest.raises(SolverError, match="found no plans"):
        read_plans(tmp_path / "plans.csv")


@pytest.mark.parametrize("rows", [[[3]], [["field"], [3]], [["name", "field"], ["Ann", 3]]])
def test_one_plan_of_one_field(rows):
    assert [entry.plan for entry in read_plans(rows).entries] == [(3,)]
