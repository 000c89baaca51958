"""``moves(state)`` may return or yield its moves, which need not be integers."""

import dataclasses
import enum
import pickle
import random

import numpy as np
import pytest

import solver
from games.base.listed_moves import BY_PLACE, PLACES, move_of, number_of
from solver.db.identity import rules_of

import oracles

pytestmark = pytest.mark.filterwarnings("ignore:.*as Python")

Heap = enum.Enum("Heap", "LEFT RIGHT")
# Ways to write "take so many from this heap", each with the way to read it back.
FORMS = {
    "pair": (lambda heap, n: (heap, n), lambda move: move),
    "integer": (lambda heap, n: 10 * heap + n, lambda move: divmod(move, 10)),
    "nested": (lambda heap, n: ((heap == 1,), -n), lambda move: (int(move[0][0]), -move[1])),
    "vast": (lambda heap, n: (heap, n << 20 * heap + 20), lambda m: (m[0], m[1] >> 20 * m[0] + 20)),
    "ragged": (lambda heap, n: (n,) * (1 + heap), lambda move: (len(move) - 1, move[0])),
    "text": (lambda heap, n: f"{'ab'[heap]}{n}", lambda move: ("ab".index(move[0]), int(move[1]))),
    "enum": (lambda heap, n: [Heap(heap + 1), n], lambda move: (move[0].value - 1, move[1])),
}


def nim(form="pair", **hooks):
    write, read = FORMS[form]

    def moves(state):
        for heap in range(2):
            for taken in range(1, state[heap] + 1):
                yield write(heap, taken)

    def play(state, move):
        heap, taken = read(move)
        state[heap] -= taken
        state[2] ^= 1

    rules = {
        "moves": moves,
        "play": play,
        "player": lambda s: s[2],
        "score": lambda s: 2 * s[2] - 1,
    }
    return solver.Game(initial=[3, 5, 0], **rules | hooks)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_same_game(form):
    result, (write, _) = solver.solve(game := nim(form), all_moves=True), FORMS[form]
    assert (result.value, result.plies) == oracles.Oracle().result(solver.read_position(game))
    assert [name for name, value in result.moves.items() if value == 1] == [str(write(1, 2))]
    assert len(result.moves) == 8 and solver.count(game).total == solver.count(nim()).total


def test_numbers_lead_back_to_their_moves():
    chance = random.Random(0)
    for like in (0, (0,), (0, 0), ((0, False), (0, 0), 0), (0,) * 31):

        def drawn(part, bits):
            if isinstance(part, tuple):
                return tuple(drawn(each, bits) for each in part)
            return chance.random() < 0.5 if part is False else chance.randint(-(2**bits), 2**bits)

        moves = [drawn(like, bits) for bits in range(66) for _ in range(4)] + [None, BY_PLACE]
        numbers = [number_of(move, like, place) for place, move in enumerate(moves)]
        back = [
            move_of(np.int64(each), like, lambda _, m=moves: m, np.zeros(1)) for each in numbers
        ]
        assert back == moves and sum(number >= BY_PLACE + PLACES for number in numbers) >= 1


def test_a_set_of_moves_is_sorted():
    game = nim(moves=lambda s: {(heap, n) for heap in (1, 0) for n in range(s[heap], 0, -1)})
    assert [*solver.read_position(game).moves] == [*solver.read_position(nim()).moves]
    assert solver.solve(game).best_move == "(1, 2)"


def test_hooks_and_notation_are_given_the_moves_themselves():
    notation = solver.Notation(
        move_name=lambda state, move: "ab"[move[0]] + str(move[1]),
        read_move=lambda state, text: (1, state[1]) if text == "all" else None,
    )
    game = nim(
        notation=notation,
        priority=lambda state, move, child: move[1] - child[0],
        candidates=lambda s: [(h, n) for h in (0, 1) for n in range(1, s[h] + 1)],
    )
    assert solver.solve(game).best_move == "b2" and solver.check(game, effort=300).passed
    assert str(solver.read_position(game, moves="a1 all")) == "2 0 0"


def test_dice_with_weights():
    game = solver.Game(
        initial=[0],
        player=lambda state: 0 if state[0] else solver.CHANCE,
        moves=lambda state: [] if state[0] else [(a, b) for a in (1, 2) for b in range(a, 3)],
        play=lambda state, move: state.fill(move[0] * move[1]),
        weight=lambda state, move: 1 if move[0] == move[1] else 2,
        score=lambda state: state[0],
        max_score=4,
    )
    assert solver.solve(game).value == pytest.approx(9 / 4)


def test_a_game_can_be_changed_and_pickled():
    game = nim()
    misere = dataclasses.replace(game, score=lambda state: 1 - 2 * state[2], initial=[1, 1, 0])
    assert solver.solve(pickle.loads(pickle.dumps(misere))).value == 1
    lazy = dataclasses.replace(game, moves=lambda state: [(0, 1)] if state[0] else [])
    assert solver.solve(lazy).line == ("(0, 1)",) * 3


def test_stored_work_is_named_by_the_users_own_functions():
    """The numbering and its adapters are a stored format, so this name must never change."""
    assert rules_of(nim()) == "game#2-413792c294dde405089fcd1ea2cedd5a" != rules_of(nim("nested"))


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        (lambda state: None, "moves raises TypeError"),
        (lambda state: 3, "moves raises TypeError"),
        (lambda state: [(0, 1)] * 300, "too many moves: 300"),
    ],
)
def test_a_fault_is_the_users_own(moves, words):
    with pytest.raises(solver.RulesError, match=f"test_listed_moves.py, line .*{words}"):
        solver.solve(nim(moves=moves))
