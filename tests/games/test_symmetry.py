"""``solver.symmetry``, against NumPy's own flips and turns."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import solver
from solver.db.identity import digest, hooks_of, rules_of

from helpers import ROOT


def example(name):
    return solver.load(str(ROOT / "scripts" / "examples" / name))


def turns(board):
    return [np.rot90(board, quarters, (-2, -1)) for quarters in range(4)]


@pytest.mark.parametrize(
    ("shape", "names", "images"),
    [
        (7, "left-right", lambda b: [b, b[::-1]]),
        ((3, 4), "left-right", lambda b: [b, np.fliplr(b)]),
        ((3, 4), "top-bottom", lambda b: [b, np.flipud(b)]),
        ((3, 4), "half-turn", lambda b: turns(b)[::2]),
        ((3, 4), "all", lambda b: [b, np.fliplr(b), np.flipud(b), np.flip(b)]),
        ((4, 4), "quarter-turn", turns),
        ((3, 3), "diagonal", lambda b: [b, b.T]),
        ((3, 3), "anti-diagonal", lambda b: [b, np.flip(b).T]),
        ((3, 3), "left-right diagonal", lambda b: turns(b) + turns(b.T)),
        ((2, 3, 3), "all", lambda b: turns(b) + turns(b[..., ::-1])),
        ((1, 1), "all", lambda b: [b]),
    ],
)
def test_a_board_becomes_its_least_image_and_the_rest_stays(shape, names, images):
    canonical, chance = solver.symmetry(shape, *names.split()), np.random.default_rng(0)
    for _ in range(50):
        board = chance.integers(-1, 2, shape)
        state = np.append(board, [8, 9])
        canonical(state)
        assert state.tolist() == [*min(image.ravel().tolist() for image in images(board)), 8, 9]


@pytest.mark.parametrize(
    ("name", "shape", "kind"), [("hex.py:3", (3, 3), "half-turn"), ("dots.py:2,2", (5, 5), "all")]
)
def test_a_true_symmetry_saves_nodes_and_changes_no_value(name, shape, kind):
    bare = example(name)
    game = pickle.loads(pickle.dumps(replace(bare, canonical=solver.symmetry(shape, kind))))
    plain, reduced = (solver.solve(each, all_moves=True, threads=1) for each in (bare, game))
    assert (reduced.moves, reduced.plies) == (plain.moves, plain.plies)
    assert reduced.nodes < plain.nodes


def test_tictactoe_has_765_positions_up_to_symmetry():
    def moves(state, out):
        board = state[:9].reshape(3, 3)
        for i in range(3):
            if abs(board[i].sum()) == 3 or abs(board[:, i].sum()) == 3:
                return 0
        if abs(state[0] + state[4] + state[8]) == 3 or abs(state[2] + state[4] + state[6]) == 3:
            return 0
        count = 0
        for cell in range(9):
            out[count] = cell
            count += state[cell] == 0
        return count

    def play(state, move):
        state[move] = 1 - 2 * state[9]
        state[9] ^= 1

    game = solver.Game(
        initial=np.zeros(10, np.int8),
        player=lambda state: state[9],
        moves=moves,
        play=play,
        score=lambda state: 0,
        canonical=solver.symmetry((3, 3), "all"),
    )
    assert solver.count(game, symmetry=True).total == 765


def test_the_check_catches_a_false_symmetry():
    game = replace(example("hex.py:3"), canonical=solver.symmetry((3, 3), "left-right"))
    assert solver.check(game).fault.kind == "canonical"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (((3, 4), "quarter-turn"), "has no symmetry 'quarter-turn'; choose from left-right, top"),
        ((5, "top-bottom"), "choose from left-right, all$"),
        (((3, 3), "mirror"), "has no symmetry 'mirror'"),
        (((3, 3), ["all"]), "has no symmetry"),
        (((3, 3),), "needs its symmetries named"),
        (("left-right",), "the board's shape"),
        ((np.zeros((3, 3), int), "all"), "the board's shape"),
        (((0, 3), "all"), "the board's shape"),
        (((100, 100), "all"), "4,096 cells"),
    ],
)
def test_nonsense_is_refused(arguments, words):
    with pytest.raises(solver.RulesError, match=words):
        solver.symmetry(*arguments)


@pytest.mark.parametrize(
    ("name", "shape", "words"),
    [("domineering.py", (5, 5), "the state has 2"), ("othello.py:4,6", (6, 4), "not the first")],
)
def test_a_board_must_fit_its_state(name, shape, words):
    with pytest.raises(solver.RulesError, match=words):
        replace(example(name), canonical=solver.symmetry(shape, "half-turn"))


def test_the_stored_name_is_that_of_the_group():
    name = digest(solver.symmetry((3, 3), "all"))
    assert name == "b46bb749874cb8566859caa9edf6ad68"
    assert name == digest(solver.symmetry((3, 3), "diagonal", "left-right"))
    assert name != digest(solver.symmetry((3, 3), "quarter-turn"))
    bare = example("hex.py:3")
    game = replace(bare, canonical=solver.symmetry((3, 3), "all"))
    assert (rules_of(game), hooks_of(game)) == (rules_of(bare), {"canonical": name})
