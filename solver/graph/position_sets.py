"""Visiting every reachable position: a game's state space, an exact set, and breadth-first search.

Counting, retrograde analysis and the audit of counters are all loops over ``breadth_first``.

A set keeps its states whole, in the order of their arrival. An open-addressing index finds them,
and each of its slots is a word, or 0 if it is free::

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
from solver.binding.binding import Binding
from solver.core import rules
from solver.core.nodes import finish
from solver.core.repetition import are_identical
from solver.core.table import SEED, mix
from solver.core.workspace import TOO_LONG, TOO_MANY_MOVES, Workspace, state_words
from solver.jit.intrinsics import copy_state, multiply_high, prefetch, state_word
from solver.jit.records import Words
from solver.support.memory import allocate, format_size, free_memory
from solver.support.watch import Watch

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


def words_of(rows: Rows) -> Words:
    return rows.view(np.int64).reshape(len(rows), -1)


class StateSpace:
    """A game's positions as a graph. History is ignored, and counters are zeroed unless kept."""

    def __init__(
        self,
        game: Game,
        *,
        symmetry: bool = False,
        keeps_counters: bool = False,
        is_timed: bool = False,
    ) -> None:
        self.game, self._keeps_counters = game, keeps_counters
        self._symmetry = symmetry and game.canonical is not None
        self.row_type = row_type(game)
        self._children = np.zeros(BATCH + game.max_moves, self.row_type)
        self._degrees = np.zeros(BATCH, np.int64)
        self.rows_type = numba.typeof(self._children)

        self.binding = binding = Binding(game, is_timed=is_timed)
        self.work = binding.workspace()
        rows, numbers, flag = self.rows_type, numba.int64[::1], numba.boolean
        self._successors = binding.compile(_successors, rows, rows, numbers, flag, flag, flag)
        self.insert = binding.compile(_insert, rows, numbers, numba.int64, rows, numbers)

    def rows_of(self, states: State) -> Rows:
        rows = (whole_rows if self._keeps_counters else rows_of)(self.game, states)
        if self._symmetry and self.game.canonical:
            with np.errstate(over="ignore"):
                self.game.canonical(rows["state"][0])
        return rows

    def analysis_bytes(self, positions: int, moves: int) -> int:
        """The memory that retrograde analysis needs for so many. Its time is in proportion."""
        return positions * (3 * self.row_type.itemsize + 100) + 8 * moves

    def successors(self, parents: Rows, plays: bool) -> tuple[Words, Rows]:
        """How many children each of the first few parents has, and the children if ``plays``.

        Both arrays are overwritten by the next call.
        """
        options = plays, self._symmetry, self._keeps_counters
        done = self._successors(self.work, parents[:BATCH], self._children, self._degrees, *options)
        degrees = self._degrees[:done]
        return degrees, self._children[: degrees.sum() if plays else 0]


class PositionSet:
    """Distinct states, each of which keeps the row that it was first given."""

    def __init__(self, space: StateSpace, capacity: int = 0) -> None:
        self._space, self._size = space, 0
        self._allocate(capacity)

    def __len__(self) -> int:
        return self._size

    @property
    def rows(self) -> Rows:
        return self._rows[: self._size]

    @staticmethod
    def bytes_a_row(space: StateSpace) -> float:
        return space.row_type.itemsize + 8 * _SLOTS_A_ROW

    def add(self, rows: Rows) -> Words:
        """Add the states that are new, and return every state's row in the set."""
        if self._size + len(rows) > len(self._rows):
            old, self._size = self.rows, 0
            self._allocate(2 * len(old) + len(rows))
            for first in range(0, len(old), BATCH):
                self.add(old[first : first + BATCH])
        found, space = np.empty(len(rows), np.int64), self._space
        self._size = space.insert(space.work, self._rows, self._slots, self._size, rows, found)
        return found

    def _allocate(self, capacity: int) -> None:
        kind, capacity = self._space.row_type, capacity + BATCH
        self._slots = allocate(8 * int(_SLOTS_A_ROW * capacity), "counting").view(np.int64)
        self._rows = allocate(capacity * kind.itemsize, "counting").view(kind)


def is_vast(root: Position) -> bool:
    """Whether this is the start of a game with far more positions than any memory holds."""
    is_start = bool((root.state == root.game.initial).all())
    return is_start and (root.game.position_bound or 0) > MAX_BOUND


class Batch(NamedTuple):
    """Some consecutive positions of a layer, with their moves. It lasts until the next batch."""

    first: int
    """The row of the first parent, in the set that holds the layer."""
    parents: Rows
    degrees: Words
    """How many moves each parent has: 0 if its game is over."""
    children: Words
    """Each move's child, as a row of the set that holds the next layer. Empty at the last ply."""


