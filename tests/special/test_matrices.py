"""Matrix games: their values, their proofs and their files."""

import contextlib
import json
import random
import signal
import threading
from concurrent.futures import Future
from fractions import Fraction

import numpy as np
import pytest

import solver
from solver.special.matrix.solving import exact_equilibrium
from solver.support.linear_programs import Program, matrix_game, optimal_strategies, optimum
from solver.support.watch import Watch

from helpers import outside_data

NFG = 'NFG 1 R "A \\"title\\" {" { "Ann" "Bob" } '


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "game").write_bytes(text.encode(encoding))
        return tmp_path / "game"

    return save


def assert_equilibrium(cells, value, strategies):
    """By the definition, in fractions: neither player has a better reply."""
    cells, (rows, columns) = np.array(cells, object), map(np.array, strategies)
    assert sum(rows) == sum(columns) == 1 and min(*rows, *columns) >= 0
    assert min(rows @ cells) == value == max(cells @ columns)


@pytest.mark.parametrize("seed", range(4))
def test_degenerate_games_are_proved_from_any_start(seed):
    chance = np.random.default_rng(seed)
    for _ in range(40):
        cells = chance.integers(-1 - seed**3, 2 + seed**3, chance.integers(1, 9, 2))
        found = solver.solve_matrix(cells)
        assert_equilibrium(cells, found.fraction, found.strategy_fractions)
        assert found.lower == found.value == found.upper == float(found.fraction)
        assert_equilibrium(cells, *exact_equilibrium(cells, [0], [0], lambda: False))


def test_blotto_with_three_equal_fields():
    assert solver.solve_matrix(solver.blotto.payoff_matrix(5, [1, 1, 1])).fraction == 0


@pytest.mark.parametrize(("scale", "shift"), [(1e290, 0), (1e-300, 0), (1, 1e12)])
def test_the_scale_does_not_matter(scale, shift):
    rows, columns = optimal_strategies(np.array([[3.0, -1], [-2, 1]]) * scale + shift)
    assert [*rows, *columns] == pytest.approx([3 / 7, 4 / 7, 2 / 7, 5 / 7])


def test_payoffs_of_very_different_sizes():
    assert solver.solve_matrix([[0], [8 * 10**12], [8], [-5], [5]]).fraction == 8 * 10**12
    chance = random.Random(1)
    for _ in range(300):
        most, shape = chance.choice([12, 13, 40]), (chance.randint(1, 7), chance.randint(1, 7))
        cells = np.empty(shape, object)
        for at in np.ndindex(shape):
            digits = chance.choice([0, 0, most, chance.randint(0, most)])
            cells[at] = chance.randint(-9, 9) * 10**digits
        found = solver.solve_matrix(cells)
        assert_equilibrium(cells, found.fraction, found.strategy_fractions)


def test_a_step_that_highs_refuses_is_an_error():
    program = Program()
    program.add(program.constraints(1), program.variables(1) + 5, 1)  # There is no such variable.
    with pytest.raises(solver.SolverError, match="refused"):
        program.maximise("simplex", Watch())


def test_what_floats_cannot_see_is_still_exact():
    cells = [[10**30 + 1, 10**30], [10**30, 10**30 + 2]]
    assert solver.solve_matrix(cells).fraction == 10**30 + Fraction(2, 3)
    assert solver.solve_matrix([[0.1, 0], [0, "1/5"]]).fraction == Fraction(1, 15)
    assert solver.solve_matrix(np.float32([[0.1, 0], [0, 0.2]])).fraction == Fraction(1, 15)


@pytest.mark.parametrize("size", [65, 220])
def test_a_large_game_has_bounds_and_no_fraction(size):
    found = solver.solve_matrix(np.diag(np.arange(1, size + 1)))
    value = 1 / sum(Fraction(1, n) for n in range(1, size + 1))
    assert found.fraction is None and found.lower <= value <= found.upper < found.lower + 1e-9
    assert "proved" not in str(found)


@pytest.mark.parametrize("method", ["simplex", "ipm"])
def test_a_watch_stops_the_linear_program_in_the_middle(method):
    program, watch = matrix_game(np.random.default_rng(0).normal(size=(200, 200))), Watch()
    assert program.maximise(method, watch)
    highs = program.to_highs(watch, solver=method)
    highs.cbSimplexInterrupt.subscribe(lambda _: watch.stop())
    highs.cbIpmInterrupt.subscribe(lambda _: watch.stop())
    assert optimum(highs) is None
    assert "Interrupt" in highs.modelStatusToString(highs.getModelStatus())


def test_ctrl_c_stops_the_linear_program(monkeypatch):
    ended = Future()

    def interrupted_optimum(highs):
        def interrupt_once(_):
            if not pressed.is_set():
                pressed.set()
                signal.raise_signal(signal.SIGINT)
                stopped.wait(60)

        highs.cbSimplexInterrupt.subscribe(interrupt_once)
        ended.set_result(optimum(highs))

    pressed, stopped, stop = threading.Event(), threading.Event(), Watch.stop
    monkeypatch.setattr(Watch, "stop", lambda watch: (stop(watch), stopped.set()))
    monkeypatch.setattr("solver.support.linear_programs.optimum", interrupted_optimum)
    with pytest.raises(KeyboardInterrupt):
        solver.solve_matrix(np.random.default_rng(0).normal(size=(200, 200)))
    assert ended.result(60) is None


