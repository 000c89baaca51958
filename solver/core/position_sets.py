"""An exact set of positions, and the compiled steps that grow one from its own children.

States are kept whole, in the order of their arrival. An open-addressing index finds them, and each
of its slots is a word, or 0 if it is free::

    63                40                0
     | part of the hash | the row + 1  |
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State
from games.base.errors import LimitError
from games.base.position import Position
from games.base.text import big_number
from solver.core import rules
from solver.core.binding import Binding
from solver.core.nodes import finish
from solver.core.table import SEED, mix
from solver.core.workspace import TOO_MANY_MOVES, Workspace, state_words
from solver.jit.intrinsics import copy_state, multiply_high, prefetch, state_word
from solver.jit.records import Words
from solver.support.memory import allocate, format_size, free_memory

Rows = NDArray[Any]
"""States, each a record with the one field ``state``, padded with zeros to whole words."""

BATCH = 1 << 15  # Few enough rows to stay in the processor's cache.
_ROW_BITS = 40
_ROW_MASK = (1 << _ROW_BITS) - 1
_SLOTS_A_ROW = 1.5
_LOOK_AHEAD = 16
MAX_BOUND = 10**12
_WORTH_PROJECTING, _SURELY_TOO_MUCH = 200_000, 20


def row_type(game: Game) -> np.dtype[Any]:
    field = (game.initial.dtype, game.initial.shape)
    layout: Any = {"names": ["state"], "formats": [field], "itemsize": 8 * state_words(game)}
    kind: np.dtype[Any] = np.dtype((np.record, np.dtype(layout, align=True)))
    return kind


def rows_of(game: Game, states: State) -> Rows:
    """One state or an array of them, with the move counters zeroed."""
    cells = states.reshape(-1, game.initial.size).copy()
    cells[:, game.initial.size - game.counters :] = 0
    return whole_rows(game, cells)


def whole_rows(game: Game, states: State) -> Rows:
    """One state or an array of them, counters and all."""
    rows = np.zeros(states.size // game.initial.size, row_type(game))
    rows["state"] = states.reshape(-1, *game.initial.shape)
    return rows


def zero_counters(state: State) -> None:
    for index in range(state.size - rules.COUNTERS, state.size):
        state.flat[index] = 0


def words_of(rows: Rows) -> Words:
    return rows.view(np.int64).reshape(len(rows), -1)


class Brood(NamedTuple):
    """Some consecutive parents and all their children, until the next brood is made."""

    first: int
    degrees: Words
    """How many children each parent has. None means that its game is over."""
    children: Rows


class Explorer:
    """One game's compiled steps. History is ignored, and counters are zeroed unless kept."""

    def __init__(self, game: Game, *, symmetry: bool = False, keeps_counters: bool = False) -> None:
        self.game, self._symmetry, self._keeps_counters = game, symmetry, keeps_counters
        self.row_type = row_type(game)
        self._children = np.zeros(BATCH + game.max_moves, self.row_type)
        self._degrees = np.zeros(BATCH, np.int64)

        self.binding = binding = Binding(game)
        self.work = binding.workspace()
        rows, numbers, flag = numba.typeof(self._children), numba.int64[::1], numba.boolean
        self._breed = binding.compile(_breed, rows, rows, numbers, flag, flag, flag)
        self.insert = binding.compile(_insert, rows, numbers, numba.int64, rows, numbers)

    def rows_of(self, states: State) -> Rows:
        rows = (whole_rows if self._keeps_counters else rows_of)(self.game, states)
        if self._symmetry and self.game.canonical:
            with np.errstate(over="ignore"):
                self.game.canonical(rows["state"][0])
        return rows

    def broods(self, parents: Rows, first: int = 0, *, plays: bool = True) -> Iterator[Brood]:
        """Without ``plays`` the children are only counted."""
        options = plays, self._symmetry, self._keeps_counters
        while first < len(parents):
            batch, degrees = parents[first : first + BATCH], self._degrees
            done = self._breed(self.work, batch, self._children, degrees, *options)
            yield Brood(first, degrees[:done], self._children[: degrees[:done].sum() * plays])
            first += done


