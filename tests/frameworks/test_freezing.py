import collections
import copy
import dataclasses
import enum
import fractions
import json
import random

import numpy as np
import pytest

from solver.binding.frameworks.freezing import Freezer

from helpers import run_python


class Colour(enum.Flag):
    RED, BLUE = 1, 2


@dataclasses.dataclass(slots=True)
class Slotted:
    cells: list


@dataclasses.dataclass(frozen=True)
class Square:
    row: int


class Board(collections.defaultdict):
    pass


@dataclasses.dataclass
class Forgetful:
    secret: int

    def __getstate__(self):
        return {}


Pair = collections.namedtuple("Pair", "left right")
VALUES = [
    *(0, False, 0.0, "0", b"0", None, ..., (..., 0, None, None), [0], (0,), {0}, frozenset({0})),
    *(np.int8(0), np.int64(0), np.zeros(1), np.zeros((1, 1)), np.zeros(1, int), bytearray(1)),
    *(Colour.RED, Colour.RED | Colour.BLUE, Slotted([0]), Slotted([1]), Pair(0, [0]), (0, [0])),
    *({0: [0]}, {Square(0): {Square(1), Square(2)}}, Forgetful(0), Forgetful(1), range(2), len),
    *(collections.deque([0], 2), collections.deque([0]), collections.Counter("a"), Board(list)),
    *(fractions.Fraction(1, 2), np.array([None]), np.str_("0"), [np.int64(0)], [(0, np.int64(0))]),
    *(collections.OrderedDict(a=0, b=1), collections.OrderedDict(b=1, a=0)),
]


def test_different_values_freeze_differently_and_thaw_as_they_were():
    freezer = Freezer({})
    frozen = [*map(freezer.freeze, VALUES)]
    assert len({*frozen}) == len(VALUES)
    for value, each in zip(VALUES, frozen, strict=True):
        thawed = freezer.thaw(each, is_watched=False)
        assert type(thawed) is type(value) and np.all(thawed == value)
        assert freezer.freeze(freezer.thaw(each)) == each


def test_attributes_of_a_dict_and_the_state_of_a_generator():
    freezer, board, dice = Freezer({}), Board(lambda: 0), random.Random(1)
    board.turn = "X"
    twin, other_dice = freezer.thaw(freezer.freeze((board, dice)))
    assert (twin.turn, twin[3], other_dice.random()) == ("X", 0, dice.random())


def test_aliases_and_cycles_are_kept():
    freezer, row, holder = Freezer({}), [0], Slotted([])
    assert freezer.freeze([row, row]) != freezer.freeze([[0], [0]])
    holder.cells += [[1], holder, row, {"row": (row,)}]
    twin = freezer.thaw(freezer.freeze(holder))
    assert twin.cells[1] is twin and twin.cells[2] is twin.cells[3]["row"][0] is not row


def test_every_process_freezes_alike():
    script = (
        "from solver.binding.frameworks.freezing import Freezer;"
        "print(Freezer({}).freeze([{*'abcdef'}, dict.fromkeys({*'abcdef'}), frozenset('xyz')]))"
    )
    assert len({run_python("-c", script, PYTHONHASHSEED=seed) for seed in (1, 2)}) == 1


@pytest.mark.parametrize(
    "read",
    [
        list,
        dict,
        repr,
        json.dumps,
        reversed,
        lambda d: {**d},
        lambda d: {} | d,
        lambda d: d.popitem(),
    ],
)
def test_reading_the_order_of_a_dict_is_noticed(read):
    freezer = Freezer({})
    board = freezer.thaw(freezer.freeze({"b": 0, "a": 0}))
    for each in (board.copy(), copy.copy(board), copy.deepcopy(board), board | {"c": 0}):
        assert "a" in each and each.get("b") == 0 and not freezer.order_was_read
        read(each)
        assert freezer.order_was_read
        freezer.order_was_read = False
