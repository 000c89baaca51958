"""Proofs by deepening, on random graphs with cycles and extra turns, against plain minimax."""

import pytest
from cyclic_games import cyclic_graphs, minimax

import solver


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


@pytest.mark.parametrize("seeds", [range(15), pytest.param(range(15, 60), marks=pytest.mark.slow)])
def test_jobs_value_every_move_as_one_search_does(seeds, tmp_path):
    game = cyclic_graphs("draw", 20)
    for seed in seeds:
        whole = solver.solve(game, [seed, 0], all_moves=True)
        split = solver.solve(
            game, [seed, 0], all_moves=True, checkpoint=tmp_path / str(seed), job_nodes=1
        )
        assert (split.value, split.moves) == (whole.value, whole.moves)


def test_a_checkpoint_knows_the_repetition_rule(tmp_path):
    solver.solve(cyclic_graphs("draw", 20), checkpoint=tmp_path)
    with pytest.raises(solver.InputError, match="other rules"):
        solver.solve(cyclic_graphs("forbidden", 20), checkpoint=tmp_path)
