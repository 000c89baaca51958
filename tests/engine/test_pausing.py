"""The methods that take turns with the search: retrograde analysis, and far windows."""

import numpy as np
import pytest
from engine.test_cyclic_games import cyclic_graphs, minimax

import solver
from solver.engine import far_windows
from solver.engine.methods import retrograde
from solver.engine.threads import Team

CHESS = solver.load("chess")
ROOK_MATE = "4k3/8/8/8/3K4/8/8/7R w - - {clock} 1"


@pytest.fixture
def early_analysis(monkeypatch):
    """The analysis has its first turn after one node, with room for anything here."""
    monkeypatch.setattr(retrograde, "_NODES_BEFORE_ANALYSIS", 1)
    monkeypatch.setattr(retrograde, "_MOVES_A_NODE", 1 << 28)


def stop_after(nodes, monkeypatch):
    """Stop the clock when the main search, which alone has a wide window, has done so much."""
    close_bounds = Team.close_bounds

    def counted(team, alpha, beta, watch, max_nodes=nodes):
        close_bounds(team, alpha, beta, watch, max_nodes)
        if team.nodes >= nodes and beta - alpha > 1:
            watch.stop()

    monkeypatch.setattr(Team, "close_bounds", counted)


@pytest.mark.parametrize("most", [1, 20])
def test_the_analysis_agrees_with_minimax(most, early_analysis):
    game = cyclic_graphs("draw", most)
    prover, searcher = solver.Solver(game), solver.Solver(game, database=0)
    analysed = 0
    for seed in range(40):
        root = solver.read_position(game, [seed, 0])
        result, searched = (each.solve(root, all_moves=True) for each in (prover, searcher))
        assert result.value == minimax(root) * (1 - 2 * root.player), seed
        assert (result.moves, result.plies) == (searched.moves, searched.plies), seed
        assert (solver.read_position(game, root, moves=result.line).score or 0) == minimax(root)
        assert prover.solve(root, outcome_only=True).outcome == result.outcome
        analysed += result.nodes < searched.nodes
    assert analysed >= 10


def test_a_draw_that_no_search_finishes():
    prover = solver.Solver(solver.load("checkers"), threads=1)
    result = prover.solve("B:WK32:BK1", all_moves=True)
    assert (result.value, max(result.moves.values())) == (0, 0)
    assert prover.solve("B:WK32:BK1", moves=result.line[:1]).nodes == 0
    assert not solver.db.stored()


def test_a_long_mate_unless_the_move_count_runs_out(early_analysis, monkeypatch):
    stop_after(20_000, monkeypatch)
    prover = solver.Solver(CHESS, threads=1)
    result = prover.solve(ROOK_MATE.format(clock=0))
    assert (result.value, result.plies, len(result.line)) == (1, 15, 15)
    assert solver.read_position(CHESS, result.position, moves=result.line).score == 1
    assert prover.solve(ROOK_MATE.format(clock=97)).value == 0


def step_or_wait(state, move):
    state[0] -= move
    state[1] ^= 1
    state[2] += 1


def steps(state, out):
    """The first player may step nearer to a win, or wait. The second can only wait."""
    out[0], out[1] = 0, 1
    return 0 if state[0] == 0 else 2 - state[1]


def test_a_users_move_count_is_respected(early_analysis):
    game = solver.Game(
        initial=np.array([5, 0, 0]),
        player=lambda state: state[1],
        moves=steps,
        play=step_or_wait,
        score=lambda state: 1,
        is_drawn=lambda state: state[2] >= 20,
        counters=1,
        repetition=solver.Repetition(),
    )
    prover = solver.Solver(game, threads=1)
    results = [prover.solve([5, 0, count]) for count in (0, 11, 12, 1)]
    assert [each.plies for each in results] == [9, 9, None, 9]
    assert results[-1].nodes == 0 < results[-2].nodes


def test_a_hopeless_analysis_is_no_error(monkeypatch):
    monkeypatch.setattr(retrograde, "_NODES_BEFORE_ANALYSIS", 1000)
    stop_after(20_000, monkeypatch)
    for moves in ("", "e2e4 e7e5"):
        result = solver.solve(CHESS, moves=moves, threads=1)
        assert result.outcome is None
        assert "less play left" in str(result).splitlines()[-1]


def test_far_windows_close_the_bounds_in(monkeypatch):
    monkeypatch.setattr(far_windows, "_NODES_BEFORE_FAR_WINDOWS", 100_000)
    monkeypatch.setattr(far_windows, "_FAR_SHARE", 7)
    stop_after(110_000, monkeypatch)
    game = solver.load("kalah:6,5")
    result, again = (solver.solve(game, threads=1, database=0, seconds=600) for _ in range(2))
    assert result.lower <= 10 <= result.upper <= result.lower + 80
    assert (result.nodes, result.lower, result.upper) == (again.nodes, again.lower, again.upper)
    assert "kalah:5,5" in str(result).splitlines()[-1]


@pytest.mark.parametrize("threads", [1, 3])
def test_far_windows_change_no_value(threads, monkeypatch):
    game = solver.load("kalah:4,3")
    alone = solver.solve(game, all_moves=True, database=0)
    monkeypatch.setattr(far_windows, "_NODES_BEFORE_FAR_WINDOWS", 1)
    monkeypatch.setattr(far_windows, "_FAR_SHARE", 50)  # Enough for them to reach the value.
    result = solver.solve(game, all_moves=True, database=0, threads=threads)
    assert (result.value, result.moves) == (alone.value, alone.moves)
    assert solver.read_position(game, moves=result.line).score == alone.value
    quick = solver.solve(game, outcome_only=True, database=0, threads=threads)
    assert 0 < quick.lower <= alone.moves[quick.best_move]
    assert "might help" not in f"{result}{quick}"


def test_far_windows_leave_the_main_proof_alone(monkeypatch):
    # With a database Kalah's move order is partly learnt, and any pause then sways the count.
    game, options = solver.load("kalah:4,4"), {"threads": 1, "table": "16MB", "database": 0}
    alone = solver.solve(game, **options)
    monkeypatch.setattr(far_windows, "_NODES_BEFORE_FAR_WINDOWS", 50_000)
    assert alone.nodes < solver.solve(game, **options, seconds=600).nodes < 1.05 * alone.nodes
    assert solver.solve(game, **options).nodes == alone.nodes  # With no time limit they wait.
