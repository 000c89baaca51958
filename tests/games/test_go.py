"""Go's rules, scores and counts, against a naive Go and published figures."""

import itertools
import random
from functools import cache

import pytest

import solver
from games.go.hooks import immortal
from games.go.rules import make_board
from solver.binding.binding import Binding
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.support.watch import Watch

from helpers import reference
from naive_go import OTHER, NaiveGo

FIGURES = reference("boards")["go"]
slow = pytest.mark.slow
load = cache(solver.load)


def sides(board):
    return tuple(map(int, board.split("x")))


def played(board, seed, plies):
    """A random game in both programs: our position, and the naive board, mover, past and pass."""
    naive, chance = NaiveGo(*sides(board)), random.Random(seed)
    position, stones, colour = (
        solver.read_position(load(f"go:{board}")),
        "." * len(naive.names),
        "X",
    )
    seen, passed = frozenset([stones]), False
    for _ in range(plies):
        yield position, (stones, colour, seen, passed)
        children = naive.children(stones, colour, seen) | ({} if passed else {"pass": stones})
        if not children:
            return
        move = chance.choice([*children])
        position, stones, colour = position.play(move), children[move], OTHER[colour]
        seen, passed = seen | {stones}, move == "pass"


@pytest.mark.parametrize("board", ["1x1", "1x5", "4x1", "2x2", "3x3", "3x4", "7x9"])
def test_rules_match_the_naive_ones(board):
    naive = NaiveGo(*sides(board))
    for seed in range(1 if board == "7x9" else 6):
        for position, (stones, colour, seen, passed) in played(board, seed, 100):
            assert str(position).replace("/", "") == f"{stones} {colour}" + " pass" * passed
            assert set(position.moves) == {"pass", *naive.children(stones, colour, seen)}
            assert position.game.score(position.state) == naive.lead(stones, "X")


def test_suicide_and_ko():
    game = load("go:3,4")
    assert str(solver.read_position(game, "X.O./OO../....", moves="b3")) == "..O./OO../.... O"
    assert "a3" not in solver.read_position(game, ".O../O.../....").moves
    taken = solver.read_position(game, ".XO./XO.O/.XO.", moves="c2")
    assert "b2" not in taken.moves and "b2" in solver.read_position(game, str(taken)).moves


def test_immortal_stones_are_those_that_no_run_of_moves_captures():
    naive, board = NaiveGo(2, 4), make_board(2, 4, 0)
    for marks in itertools.product(".X", repeat=8):
        boards = [naive.cleared("".join(marks), "X")]
        for each in boards:
            boards += {*naive.children(each, "O", {*boards}).values()}
        stones, kept = (
            sum(1 << point for point in range(8) if all(each[point] == "X" for each in some))
            for some in (boards[:1], boards)
        )
        assert immortal(board, stones) == kept, marks


def test_symmetric_twins_are_merged():
    game, twins = load("go:3,3"), set()
    for moves in ("a1 a2", "a1 b1", "a3 a2", "a3 b3", "c1 b1", "c1 c2", "c3 c2", "c3 b3", "a1 c2"):
        game.canonical(state := solver.read_position(game, moves=moves).state)
        twins.add(state.tobytes())
    assert len(twins) == 2


@pytest.mark.parametrize(
    ("board", "score"),
    [
        pytest.param(board, score, marks=() if board in ("2x2", "3x3") else slow)
        for board, score in FIGURES["tromp_taylor_scores"].items()
    ],
)
def test_published_scores_at_any_table_size(board, score):
    game = load(f"go:{board}")
    for table, threads in ((None, None), (64, 1), (64, 4), ("4KB", 2)):
        result = solver.solve(game, table=table, threads=threads)
        assert (result.value, result.exact) == (score, True)
        assert solver.read_position(game, moves=result.line).score == score


def test_every_first_move_on_three_by_three(command):
    moves = command.json("solve", "go:3,3", "--all-moves")["moves"]
    corners, edges = dict.fromkeys(["a1", "a3", "c1", "c3"], -9), ["a2", "b1", "b3", "c2"]
    assert moves == {"b2": 9, "pass": -9, **corners, **dict.fromkeys(edges, 3)}


