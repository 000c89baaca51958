"""Answers that people ask for: each move's distance, perft by move, and depth in whole turns."""

import pytest

import solver
from solver.core.values import CERTAIN
from solver.engine.algorithms import ALGORITHMS

import oracles
from random_games import MARGINS, WINS, root

TICTACTOE = solver.load("tictactoe")


def test_each_moves_distance(command):
    found = command.json("solve", "tictactoe", "--position", "X.O.X..O.", "--all-moves")
    assert found["move_plies"] == {"2": 4, "4": 3, "6": 3, "7": 3, "9": 1}
    words = command.text("solve", "tictactoe", "--position", "X.O.X..O.", "--all-moves")
    assert "2 = -1 in 4, 4 = +1 in 3" in words
    assert not solver.solve(TICTACTOE, all_moves=True, outcome_only=True).move_plies
    assert not solver.solve(MARGINS, all_moves=True).move_plies


def test_distances_by_search_by_jobs_and_from_a_solution(tmp_path):
    oracle, session = oracles.Oracle(), solver.Solver(WINS, table=64)
    for seed in range(40):
        position = root(WINS, seed)
        ends = {name: oracle.after(position, name) for name in position.moves}
        results = [session.solve(position, all_moves=True)]
        if seed < 6:
            results.append(solver.solve_all(WINS, position).solve(position, all_moves=True))
            folder = tmp_path / str(seed)
            results.append(solver.solve(WINS, position, all_moves=True, checkpoint=folder))
        for result in results:
            assert result.move_plies == {n: end[1] if end[0] else None for n, end in ends.items()}


def test_perft_by_first_move(command):
    found = command.json(
        "count", "chess", "--tree", "--depth", 2, "--position", "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"
    )
    assert found["by_move"] == dict.fromkeys(["e1f2", "e1d2", "e1f1", "e1d1", "e2e3", "e2e4"], 5)
    for game, position, depth in [
        *((MARGINS, root(MARGINS, seed), seed % 6 + 1) for seed in range(12)),
        *((TICTACTOE, "X...O....", depth) for depth in (1, 4, 6, 9)),  # Counted by layers.
        (solver.load("go:2,2"), None, 5),  # Where history forbids moves.
    ]:
        start = solver.read_position(game, position)
        counted = solver.count(game, start, tree=True, depth=depth)
        lines = {n: oracles.lines_of_length(start.play(n), depth - 1) for n in start.moves}
        assert counted.by_move == lines
        by_ply = [oracles.lines_of_length(start, ply) for ply in range(depth + 1)]
        assert counted.by_ply == tuple(filter(None, by_ply))
    assert solver.count(TICTACTOE, depth=2).by_move is None


def by_turns(position, turns):
    """Naive minimax in which an extra move costs no depth. Any win is worth 1."""
    if position.is_over:
        score = position.score * (1 - 2 * position.player)
        return CERTAIN * ((score > 0) - (score < 0))
    if turns == 0:
        return oracles.estimate(position, 0)
    children = map(position.play, position.moves)
    return max(
        by_turns(child, turns) if child.player == position.player else -by_turns(child, turns - 1)
        for child in children
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_depth_in_whole_turns(algorithm):
    searcher = solver.Searcher(MARGINS, algorithm=algorithm, turns=True)
    for seed in range(40):
        position, depth = root(MARGINS, seed), seed % 4
        assert searcher.search(position, depth=depth).value == by_turns(position, depth) / CERTAIN


def test_a_course_assignment(command):
    game, position = "kalah:3,4,capture=empty", "3 2 1 0 1 2 2 0"
    task = game, "--position", position, "--depth", 1, "--turns"
    assert command.json("search", *task)["lead"] == 4
    found = command.json("search", *task, "--algorithm", "alpha-beta")  # Ties go to the left.
    assert (found["line"], found["lead"]) == (["3", "1", "3", "2"], 4)
    assert command.json("tree", *task)["line"] == found["line"]
    surer = command.json("search", *task, "--heuristic", "stores")
    assert (surer["outcome"], surer["lead"]) == ("win", 3)
    player = solver.agent(solver.load(game), "depth=1,turns=true")
    assert player(solver.read_position(solver.load(game), position)) == "3"


def test_the_version(command, capsys):
    with pytest.raises(SystemExit):
        command("--version")
    assert capsys.readouterr().out == f"solver {solver.__version__}\n"
    assert solver.solve(TICTACTOE).as_dict()["version"] == solver.__version__
    for arguments in (["games"], ["db", "list"], ["count", "tictactoe"]):
        assert command.json(*arguments)["version"] == solver.__version__
