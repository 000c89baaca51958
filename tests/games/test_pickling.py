"""Games, and all that holds one, come back from a pickle ready for use."""

import copy
import multiprocessing
import pickle
from functools import partial

import pytest

import solver
from solver.binding.binding import Binding

TICTACTOE = solver.load("tictactoe")

GAME_FILE = """
import numpy as np, solver, prize

def take_away(most):
    def moves(state, out):
        out[:most] = np.arange(1, most + 1)
        return min(state[0], most)

    def play(state, move):
        state[0] -= move
        state[1] ^= 1

    return solver.Game(
        initial=np.array([10, 0]), player=lambda state: state[1], moves=moves, play=play,
        score=lambda state: prize.amount() * (2 * state[1] - 1), max_score=9,
        notation=solver.Notation(draw=lambda state: f"{state[0]} of {game.initial[0]}"),
    )

game = take_away(3)
"""


def again(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize(
    "name", ["tictactoe", "kalah:6,4", "connect4", "chess", "checkers", "go:3,3,komi=0.5"]
)
def test_a_built_in_game_is_the_same_game(name):
    start = solver.read_position(solver.load(name))
    position = start.play(min(start.moves))
    back = again(position)
    assert back.draw() == position.draw() and not back.game.initial.flags.writeable
    assert back.play(max(back.moves)).moves == position.play(max(position.moves)).moves
    assert Binding(back.game).digest() == Binding(position.game).digest()
    assert copy.deepcopy(position).game.moves is position.game.moves


def test_results_of_every_kind():
    result = solver.solve(TICTACTOE, "XO.......", all_moves=True)
    assert again(result).as_dict() == again(solver.Interrupted(result)).result.as_dict()
    assert str(again(result)) == str(result)
    assert solver.solve(again(result).position.game, "XO.......").value == 1
    labels = solver.label(TICTACTOE, ["XO......."])
    assert [*again(labels).as_dicts()] == [*labels.as_dicts()]
    assert again(solver.solve_all(TICTACTOE)).solve("XO.......").value == 1
    for report in (
        solver.match(TICTACTOE, "random", "random", games=2),
        solver.tree(TICTACTOE, "XO.XO....", depth=1),
        solver.tree([[1, 2], [3]]),
    ):
        assert again(report).as_dict() == report.as_dict()


def test_a_users_game_goes_to_another_process_and_back(tmp_path):
    (tmp_path / "mine.py").write_text(GAME_FILE)
    (tmp_path / "prize.py").write_text("def amount(): return 7")
    game = solver.load(tmp_path / "mine.py")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        won, lost = pool.map_async(partial(solver.solve, game), ["10 0", "8 0"]).get(300)
    assert (won.value, won.best_move, lost.value) == (7, "2", -7)
    assert won.position.play("2").draw() == "8 of 10"
    assert Binding(won.position.game).digest() == Binding(game).digest()
