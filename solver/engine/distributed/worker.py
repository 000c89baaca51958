"""Doing jobs in this process, with a table and a database that last from one to the next."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import cached_property
from typing import Any

import numba
import numpy as np

from games.base.position import Position
from solver.core import rules
from solver.core.binding import Binding
from solver.core.nodes import finish, list_candidates, make_child
from solver.core.ordering import enqueue, queued_child
from solver.core.probing import apply_bounds, prefetch_entry, probe
from solver.core.values import add_distance
from solver.core.workspace import RUNNING, Workspace
from solver.engine.distributed.messages import Answer, Job
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.jit.records import Words
from solver.support.watch import COMPILING, Signal, Watch, start_thread


class Worker:
    """It is also the ``Runner`` for a solve with no cluster."""

    def __init__(self, binding: Binding, resources: Resources, threads: int) -> None:
        self._binding, self._resources = binding, resources
        self._team = Team(binding, resources, threads)
        self._busy = threading.Lock()
        self._stops: dict[Future[Answer], threading.Event] = {}

    def compile(self) -> Callable[..., Any]:
        self._team.compile()
        return self._survey

    @cached_property
    def _survey(self) -> Callable[..., Any]:
        return self._binding.compile(_survey, numba.int64[:, ::1])

    def do(self, job: Job, stop: Signal) -> Answer:
        watch = Watch(stop=stop)
        with self._busy:
            return watch.run(lambda: self._answer(job, watch))

    def _answer(self, job: Job, watch: Watch) -> Answer:
        with watch.doing(COMPILING):
            survey = self.compile()
        start, team, nodes_before = time.perf_counter(), self._team, self._team.nodes
        self._resources.prepare(watch)
        team.open(Position(self._binding.game, job.state, job.history))
        line, children = list[int](), np.zeros((self._binding.game.max_moves, 3), np.int64)
        if job.line_length:
            line = [
                int(move) for _, move in team.principal_variation(job.beta, job.line_length, watch)
            ]
        else:
            team.close_bounds(job.alpha, job.beta, watch, job.max_nodes)
        lower, upper = team.bounds
        ran_too_long = max(lower, job.alpha) < min(upper, job.beta) and not watch.stopped
        count = survey(team.leader, children) if ran_too_long else 0
        if ran_too_long and not count:  # A finished game cannot be split, and takes a node or two.
            team.close_bounds(job.alpha, job.beta, watch)
            lower, upper = team.bounds
        nodes, seconds = team.nodes - nodes_before, time.perf_counter() - start
        return Answer(lower, upper, nodes, seconds, children[:count].tolist(), line)

    def places(self) -> list[Hashable]:
        return ["here"]

    def start(self, job: Job, place: Hashable) -> Future[Answer]:
        stop = threading.Event()
        running = start_thread(lambda: self.do(job, stop))
        self._stops = {running: stop}
        return running

    def cancel(self, running: Future[Answer]) -> None:
        self._stops[running].set()


def _survey(work: Workspace, children: Words) -> int:
    """Write the root's candidate moves in order, each with what is known of its child."""
    root = work.tree[0, 0]
    work.halted = RUNNING
    prefetch_entry(work, root)
    probe(work, root)
    count = list_candidates(work, root)
    for slot in range(count):
        child = make_child(work, root, slot)
        apply_bounds(child)
        # Below a root, one return to it is a draw. That is not true of the child by itself.
        if not rules.REPETITION_DRAWS:
            prefetch_entry(work, child)
            probe(work, child)
        enqueue(work, root, child, slot)
    for place in range(count):
        child = queued_child(work, root, place)
        children[place, 0] = work.moves[0, child.slot]
        children[place, 1], children[place, 2] = (
            add_distance(child.lower, -1),
            add_distance(child.upper, -1),
        )
    return finish(work, count)