class PositionSet:
    def __init__(self, explorer: Explorer, capacity: int = 0) -> None:
        self._explorer, self._size = explorer, 0
        self._allocate(capacity)

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> Rows:
        return self._rows[: self._size]

    @staticmethod
    def bytes_a_row(explorer: Explorer) -> float:
        return explorer.row_type.itemsize + 8 * _SLOTS_A_ROW

    def add(self, rows: Rows) -> Words:
        """Each state's row in the set. A new state gets the next."""
        if self._size + len(rows) > len(self._rows):
            old, self._size = self.rows, 0
            self._allocate(2 * len(old) + len(rows))
            for first in range(0, len(old), BATCH):
                self.add(old[first : first + BATCH])
        places, explorer = np.empty(len(rows), np.int64), self._explorer
        self._size = explorer.insert(
            explorer.work, self._rows, self._slots, self._size, rows, places
        )
        return places

    def _allocate(self, capacity: int) -> None:
        kind, capacity = self._explorer.row_type, capacity + BATCH
        self._slots = allocate(8 * int(_SLOTS_A_ROW * capacity), "counting").view(np.int64)
        self._rows = allocate(capacity * kind.itemsize, "counting").view(kind)


def is_vast(root: Position) -> bool:
    """Whether this is the start of a game with far more positions than any memory holds."""
    is_start = bool((root.state == root.game.initial).all())
    return is_start and (root.game.position_bound or 0) > MAX_BOUND


def refuse_runaway(explorer: Explorer, sizes: list[int], plies_left: int) -> None:
    """Project the growth, slowing twice as fast as it has been, and stop if that is hopeless."""
    if len(sizes) < 5 or sizes[-1] < _WORTH_PROJECTING:
        return
    growth, before = (math.log(sizes[end] / sizes[end - 2]) / 2 for end in (-1, -3))
    slowing, size = max(before - growth, growth / 20), float(sizes[-1])
    for step in range(1, plies_left + 1):
        size *= math.exp(max(0, growth - slowing * step))
    if (needed := size * PositionSet.bytes_a_row(explorer)) > _SURELY_TOO_MUCH * free_memory():
        raise LimitError(
            f"ply {len(sizes) - 1} has {big_number(sizes[-1])} positions, and at this rate "
            f"the later ones need over {format_size(int(needed))} of memory"
        )


def _breed(
    work: Workspace,
    parents: Rows,
    children: Rows,
    degrees: Words,
    plays: bool,
    symmetry: bool,
    keeps_counters: bool,
) -> int:
    """Make the children of as many parents as there is room for, and return how many that is."""
    moves, parent, made = work.moves[0], 0, 0
    while parent < len(parents) and made < BATCH:
        state = work.scratch.state
        copy_state(state, parents[parent].state, rules.STATE_WORDS)
        count = 0 if rules.is_drawn(state) else rules.moves(state, moves)
        if not 0 <= count <= rules.MAX_MOVES:
            work.halted, count = TOO_MANY_MOVES, 0
        for slot in range(count * plays):
            child = children[made].state
            rules.successor(state, moves[slot], child)
            if not keeps_counters:
                zero_counters(child)
            if symmetry:
                rules.canonical(child, work.tree[0, 0].state)
                copy_state(child, work.tree[0, 0].state, rules.STATE_WORDS)
            made += 1
        degrees[parent] = count
        parent += 1
    return finish(work, parent)


def _insert(work: Workspace, rows: Rows, slots: Words, size: int, new: Rows, places: Words) -> int:
    """Put each new state's row in ``places``, and return the set's new size. There must be room."""
    for index in range(len(new)):
        hashed = SEED
        for word in range(rules.STATE_WORDS):
            hashed = mix(hashed, state_word(new[index].state, word))
        places[index] = hashed[0]

    for index in range(len(new)):
        coming = places[min(index + _LOOK_AHEAD, len(new) - 1)]
        prefetch(slots.ctypes.data + 8 * multiply_high(coming, len(slots)))
        state, tag = new[index].state, places[index] << _ROW_BITS
        slot = multiply_high(places[index], len(slots))
        while slots[slot] and not _holds(rows, slots[slot] ^ tag, state):
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if not slots[slot]:
            copy_state(rows[size].state, state, rules.STATE_WORDS)
            size += 1
            slots[slot] = tag | size
        places[index] = (slots[slot] & _ROW_MASK) - 1
    return size


def _holds(rows: Rows, untagged: int, state: State) -> bool:
    if untagged & ~_ROW_MASK:
        return False
    difference = 0
    for word in range(rules.STATE_WORDS):
        difference |= state_word(rows[untagged - 1].state, word) ^ state_word(state, word)
    return difference == 0
