"""Scripted sessions of ``solver play``, and the player behind it."""

import io

import pytest

import solver
from solver.tools.agents import Player

from helpers import random_game
from oracles import Oracle


@pytest.fixture
def play(command, monkeypatch):
    def session(typed, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return command.text("play", *arguments, "--threads", 1)

    return session


def test_the_engine_punishes_a_blunder(play):
    output = play(range(1, 10), "tictactoe", "--moves", "5 2", "--side", "o", "--seconds", 60)
    assert output.startswith("You are O.") and output.endswith("The engine wins.\n")


def test_commands(play):
    typed = ["undo", "help", "moves", "HINT", "1", "\udcff", "6", "undo", "3"]
    output = play(typed, "tictactoe", "--position", "XX.OO.X.O", "--seconds", 60)
    answers = [answer.splitlines()[0] for answer in output.split("Your move: ")[1:]]
    assert answers[:5] == [
        "You have no move to take back.",
        "Type a move, or one of these:",
        "3 6 8",
        "Try 3: with best play you win in 1 ply.",
        "'1' is not legal; the legal moves are 3 6 8",
    ]
    assert output.endswith("You win.\n")


@pytest.mark.parametrize("typed", [[], ["quit", "5"]])
def test_leaving(play, typed):
    output = play(typed, "tictactoe")
    assert output.count("Your move") == 1 and "engine" not in output


def test_extra_turns(play):
    start = ["kalah:3,2", "--position", "0 2 1 0 1 0 1 0", "--seconds", 60]
    output = play(["hint", "3", "2", "3"], *start)
    assert "you win by 1." in output and "The engine plays" not in output
    assert output.endswith("You win by 1.\n")
    output = play([], *start, "--side", "second")
    assert output.count("The engine plays") == 3 and output.endswith("The engine wins by 1.\n")


def test_a_game_that_is_only_searched(play):
    output = play(["hint", "11-15"], "checkers", "--depth", 2, "--heuristic", "material")
    assert "at depth 2" in output and output.count("The engine plays") == 1
    output = play(["1-5"], "checkers", "--position", "B:WK32:BK1:H79")
    assert output.endswith("The game is a draw.\n")


@pytest.mark.parametrize(
    "flags", ["--side third", "--depth 0", "--seconds -1", "--heuristic luck", "--moves 10"]
)
def test_bad_flags(command, flags):
    command.error("play", "tictactoe", *flags.split())


def test_the_player_is_perfect_given_time_and_legal_given_none():
    game, oracle = solver.load("kalah:3,2"), Oracle()
    patient, hasty = Player(game, seconds=60, threads=1), Player(game, seconds=0, threads=1)
    for position in random_game(game, 0)[:-1]:
        assert oracle.after(position, patient.choose(position).best_move)[0] == oracle.value(
            position
        )
        assert hasty.choose(position).best_move in position.moves
