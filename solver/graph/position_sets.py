"""Visiting every reachable position: an exact set of packed positions, and breadth-first search.

Counting, retrograde analysis, expectation and the audit of counters loop over ``breadth_first``.
Threads make the moves, and may look the children up. But one thread adds them, in a fixed order, so
every position gets the same row on any number of threads.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from games.base.contract import State
from games.base.errors import LimitError
from games.base.position import Position
from games.base.text import big_number
from solver.core.workspace import TOO_LONG
from solver.graph.key_sets import ABSENT, INDEX_BYTES, MAX_KEYS, KeySet, Numbers
from solver.graph.packing import Keys, Packing, Symmetries
from solver.graph.state_space import CHILDREN, DEGREES, Expansion, Rows, StateSpace, rows_of
from solver.jit.records import Words
from solver.support.memory import MB, DoesNotFit, format_size, free_memory, require_memory
from solver.support.watch import Forecast, parallel_map

MAX_BOUND = 10**12
_LEAST_BATCH, _LARGEST_BATCH, _BATCHES = 1 << 9, 1 << 15, 16  # Positions, and batches to a layer.
_LEAD, _NEW_SHARE = 3, 0.3  # In batches; and of the children, for each further thread.
_ROOM_TO_GO_ON, _MOVES_A_CHECK = 256 * MB, 1 << 22
_WORTH_PROJECTING, _SURELY_TOO_MUCH = 200_000, 16


class PositionSet:
    """Distinct positions, each of which keeps its row, even as the packing widens."""

    def __init__(self, space: StateSpace, packing: Packing, roots: State | None = None) -> None:
        self.space, self.packing = space, packing
        self.members = KeySet(packing.words, space.threads)
        if roots is not None:
            self.add_states(roots)

    def __len__(self) -> int:
        return len(self.members)

    @classmethod
    def of(
        cls, space: StateSpace, roots: State, symmetries: Symmetries = (), plies: int | None = None
    ) -> Self:
        """These states, packed to suit what lies within so many plies of them."""
        return cls(
            space, Packing.of(space.game, space.random_play(roots, plies), symmetries), roots
        )

    @property
    def bytes_each(self) -> int:
        return 8 * self.packing.words + INDEX_BYTES

    def rows(self, rows: range) -> Rows:
        """The normal forms of some of them."""
        return self.space.unpack(self.packing, self.members.keys(rows))

    def add_states(self, states: State) -> Numbers:
        rows = rows_of(self.space.game, states)
        while not (packed := self.space.pack(self.packing, rows)).fits.all():
            self.widen(self.packing.covering(packed.forms["state"]))
        return self.members.add(packed.keys)

    def widen(self, packing: Packing) -> None:
        if packing == self.packing:
            return
        space, narrow, members = self.space, self.packing, self.members
        members.drop_index()
        wide = KeySet(packing.words, space.threads)
        wide.reindex(len(members))

        def repack(rows: range) -> Keys:
            return space.repack(members.keys(rows), narrow, packing)

        for keys in parallel_map(repack, batches(0, len(self)), space.threads, ahead=_BATCHES):
            wide.add(keys)
        self.packing, self.members = packing, wide


def batches(first: int, end: int) -> list[range]:
    """Rows, in pieces that depend on nothing else."""
    size = min(max(_LEAST_BATCH, (end - first) // _BATCHES), _LARGEST_BATCH)
    return [range(start, min(start + size, end)) for start in range(first, end, size)]


def is_vast(root: Position) -> bool:
    """Whether this is the start of a game with far more positions than any memory holds."""
    is_start = bool((root.state == root.game.initial).all())
    return is_start and (root.game.position_bound or 0) > MAX_BOUND


class Batch(NamedTuple):
    """Some consecutive positions of a layer, with their moves."""

    rows: range
    """In the set that holds the layer."""
    moves: Expansion
    children: Numbers
    """Each move's child, as a row of the set that holds the next layer. Empty at the last ply."""


class Frontier(NamedTuple):
    """One layer: the distinct positions at a ply. Reading its batches makes the next layer."""

    ply: int
    positions: PositionSet
    size: int
    batches: Iterator[Batch]