@pytest.mark.parametrize("board", ["2x2", pytest.param("1x4", marks=slow)])
def test_values_after_any_history(board):
    naive = NaiveGo(*sides(board))
    provers = [solver.Solver(load(f"go:{board}"), table=size) for size in (64, "1MB")]
    for seed in range(8):
        for position, same in played(board, seed, 20):
            value = naive.value(*same)
            for prover in provers:
                result = prover.solve(position, all_moves=True)
                assert result.value == max(result.moves.values()) == value, (seed, position)
                assert result.moves[result.best_move] == value


@slow
def test_the_other_kernels_allow_for_history():
    naive, kernels = NaiveGo(2, 2), solver.compile(load("go:2x2"))
    work = kernels.workspace()
    for position, (stones, colour, seen, passed) in played("2x2", 1, 20):
        assert kernels.perft(work, position, 7) == naive.perft(stones, colour, seen, 7, passed)
        value = naive.value(stones, colour, seen, passed)
        assert kernels.solve(work, position) == kernels.alpha_beta(work, position) == value
        found = solver.search(kernels.game, position, depth=60)
        assert found.exact and found.value == (value > 0) - (value < 0)


@slow
def test_half_a_point_of_komi(command):
    result = command.json("solve", "go:2,2,komi=7.5", "--all-moves")
    assert (result["value"], result["moves"]["a1"], result["outcome"]) == (-6.5, -6.5, "loss")
    assert "White wins by 6.5" in command.text("solve", "go:2,2,komi=7.5")


def test_a_stopped_proof_reports_true_bounds():
    root, watch = solver.read_position(load("go:3,3"), moves="b1"), Watch()
    binding = Binding(root.game)
    team = Team(binding, Resources(binding, "16MB", None, 1), 1)

    def bounds_after_each_stop():
        with team.ready(watch):
            team.open(root)
            history = [team.bounds]
            for doublings in range(22):
                team.close_bounds(-9, 9, watch, max_nodes=2**doublings)
                history.append(team.bounds)
        return history

    history = watch.run(bounds_after_each_stop)
    assert all(lower <= -3 <= upper for lower, upper in history)
    assert any(bounds not in (history[0], (-3, -3)) for bounds in history), history


@pytest.mark.parametrize(
    "arguments",
    [
        ["solve", "go:9,9"],
        ["solve", "go:0,3"],
        *(["solve", f"go:3,3,komi={komi}"] for komi in ("0.3", "nan", "1e9", "101", ".", "")),
        *(["solve", "go:2,2", "--position", text] for text in ("XO/OX", "...", "..../.", "..Z.")),
        ["solve", "go:2,2", "--moves", "pass pass a1"],
        ["count", "go:19,19", "--legal"],
        ["count", "go:3,3", "--legal", "--tree"],
        ["count", "chess", "--legal"],
    ],
)
def test_bad_input(command, arguments):
    assert command.error(*arguments).startswith("solver:")


def test_the_parser_reads_what_it_writes_or_refuses():
    game, chance, read = load("go:2,2"), random.Random(0), 0
    pieces = [*"....XObw/ ,İ\0", "pass", "white"]
    for _ in range(3000):
        try:
            position = solver.read_position(game, "".join(chance.choices(pieces, k=6)))
        except solver.InputError:
            continue
        read += 1
        assert (solver.read_position(game, str(position)).state == position.state).all()
    assert read > 100


@pytest.mark.parametrize(
    "board",
    [
        pytest.param(board, marks=slow if min(sides(board)) > 7 else ())
        for board in FIGURES["legal_positions"]
        if board != "19x19"
    ],
)
def test_published_counts_of_legal_positions(board):
    assert solver.legal_go_positions(*sides(board)) == int(FIGURES["legal_positions"][board])


@pytest.mark.parametrize("board", ["1x1", "5x1", "3x2", "2x4"])
def test_legal_positions_by_brute_force(command, board):
    naive = NaiveGo(*sides(board))
    boards = map("".join, itertools.product(".XO", repeat=len(naive.names)))
    legal = sum(naive.cleared(each, "X") == each == naive.cleared(each, "O") for each in boards)
    assert command.json("count", f"go:{board}", "--legal")["total"] == legal
