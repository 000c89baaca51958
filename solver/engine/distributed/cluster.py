"""Running jobs on Dask distributed, which moves them, retries them and replaces lost workers."""

import contextlib
import dataclasses
import os
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from games.base.catalog import load_built_in
from games.base.contract import Game, Notation
from games.base.errors import InputError, LimitError, SolverError
from games.base.text import quoted, whole_number
from solver.binding.binding import Binding
from solver.core.table import Table
from solver.db.building import store_layers
from solver.db.endgames import checked_level, endgames_of
from solver.engine.distributed.jobs import Answer, Equipment, Job, Worker
from solver.engine.distributed.versions import (
    check_scheduler,
    check_workers,
    require_same,
    versions_here,
)
from solver.engine.resources import Resources
from solver.jit.compiler import self_contained
from solver.support.memory import parse_size
from solver.support.watch import MAX_THREADS, checked_threads

Outcome = TypeVar("Outcome")
Kept = TypeVar("Kept")

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 1.0  # Between two requests for the list of workers.
_POLL_SECONDS = 0.2  # Between a task's two looks at its stop event.


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise SolverError(
            "a cluster needs Dask: pip install 'dask[distributed]', or this package's cluster extra"
        ) from None
    return distributed


@contextlib.contextmanager
def connect(cluster: Any) -> Iterator[Any]:
    """A client for ``local``, ``local:WORKERS``, an address or a scheduler file; or the user's."""
    with contextlib.ExitStack() as stack:
        with warnings.catch_warnings():  # Dask's own table of versions. Ours takes one line.
            warnings.filterwarnings("ignore", "Mismatched versions")
            client = cluster if isinstance(cluster, _dask().Client) else _open(cluster, stack)
        with _reporting_failure():
            check_workers(client)
            check_scheduler(client)
        yield client


def _open(cluster: object, stack: contextlib.ExitStack) -> Any:
    if not isinstance(cluster, str) or not cluster.strip():
        raise InputError(f"a cluster is local, an address or a Dask Client, not {quoted(cluster)}")
    kind, _, number = cluster.partition(":")
    where = {"scheduler_file" if cluster.endswith(".json") else "address": cluster}
    if kind == "local":
        from solver.engine.distributed.local_cluster import local_cluster

        workers = whole_number(number or checked_threads(None), "the workers", 1, MAX_THREADS)
        where = {"address": stack.enter_context(local_cluster(workers))}
    elif cluster.endswith(".json") and not os.path.isfile(cluster):
        raise InputError(f"there is no scheduler file {quoted(cluster)}")
    try:
        client = _dask().Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a scheduler at {quoted(cluster)}: {quoted(error)}"
        ) from None
    return stack.enter_context(client)


def submit(
    client: Any, function: Callable[..., Outcome], *arguments: Any, **options: Any
) -> Future[Outcome]:
    """Dask's future as an ordinary one, with the cluster's failures in one line."""
    outcome: Future[Outcome] = Future()

    def settle(task: Any) -> None:
        try:
            outcome.set_result(task.result())
        except SolverError as error:
            outcome.set_exception(error)
        except BaseException as error:
            outcome.set_exception(_failure(error))

    with _reporting_failure():
        task = client.submit(function, *arguments, pure=False, retries=2, **options)
    task.add_done_callback(settle)
    outcome.task = task  # type: ignore[attr-defined]  # Dask forgets a task that nobody holds.
    return outcome


def new_stop() -> str:
    """The name of an event for tasks to poll, since Dask cannot cancel one that is running."""
    return f"solver-stop-{uuid.uuid4().hex}"


def set_stop(client: Any, stop: str) -> None:
    with contextlib.suppress(Exception):  # The cluster is gone, and its tasks with it.
        _dask().Event(stop, client).set()


@contextlib.contextmanager
def _reporting_failure() -> Iterator[None]:
    try:
        yield
    except SolverError:
        raise
    except Exception as error:
        raise _failure(error) from error


def _failure(error: BaseException) -> LimitError:
    return LimitError(f"the cluster failed ({type(error).__name__}: {quoted(error)})")


# Sending a game to a worker, and what runs there.

_kept: dict[object, Any] = {}
_keeping = threading.Lock()


class Remote:
    """A game and its equipment, in a form that can be sent to a worker.

    A built-in game goes by name. A user's is pickled with every helper that it calls, so that
    workers need no copy of its file.
    """

    def __init__(self, game: Game, equipment: Equipment) -> None:
        table, database, threads = equipment
        if isinstance(table, Table):
            raise InputError("each worker has its own table, so give a size and not a Table")
        self._equipment = Equipment(
            None if table is None else parse_size(table),
            None if database is None else checked_level(game, database),
            None if threads is None else checked_threads(threads),
        )
        hooks = {name: hook for name, hook in vars(game).items() if callable(hook)}
        self._identity = Binding(game).digest(), self._equipment
        self._versions = versions_here()
        self._game: str | bytes = game.name
        if not _is_built_in(game):
            import cloudpickle

            whole: dict[str, Any] = {name: self_contained(hook) for name, hook in hooks.items()}
            bare = dataclasses.replace(
                game, **whole, notation=Notation(), heuristics={}, weighted={}
            )
            self._game = cloudpickle.dumps(bare)

    def keep(self, make: Callable[[Binding, Resources, int], Kept]) -> Kept:
        """On a worker: the result of ``make``, which is reused until another game comes."""
        from distributed import get_worker

        with _keeping:
            if (make, self._identity) not in _kept:
                # Dask may give a task to a worker that has joined since the last check.
                require_same(f"the worker {get_worker().address}", versions_here(), self._versions)
                _kept.clear()
                sent, (table, database, threads) = self._game, self._equipment
                game = load_built_in(sent) if isinstance(sent, str) else pickle.loads(sent)
                binding, threads = Binding(game), threads or get_worker().state.nthreads
                resources = Resources(
                    binding, table, database, threads, partial(_store_endgames, game)
                )
                _kept[make, self._identity] = make(binding, resources, threads)
            return _kept[make, self._identity]  # type: ignore[no-any-return]


def _is_built_in(game: Game) -> bool:
    with contextlib.suppress(SolverError):
        return Binding(load_built_in(game.name)).digest() == Binding(game).digest()
    return False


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
            with _reporting_failure():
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
