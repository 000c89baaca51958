"""What a solve reports, and how it stops."""

import json
import signal
import sys
from itertools import pairwise

import numpy as np
import pytest

import solver
from solver.engine.threads import Team

from helpers import reference, start_python

TICTACTOE = solver.load("tictactoe")


def take_away(heap, **options):
    """Take one or two counters; whoever takes the last wins. The mover is part of the state."""

    def moves(state, out):
        out[0], out[1] = 1, 2
        return min(state[0], 2)

    def play(state, move):
        state[0] -= move
        state[1] ^= 1

    return solver.Game(
        initial=np.array([heap, 0], np.int16),
        player=lambda state: state[1],
        moves=moves,
        play=play,
        **{"score": lambda state: 2 * state[1] - 1, **options},
    )


def test_the_quickest_win_is_chosen():
    result = solver.solve(TICTACTOE, "XXOOX.O..", all_moves=True)
    assert (result.plies, result.moves) == (1, {"6": 1, "8": 1, "9": 1})
    assert result.best_move in ("8", "9")


def test_a_distance_is_the_same_after_earlier_queries():
    game = solver.load("mnk:4,4,3")
    prover = solver.Solver(game)
    line = prover.solve().line
    assert len(line) == reference("boards")["mnk"]["4,4,3"]["win_ply"]
    for played in (3, 1, 4, 0, 2):
        assert prover.solve(moves=line[:played]).plies == len(line) - played


def test_the_side_to_move_is_part_of_a_position():
    prover = solver.Solver(take_away(0))
    for heap in range(40):
        for mover in (0, 1):
            assert prover.solve([heap, mover]).value == (1 if heap % 3 else -1)


def test_limits_that_a_game_breaks_are_errors():
    with pytest.raises(solver.LimitError, match="max_plies"):
        solver.solve(take_away(0), [5000, 0])
    with pytest.raises(solver.RulesError, match="max_score"):
        solver.solve(take_away(4, score=lambda state: 7))


def test_a_finished_game():
    result = solver.solve(TICTACTOE, "XXXOO....")
    assert (result.value, result.plies, result.best_move, result.line) == (-1, 0, None, ())
    assert "X wins" in str(result)


def test_outcome_only_proves_the_sign():
    game = solver.load("kalah:4,3")
    full, quick = (solver.solve(game, all_moves=True, outcome_only=flag) for flag in (False, True))
    assert quick.outcome == "win" and 0 < quick.lower <= full.value <= quick.upper
    assert full.moves[quick.best_move] >= quick.lower
    assert quick.moves == {move: np.sign(value) for move, value in full.moves.items()}


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_a_clock_ends_a_solve_that_is_out_of_reach(seconds):
    result = solver.solve(solver.load("kalah:6,6"), seconds=seconds)
    assert (result.exact, result.value) == (False, None)


@pytest.mark.parametrize(("name", "value", "widest"), [("kalah:6,2", 6, 24), ("go:3,3", 9, 9)])
def test_a_stopped_solve_reports_true_bounds_that_tighten(name, value, widest, monkeypatch):
    game, close_bounds = solver.load(name), Team.close_bounds

    def bounds_after(nodes):
        def run_out_of_time(team, alpha, beta, watch, max_nodes=None):
            close_bounds(team, alpha, beta, watch, max_nodes=nodes)
            watch.stop()

        monkeypatch.setattr(Team, "close_bounds", run_out_of_time)
        result = solver.solve(game, threads=1, table="1MB", database=0)
        assert result.exact == (result.lower == result.upper)
        return result.lower, result.upper

    steps = [bounds_after(round(1.3**power)) for power in range(50)]
    assert steps[0] == (-widest, widest) and steps[-1] == (value, value)
    assert len({*steps}) > 2
    for (lower, upper), (next_lower, next_upper) in pairwise(steps):
        assert lower <= next_lower <= value <= next_upper <= upper


# Kalah(6,6) is out of reach. This proves two easy bounds, says so, and goes on with the rest.
ENDLESS_SOLVE = """
import sys, solver.cli
from solver.engine.far_windows import WithFarWindows

close_bounds = WithFarWindows.close_bounds

def announce(prover, alpha, beta, watch):
    close_bounds(prover, -65, -64, watch)
    close_bounds(prover, 68, 69, watch)
    print(flush=True)
    close_bounds(prover, alpha, beta, watch)

WithFarWindows.close_bounds = announce
sys.exit(solver.cli.main(["solve", "kalah:6,6", "--json"]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_reports_the_bounds_so_far():
    process = start_python("-c", ENDLESS_SOLVE)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=30)
    result = json.loads(output)
    assert (process.returncode, errors) == (130, "solver: interrupted\n")
    assert result["value"] is None and result["nodes"] > 0
    assert -64 <= result["lower"] < result["upper"] and 4 <= result["upper"] <= 68


@pytest.mark.parametrize(
    "options",
    [{"threads": 0}, {"seconds": -1}, {"seconds": "1"}, {"database": 3}, {"moves": 5}],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises(solver.InputError):
        solver.solve(TICTACTOE, **options)
