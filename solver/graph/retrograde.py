"""Retrograde analysis: the value of every reachable position, worked back from the ends.

A position is won once *one* of its moves leads to a win for its mover, and lost once *all* lead to
losses. This backward induction goes in order of distance, which makes the winner hurry and the
loser delay. With margins, the largest goes first. Whatever is never decided is a draw, so cycles
need no care.

Going backwards needs every move turned round, and the moves are most of the memory. But in most
games most moves belong to a position that wins at once, or lead to one. So the first few distances
are decided by *sweeps* over the moves as they are found, and each drops those that it has settled.

A move is an *edge* of 32 bits: twice the row at its other end, plus 1 if it passes the turn.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from solver.graph.key_sets import BURST, Numbers
from solver.graph.merits import merit_of
from solver.graph.position_sets import Batch, PositionSet, batches, breadth_first
from solver.graph.state_space import EVERYTHING
from solver.graph.twins import Spotter
from solver.jit.compiler import compiled
from solver.jit.intrinsics import exact_word, fetch_add_item, prefetch
from solver.jit.records import Words
from solver.support.memory import KB, DoesNotFit, allocate, require_memory
from solver.support.watch import parallel_do, parallel_map

Integers = NDArray[np.int32]
Marks = NDArray[np.int8]
"""For each row that a sweep has decided: its distance plus 1, negated if its mover loses."""

_EXTRA_BYTES = 18  # For each position, roughly, besides its place in the set.
_EARLY_SWEEPS, _MAX_SWEEPS = 2, 16
_WORTH_SWEEPING = 1 << 22  # Moves.
_WORTH_ANOTHER = 0.6  # The share of the moves that the last two sweeps may have left.
_MAX_EDGES = 2**32 - 1
_ALL_MOVES = 1 << 13  # More than any position has.

_MARKS, _SHORTS, _EDGES = numba.int8[::1], numba.int16[::1], numba.uint32[::1]
_INTEGERS, _WHOLE = numba.int32[::1], numba.int64


@dataclass
class _Links:
    """The unsettled moves of consecutive positions."""

    rows: range
    edges: Numbers
    reach: int
    """Every child lies before this row."""


class Retrograde:
    """One analysis, of the positions in a set and all that they lead to."""

    def __init__(self, found: PositionSet, spotter: Spotter) -> None:
        self.found, self._spotter, self._game = found, spotter, found.space.game
        self._watch, self._threads = found.space.watch, found.space.threads
        self._links, self._expanded, self._moves_found = list[_Links](), 0, 0
        self._swept = list[int]()
        """For each distance from 1 up, how many of the links have been swept for it."""
        self._marks: Marks = np.zeros(0, np.int8)
        self._degrees = np.zeros(0, np.int16)
        """For each row, how many of its moves are unsettled."""
        self._seconds = list[tuple[NDArray[np.uint8], int]]()
        """For each of the links, a bit for each position: whether the second player is to move."""
        self._lesser_ends = [(np.zeros(0, np.int64), np.zeros(0, np.int32))]
        """The rows and scores of finished games that are neither drawn nor won by the most."""
        self._merits = [0]
        """The merit that each code stands for."""
        self._cells: Integers = np.zeros(0, np.int32)
        """For each row, how many of its moves are unsettled, or else its code negated."""

    def run(self) -> None:
        """If the watch stops, the results mean nothing."""
        steps = {
            "finding every position": self._explore,
            "settling the quickest wins": self._sweep_while_it_pays,
            "working back from the ends": self._induce,
        }
        for phase, step in steps.items():
            self._watch.activity = phase
            if not self._watch.stopped:
                step()

    def merits(self, rows: range) -> Words:
        merits: Words = self._merit_of_code[-np.minimum(self._cells[rows.start : rows.stop], 0)]
        return merits

    def movers(self) -> NDArray[np.uint8]:
        return np.concatenate([np.unpackbits(bits, count=size) for bits, size in self._seconds])

    # Step 1. Go forwards, to find every position and move.

    def _explore(self) -> None:
        found, watch, unswept, ply = self.found, self._watch, 0, 0
        watch.unit, watch.report = "positions", lambda: (len(found), f"ply {ply}")
        for layer in breadth_first(found, wanted=EVERYTHING, extra_bytes=_EXTRA_BYTES):
            ply = layer.ply + 1
            for batch in layer.batches:
                self._note(batch)
                self._spotter.watch_over(found, batch)
                unswept += len(batch.children)
                if unswept > _WORTH_SWEEPING * self._threads and self._game.is_win_loss:
                    unswept = 0
                    self._sweep(_EARLY_SWEEPS)
        found.members.drop_index()

    def _note(self, batch: Batch) -> None:
        rows, moves, edges = batch
        first, self._expanded = rows.start, (end := rows.stop)
        if end > len(self._marks):
            self._marks, self._degrees = (
                _lengthened(each[:first], 4 * len(self.found))
                for each in (self._marks, self._degrees)
            )
        self._degrees[first:end] = moves.degrees
        is_most = abs(moves.scores) == self._game.max_score
        self._marks[first:end] = np.sign(moves.scores) * is_most
        if not self._game.is_win_loss:
            lesser = np.flatnonzero(moves.scores * ~is_most)
            self._lesser_ends.append((first + lesser, moves.scores[lesser]))
        self._moves_found += len(edges)
        edges <<= 1
        edges |= moves.passes
        self._links.append(_Links(rows, edges, len(self.found)))
        self._seconds.append((np.packbits(moves.movers), len(moves.movers)))

    # Step 2. Sweep. A sweep needs the one before to have been over all of the children.

    def _sweep(self, distances: int) -> None:
        """Sweep whatever is ready, for each distance up to this one."""
        sweep, ready = compiled(_sweep, _MARKS, _WHOLE, _SHORTS, _EDGES, _WHOLE), self._expanded
        self._swept += [0] * (distances - len(self._swept))

        def sweep_links(distance: int, links: _Links) -> None:
            if not self._watch.stopped:
                kept = sweep(self._marks, *self._arguments(links), distance)
                links.edges = _shortened(links.edges, kept, distance)

        for distance, done in enumerate(self._swept, 1):
            due = [*takewhile(partial(_lies_before, ready), self._links[done:])]
            parallel_do(partial(sweep_links, distance), due, self._threads)
            self._swept[distance - 1] = done = done + len(due)
            ready = self._links[done].rows.start if done < len(self._links) else self._expanded

    def _sweep_while_it_pays(self) -> None:
        self._sweep(len(self._swept))
        before = self._moves_found
        while self._swept and len(self._swept) < _MAX_SWEEPS and not self._watch.stopped:
            if not 0 < (left := self._moves()) < _WORTH_ANOTHER * before:
                return
            before = left
            self._sweep(len(self._swept) + 2)

    def _arguments(self, links: _Links) -> tuple[int, NDArray[np.int16], Numbers]:
        return links.rows.start, self._degrees[links.rows.start : links.rows.stop], links.edges

    def _moves(self) -> int:
        return sum(len(links.edges) for links in self._links)

    # Step 3. Turn the remaining moves round, and go backwards: from each margin, by distance.

    def _induce(self) -> None:
        size, most, swept = len(self.found), self._game.max_score, len(self._swept)
        for distance in range(swept + 1):
            self._new_codes(most, distance)
        starts, parents = self._reverse()
        marks, self._marks = self._marks[:size], self._marks[:0].copy()
        rows = np.flatnonzero(abs(marks) == swept + 1)
        latest = (rows << 1 | (marks[rows] < 0)).astype(np.uint32)
        del marks, rows
        self._spread(latest, most, swept, starts, parents)

        rows, scores = map(np.concatenate, zip(*self._lesser_ends, strict=True))
        order = np.argsort(-abs(scores), kind="stable")
        ends, margins = (rows << 1 | (scores < 0))[order].astype(np.uint32), abs(scores)[order]
        firsts = np.flatnonzero(np.diff(margins, prepend=0))
        for margin, sources in zip(margins[firsts], np.split(ends, firsts)[1:], strict=True):
            self._spread(sources, int(margin), 0, starts, parents)
        self._merit_of_code = np.array(self._merits)

    def _new_codes(self, margin: int, distance: int) -> int:
        """Returns the code of such a win. That of the loss is one more."""
        self._merits += [merit_of(margin, distance), merit_of(-margin, distance)]
        return len(self._merits) - 2

    def _reverse(self) -> tuple[Numbers, Numbers]:
        """Each row's edges to its parents lie from ``starts[row]`` to ``starts[row + 1]``."""
        size, moves, links = len(self.found), self._moves(), self._links
        if moves > _MAX_EDGES:
            raise DoesNotFit(f"there are more than {_MAX_EDGES:,} moves to keep")
        sizes, what = (size, size + 1, moves), f"solving {size:,} positions"
        require_memory(4 * sum(sizes), what)
        cells, starts, parents = (allocate(4 * each, what).view(np.int32) for each in sizes)
        kinds = _WHOLE, _SHORTS, _EDGES, _INTEGERS, _EDGES, numba.boolean
        link_back, edges = compiled(_link_back, *kinds), parents.view(np.uint32)
        # A mark of d + 1 has the code 2d + 1, and its negation 2d + 2.
        codes = np.r_[0, -1:-256:-2, -254:0:2].astype(np.int32)

        def count(each: _Links) -> None:
            if not self._watch.stopped:
                link_back(*self._arguments(each), starts, edges, False)

        def write(_: object) -> None:
            each = links.pop()  # This frees them as it goes.
            if not self._watch.stopped:
                link_back(*self._arguments(each), starts, edges, True)

        def fill_cells(rows: range) -> None:
            degrees, marks = (each[rows.start : rows.stop] for each in (self._degrees, self._marks))
            cells[rows.start : rows.stop] = degrees + codes.take(marks.view(np.uint8))

        parallel_do(count, links, self._threads)
        np.cumsum(starts, out=starts)
        parallel_do(write, range(len(links)), self._threads)
        parallel_do(fill_cells, self.found.members.blocks(), self._threads)
        self._cells, self._degrees = cells, self._degrees[:0].copy()
        return starts.view(np.uint32), edges

    def _spread(
        self, decided: Numbers, margin: int, distance: int, starts: Numbers, parents: Numbers
    ) -> None:
        """Decide the ancestors of these: each is twice a row, plus 1 if its mover loses."""
        decide = compiled(_decide_parents, _INTEGERS, *[_EDGES] * 5)
        cells, watch = self._cells, self._watch
        watch.report = lambda: (len(cells), f"{distance} plies")

        def step_back(code: int, piece: range) -> Numbers:
            children = decided[piece.start : piece.stop]
            rows = (children >> 1).astype(np.int64)
            cells[rows] = -code - (children & 1).view(np.int32)
            firsts, ends = starts[rows], starts[rows + 1]
            found = np.empty((ends - firsts).sum(), np.uint32)
            return found[: decide(cells, parents, children, firsts, ends, found)].copy()

        while len(decided) and not watch.stopped:
            step = partial(step_back, self._new_codes(margin, distance))
            decided = np.concatenate([*parallel_map(step, _pieces(decided), self._threads)])
            decided.sort()  # Memory is then read in order.
            distance += 1


