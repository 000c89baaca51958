"""A job, its answer, and the worker that turns one into the other.

Values are for the player to move in the job's own position.
"""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np

from games.base.contract import State
from games.base.position import Position
from solver.binding.binding import Binding
from solver.core import rules
from solver.core.nodes import finish, list_candidates, make_child
from solver.core.ordering import insert, queued_child
from solver.core.probing import apply_bounds, prefetch_entry, probe_proof
from solver.core.table import Table
from solver.core.values import add_distance
from solver.core.workspace import RUNNING, Workspace
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.jit.records import Words
from solver.support.watch import COMPILING, Signal, Watch, start_thread


class Equipment(NamedTuple):
    """What each worker is to search with, as the user gave it."""

    table: Table | int | str | None
    database: int | None
    threads: int | None


class Job(NamedTuple):
    """Close a position's bounds as far as they lie between ``alpha`` and ``beta``."""

    state: State
    history: tuple[State, ...]
    alpha: int
    beta: int
    max_nodes: int
    """A job that needs more gives up, and lists the children that it can be split into."""
    line_length: int = 0
    """If not 0, find instead a line of up to this many moves that keeps the value ``beta``."""
    is_far: bool = False
    """A far window's job gets a table to itself, lest its table moves mislead the main window."""


class Answer(NamedTuple):
    """The bounds that a job proved, and what that cost."""

    lower: int
    upper: int
    nodes: int
    seconds: float
    children: Sequence[Sequence[int]] = ()
    """If the job ran too long: each move, the most promising first, and its child's own bounds."""
    line: Sequence[int] = ()


class Runner(Protocol):
    """Some workers. Each takes one job at a time, and keeps its own transposition table."""

    def compile(self) -> object: ...

    def workers(self) -> list[Hashable]: ...

    def start(self, job: Job, worker: Hashable) -> Future[Answer]: ...

    def cancel(self, running: Future[Answer]) -> None:
        """Ask a job to end early. It still answers, with what it has."""


class Worker:
    """Does jobs in this process, with a table and a database that last from one to the next.

    With no cluster, it is also the solve's ``Runner``.
    """

    def __init__(self, binding: Binding, resources: Resources, threads: int) -> None:
        self._binding, self._resources = binding, resources
        self._team = Team(binding, resources, threads)
        self._busy = threading.Lock()
        self._stops: dict[Future[Answer], threading.Event] = {}

    def compile(self) -> Callable[..., Any]:
        self._team.compile()
        return self._list_children

    @cached_property
    def _list_children(self) -> Callable[..., Any]:
        return self._binding.compile(_list_children, numba.int64[:, ::1])

    def do(self, job: Job, stop: Signal) -> Answer:
        watch = Watch(stop=stop)
        with self._busy:
            return watch.run(lambda: self._answer(job, watch))

    def _answer(self, job: Job, watch: Watch) -> Answer:
        with watch.doing(COMPILING):
            list_children = self.compile()
        start = time.perf_counter()
        self._resources.prepare(watch)
        team = self._team.aside() if job.is_far else self._team
        nodes_before = team.nodes
        team.open(Position(self._binding.game, job.state, job.history))
        line, children = list[int](), np.zeros((self._binding.game.max_moves, 3), np.int64)
        if job.line_length:
            steps = team.principal_variation(job.beta, job.line_length, watch)
            line = [int(move) for _, move in steps]
        else:
            team.close_bounds(job.alpha, job.beta, watch, job.max_nodes)
        lower, upper = team.bounds
        ran_too_long = max(lower, job.alpha) < min(upper, job.beta) and not watch.stopped
        count = list_children(team.leader, children) if ran_too_long else 0
        if ran_too_long and not count:  # A finished game cannot be split, and takes a node or two.
            team.close_bounds(job.alpha, job.beta, watch)
            lower, upper = team.bounds
        nodes, seconds = team.nodes - nodes_before, time.perf_counter() - start
        return Answer(lower, upper, nodes, seconds, children[:count].tolist(), line)

    def workers(self) -> list[Hashable]:
        return ["here"]

    def start(self, job: Job, worker: Hashable) -> Future[Answer]:
        stop = threading.Event()
        running = start_thread(lambda: self.do(job, stop))
        self._stops = {running: stop}
        return running

    def cancel(self, running: Future[Answer]) -> None:
        self._stops[running].set()


def _list_children(work: Workspace, children: Words) -> int:
    """Write the root's candidate moves, best first, each with its child's bounds. Count them."""
    root = work.tree[0, 0]
    work.halted = RUNNING
    prefetch_entry(work, root)
    probe_proof(work, root)
    count = list_candidates(work, root)
    for slot in range(count):
        child = make_child(work, root, slot)
        apply_bounds(child)
        # The table counts a return to this root as a draw, which it is not in the child's own job.
        if not rules.REPETITION_DRAWS:
            prefetch_entry(work, child)
            probe_proof(work, child)
        priority = rules.priority(root.state, work.moves[0, slot], child.state)
        insert(work, root, child, slot, priority)
    plies = -1 if rules.IS_WIN_LOSS else 0  # A child counts a win's distance from itself.
    for rank in range(count):
        child = queued_child(work, root, rank)
        children[rank, 0] = work.moves[0, child.slot]
        children[rank, 1] = add_distance(child.lower, plies)
        children[rank, 2] = add_distance(child.upper, plies)
    return finish(work, count)
