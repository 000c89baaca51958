"""Running a proof's kernels on this machine's threads.

Every result comes from the leader. Helpers search the same root with the same windows, and are of
use only through what they leave in the shared table: see ``core/parallel.py``. A search runs for a
number of nodes at a time, and in between the table and the database may grow.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from functools import partial

import numba
import numpy as np

from games.base.contract import State
from games.base.errors import RulesError
from games.base.position import Position
from solver import kernels
from solver.binding.binding import Binding, past_of, set_root
from solver.core.nodes import finish
from solver.core.parallel import CLAIMS_SIZE
from solver.core.probing import open_root, prefetch_entry, probe_proof
from solver.core.workspace import (
    NO_LIMIT,
    OUT_OF_NODES,
    RUNNING,
    Node,
    Workspace,
    needs_horizon,
    set_past,
)
from solver.engine.lines import principal_variation
from solver.engine.resources import Resources
from solver.support.watch import COMPILING, Watch, start_thread

_SOLO_NODES = 1 << 14  # Starting threads would take longer than a search this small.
_FIRST_GROWTH = 1 << 17
_GRACE_NODES = 1 << 14

_OPEN, _PROBE, _CLOSE_BOUNDS, _FIND_LINE = range(4)


def _run_task(work: Workspace, task: int, first: int, second: int) -> None:
    """Call a kernel on the root, with two numbers. One entry point means one compilation."""
    root = work.tree[0, 0]
    work.halted = RUNNING
    if task == _OPEN:
        open_root(work, root)
    elif task == _PROBE:
        prefetch_entry(work, root)
        probe_proof(work, root)
    elif task == _CLOSE_BOUNDS:
        kernels.close_bounds(work, root, first, second)
    else:
        principal_variation(work, root, first, second)
    finish(work, task)


class Team:
    """A ``Prover`` that keeps its table, database and workspaces from one proof to the next."""

    def __init__(self, binding: Binding, resources: Resources, threads: int) -> None:
        self.binding, self._resources = binding, resources
        # Most of a deepening proof's work ends undecided, which leaves helpers nothing to share.
        self.threads = 1 if needs_horizon(binding.game) else threads
        self.leader = binding.workspace(resources.table)
        self._members = [self.leader]
        self._claims = np.zeros(CLAIMS_SIZE, np.int64)
        self._next_growth = _FIRST_GROWTH
        self._compiled: Callable[[Workspace, int, int, int], None] | None = None
        self._past: Sequence[State] = ()
        self._busy = threading.Lock()
        self.root: Node = self.leader.tree[0, 0]

    @property
    def nodes(self) -> int:
        """The nodes of every search so far."""
        return sum(int(work["nodes"]) for work in self._members)

    @property
    def bounds(self) -> tuple[int, int]:
        return int(self.root["lower"]), int(self.root["upper"])

    def compile(self) -> None:
        if self._compiled is None:
            self._compiled = self.binding.compile(_run_task, *[numba.int64] * 3)
            if self.binding.runs_as_python:  # A helper would lock out the leader, and its clock.
                self.threads = 1

    def equipped(self) -> Workspace:
        """The leader's workspace, with the table and the database, for other kernels to use."""
        self._resources.equip(self.leader)
        self.leader.node_limit, self.leader.forgets_history = NO_LIMIT, 0
        return self.leader

    def aside(self) -> "Team":
        """A new team that is as ready as this one, for work that must leave no trace here."""
        team = Team(self.binding, self._resources.aside(), self.threads)
        team._compiled = self._compiled
        return team

    @contextlib.contextmanager
    def ready(self, watch: Watch) -> Iterator[None]:
        with self._busy:
            with watch.doing(COMPILING):
                self.compile()
            watch.start_clock()
            self._resources.prepare(watch)
            yield

    def open(self, position: Position) -> None:
        """Make a position the root, with the bounds that the game gives it."""
        self._past = past_of(position)
        set_root(self.leader, position)
        self._run(self.leader, _OPEN, 0, 0)

    def known_of(self, position: Position) -> tuple[int, int]:
        """The bounds that the game, the table and the database give. It becomes the root."""
        self.open(position)
        self._run(self.leader, _PROBE, 0, 0)
        return self.bounds

    def positions_met(self) -> list[State]:
        """Those that searches have left in the tree, from the deepest."""
        tree = self.leader["tree"]
        depth = np.argmin(tree["ply"][1:, 0] > 0)  # Every node makes its first child.
        nodes = tree[depth:0:-1]
        return [*nodes["state"][nodes["ply"] > 0]]

    def close_bounds(
        self, alpha: int, beta: int, watch: Watch, max_nodes: int = NO_LIMIT // 4
    ) -> None:
        """Close the root's bounds, as far as they lie between ``alpha`` and ``beta``."""
        limit = self.nodes + max_nodes

        def attempt(nodes: int) -> bool:
            left = limit - self.nodes
            return left > 0 and self._search_together(alpha, beta, min(nodes, left), watch)

        self._resources.equip(self.leader)
        if self._lead(_CLOSE_BOUNDS, alpha, beta, min(_SOLO_NODES, max_nodes), watch.stop_address):
            self._persist(attempt, watch)

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        """The positions and moves of a line that keeps ``value``, cut short if time is."""
        leader = self.leader
        self._resources.equip(leader)
        self._persist(
            lambda n: self._lead(_FIND_LINE, value, max_moves, n, watch.stop_address), watch
        )
        if watch.stopped and not leader.line_length:  # The table nearly always holds the move.
            leader.base.stop[0] = 0
            self._lead(_FIND_LINE, value, 1, _GRACE_NODES, leader.base.stop.ctypes.data)
        path, states, moves = leader.path, leader["tree"]["state"], leader.moves
        slots = [0, *path[1 : leader.line_length + 1].tolist()]
        return [(states[ply, slots[ply]], moves[ply, slot]) for ply, slot in enumerate(slots[1:])]

    def _persist(self, attempt: Callable[[int], bool], watch: Watch) -> None:
        """Repeat an attempt until it does not run out of nodes, with more memory each time."""
        resources = self._resources
        while True:
            if resources.can_grow and self.nodes >= self._next_growth:
                resources.grow(self.nodes, self._root_level(), watch, self._members)
                self._next_growth = resources.next_growth(self.nodes)
            if not attempt(self._next_growth - self.nodes if resources.can_grow else NO_LIMIT // 2):
                return

    def _search_together(self, alpha: int, beta: int, nodes: int, watch: Watch) -> bool:
        while len(self._members) < self.threads:
            self._members.append(self.binding.workspace(self._resources.table))
        leader, *helpers = self._members
        self._claims[...] = 0
        for work in helpers:
            self._resources.equip(work)
            set_past(work, self._past)
            work.tree[0, 0], work.base.stop[0] = self.root, 0
            work.first_guess, work.windows = leader.first_guess, leader.windows
            work.deepening.flat_windows = leader.deepening.flat_windows
            work.claims = leader.claims = self._claims.ctypes.data
        running = []
        try:
            for work in helpers:
                running.append(start_thread(partial(self._run, work, _CLOSE_BOUNDS, alpha, beta)))
            return self._lead(_CLOSE_BOUNDS, alpha, beta, nodes // self.threads, watch.stop_address)
        finally:
            leader.claims = 0
            for work in helpers:
                work.base.stop[0] = 1
            wait(running)
            for helper in running:  # The leader may have had no need of the faulty position.
                if isinstance(fault := helper.exception(), RulesError):
                    raise fault

    def _lead(self, task: int, alpha: int, beta: int, nodes: int, stop: int) -> bool:
        """Run the leader for about ``nodes`` more. Returns whether those were too few."""
        leader = self.leader
        leader["stop"], leader["node_limit"] = stop, leader["nodes"] + max(1, nodes)
        leader["next_poll"] = min(leader["next_poll"], leader["node_limit"])
        self._run(leader, task, alpha, beta)
        return bool(leader["halted"] == OUT_OF_NODES)

    def _run(self, work: Workspace, task: int, alpha: int, beta: int) -> None:
        assert self._compiled is not None
        self._compiled(work, task, alpha, beta)

    def _root_level(self) -> int:
        endgames = self.binding.game.endgames
        with np.errstate(over="ignore"):
            return int(endgames.level(self.root["state"])) if endgames else 0
