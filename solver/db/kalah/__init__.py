"""Kalah's endgame database: building a layer, and finding the position behind an entry."""

import threading
from collections.abc import Callable, Sequence
from math import prod

import numba
import numpy as np

from games.base.contract import Endgames, State
from games.kalah.numbering import block_starts, layer_size, rank_terms, side_count
from games.kalah.rules import OTHER, OWN
from games.kalah.variants import LEFTOVER_WORTH, Variant
from solver.core.layers import Layer, describe, fill_run, locate
from solver.db.kalah.by_rules import ByRules
from solver.db.kalah.lanes import LANES
from solver.db.kalah.moves import Side, tabulate
from solver.db.kalah.sweep import Board, Bytes, Scratch, sweep_pair
from solver.jit.compiler import compile_function
from solver.support.memory import allocate
from solver.support.watch import parallel_do

_RELAY_COST = 100
# A thread keeps its scratch memory until that is this many times what it needs.
_SPARE_SCRATCH = 1.25


def entry_cost(endgames: Endgames) -> int:
    """How long an entry takes to build, in entries of the sweep."""
    return _RELAY_COST if _variant(endgames).sowing == "relay" else 1


def _variant(endgames: Endgames) -> Variant:
    return Variant(*(str(endgames.parameters.get(*usual)) for usual in Variant()._asdict().items()))


def is_packable(endgames: Endgames) -> bool:
    """Margins have the parity of the seeds in play, unless some of those count for nobody."""
    return LEFTOVER_WORTH[_variant(endgames).leftovers] != 0


class Builder:
    """Fills one layer after another. Making one compiles what its variant needs."""

    def __init__(self, endgames: Endgames) -> None:
        self._holes, self._variant = int(endgames.parameters["holes"]), _variant(endgames)
        self._captures_empty = self._variant.capture == "empty"
        self._sides: dict[int, Side] = {}
        self._relays = self._variant.sowing == "relay"
        if self._relays or self._variant.end == "mover":
            self._by_rules = ByRules(endgames)
        if not self._relays:
            board, side = self._board([Layer(np.zeros(1, np.int8))], 0), self._side(1)
            example = (board, side, side, self._scratch(1, 1, _new_scratch_memory(1 << 16)))
            self._sweep_pair = compile_function(sweep_pair, [*map(numba.typeof, example)])

    def scratch_size(self, level: int) -> int:
        """The bytes that each thread needs while it helps to fill a layer."""
        sizes = (self._pair_scratch_size(own, level - own) for own in range(1, level))
        return max(sizes, default=0)

    def fill(self, layers: Sequence[Layer], threads: int, stop: int) -> None:
        """Fill the last layer from the others, unless the word at address ``stop`` gets set."""
        level, board, mine = len(layers) - 1, self._board(layers, stop), threading.local()

        def fill_by_rules(own: int) -> None:
            self._by_rules.fill(layers, own, stop)

        def sweep(own: int) -> None:
            # Reuse the scratch memory, since allocating it for each pair of blocks takes a fifth
            # longer. But release it once it is much too large, to keep peak memory near the
            # database's size.
            size = self._pair_scratch_size(own, level - own)
            if not size <= len(getattr(mine, "memory", ())) <= size * _SPARE_SCRATCH:
                mine.memory = _new_scratch_memory(size)
            sides = self._side(own), self._side(level - own)
            scratch = self._scratch(self._count(own), self._count(level - own), mine.memory)
            self._sweep_pair(board, *sides, scratch)

        if self._variant.end == "mover":
            fill_by_rules(0)  # Play goes on against an empty side, which the sweep cannot tabulate.
        else:
            leftovers, count = LEFTOVER_WORTH[self._variant.leftovers] * level, self._count(level)
            fill_run(layers[-1], 0, count, -leftovers)
            fill_run(layers[-1], layer_size(self._holes, level) - count, count, leftovers)
        # The pair that tabulates a new side goes first, then the largest, to balance the threads.
        order = sorted(range(level // 2, 0, -1), key=lambda own: own != 1)
        parallel_do(fill_by_rules if self._relays else sweep, order, threads)

    def _count(self, total: int) -> int:
        return side_count(self._holes, total)

    def _side(self, total: int) -> Side:
        if total not in self._sides:
            self._sides[total] = tabulate(self._holes, self._variant.capture, total)
        return self._sides[total]

    def _board(self, layers: Sequence[Layer], stop: int) -> Board:
        holes, level = self._holes, len(layers) - 1
        totals, (starts, limits) = np.arange(level + 1), describe(layers).T.copy()
        levels = np.minimum(totals[:, None] + totals, level)
        counts = np.array([*map(self._count, range(level + 1))], np.int64)
        blocks = locate(starts[levels], limits[levels], block_starts(holes, level))
        terms = rank_terms(holes, level)
        return Board(holes, self._captures_empty, terms, counts, blocks, limits, stop)

    def _scratch_shapes(self, rows: int, columns: int) -> dict[str, tuple[int, ...]]:
        rows, columns = rows + -rows % LANES, columns + -columns % LANES
        return {
            **dict.fromkeys(("ours", "theirs"), (rows, columns)),
            "allowed": (self._holes + 1, columns),
            **dict.fromkeys(("best", "children"), (max(rows, columns), LANES)),
            "square": (LANES, LANES),
            **dict.fromkeys(("gains", "caps"), (LANES,)),
        }

    def _pair_scratch_size(self, own: int, other: int) -> int:
        return sum(map(prod, self._scratch_shapes(self._count(own), self._count(other)).values()))

    def _scratch(self, rows: int, columns: int, memory: Bytes) -> Scratch:
        arrays = {}
        for name, shape in self._scratch_shapes(rows, columns).items():
            arrays[name], memory = memory[: prod(shape)].reshape(shape), memory[prod(shape) :]
        return Scratch(sources=np.zeros((LANES, 2), np.int64), **arrays)


def _new_scratch_memory(size: int) -> Bytes:
    return allocate(size, "the database's scratch space").view(np.int8)


Unrank = Callable[[int, int, State], None]
"""Given a level and an index in its layer, make a state into that position."""


def make_unrank(endgames: Endgames) -> Unrank:
    """The inverse of ``games.kalah.numbering``."""
    holes, max_level = int(endgames.parameters["holes"]), endgames.max_level
    terms, starts = rank_terms(holes, max_level), block_starts(holes, max_level)
    counts = np.array([side_count(holes, total) for total in range(max_level + 1)], np.int64)

    def side(total: int, rank: int) -> int:
        """From the last pit down, each running total is the largest that the rank allows."""
        pits = 0
        for index in range(holes - 2, -1, -1):
            running_total = total
            while terms[index, running_total] > rank:
                running_total -= 1
            pits = pits << 8 | total - running_total
            total, rank = running_total, rank - terms[index, running_total]
        return pits << 8 | total

    def unrank(level: int, index: int, state: State) -> None:
        own = level
        while starts[own, level - own] > index:
            own -= 1
        row, column = divmod(index - starts[own, level - own], counts[level - own])
        state[OWN], state[OTHER] = side(own, row), side(level - own, column)

    return unrank
