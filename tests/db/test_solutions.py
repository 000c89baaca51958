"""Strong solving, and the stored solutions that ``solve`` looks up."""

import dataclasses
import shutil

import numpy as np
import pytest

import solver
from games.chess.board import PLAYER

import oracles
import random_games
from helpers import ROOT, reference

TICTACTOE, CHESS, CHECKERS = map(solver.load, ("tictactoe", "chess", "checkers"))
ROOK_ENDING = "8/8/8/4k3/8/8/8/R3K3 w - - {clock} 90"


def test_tictactoe_agrees_with_naive_minimax():
    solution = solver.solve_all(TICTACTOE)
    boards = (str(solver.Position(TICTACTOE, state)) for state in solution.states)
    found = dict(zip(boards, zip(solution.scores, solution.plies, strict=True), strict=True))
    expected = oracles.tictactoe_positions().items()
    assert found == {board: (value, plies if value else -1) for board, (value, plies) in expected}


def test_margins_and_extra_turns():
    game, oracle = random_games.MARGINS, oracles.Oracle()
    for seed in range(30):
        root = random_games.root(game, seed)
        result = solver.solve_all(game, root).solve(root, all_moves=True)
        assert result.value == oracle.value(root)
        assert result.moves == {name: oracle.after(root, name)[0] for name in root.moves}
        end = solver.read_position(game, root, moves=result.line)
        assert end.score * (1 - 2 * root.player) == result.value


@pytest.mark.parametrize(
    ("ending", "fen"),
    [
        ("KRK", ROOK_ENDING.format(clock=0)),
        pytest.param("KQK", "8/8/8/4k3/8/8/8/1Q2K3 w - - 0 1", marks=pytest.mark.slow),
        pytest.param("KPK", "8/8/8/4k3/8/8/1P6/4K3 w - - 0 1", marks=pytest.mark.slow),
    ],
)
def test_the_longest_mates(ending, fen):
    (known,) = (each for each in reference("boards")["chess"]["three_men"] if each["id"] == ending)
    solution = solver.solve_all(CHESS, fen)
    white_wins = (solution.states[:, PLAYER] == 0) & (solution.scores == 1)
    assert solution.plies[white_wins].max() == 2 * known["longest_mate_moves"] - 1


def test_kings_at_checkers():
    for fen, outcome in (("B:WK32:BK1,K5", "win"), ("B:WK32:BK1", "draw")):
        solver.db.build(CHECKERS, fen)
        result = solver.solve(CHECKERS, fen)
        assert (result.outcome, result.exact, result.nodes) == (outcome, True, 0)
    assert solver.db.verify("checkers").passed


def test_a_stored_win_is_not_used_where_a_draw_rule_could_spoil_it():
    solution = solver.solve_all(CHESS, ROOK_ENDING.format(clock=0))
    won = solution.solve(ROOK_ENDING.format(clock=73))
    assert won.plies == 27 == len(won.line)
    assert solver.read_position(CHESS, won.position, moves=won.line).score == 1
    with pytest.raises(solver.InputError, match="could draw"):
        solution.solve(ROOK_ENDING.format(clock=74))
    assert solution.solve(ROOK_ENDING.format(clock=0), moves="a1a2 e5e6 a2a1 e6e5").plies == 27
    with pytest.raises(solver.InputError, match="could draw"):
        solution.solve(ROOK_ENDING.format(clock=0), moves="a1a5 e5e6 a5a1 e6e5 a1a5 e5e6 a5a2 e6e5")


def test_a_loser_may_choose_a_longer_line_that_a_counter_draws():
    """Lose by 1 at once, or by 2 after 200 plies, with a draw at the fifth."""

    def moves(state, out):
        out[0], out[1] = 1, -100
        return 2 if state[0] == -99 else int(-100 < state[0] < 100)

    def play(state, move):
        state[0] = -100 if move < 0 else state[0] + 1
        state[1] += 1

    game = solver.Game(
        initial=np.array([-99, 0], np.int8),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: -1 if state[0] < 0 else -2,
        max_score=2,
        is_drawn=lambda state: state[1] >= 5,
        counters=1,
    )
    with pytest.raises(solver.InputError, match="could draw"):
        solver.solve_all(game).solve()


def twins(board):
    grid = np.array([*board]).reshape(3, 3)
    return [np.rot90(each, turns).flat for each in (grid, grid.T) for turns in range(4)]


def test_roots_add_up(command):
    first = command.json("db", "build", "tictactoe", "--position", "X...O....")
    whole = command.json("db", "build", "tictactoe")
    assert (whole["entries"], whole["new_entries"]) == (765, 765 - first["entries"])
    values = {
        min(map("".join, twins(board))): value
        for board, (value, _) in oracles.tictactoe_positions().items()
    }
    tally = [[*values.values()].count(value) for value in (1, -1, 0)]
    assert [whole[key] for key in ("first_wins", "second_wins", "draws")] == tally
    assert command.json("db", "build", "tictactoe", "--moves", "1")["new_entries"] == 0
    assert command.json("db", "verify", "tictactoe")["rederived"] == 765
    assert "less play left" in command.error("db", "build", "chess")


def test_other_rules_under_the_same_name_never_meet_a_solution():
    solver.db.build(TICTACTOE)
    always_won = dataclasses.replace(TICTACTOE, score=lambda state: 1, bounds=None, candidates=None)
    solver.db.build(always_won)
    assert [solver.solve(game).value for game in (TICTACTOE, always_won)] == [0, 1]


def test_a_damaged_solution_is_skipped_and_repaired():
    (path,) = solver.db.build(TICTACTOE).path.glob("*.solverdb")
    path.write_bytes(path.read_bytes()[:-1] + b"\x55")
    with pytest.warns(RuntimeWarning, match="damaged"):
        assert solver.solve(TICTACTOE).value == 0
    assert not solver.db.verify(TICTACTOE).passed
    with pytest.warns(RuntimeWarning, match="replacing"):
        assert solver.db.build(TICTACTOE).new_entries == 765


@pytest.mark.parametrize(
    ("name", "position", "plies"),
    [
        ("tictactoe", "XO.X....O", 1),
        ("connect4", "2252576253462244111563365343671351441", 4),
        ("checkers", "B:W18:B14", 1),
        ("chess", "k7/1Q6/1K6/8/8/8/8/8 b - - 0 1", 0),
        ("kalah:2,2", "2 2 0 2 2 0", None),
    ],
)
def test_format_1_always_opens(tmp_path, name, position, plies):
    shutil.copytree(ROOT / "tests" / "fixtures" / "solutions-1", tmp_path / "databases")
    result = solver.solve(solver.load(name), position)
    assert (result.plies, result.nodes) == (plies, 0)
