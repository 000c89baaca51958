"""Kalah's endgame database: building a layer, and finding the position behind an entry."""

from collections.abc import Callable, Sequence

import numba
import numpy as np

from games.base.contract import Endgames, State
from games.kalah.numbering import block_starts, rank_terms, side_count
from games.kalah.rules import OTHER, OWN
from games.kalah.variants import LEFTOVER_WORTH, Variant
from solver.db.kalah.by_rules import ByRules
from solver.db.kalah.moves import Side, tabulate
from solver.db.kalah.sweep import Board, Bytes, Scratch, sweep_pair
from solver.db.kalah.transpose import LANES
from solver.jit.compiler import compile_function
from solver.support.memory import allocate
from solver.support.watch import parallel_map

_RELAY_COST = 100


def entry_cost(endgames: Endgames) -> int:
    """How long an entry takes to build, in entries of the sweep."""
    return _RELAY_COST if _variant(endgames).sowing == "relay" else 1


def _variant(endgames: Endgames) -> Variant:
    return Variant(*(str(endgames.parameters.get(*usual)) for usual in Variant()._asdict().items()))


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
            side, block = self._side(1), np.zeros((1, 1), np.int8)
            example = (self._board([block[0]], 0), side, side, block, block, self._scratch(1, 1))
            self._sweep_pair = compile_function(sweep_pair, [*map(numba.typeof, example)])

    def fill(self, layers: Sequence[Bytes], threads: int, stop: int) -> None:
        """Fill the last layer from the others, unless the word at address ``stop`` gets set."""
        level, board = len(layers) - 1, self._board(layers, stop)

        def block(own: int) -> Bytes:
            start = board.blocks[own, level - own] - layers[-1].ctypes.data
            rows, columns = board.counts[own], board.counts[level - own]
            return layers[-1][start : start + rows * columns].reshape(rows, columns)

        def fill_by_rules(own: int) -> None:
            self._by_rules.fill(layers, own, block(own), block(level - own), stop)

        def sweep(own: int) -> None:
            sides = self._side(own), self._side(level - own)
            scratch = self._scratch(*block(own).shape)
            self._sweep_pair(board, *sides, block(own), block(level - own), scratch)

        if self._variant.end == "mover":
            fill_by_rules(
                0
            )  # Play goes on against an empty side, for which the sweep has no table.
        else:
            leftovers = LEFTOVER_WORTH[self._variant.leftovers] * level
            block(0)[...], block(level)[...] = -leftovers, leftovers
        # The pair that tabulates a new side goes first, and then the largest. That balances the
        # threads, and the most scratch memory is returned before the rest of the layer is touched.
        order = sorted(range(level // 2, 0, -1), key=lambda own: own != 1)
        list(parallel_map(fill_by_rules if self._relays else sweep, order, threads))

    def _side(self, total: int) -> Side:
        if total not in self._sides:
            self._sides[total] = tabulate(self._holes, self._variant.capture, total)
        return self._sides[total]

    def _board(self, layers: Sequence[Bytes], stop: int) -> Board:
        holes, level = self._holes, len(layers) - 1
        totals = np.arange(level + 1)
        addresses = np.array([layer.ctypes.data for layer in layers], np.int64)
        levels = np.minimum(totals[:, None] + totals, level)
        counts = np.array([side_count(holes, total) for total in range(level + 1)], np.int64)
        blocks = addresses[levels] + block_starts(holes, level)
        return Board(holes, self._captures_empty, rank_terms(holes, level), counts, blocks, stop)

    def _scratch(self, rows: int, columns: int) -> Scratch:
        def matrix(height: int, width: int) -> Bytes:
            memory = allocate(height * width, "the database's scratch space")
            return memory.view(np.int8).reshape(height, width)

        return Scratch(
            best=matrix(max(rows, columns), LANES),
            children=matrix(max(rows, columns), LANES),
            sources=np.zeros(LANES, np.int64),
            gains=np.zeros(LANES, np.int8),
            caps=np.zeros(LANES, np.int8),
            turned=matrix(rows, columns),
            allowed=matrix(self._holes + 1, columns),
        )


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
