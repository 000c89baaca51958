"""Solving a whole array of states in compiled code, on threads that share a table and database."""

import operator
import threading
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import State
from solver import kernels
from solver.binding.binding import Binding
from solver.core import rules
from solver.core.nodes import finish, list_moves, make_child
from solver.core.workspace import NO_LIMIT, RUNNING, Workspace
from solver.engine.resources import Resources
from solver.graph.findings import PENDING, Findings, joined
from solver.graph.state_space import Rows, row_type
from solver.jit.intrinsics import copy_state, fetch_add
from solver.jit.records import Words
from solver.support.watch import COMPILING, SEARCHING, Watch, parallel_do

_BLOCK_CELLS = 1 << 21
_FIRST_ROUND_NODES = 1 << 17


class _Sheet(NamedTuple):
    """The columns of ``Findings``, with a row of room for each state's moves."""

    values: Words
    counts: Words
    moves: Words
    move_values: Words


class Labeller:
    """Labels states of one game. It keeps its table and database from one call to the next."""

    def __init__(self, binding: Binding, resources: Resources, threads: int) -> None:
        self._game, self._binding, self._resources = binding.game, binding, resources
        self._busy = threading.Lock()
        self._workspaces = [self._binding.workspace(self._resources.table) for _ in range(threads)]

    @property
    def nodes(self) -> int:
        return sum(int(work["nodes"]) for work in self._workspaces)

    def label(self, states: State, all_moves: bool, watch: Watch) -> Findings:
        """The findings for valid states. After a stop they are partial."""
        with watch.doing(COMPILING):
            kernel = self._kernel
        self._resources.prepare(watch)
        size, parts = max(1, _BLOCK_CELLS // self._game.max_moves), list[Findings]()
        watch.unit = "positions"
        with self._busy, watch.doing(SEARCHING):
            nodes_before = self.nodes
            for first in range(0, len(states), size):
                block = states[first : first + size]
                parts.append(self._block(kernel, block, all_moves, (first, len(states)), watch))
            return joined(parts)._replace(nodes=self.nodes - nodes_before)

    @cached_property
    def _kernel(self) -> Callable[..., Any]:
        rows = numba.from_dtype(row_type(self._game))[::1]
        sheet = numba.typeof(_blank_sheet(1, 1))
        return self._binding.compile(_label, rows, *[numba.int64[::1]] * 2, sheet, numba.boolean)

    def _block(
        self,
        kernel: Callable[..., Any],
        states: State,
        all_moves: bool,
        progress: tuple[int, int],
        watch: Watch,
    ) -> Findings:
        """Solve in rounds of limited nodes, between which the table and database may grow."""
        rows = np.zeros(len(states), row_type(self._game))
        sheet = _blank_sheet(len(states), self._game.max_moves)
        rows["state"], (before, total) = states, progress
        watch.report = lambda: (before + int((sheet.counts != PENDING).sum()), f"of {total:,}")
        while len(todo := np.flatnonzero(sheet.counts == PENDING)) and not watch.stopped:
            self._grow(states[todo[:256]], total / (1 + before + len(states) - len(todo)), watch)
            cursor = np.zeros(1, np.int64)
            jobs = (
                partial(kernel, w, rows, todo, cursor, sheet, all_moves) for w in self._workspaces
            )
            parallel_do(operator.call, jobs, len(self._workspaces))
        is_move = np.arange(self._game.max_moves) < sheet.counts[:, None]
        return Findings(*sheet[:2], sheet.moves[is_move], sheet.move_values[is_move])

    def _grow(self, coming: State, times_as_much: float, watch: Watch) -> None:
        """Size the memory for the likely work to come, and let the next round double the nodes."""
        resources, nodes, endgames = self._resources, self.nodes, self._game.endgames
        if nodes:
            with np.errstate(over="ignore"):
                level = max(map(endgames.level, coming)) if endgames else 0
            likely = int(nodes * min(4, max(1, times_as_much / 2)))
            resources.grow(likely, int(level), watch, self._workspaces)
        allowance = max(_FIRST_ROUND_NODES, nodes) if resources.can_grow else NO_LIMIT // 2
        for work in self._workspaces:
            resources.equip(work)
            work.stop = watch.stop_address
            work.node_limit = work.nodes + allowance // len(self._workspaces)


def _blank_sheet(rows: int, max_moves: int) -> _Sheet:
    return _Sheet(*np.full((2, rows), PENDING), *np.zeros((2, rows, max_moves), np.int64))


def _label(
    work: Workspace,
    rows: Rows,
    todo: Words,
    cursor: NDArray[np.int64],
    sheet: _Sheet,
    all_moves: bool,
) -> None:
    """Take rows from ``todo`` until none is left or the search halts. ``cursor`` is shared."""
    root = work.tree[0, 0]
    work.halted = RUNNING
    while not work.halted:
        index = fetch_add(cursor.ctypes.data, 1)
        if index >= len(todo):
            break
        row = todo[index]
        copy_state(root.state, rows[row].state, rules.STATE_WORDS)
        count = list_moves(work, root)
        for slot in range(count):
            sheet.moves[row, slot] = work.moves[0, slot]
        # The root comes last, when its children's values are in the table.
        for slot in range(0 if all_moves else count, count + 1):
            node = make_child(work, root, slot) if slot < count else root
            value = kernels.solve(work, node)
            if slot < count:
                sheet.move_values[row, slot] = node.sign * value
            sheet.values[row] = value
        if not work.halted:
            sheet.counts[row] = count
    finish(work, 0)
