"""The threads that work on one proof.

Every answer comes from the leader. Helpers put the same questions to the same root, and are of
use only through what they leave in the shared table.
"""

from collections.abc import Callable
from concurrent.futures import wait
from functools import partial

import numba
import numpy as np

from games.errors import RulesError
from games.game import State
from games.position import Position
from solver.engine.binding import NO_LIMIT, Binding, equip, set_past, set_root
from solver.engine.entries import FOLLOW, NARROW, OPEN, advance
from solver.engine.resources import Resources
from solver.steps.control import MARKS
from solver.steps.halts import OUT_OF_NODES
from solver.steps.workspace import Node, Workspace, deepens
from solver.watch import Watch, start_thread

_SOLO_NODES = 1 << 14  # Starting threads would take longer than a search this small.
_FIRST_GROWTH = 1 << 17
_GRACE_NODES = 1 << 14


class Team:
    def __init__(self, binding: Binding, resources: Resources, threads: int) -> None:
        self._binding, self._resources = binding, resources
        # Most of a deepening proof's work ends undecided, which leaves helpers nothing to share.
        self._threads = 1 if deepens(binding.game) else threads
        self.leader = binding.workspace(resources.table)
        self._members = [self.leader]
        self._marks = np.zeros(MARKS, np.int64)
        self._next_growth = _FIRST_GROWTH
        self._advance: Callable[[Workspace, int, int, int], None] | None = None
        self._position: Position | None = None
        self.root: Node = self.leader.tree[0, 0]

    @property
    def nodes(self) -> int:
        """The nodes of every search so far."""
        return sum(int(work["nodes"]) for work in self._members)

    @property
    def bounds(self) -> tuple[int, int]:
        return int(self.root["lower"]), int(self.root["upper"])

    def compile(self) -> None:
        if self._advance is None:
            self._advance = self._binding.compile(advance, *[numba.int64] * 3)

    def open(self, position: Position) -> None:
        """Make a position the root, with the bounds that the game gives it."""
        self._position = position
        set_root(self.leader, position)
        self._run(self.leader, OPEN, 0, 0)

    def narrow(self, alpha: int, beta: int, watch: Watch, most_nodes: int = NO_LIMIT // 4) -> None:
        """Close the root's bounds, as far as they lie between ``alpha`` and ``beta``."""
        limit = self.nodes + most_nodes

        def attempt(nodes: int) -> bool:
            left = limit - self.nodes
            return left > 0 and self._narrow_together(alpha, beta, min(nodes, left), watch)

        self._equip(self.leader)
        if self._lead(NARROW, alpha, beta, min(_SOLO_NODES, most_nodes), watch.stop_address):
            self._persist(attempt, watch)

    def follow(self, value: int, most_moves: int, watch: Watch) -> list[tuple[State, int]]:
        """The positions and moves of a line that keeps ``value``, cut short if time is."""
        leader = self.leader
        self._equip(leader)
        self._persist(lambda n: self._lead(FOLLOW, value, most_moves, n, watch.stop_address), watch)
        if watch.stopped and not leader.line_length:  # The table nearly always holds the move.
            leader.base.stop[0] = 0
            self._lead(FOLLOW, value, 1, _GRACE_NODES, leader.base.stop.ctypes.data)
        slots, states, moves = leader.path, leader.tree["state"], leader.moves
        slots = [0, *slots[1 : leader.line_length + 1].tolist()]
        return [(states[ply, slots[ply]], moves[ply, slot]) for ply, slot in enumerate(slots[1:])]

    def _persist(self, attempt: Callable[[int], bool], watch: Watch) -> None:
        """Repeat an attempt until it does not run out of nodes, with more memory each time."""
        resources = self._resources
        while True:
            if resources.can_grow and self.nodes >= self._next_growth:
                resources.grow(self.nodes, self._root_level(), watch)
                self._next_growth = 2 * self.nodes
                for work in self._members:
                    self._equip(work)
            if not attempt(self._next_growth - self.nodes if resources.can_grow else NO_LIMIT // 2):
                return

    def _narrow_together(self, alpha: int, beta: int, nodes: int, watch: Watch) -> bool:
        while len(self._members) < self._threads:
            self._members.append(self._binding.workspace(self._resources.table))
        leader, *helpers = self._members
        self._marks[...] = 0
        for work in helpers:
            self._equip(work)
            set_past(work, self._position)
            work.tree[0, 0], work.guess, work.base.stop[0] = self.root, leader.guess, 0
            work.marks = leader.marks = self._marks.ctypes.data
        running = []
        try:
            for work in helpers:
                running.append(start_thread(partial(self._run, work, NARROW, alpha, beta)))
            return self._lead(NARROW, alpha, beta, nodes // self._threads, watch.stop_address)
        finally:
            leader.marks = 0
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
        assert self._advance is not None
        self._advance(work, task, alpha, beta)

    def _equip(self, work: Workspace) -> None:
        table, database = self._resources.table, self._resources.database
        layers = database.layers if database else ()
        if work.base.table is not table or len(work.base.layers) != len(layers):
            equip(work, table, layers)

    def _root_level(self) -> int:
        endgames = self._binding.game.endgames
        with np.errstate(over="ignore"):
            return int(endgames.level(self.root["state"])) if endgames else 0