@pytest.mark.parametrize(
    "given",
    [[], [[]], [1], [[1, 2], [3]], [[np.nan]], np.full((1, 1), np.inf), [[1j]], [[10**400]], None],
)
def test_bad_arrays(given):
    with pytest.raises(solver.InputError):
        solver.solve_matrix(given)


def test_too_large_a_matrix():
    with pytest.raises(solver.LimitError, match="100,000 by 100,000"):
        solver.solve_matrix(np.broadcast_to(0.0, (10**5, 10**5)))


def test_gambits_samples(command):
    folder = outside_data("nfg")
    values = json.loads((folder / "values.json").read_text())
    found = {path.name: command.json("matrix", path)["fraction"] for path in folder.glob("*.nfg")}
    assert found == values


SPELLINGS = [
    "1.5,-1,9\n-2,1,9",
    "3/2 -1  9\r\n\r\n-2 1 9\r\n",
    "1,5;-1;9\n-2;1;9",
    "1,5\t\u22121\t9\n(2)\t100%\t1.000,5",
    '"1,5",-1,9\n-2,1,9',
    '$1.50,-1,"1,000"\n-2,1,9',
    "[[1.5, -1, 9], [-2, 1, 9]]",
    "sep=;\nMy game;;\n;;\n;L;M;R\nUp;1,5;-1;9\nDown;-2;1;9\n",
    "Season, 2024\nAnn,L,M,R,Notes\nUp,1.5,-1,9,risky\nDown,-2,1,9\nSource: a book",
    ",0,1,2\n0,1.5,-1,9\n1,-2,1,9",
    '"L" "M" "R"\n"Up" 1.5 -1 9\n"Down" -2 1 9',
    ',"(2,0)","(1,1)","(0,2)"\n"(1,0)",1.5,-1,9\n"(0,1)",-2,1,9',
    "In/Out,1.5,-1,9\nOut/In,-2,1,9",
    "Ann/Bob,1,2,3\n1,1.5,-1,9\n2,-2,1,9",
    "Strategy,L,M,R\n,1.5,-1,9\n,-2,1,9",
    "# A comment\n,,1.5,-1,9,\n,,-2,1,9,",
    NFG + "{ 2 3 }\n3/2 -.5 -2 3 -1 2 1 0 9 -8 9 -8",
    NFG + '{ { "U" "D" } { "L" "M" "R" } } "" { { "" 1.5, -1.5 } { "" -2, 2 } { "" -1 1 }'
    '{ "" 1, -1 } { "" 9, -9 } } 1 2 3 4 5 5',
]


@pytest.mark.parametrize("text", SPELLINGS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_one_game_as_people_save_it(command, saved, text, encoding):
    found = command.json("matrix", saved(text, encoding))
    assert found["fraction"] == "-1/11"
    assert found["strategy_fractions"] == [["6/11", "5/11"], ["4/11", "7/11", "0"]]


def test_one_column_among_empty_ones(saved):
    assert solver.solve_matrix(saved(",1,\n,4,")).fraction == 4


def test_outcome_zero_pays_nothing(saved):
    path = saved(NFG + '{ 2 2 } { { "" 1 -1 } } 1 0 0 1')
    assert solver.solve_matrix(path).fraction == Fraction(1, 2)


def test_labels_are_used_and_totals_are_not(command, saved):
    status, output, errors = command("matrix", saved(",L,R,Total\nUp,2,0,2\nDown,0,1,1\nSum,2,1,3"))
    assert status == 0 and "worth 2/3" in output and "Down  2/3" in output
    assert not errors and "Sum" not in output


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no rows of numbers"),
        ("1,2\n3", "line 2, payoff 2: it is missing"),
        ("A,1\nB,3,4", "line 1, payoff 2: it is missing"),
        ("2p,1\n3,4", "line 1, payoff 1: '2p'"),
        ("nan,nan\n3,4", "'nan'"),
        ("1,2\n3,1/0", "'1/0'"),
        ("1,2\n3,1e999999999", "'1e999999999'"),
        ("1.234;2\n3;4", "could be decimal or group thousands"),
        ("1.5;2,5\n3;4", "decimal mark"),
        ('"3,3","0,5"\n"5,0","1,1"', "general-sum"),
        (',C,D\nC,"(3, 3)","(0, 5)"\nD,"(5, 0)","(1, 1)"', "general-sum"),
        (NFG + "{ 2 2 } 3 3 5 0 0 5 1 1", "general-sum game"),
        ('NFG 1 R "" { "a" "b" "c" } { 1 1 1 } 0 0 0', "3-player game"),
        ('EFG 2 R "" { "a" "b" }', "extensive form"),
        (NFG + "{ 2 2 }\n1 -1", "the end of the file"),
        (NFG + "{ 1 1 }\n1 -1 1", "line 2: expected the end"),
        (NFG + '{ 1 1 } { { "" 1 -1 } } 2', "an outcome from 0 to 1"),
        (NFG + "{ 100000 100000 }", "over the limit"),
    ],
)
def test_bad_files(command, saved, text, complaint):
    assert complaint in command.error("matrix", saved(text))


def test_damaged_files_are_solved_or_refused(saved):
    chance, solved = random.Random(0), 0
    for _ in range(1500):
        text = [*chance.choice(SPELLINGS)]
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            text[at : at + chance.randrange(4)] = chance.choice('019,;.\t\n "{}()/-e%\\\u0663')
        with contextlib.suppress(solver.SolverError):
            found = solver.solve_matrix(saved("".join(text)))
            assert found.lower <= found.upper and str(found)
            solved += 1
    assert 100 < solved < 1400