def _lengthened(array: NDArray[Any], length: int) -> NDArray[Any]:
    """The zeros at its end cost no memory until they are used."""
    longer = np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer


def _shortened(edges: Numbers, kept: int, sweeps: int) -> Numbers:
    """Those that are likely to last get pages of their own, which the system gets back."""
    if sweeps != _EARLY_SWEEPS and 2 * kept > len(edges):
        return edges[:kept]
    if sweeps < _EARLY_SWEEPS or 4 * kept < 64 * KB:
        return edges[:kept].copy()
    copy = allocate(4 * kept, "the moves", huge_pages=False).view(np.uint32)
    copy[:] = edges[:kept]
    return copy


def _lies_before(row: int, links: _Links) -> bool:
    return links.reach <= row


def _pieces(decided: Numbers) -> Iterator[range]:
    is_few = len(decided) < 1 << 13  # Then starting threads would take longer than the work.
    return iter([range(len(decided))] if is_few else batches(0, len(decided)))


# The rest is compiled.


def _ask_for_rows(array: NDArray[Any], edges: Numbers) -> None:
    for edge in edges:
        prefetch(array.ctypes.data + array.itemsize * (exact_word(edge) >> 1))


def _sweep(
    marks: Marks, first: int, degrees: NDArray[np.int16], edges: Numbers, distance: int
) -> int:
    """Mark the positions at ``distance``. Move the unsettled edges to the front, and count them."""
    read = kept = 0
    for parent in range(len(degrees)):
        if not degrees[parent]:
            continue
        start, wins = kept, False
        for _ in range(degrees[parent]):
            if read % BURST == 0:
                _ask_for_rows(marks, edges[read : read + BURST])
            edge = exact_word(edges[read])
            mark = marks[edge >> 1] * (1 - 2 * (edge & 1))  # For the mover here.
            wins |= mark == distance
            edges[kept], read = edge, read + 1
            kept += mark != -distance
        kept = start if wins else kept
        degrees[parent] = kept - start
        if kept == start:
            marks[first + parent] = distance + 1 if wins else -distance - 1
    return kept


