"""What is a heading, a total or data, for every reader of users' tables."""

from fractions import Fraction

import pytest

import solver
from solver.special.blotto.plan_files import read_mixture, read_plans
from solver.special.matrix.reading import read_matrix
from solver.support.reading.position_files import read_positions
from solver.support.reading.text_files import read_text
from solver.support.reports import write_csv

pytestmark = pytest.mark.filterwarnings("error")

PLANS = "name,f1,f2,f3\nann,6,3,0\nbob,0,3,6\ncy,3,0,6\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table").write_bytes(text.encode(encoding))
        return tmp_path / "table"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["", "12", "1\u22121", "€1,£2", "\uff17,1\u200b", "♜♞\n", "┌─┐", "# coding: cp1252\né"]
)
def test_short_unicode_is_not_misread(saved, text, encoding):
    assert read_text(saved(text, encoding)) == text


@pytest.mark.parametrize("text", ["½-½", "€1,£2", "ÀÉÎ,1", "1,2\n" * 9000 + "é"], ids=len)
def test_windows_1252(saved, text):
    assert read_text(saved(text, "cp1252")) == text


@pytest.mark.parametrize("content", ["PK\3\4\0\0", "\x81\x8d"])
def test_what_is_not_text_is_refused(saved, content):
    with pytest.raises(solver.InputError, match="is not text"):
        read_text(saved(content, "latin-1"))


@pytest.mark.parametrize(
    "text",
    [
        ",Odd,Even\nSum,4,-1\nProduct,-3,2",
        ",Min,Max\nMin,4,-1\nMax,-3,2",
        ",L,R\nU,4,-1\nD,-3,2\nMax,4,2",
        ",L,R,Min\nU,4,-1,-1\nD,-3,2,-3",
        ",L,R,Row min\nU,4,-1,-1\nD,-3,2,-3\nColumn max,4,2,",
        ",L,R,Mean\nU,4,-1,1.5\nD,-3,2,-0.5\nTotal,1,1,1",
        "L,R,Total\n4,-1,3\n-3,2,-1",
        "4,-1,\n-3,2,",
        "| |L|R|\n|-|-|-|\n|U|4|-1|\n|D|-3|2|",
        ",Bob,Bob\n,L,R\nU,4,-1\nD,-3,2",
        "Payoffs\n\n,,L,R\n,U,4,-1\n,D,-3,2",
    ],
)
def test_a_matrix_among_its_summaries(saved, text):
    assert read_matrix(saved(text)).cells.tolist() == [[4, -1], [-3, 2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,2\n0,2,-1\n-2,0,1\n1,-1,0", "line 1: '0,1,2' could be the columns' numbers"),
        ("1,0,2,-1\n2,-2,0,1\n3,1,-1,0", "could be the rows' numbers"),
        (",L,R\nU,4,-1\nD,-3,2\nTotal,1,2", "line 4: 'Total' could be a summary"),
        (",L,R,Average\nU,4,-1,7\nD,-3,2,7", "the column 'Average' could be a summary"),
        (",L,R\nLow,0,4\nAverage,1,2\nHigh,2,0", "line 3: 'Average' could be a summary"),
    ],
)
def test_a_doubtful_matrix_is_refused(saved, text, cause):
    with pytest.raises(solver.InputError, match=cause):
        read_matrix(saved(text))


@pytest.mark.parametrize("text", ["0,1\n1,0", "1,2\n3,4\n5,6", "a,b,c\n0,1,2\n1,0,1\n2,1,0"])
def test_payoffs_may_count_up(saved, text):
    assert len(read_matrix(saved(text)).cells) == sum(row[0].isdigit() for row in text.split())


@pytest.mark.parametrize(
    "text",
    [
        PLANS + "Average,3,2,4",
        PLANS.replace("f1,f2,f3", "min,mid,max"),
        PLANS.replace("f1,f2,f3", "Castle 1 (1 pt),Castle 2 (2 pt),Castle 3 (3 pt)"),
        PLANS + "Total,9,6,12\nMax,6,3,6",
        "name,f3,f1,f2\nann,0,6,3\nbob,6,0,3\ncy,6,3,0",
        "f1,f2,name,f3\n6,3,ann,0\n0,3,bob,6\n3,0,cy,6",
        "name,age,f1,f2,f3\nann,31,6,3,0\nbob,42,0,3,6\ncy,53,3,0,6",
    ],
)
def test_plans_go_by_their_headings(saved, text):
    file = read_plans(saved(text))
    found = {entry.name: entry.plan for entry in file.entries}
    assert found == {"ann": (6, 3, 0), "bob": (0, 3, 6), "cy": (3, 0, 6)} and not file.rejected


def test_max_plays_but_a_doubtful_average_does_not(saved):
    file = read_plans(saved(PLANS + "Max,1,1,7\nAverage,3,3,3"))
    assert [entry.name for entry in file.entries] == ["ann", "bob", "cy", "Max"]
    assert [(each.line, "could be a summary" in each.reason) for each in file.rejected] == [(6, 1)]


@pytest.mark.parametrize("text", ["1,8,9\n4,5,9\n7,2,9", "f1,f2,budget\n1,8,9\n4,5,9"])
def test_a_column_that_may_be_no_field_is_refused(saved, text):
    with pytest.raises(solver.InputError, match="could be a field"):
        read_plans(saved(text))


def test_a_probability_goes_by_its_heading(saved):
    plans, chances = read_mixture(saved("probability,f2,f1\n1/4,3,0\n3/4,1,2"))
    assert (plans.tolist(), [*chances]) == ([[0, 3], [2, 1]], [Fraction(1, 4), Fraction(3, 4)])


def test_kalah_by_its_headings(saved):
    def read(text):
        lines = read_positions(solver.load("kalah:2,2"), saved(text))
        return [line.problem or str(line.position) for line in lines]

    good, bad = read("position,player\n1 2 0 2 1 0,2\n1 2 0 2 1 0,")
    assert good == "1 2 0 2 1 0 2" and "who moves" in bad
    totalled = "a1,a2,store_a,b1,b2,store_b,name\n1,2,0,2,1,0,x\n1,0,1,0,1,1,y\n2,2,1,2,2,1,Total"
    assert read(totalled) == ["1 2 0 2 1 0 1", "1 0 1 0 1 1 1"]
    with pytest.raises(solver.InputError, match="not in the order"):
        read("second1,second2,second_store,first1,first2,first_store,player\n1,2,0,2,1,0,1")


def test_a_game_that_stops_before_its_result_is_reported(saved):
    text = '[Result "1-0"]\n1. e4 e5 2. Qh5\n\n[Result "1-0"]\n1. e4 1-0\n\n[Result "*"]\n1. e4'
    cut, whole, unfinished = read_positions(solver.load("chess"), saved(text))
    assert "cut short" in cut.problem and whole.position and unfinished.position


@pytest.mark.parametrize(
    ("text", "written"),
    [("x;=1+2;y", "x;'=1+2;y"), ("x\t@y", "x\t'@y"), ("x\n-1", '"x\n\'-1"'), ("a;b-c", "a;b-c")],
)
def test_text_stays_text_under_any_separator(tmp_path, text, written):
    write_csv(tmp_path / "out.csv", [[text, -1]])
    assert (tmp_path / "out.csv").read_text() == f"{written},-1\n"
