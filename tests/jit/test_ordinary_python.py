"""Rules may use lists, dictionaries and methods, and what does not compile is explained."""

import dataclasses
import random

import numba
import numpy as np
import pytest

import solver
from solver.jit.compiler import compile_function

import oracles

STEPS = [(0, 1), (1, 0), (2, 2)]
NEIGHBOURS = [[1, 2], [0], [], [0, 1, 2]]
SQUARES = [number * number for number in range(100)]
PRIZES = {0: 5, 3: -1, 7: 2}
ROADS = {(0, 1): [4], (1, 1): [5, 6]}
CORNERS = {0, 2, 6}


def uses_constants(number):
    total = SQUARES[-number] + len(SQUARES) + (number in CORNERS) + len(PRIZES)
    for down, across in STEPS:
        total += down * number + across
    row = NEIGHBOURS[number % 4]
    for other in row:
        total += 100 * other
    total += 1000 * bool(row) + 2000 * (2 in row) + PRIZES.get(number, 9)
    if (number % 2, 1) in ROADS:
        total += ROADS[number % 2, 1][-1]
    return total * 10 + PRIZES[number] if number != 5 else 0


def test_constants_mean_what_they_do_in_python():
    compiled = compile_function(uses_constants, [numba.int64])
    assert [*map(compiled, (0, 3, 5, 7))] == [*map(uses_constants, (0, 3, 5, 7))]
    with pytest.raises(KeyError):
        compiled(2)


@dataclasses.dataclass
class Subtraction:
    takes: list

    def allows(self, state, take):
        return take <= state[0]

    def moves(self, state, out):
        count = 0
        for take in self.takes:
            if self.allows(state, take):
                out[count] = take
                count += 1
        return count

    def play(self, state, move):
        state[0] -= move
        state[1] ^= 1

    def lucky(self, state):
        return random.randrange(2)

    def game(self):
        rules = {"moves": self.moves, "play": self.play, "player": lambda state: state[1]}
        return solver.Game(initial=np.array([14, 0]), score=lambda s: 2 * s[1] - 1, **rules)


def test_bound_methods_see_each_change_to_their_object():
    rules, values = Subtraction([1, 3, 4]), []
    for _ in range(2):
        result = solver.solve(game := rules.game())
        assert (result.value, result.plies) == oracles.Oracle().result(solver.read_position(game))
        values.append(result.value)
        rules.takes.append(2)
    assert values == [-1, 1]
    with pytest.raises(solver.RulesError, match="randomness"):
        solver.solve(dataclasses.replace(game, score=rules.lucky))


def with_a_mixed_list(state):
    items = [1]
    items.append((1, 2))
    return len(items) - 1


def with_a_memo(state):
    PRIZES[0] = 5
    return 1


def with_tuples(state, out):
    out[0] = (1, 2)
    return 1


@pytest.mark.parametrize(
    ("hook", "advice"),
    [
        ({"score": with_a_mixed_list}, "must all be of one type"),
        ({"score": with_a_memo}, "keep what changes in the state"),
    ],
)
def test_the_notice_says_what_to_write(hook, advice):
    with pytest.warns(RuntimeWarning, match=f"test_ordinary_python.py, line .*{advice}"):
        assert solver.solve(dataclasses.replace(Subtraction([1]).game(), **hook)).value == 1


def test_tuples_do_not_go_in_out():
    with pytest.raises(solver.RulesError, match=r"line \d+: .* let moves\(state\) return"):
        solver.solve(dataclasses.replace(Subtraction([1]).game(), moves=with_tuples))


def test_a_ragged_start():
    with pytest.raises(solver.RulesError, match="differ in length"):
        dataclasses.replace(Subtraction([1]).game(), initial=[[0, 0], [0]])