class Frontier(NamedTuple):
    """One layer: the distinct positions at a ply. Reading its batches makes the next layer."""

    ply: int
    size: int
    batches: Iterator[Batch]


def breadth_first(
    space: StateSpace, roots: Rows, depth: int | None, watch: Watch, seen: PositionSet | None = None
) -> Iterator[Frontier]:
    """The layers from ``roots`` to ``depth`` or the game's end, until the watch stops.

    Given ``seen``, that one set holds every layer, so a position is visited once: at its first
    ply, or not at all if it was there already. Otherwise each layer has a set to itself, and a
    position is visited at every ply where it occurs.
    """

    def batches(layer: Rows, first: int, following: PositionSet, plays: bool) -> Iterator[Batch]:
        while len(layer) and not watch.stopped:
            degrees, children = space.successors(layer, plays)
            known, rows = len(following), following.add(children)
            watch.spend(space.analysis_bytes(len(following) - known, len(children)))
            yield Batch(first, layer[: len(degrees)], degrees, rows)
            layer, first = layer[len(degrees) :], first + len(degrees)

    found = PositionSet(space, len(roots)) if seen is None else seen
    first, sizes = len(found), list[int]()
    found.add(roots)
    while len(layer := found.rows[first:]) and not watch.stopped:
        ply = len(sizes)
        sizes.append(len(layer))
        if seen is None and ply > space.game.max_plies:
            raise LimitError(TOO_LONG)
        _refuse_runaway(space, sizes, (space.game.max_plies if depth is None else depth) - ply)
        if seen is None:
            found = PositionSet(space, 0 if ply == depth else _next_size(sizes))
        following_first = len(found)
        yield Frontier(ply, len(layer), batches(layer, first, found, ply != depth))
        first = following_first


def _next_size(sizes: list[int]) -> int:
    """A guess at the next layer's size, so that its set seldom has to grow."""
    return min(sizes[-1] ** 2 // max(sizes[-2:-1] or [1]), 32 * sizes[-1])


def _refuse_runaway(space: StateSpace, sizes: list[int], plies_left: int) -> None:
    """Project the growth, slowing twice as fast as it has been, and stop if that is hopeless."""
    if len(sizes) < 5 or sizes[-1] < _WORTH_PROJECTING or sizes[-1] <= sizes[-3]:
        return
    growth, before = (math.log(sizes[end] / sizes[end - 2]) / 2 for end in (-1, -3))
    slowing, size = max(before - growth, growth / 20), float(sizes[-1])
    for step in range(1, plies_left + 1):
        size *= math.exp(max(0, growth - slowing * step))
    if (needed := size * PositionSet.bytes_a_row(space)) > _SURELY_TOO_MUCH * free_memory():
        raise LimitError(
            f"ply {len(sizes) - 1} has {big_number(sizes[-1])} positions, and at this rate "
            f"the later ones need over {format_size(int(needed))} of memory"
        )


def _successors(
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
                rules.zero_counters(child)
            if symmetry:
                rules.canonical(child, work.tree[0, 0].state)
                copy_state(child, work.tree[0, 0].state, rules.STATE_WORDS)
            made += 1
        degrees[parent] = count
        parent += 1
    return finish(work, parent)


def _insert(work: Workspace, rows: Rows, slots: Words, size: int, new: Rows, found: Words) -> int:
    """Put each new state's row in ``found``, and return the set's new size. There must be room."""
    # Hash them all first, into ``found``, so that slots can be fetched ahead of their turn.
    for index in range(len(new)):
        hashed = SEED
        for word in range(rules.STATE_WORDS):
            hashed = mix(hashed, state_word(new[index].state, word))
        found[index] = hashed[0]

    for index in range(len(new)):
        coming = found[min(index + _LOOK_AHEAD, len(new) - 1)]
        prefetch(slots.ctypes.data + 8 * multiply_high(coming, len(slots)))
        state, tag = new[index].state, found[index] << _ROW_BITS
        slot = multiply_high(found[index], len(slots))
        while slots[slot] and not _holds(rows, slots[slot] ^ tag, state):
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if not slots[slot]:
            copy_state(rows[size].state, state, rules.STATE_WORDS)
            size += 1
            slots[slot] = tag | size
        found[index] = (slots[slot] & _ROW_MASK) - 1
    return size


def _holds(rows: Rows, untagged: int, state: State) -> bool:
    return not untagged & ~_ROW_MASK and are_identical(rows[untagged - 1].state, state)