def _link_back(
    first: int,
    degrees: NDArray[np.int16],
    edges: Numbers,
    starts: Integers,
    parents: Numbers,
    writes: bool,
) -> None:
    """Count each child's parents, or else fill its list from the end, which leaves its start."""
    parent, end = -1, 0
    for at in range(len(edges)):
        if at % BURST == 0:
            _ask_for_rows(starts, edges[at : at + BURST])
            for coming in edges[at : at + BURST * writes]:
                prefetch(
                    parents.ctypes.data + 4 * (exact_word(starts[coming >> 1]) - 1 & _MAX_EDGES)
                )
        edge = exact_word(edges[at])
        if not writes:
            fetch_add_item(starts, edge >> 1, 1)
            continue
        while at == end:
            parent += 1
            end += exact_word(degrees[parent])
        place = fetch_add_item(starts, edge >> 1, -1) - 1 & _MAX_EDGES
        parents[place] = (first + parent) << 1 | edge & 1


def _decide_parents(
    cells: Integers,
    parents: Numbers,
    children: Numbers,
    firsts: Numbers,
    ends: Numbers,
    found: Numbers,
) -> int:
    """Settle every move to these children. List the parents that this decides, and count them.

    Threads may meet at a parent. It is decided by the one whose step takes its cell below 1.
    """
    count = 0
    for at in range(len(children)):  # First gather the edges, so that cells can be asked for early.
        for coming in firsts[at : at + BURST * (at % BURST == 0)]:
            prefetch(parents.ctypes.data + 4 * exact_word(coming))
        for place in range(exact_word(firsts[at]), exact_word(ends[at])):
            found[count] = parents[place] ^ children[at] & 1  # Its last bit: the move loses.
            count += 1
    decided = 0
    for at in range(count):
        if at % BURST == 0:
            _ask_for_rows(cells, found[at : min(at + BURST, count)])
        row, step = exact_word(found[at]) >> 1, 1 if found[at] & 1 else _ALL_MOVES
        if cells[row] > 0 and 0 < fetch_add_item(cells, row, -step) <= step:
            found[decided] = found[at]
            decided += 1
    return decided
