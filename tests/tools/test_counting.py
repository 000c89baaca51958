import dataclasses

import numpy as np
import pytest

import solver
from solver.graph.position_sets import foresee

import random_games
from helpers import reference

BOARDS = reference("boards")
slow = pytest.mark.slow


@pytest.mark.parametrize(
    "size", ["3,3,3", pytest.param("4,4,3", marks=slow), pytest.param("4,4,4", marks=slow)]
)
def test_mnk(size):
    game, known = solver.load(f"mnk:{size}"), BOARDS["mnk"][size]
    positions, tree = solver.count(game), solver.count(game, tree=True)
    assert ([*positions.by_ply], positions.total) == (known["positions"], known["positions_sum"])
    assert solver.count(game, symmetry=True).total == known["positions_sym_sum"]
    assert (tree.total, tree.games) == (known["tree_nodes_sum"], known["games_by_ply_sum"])
    scores = solver.solve_all(game).scores
    assert [(scores == s).sum() for s in (1, -1, 0)] == known["position_values_x_o_draw"]


@pytest.mark.parametrize(
    ("name", "known", "quick", "deep"),
    [
        ("connect4", BOARDS["connect4"]["positions_per_ply_7x6"], 9, 12),
        ("checkers", BOARDS["checkers"]["positions_per_ply"], 9, 11),
        ("chess", BOARDS["chess"]["positions_per_ply"], 4, 6),
    ],
    ids=["connect4", "checkers", "chess"],
)
@pytest.mark.parametrize("is_deep", [False, pytest.param(True, marks=slow)])
def test_published_positions_by_ply(name, known, quick, deep, is_deep):
    depth = deep if is_deep else quick
    assert [*solver.count(solver.load(name), depth=depth).by_ply] == known[: depth + 1]


@slow
@pytest.mark.parametrize("size", ["4x4", "5x4"])
def test_small_connect4(size):
    assert [*solver.count(solver.load(f"connect4:{size}")).by_ply] == BOARDS["connect4"][size][
        "positions"
    ]


@pytest.mark.parametrize("holes", [3, *(pytest.param(n, marks=slow) for n in (1, 2, 4, 5, 6))])
def test_live_positions_of_kalah(holes):
    for known in reference("kalah")["games"]:
        if known["holes"] == holes and "live_positions" in known:
            game = solver.load("kalah:{holes},{seeds},capture={capture}".format(**known))
            assert solver.count(game).live == known["live_positions"]


def test_random_games_against_plain_lists():
    game = random_games.MARGINS
    for seed in range(15):
        plies = [[random_games.root(game, seed)]]
        while plies[-1]:
            plies.append([p.play(name) for p in plies[-1] for name in p.moves])
        root, nodes = plies[0][0], [position for ply in plies for position in ply]
        tree, positions = solver.count(game, root, tree=True), solver.count(game, root)
        assert [*tree.by_ply] == [*map(len, plies[:-1])]
        assert tree.games == sum(not position.moves for position in nodes)
        assert [*positions.by_ply] == [len({*map(str, ply)}) for ply in plies[:-1]]
        assert positions.live == len({str(position) for position in nodes if position.moves})
        assert solver.count(game, root, tree=True, depth=3).by_ply == tree.by_ply[:4]
        guess = solver.count(game, root, samples=4000, seed=seed)
        assert abs(guess.total - tree.total) <= 5 * guess.error + len(guess.by_ply)


def test_a_position_that_comes_at_several_plies():
    """A counter goes round a ring of 7 in steps of 1 or 2."""

    def moves(state, out):
        out[0], out[1] = 1, 2
        return 2

    def play(state, move):
        state[0] = (state[0] + move) % 7

    ring = solver.Game(
        initial=np.array([0]),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: 0,
        repetition=solver.Repetition(),
    )
    first_arrivals, every_arrival = solver.count(ring), solver.count(ring, depth=8)
    assert (first_arrivals.by_ply, first_arrivals.total) == ((1, 2, 2, 2), 7)
    assert (every_arrival.by_ply, every_arrival.total) == ((1, 2, 3, 4, 5, 6, 7, 7, 7), 7)


def test_only_a_growing_search_is_refused_as_hopeless():
    shrinking = foresee([900_000, 700_000, 500_000, 400_000, 300_000], 100, 16, is_by_ply=False)
    assert 2_800_000 < shrinking.positions == shrinking.bytes // 16 < 4_000_000
    with pytest.raises(solver.LimitError, match="at this rate"):
        foresee([100**n for n in range(1, 6)], 100, 16, is_by_ply=False)


def test_counts_outgrow_a_word():
    def moves(state, out):
        out[0], out[1], out[2] = 0, 1, 2
        return 3 * (state[0] < 100)

    def play(state, move):
        state[0] += 1

    game = dataclasses.replace(
        random_games.WINS, initial=np.zeros(4, int), moves=moves, play=play, max_plies=100
    )
    assert solver.count(game, tree=True).games == 3**100


@slow
def test_a_count_that_could_never_fit_is_refused(command):
    assert "memory" in command.error("count", "chess", "--depth", 30)


def test_the_command(command):
    assert command.json("count", "checkers", "--tree", "--depth", 4)["by_ply"][-1] == 1469
    assert "5,478 positions" in command.text("count", "tictactoe")
    assert "give a depth" in command.error("count", "chess")
    assert "symmetry" in command.error("count", "tictactoe", "--tree", "--symmetry")
