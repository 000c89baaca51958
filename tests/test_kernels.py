"""Every kernel against naive minimax."""

import random

import numba
import numpy as np
import pytest

import solver
from games.tree import tree
from solver.core.table import POLICIES
from solver.jit import linking

import oracles
import random_games
from helpers import reference

FOR_FIRST_PLAYER = ("minimax",)
FOR_MOVER = ("negamax", "table_minimax", "alpha_beta", "solve")
TICTACTOE = solver.load("tictactoe")


def mover_values(kernels, work, position):
    side = 1 - 2 * position.player
    values = {name: side * getattr(kernels, name)(work, position) for name in FOR_FIRST_PLAYER}
    return values | {name: getattr(kernels, name)(work, position) for name in FOR_MOVER}


@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.slow)])
def test_every_kernel_on_the_positions_of_tictactoe(step):
    expected = oracles.tictactoe_positions()
    assert len(expected) == 5478
    kernels, prover = solver.compile(TICTACTOE), solver.Solver(TICTACTOE)
    work = kernels.workspace()
    for board, (value, plies) in [*expected.items()][::step]:
        position = solver.read_position(TICTACTOE, board)
        for_mover = value * (1 - 2 * position.player)
        assert set(mover_values(kernels, work, position).values()) == {for_mover}, board
        assert kernels.depth_limited_minimax(work, position, 9) == value, board
        result = prover.solve(position)
        assert (result.value, result.plies) == (for_mover, plies if value else None), board


def test_node_counts_of_tictactoe():
    known = reference("boards")["mnk"]
    kernels = solver.compile(TICTACTOE)
    work = kernels.workspace()
    assert (kernels.minimax(work), work.nodes) == (0, known["3,3,3"]["tree_nodes_sum"])
    assert (kernels.negamax(work), work.nodes) == (0, 549_946)
    assert (kernels.alpha_beta(work), work.nodes) == (0, 18_297)
    assert sum(kernels.perft(work, None, depth) for depth in range(10)) == 549_946


@pytest.mark.parametrize("game", [random_games.MARGINS, random_games.WINS], ids=["margin", "win"])
def test_no_policy_or_table_size_changes_a_value(game):
    oracle = oracles.Oracle()
    for policy in POLICIES:
        for size in (64, 192, 4096, "1MB"):
            kernels = solver.compile(game, table=solver.Table(size, policy=policy))
            work = kernels.workspace()
            for seed in range(40):
                root = random_games.root(game, seed)
                assert set(mover_values(kernels, work, root).values()) == {oracle.value(root)}


@pytest.mark.parametrize("game", [random_games.MARGINS, random_games.WINS], ids=["margin", "win"])
@pytest.mark.parametrize("table", [64, "1MB"])
def test_moves_lines_and_distances_on_random_games(game, table):
    oracle, prover = oracles.Oracle(), solver.Solver(game, table=table)
    for seed in range(80):
        position = random_games.root(game, seed)
        result = prover.solve(position, all_moves=True)
        value, plies = oracle.result(position)
        assert result.value == value
        assert result.moves == {name: oracle.after(position, name)[0] for name in position.moves}
        if game.is_win_loss and value:
            assert result.plies == plies == len(result.line)
        for name in result.line:
            assert oracle.after(position, name)[0] == oracle.value(position)
            position = position.play(name)
        assert not position.moves


def test_perft_on_random_games():
    kernels = solver.compile(random_games.MARGINS)
    work = kernels.workspace()
    for seed in range(20):
        root = random_games.root(random_games.MARGINS, seed)
        assert kernels.perft(work, root, seed % 6) == oracles.lines_of_length(root, seed % 6)


def test_random_trees():
    chance = random.Random(1)

    def grow(depth):
        if depth == 0 or chance.random() < 0.15:
            return chance.randint(-9, 9)
        return [grow(depth - 1) for _ in range(chance.randint(1, 4))]

    forest = [[[3, 12, 8], [2, 4, 6], [14, 5, 2]], *(grow(5) for _ in range(60))]
    game = tree([forest])  # One game, and so one compilation, holds them all.
    for policy in POLICIES:
        kernels = solver.compile(game, table=solver.Table(64, policy=policy))
        work = kernels.workspace()
        for number, nested in enumerate(forest, start=1):
            root = solver.read_position(game, moves=[1, number])
            assert set(mover_values(kernels, work, root).values()) == {oracles.tree_value(nested)}

    # The root passes alpha on: 7 leaves, 3 inner nodes and the root.
    textbook = solver.read_position(game, moves=[1, 1])
    assert (kernels.alpha_beta(work, textbook), work.nodes) == (3, 11)


def test_depth_limited_minimax_trusts_the_heuristic_at_its_horizon():
    game = solver.load("kalah:3,2")
    kernels = solver.compile(game)
    work = kernels.workspace()
    assert kernels.depth_limited_minimax(work, "1 1 1 5 1 1 1 1", 0) == pytest.approx(4 / 12)
    assert kernels.depth_limited_minimax(work, "1 1 1 5 1 1 1 1 2", 0) == pytest.approx(4 / 12)
    assert kernels.depth_limited_minimax(work, None, 1) == pytest.approx(1 / 12)
    assert kernels.depth_limited_minimax(work, None, 60) == 1


def test_a_users_compiled_code_calls_the_kernels():
    table = solver.Table("1MB", policy="two-tier")
    kernels = solver.compile(TICTACTOE, table=table)
    alpha_beta = kernels.alpha_beta

    @numba.njit
    def value_replies(work, state):
        moves = np.zeros(9, np.int64)
        values = np.zeros((kernels.moves(state, moves), 2), np.int64)
        for index in range(len(values)):
            child = state.copy()
            kernels.play(child, moves[index])
            values[index] = alpha_beta(work, child), kernels.table_minimax(work, child)
        return values

    state = solver.read_position(TICTACTOE, "X........").state
    expected = [[value, value] for value in (1, 1, 1, 0, 1, 1, 1, 1)]
    assert value_replies(kernels.workspace(), state).tolist() == expected
    assert table.probes > table.hits > 0


def test_compiled_code_calls_the_machine_code_that_python_does():
    kernels = solver.compile(TICTACTOE)
    work, state = kernels.workspace(), TICTACTOE.initial
    expected = kernels.alpha_beta(work), kernels.alpha_beta(work, depth=3)
    programs = {*linking._programs}
    both = numba.njit(lambda w, s: (kernels.alpha_beta(w, s), kernels.alpha_beta(w, s, depth=3)))
    assert repr(both(work, state)) == repr(expected) and [*map(type, expected)] == [int, float]
    assert {*linking._programs} == programs
    with pytest.raises(solver.InputError, match="shape"):
        both(work, np.zeros(99, state.dtype))
    with pytest.raises((numba.TypingError, TypeError)):
        both(solver.compile(solver.load("kalah:3,2")).workspace(), state)


def test_kernels_refuse_bad_arguments():
    kernels = solver.compile(TICTACTOE)
    work, foreign = kernels.workspace(), solver.compile(TICTACTOE).workspace()
    for call in (
        lambda: kernels.minimax(foreign),
        lambda: kernels.minimax(TICTACTOE.initial),
        lambda: kernels.minimax(work, np.array([1, 1])),
        lambda: kernels.minimax(work, np.zeros(3, np.int64)),
        lambda: kernels.minimax(work, None, 3),
        lambda: kernels.minimax(work, None, None),
        lambda: kernels.perft(work, None, -1),
    ):
        with pytest.raises(solver.InputError):
            call()
