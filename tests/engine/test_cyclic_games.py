"""Proofs by deepening, on random graphs with cycles and extra turns, against plain minimax."""

import numpy as np
import pytest

import solver

NODES = 9


def scramble(state, salt):
    mixed = (state[0] * 7919 + state[1] * 613 + salt * 37) % 1_000_003
    return (mixed * mixed + 12_345) % 1_000_003 * 48_271 % 999_983


def moves(state, out):
    count = 0 if scramble(state, 1) % 4 == 0 else 1 + scramble(state, 2) % 3
    for move in range(count):
        out[move] = move
    return count


def play(state, move):
    state[1] = (state[1] + 1 + scramble(state, 3 + move) % (NODES - 1)) % NODES


def cyclic_graphs(rule, most):
    """A state is ``[seed, node]``."""
    return solver.Game(
        initial=np.zeros(2, np.int64),
        player=lambda state: scramble(state, 9) % 2,
        moves=moves,
        play=play,
        score=lambda state: scramble(state, 0) % (2 * most + 1) - most,
        max_moves=3,
        max_plies=NODES,
        max_score=most,
        repetition=solver.Repetition(rule=rule),
    )


def minimax(position):
    """For the first player. Where repetition is allowed at all, it is a draw."""
    if position.appearances(position.state):
        return 0
    values = [minimax(position.after(move)) for move in position.moves.values()]
    return (min if position.player else max)(values, default=position.score)


@pytest.mark.parametrize(
    ("rule", "most"),
    [
        ("draw", 20),
        pytest.param("forbidden", 20, marks=pytest.mark.slow),
        pytest.param("forbidden", 1, marks=pytest.mark.slow),
    ],
)
def test_deepening_agrees_with_minimax(rule, most):
    game = cyclic_graphs(rule, most)
    for prover in (solver.Solver(game, table=64), solver.Solver(game)):
        for seed in range(150):
            root = solver.read_position(game, [seed, 0])
            value, result = minimax(root), prover.solve(root, all_moves=True)
            assert result.value == value * (1 - 2 * root.player), seed
            assert not root.moves or result.moves[result.best_move] == result.value
            assert (solver.read_position(game, root, moves=result.line).score or 0) == value
            assert prover.solve(root, outcome_only=True).outcome == result.outcome


def test_jobs_value_every_move_as_one_search_does(tmp_path):
    game = cyclic_graphs("draw", 20)
    for seed in range(60):
        whole = solver.solve(game, [seed, 0], all_moves=True)
        split = solver.solve(
            game, [seed, 0], all_moves=True, checkpoint=tmp_path / str(seed), job_nodes=1
        )
        assert (split.value, split.moves) == (whole.value, whole.moves)


def test_a_checkpoint_knows_the_repetition_rule(tmp_path):
    solver.solve(cyclic_graphs("draw", 20), checkpoint=tmp_path)
    with pytest.raises(solver.InputError, match="other rules"):
        solver.solve(cyclic_graphs("forbidden", 20), checkpoint=tmp_path)