def breadth_first(
    found: PositionSet,
    depth: int | None = None,
    *,
    first: int = 0,
    is_by_ply: bool = False,
    wanted: int = CHILDREN,
    extra_bytes: int = 0,
) -> Iterator[Frontier]:
    """The layers from the rows ``first`` on, to ``depth`` or the game's end, until the watch stops.

    ``found`` holds every layer, so a position is visited once, at its first ply. But if it
    ``is_by_ply``, each layer has a set to itself, and a position is visited at every ply where it
    occurs. ``extra_bytes`` are what the caller will need for each position.
    """
    space, sizes = found.space, list[int]()
    last_ply = space.game.max_plies if depth is None else depth
    while len(layer := range(first, len(found))) and not space.watch.stopped:
        ply = len(sizes)
        sizes.append(len(layer))
        if is_by_ply and ply > space.game.max_plies:
            raise LimitError(TOO_LONG)
        each = found.bytes_each + extra_bytes
        expected = foresee(sizes, last_ply - ply, each, is_by_ply)
        space.watch.forecast = expected and expected._replace(key_bytes=8 * found.packing.words)
        following = PositionSet(space, found.packing) if is_by_ply else found
        if is_by_ply:
            found.members.drop_index()
            following.members.reindex(0 if ply == depth else _next_size(sizes))
        first, task = len(following), DEGREES if ply == depth else wanted
        yield Frontier(ply, found, len(layer), _expanded(found, layer, following, task))
        found = following


def _expanded(
    parents: PositionSet, layer: range, following: PositionSet, wanted: int
) -> Iterator[Batch]:
    space, waiting = parents.space, batches(layer.start, layer.stop)[::-1]
    forecast, taken, unchecked, new_share = space.watch.forecast, layer.start, 0, 0.0
    # The index is made to last, since making it again takes a pass over every key.
    expected = 3 * forecast.positions // 2 if forecast else MAX_KEYS
    expected = expected if parents is following else 0  # A single layer's has its size already.

    def expand(rows: range) -> tuple[Expansion, Numbers | None, Words | None]:
        packing, keys = following.packing, parents.members.keys(rows)
        keys = space.repack(keys, parents.packing, packing)
        moves = space.delegate(StateSpace.expand, packing, keys, wanted)
        # Looking children up here spares a caller who is behind, but new ones are looked up twice.
        if rows.start <= taken + _LEAD * len(rows) or new_share > _NEW_SHARE * (space.threads - 1):
            return moves, None, None
        children = following.members.find(moves.children)
        new = np.flatnonzero(children == ABSENT)
        return moves._replace(children=moves.children.take(new, 0)), children, new

    while waiting and not space.watch.stopped:
        space.compile_for(following.packing)
        expansions = parallel_map(expand, waiting[::-1], space.tasks, ahead=2 * space.tasks + 2)
        for moves, children, new in expansions:
            if len(moves.misfits) or space.watch.stopped:
                expansions.close()
                break
            known = len(following)
            if children is None:
                children = following.members.add(moves.children, expected)
            else:
                children[new] = following.members.add(moves.children, expected)
            taken, new_share = waiting[-1].stop, (len(following) - known) / max(1, len(children))
            yield Batch(waiting.pop(), moves, children)
            space.watch.spend(len(moves.degrees) + len(children))
            if (unchecked := unchecked + len(children)) > _MOVES_A_CHECK:
                unchecked = 0
                _require_room(following)
        if len(moves.misfits):
            following.widen(following.packing.covering(moves.misfits["state"]))


def _require_room(found: PositionSet) -> None:
    what = f"going on from {len(found):,} positions"
    if expected := found.space.watch.forecast:
        what += f", on the way to {in_words(expected)},"
    require_memory(_ROOM_TO_GO_ON, what)


def in_words(expected: Forecast) -> str:
    positions = big_number(int(float(f"{expected.positions:.2g}")))
    return f"roughly {positions} positions in {format_size(expected.bytes)}"


def _next_size(sizes: list[int]) -> int:
    """A guess at the next layer's size, so that its set seldom has to grow."""
    return min(sizes[-1] ** 2 // max(sizes[-2:-1] or [1]), 4 * sizes[-1])


def foresee(sizes: list[int], plies_left: int, each: int, is_by_ply: bool) -> Forecast | None:
    """From the layers so far, whose positions take ``each`` bytes. It raises if that is hopeless.

    Growth is taken to go on slowing, somewhat faster than it has. Early on that can be several
    times too high, and for a game that keeps growing it is far too low.
    """
    if len(sizes) < 5 or sum(sizes) < _WORTH_PROJECTING:
        return None
    growth, before = (math.log(sizes[end] / sizes[end - 2]) / 2 for end in (-1, -3))
    steps = growth - max(0.75 * (before - growth), abs(growth) / 7) * np.arange(1, plies_left + 1)
    layers = np.r_[sizes, sizes[-1] * np.exp(np.cumsum(steps).clip(max=100))]
    expected = Forecast(
        int(layers.sum()), each * int(2 * layers.max() if is_by_ply else layers.sum())
    )
    if sizes[-1] >= _WORTH_PROJECTING and expected.bytes > _SURELY_TOO_MUCH * free_memory():
        raise DoesNotFit(
            f"ply {len(sizes) - 1} has {big_number(sizes[-1])} positions, and at this rate "
            f"there are {in_words(expected)} of memory"
        )
    return expected
