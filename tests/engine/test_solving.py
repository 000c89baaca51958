"""What a solve reports, and how it stops."""

import json
import signal
import sys
import time

import numpy as np
import pytest

import solver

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
def test_a_clock_leaves_true_bounds(seconds):
    result = solver.solve(solver.load("kalah:6,5"), seconds=seconds)
    assert (result.exact, result.value) == (False, None)
    assert result.lower <= 10 <= result.upper


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_reports_the_bounds_so_far():
    script = (
        "import sys, solver, solver.cli\n"
        "solver.solve(solver.load('kalah:6,2'), database=2)\n"
        "print(flush=True)\n"
        "sys.exit(solver.cli.main(['solve', 'kalah:6,6', '--json']))"
    )
    process = start_python("-c", script)
    process.stdout.readline()
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=30)
    result = json.loads(output)
    assert (process.returncode, errors) == (130, "solver: interrupted\n")
    assert result["value"] is None and 4 <= result["upper"] <= 72 and result["nodes"] > 0


@pytest.mark.parametrize(
    "options",
    [{"threads": 0}, {"seconds": -1}, {"seconds": "1"}, {"database": 3}, {"moves": 5}],
    ids=str,
)
def test_bad_options(options):
    with pytest.raises(solver.InputError):
        solver.solve(TICTACTOE, **options)
