"""Solving a whole array of states in compiled code, on threads that share a table and database."""

import operator
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State
from games.base.errors import InputError
from solver import kernels
from solver.binding.binding import Binding
from solver.core import rules
from solver.core.nodes import finish, list_moves, make_child
from solver.core.workspace import NO_LIMIT, RUNNING, Workspace
from solver.engine.distributed.cluster import Remote, Stop, connect, new_stop, set_stop, submit
from solver.engine.distributed.jobs import Equipment
from solver.engine.resources import Resources
from solver.graph.position_sets import Rows, row_type
from solver.jit.intrinsics import copy_state, fetch_add
from solver.jit.records import Words
from solver.support.watch import COMPILING, SEARCHING, Watch, parallel_map
from solver.tools.label.inputs import Inputs

_BLOCK_CELLS = 1 << 21
_FIRST_ROUND_NODES = 1 << 17
_PENDING = -1

_SHARES, _MAX_A_SHARE = 256, 20_000
_TICK = 0.1


class Findings(NamedTuple):
    """Each state's value and number of moves, then all those moves and their values, in order."""

    values: NDArray[Any]
    counts: Words
    moves: Words
    move_values: NDArray[Any]


def joined(parts: list[Findings]) -> Findings:
    empty = Findings(*np.zeros((len(Findings._fields), 0), np.int64))
    return Findings(*map(np.concatenate, zip(empty, *parts, strict=True)))


def by_state(findings: Findings) -> Iterator[list[int]]:
    """Each state's value and then its moves', or nothing if a stop came before it was labelled."""
    move_values = iter(findings.move_values.tolist())
    for value, count in zip(findings.values.tolist(), findings.counts.tolist(), strict=True):
        yield [] if count == _PENDING else [value, *islice(move_values, count)]


class Labeller:
    """Labels states of one game. It keeps its table and database from one call to the next."""

    def __init__(self, binding: Binding, resources: Resources, threads: int) -> None:
        self._game, self._binding, self._resources = binding.game, binding, resources
        self._busy = threading.Lock()
        self._workspaces = [self._binding.workspace(self._resources.table) for _ in range(threads)]

    @property
    def nodes(self) -> int:
        return sum(int(work["nodes"]) for work in self._workspaces)

    def label(self, states: State, all_moves: bool, watch: Watch) -> tuple[Findings, int]:
        """The findings for valid states, and the nodes searched. After a stop they are partial."""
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
            return joined(parts), self.nodes - nodes_before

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
        watch.report = lambda: (before + int((sheet.counts != _PENDING).sum()), f"of {total:,}")
        while len(todo := np.flatnonzero(sheet.counts == _PENDING)) and not watch.stopped:
            self._grow(states[todo[:256]], total / (1 + before + len(states) - len(todo)), watch)
            cursor = np.zeros(1, np.int64)
            jobs = (
                partial(kernel, w, rows, todo, cursor, sheet, all_moves) for w in self._workspaces
            )
            list(parallel_map(operator.call, jobs, len(self._workspaces)))
        is_move = np.arange(self._game.max_moves) < sheet.counts[:, None]
        return sheet._replace(moves=sheet.moves[is_move], move_values=sheet.move_values[is_move])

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


def _blank_sheet(rows: int, max_moves: int) -> Findings:
    """Findings with room for every move."""
    return Findings(*np.full((2, rows), _PENDING), *np.zeros((2, rows, max_moves), np.int64))


def _label(
    work: Workspace,
    rows: Rows,
    todo: Words,
    cursor: NDArray[np.int64],
    sheet: Findings,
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


# On a Dask cluster, each task gives a share of the states to its worker's ``Labeller``.


def label_on_cluster(
    cluster: Any, game: Game, inputs: Inputs, equipment: Equipment, all_moves: bool, watch: Watch
) -> tuple[Findings, int]:
    if game.repetition:
        raise InputError(f"{game.name} has a repetition rule, so it is labelled without a cluster")
    remote, count = Remote(game, equipment), len(inputs.states)
    shares = np.array_split(inputs.states, max(1, min(count, _SHARES), count // _MAX_A_SHARE))
    with connect(cluster) as client:
        running, stop = list[Future[tuple[Findings, int]]](), new_stop()
        watch.unit, watch.report = "tasks", lambda: (sum(each.done() for each in running), "")

        def await_all() -> None:
            for each in running:
                while not watch.stopped and not wait([each], _TICK).done:
                    pass
                each.result(0)

        try:
            for share in shares:
                running.append(submit(client, _label_share, remote, share, all_moves, stop))
            watch.run(await_all)
        except BaseException:
            set_stop(client, stop)
            client.cancel([vars(each)["task"] for each in running])
            raise
    findings, nodes = zip(*(each.result() for each in running), strict=True)
    return joined([*findings]), sum(nodes)


def _label_share(remote: Remote, states: State, all_moves: bool, stop: str) -> tuple[Findings, int]:
    labeller, watch = remote.keep(Labeller), Watch(stop=Stop(stop, is_shared=True))
    return watch.run(lambda: labeller.label(states, all_moves, watch))
