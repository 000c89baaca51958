"""Running jobs on Dask distributed, which moves them, retries them and replaces lost workers."""

import contextlib
import time
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from games.base.contract import Game
from games.base.errors import InputError, SolverError
from solver.binding.binding import Binding
from solver.binding.sending import SentGame
from solver.core.table import Table
from solver.db.building import store_layers
from solver.db.endgames import checked_level, endgames_of
from solver.engine.distributed.jobs import Answer, Equipment, Job, Worker
from solver.engine.resources import Resources
from solver.support.cluster.connecting import reporting_failure, submit
from solver.support.cluster.versions import check_workers
from solver.support.memory import parse_size
from solver.support.watch import checked_threads

Kept = TypeVar("Kept")

_CENSUS_SECONDS = 1.0  # Between two requests for the list of workers.
_POLL_SECONDS = 0.2  # Between a task's two looks at its stop event.


def new_stop() -> str:
    """The name of an event for tasks to poll, since Dask cannot cancel one that is running."""
    return f"solver-stop-{uuid.uuid4().hex}"


def set_stop(client: Any, stop: str) -> None:
    with contextlib.suppress(Exception):  # The cluster is gone, and its tasks with it.
        from distributed import Event

        Event(stop, client).set()


# Sending a game to a worker, and what runs there.


class Remote:
    """A game and its equipment, in a form that can be sent to a worker."""

    def __init__(self, game: Game, equipment: Equipment) -> None:
        table, database, threads = equipment
        if isinstance(table, Table):
            raise InputError("each worker has its own table, so give a size and not a Table")
        self._equipment = Equipment(
            None if table is None else parse_size(table),
            None if database is None else checked_level(game, database),
            None if threads is None else checked_threads(threads),
        )
        self._game = SentGame(game)

    def keep(self, make: Callable[[Binding, Resources, int], Kept]) -> Kept:
        """On a worker: the result of ``make``, which is reused until another game comes."""
        kept: Kept = self._game.keep(_equip, make, self._equipment)
        return kept


def _equip(game: Game, make: Callable[[Binding, Resources, int], Kept], given: Equipment) -> Kept:
    from distributed import get_worker

    binding, threads = Binding(game), given.threads or get_worker().state.nthreads
    store = partial(_store_endgames, game)
    return make(binding, Resources(binding, given.table, given.database, threads, store), threads)


def _store_endgames(game: Game, level: int, ceiling: int) -> None:
    """One of a host's workers builds a layer while the others wait, and then all map it."""
    with contextlib.suppress(SolverError):  # With no room on disk, each builds it in memory.
        store_layers(endgames_of(game), level, ceiling, checked_threads(None), progress=False)


class Stop:
    """A task's view of its stop event. Each look is a network message, so it looks seldom."""

    def __init__(self, name: str, *, is_shared: bool = False) -> None:
        from distributed import Event

        self._is_shared = is_shared  # If other tasks poll the event too, it must stay set.
        self._event, self._next_poll = Event(name), time.monotonic() + _POLL_SECONDS

    def is_set(self) -> bool:
        if time.monotonic() < self._next_poll:
            return False
        self._next_poll = time.monotonic() + _POLL_SECONDS
        is_set = bool(self._event.is_set())
        if is_set and not self._is_shared:
            self._event.clear()
        return is_set


def do_job(remote: Remote, job: Job, stop: str) -> Answer:
    return remote.keep(Worker).do(job, Stop(stop))


class ClusterRunner:
    """A ``Runner`` on Dask. A job's worker is only a preference, since workers may be lost."""

    def __init__(self, client: Any, remote: Remote) -> None:
        self._client, self._remote = client, remote
        self._stops: dict[Future[Answer], str] = {}
        self._workers: list[Hashable] = []
        self._next_census = 0.0

    def compile(self) -> None:
        """Each worker compiles when its first job comes."""

    def workers(self) -> list[Hashable]:
        if time.monotonic() >= self._next_census:
            with reporting_failure():
                known, self._workers = self._workers, [*self._client.nthreads()]
                if joined := [worker for worker in self._workers if worker not in known]:
                    check_workers(self._client, joined)
            self._next_census = time.monotonic() + _CENSUS_SECONDS
        return self._workers

    def start(self, job: Job, worker: Hashable) -> Future[Answer]:
        stop = new_stop()
        preference = {"workers": [worker], "allow_other_workers": True} if worker else {}
        running = submit(self._client, do_job, self._remote, job, stop, **preference)
        self._stops = {each: name for each, name in self._stops.items() if not each.done()}
        self._stops[running] = stop
        return running

    def cancel(self, running: Future[Answer]) -> None:
        if stop := self._stops.pop(running, None):
            set_stop(self._client, stop)
