"""Depth-limited search against naive minimax, and what it calls exact."""

import math
import random
import threading

import numba
import pytest

import solver
from games.base.contract import WIN
from solver.binding.binding import Binding, set_root
from solver.binding.heuristics import choose_heuristic
from solver.core.table import POLICIES
from solver.core.values import CERTAIN
from solver.engine.algorithms import ALGORITHMS

import random_games
from helpers import random_game
from oracles import Oracle, estimate

CONNECT4 = solver.load("connect4")


def check_against_minimax(game, positions, depths, algorithms, **options):
    searchers = [solver.Searcher(game, algorithm=name, **options) for name in algorithms]
    for position in positions:
        for depth in depths:
            value = estimate(position, depth)
            for searcher in searchers:  # Each keeps its table, through every depth.
                result = searcher.search(position, depth=depth)
                assert result.value == max(-1, min(value / CERTAIN, 1)), (position, depth)
                if abs(value) > CERTAIN and game.is_win_loss:
                    assert result.plies == WIN - abs(value)
                if depth and not position.is_over:
                    assert estimate(position, depth, first=result.best_move) == value


@pytest.mark.parametrize("table", [64, "1MB"])
def test_every_algorithm_equals_minimax_on_random_games(table):
    roots = [random_games.root(random_games.MARGINS, seed) for seed in range(25)]
    depths = [3, 0, 5, 1, 4, 2, 7]
    check_against_minimax(random_games.MARGINS, roots, depths, ALGORITHMS, table=table)


@pytest.mark.parametrize("algorithm", ["alpha-beta", "table-alpha-beta", "pvs"])
def test_a_result_outside_the_window_is_a_true_bound(algorithm):
    """The table is kept, so each search meets the bounds that other windows left."""
    game, chance = random_games.MARGINS, random.Random(0)
    binding = Binding(game, choose_heuristic(game, None))
    search = binding.compile(ALGORITHMS[algorithm].entry, *[numba.int64] * 3)
    for policy in POLICIES:
        work = binding.workspace(solver.Table("4KB", policy=policy))
        for seed in range(25):
            root = random_games.root(game, seed)
            value = estimate(root, 5)
            for _ in range(12):
                alpha, beta = sorted(chance.sample(range(-CERTAIN, CERTAIN, CERTAIN // 10), 2))
                set_root(work, root)
                found = search(work, 5, alpha, beta)
                if found <= alpha:
                    assert value <= found
                elif found >= beta:
                    assert value >= found
                else:
                    assert value == found


@pytest.mark.parametrize(
    ("name", "depth"),
    [("tictactoe", 5), ("kalah:6,4", 4), ("connect4", 3), ("checkers", 3), ("chess", 2)],
)
@pytest.mark.parametrize("algorithms", [["pvs"], pytest.param(ALGORITHMS, marks=pytest.mark.slow)])
def test_same_depth_reuse_equals_minimax(name, depth, algorithms):
    game = solver.load(name)
    positions = random_game(game, 1, max_plies=400)
    sample = positions[:: -max(1, len(positions) // 5)] + positions[-3:]
    check_against_minimax(game, sample, range(depth, -1, -1), algorithms)


@pytest.mark.parametrize("algorithm", ["pvs", "mtdf"])
def test_what_is_called_exact_is_true(algorithm):
    game, oracle = random_games.MARGINS, Oracle()
    for options in ({}, {"selective": True}, {"reuse": "deeper"}):
        searcher = solver.Searcher(game, algorithm=algorithm, **options)
        for seed in range(60):
            root = random_games.root(game, seed)
            truth = (oracle.value(root) > 0) - (oracle.value(root) < 0)
            results = [searcher.search(root, depth=depth) for depth in (2, 5, 3, 40)]
            assert results[-1].exact
            for result in results:
                assert result.value == truth if result.exact else -1 < result.value < 1
                if result.exact and result.best_move and truth >= 0:
                    assert min(1, oracle.after(root, result.best_move)[0]) == truth


def test_selective_proofs_agree_with_the_solver():
    prover, searcher, proven = solver.Solver(CONNECT4), solver.Searcher(CONNECT4, selective=True), 0
    for seed in range(30):
        for position in random_game(CONNECT4, seed)[14::3]:
            if (result := searcher.search(position, depth=8)).exact:
                truth, proven = prover.solve(position), proven + 1
                assert result.value == truth.value and result.plies in (None, truth.plies)
    assert proven > 30


def test_a_draw_is_not_confused_with_not_deep_enough():
    game = solver.load("tictactoe")
    shallow, full = solver.search(game, depth=4), solver.search(game, seconds=math.inf)
    assert (shallow.exact, shallow.outcome, shallow.lower, shallow.upper) == (False, None, -1, 1)
    assert (full.exact, full.outcome, full.value) == (True, "draw", 0)


def test_each_depth_is_reported_and_the_last_is_returned():
    stop, seen = threading.Event(), []

    def note(result):
        seen.append(result)
        if result.depth == 6:
            stop.set()

    result = solver.search(CONNECT4, seconds=600, on_depth=note, stop=stop)
    assert [each.depth for each in seen] == [*range(1, result.depth + 1)] and result.depth >= 6
    assert (result.value, result.line) == (seen[-1].value, seen[-1].line)


def test_a_budget_of_zero_gives_a_legal_move():
    result = solver.search(CONNECT4, "444444", seconds=0)
    assert result.best_move in result.position.moves and -1 < result.value < 1


def test_a_users_heuristic_never_outranks_a_proof():
    game = random_games.WINS
    searcher = solver.Searcher(game, heuristic=lambda state: 1.0, algorithm="negamax")
    for seed in range(20):
        result = searcher.search(random_games.root(game, seed), depth=2)
        assert result.exact or -1 < result.value < 1


def test_the_command(command):
    result = command.json("search", "connect4", "--position", "4455", "--depth", 4)
    assert (result["value"], result["plies"], result["depth"]) == (1, 3, 4)
    assert "depth   1" in command.text("search", "connect4", "--seconds", 0)
    for arguments, said in [
        ("", "needs a depth"),
        ("--depth 999", "from 0 to 250"),
        ("--depth 1 --heuristic luck", "open-lines"),
        ("--depth 1 --weights king=2", "unknown weight"),
        ("--depth 1 --weights king", "written like"),
        ("--depth 1 --algorithm minimax --selective", "only pvs and mtdf"),
        ("--depth 1 --reuse all", "same or deeper"),
    ]:
        assert said in command.error("search", "connect4", *arguments.split())
