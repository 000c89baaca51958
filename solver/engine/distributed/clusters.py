"""Running on Dask distributed, which moves the jobs, retries them and replaces lost workers."""

import contextlib
import logging
import os
import time
import uuid
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from importlib import import_module
from typing import Any, TypeVar

from games.base.errors import InputError, LimitError, SolverError
from games.base.text import quoted, whole_number
from solver.engine.distributed.messages import Answer, Job
from solver.engine.distributed.remote import Remote, do_job
from solver.support.watch import MAX_THREADS, checked_threads

Outcome = TypeVar("Outcome")

_CONNECT_SECONDS, _CENSUS_SECONDS = 10, 1.0
# On one machine, whatever Dask spends on watching itself comes out of the search.
_LESS_BOOKKEEPING = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.worker.memory.monitor-interval": "5s",
}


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
    dask = _dask()
    if isinstance(cluster, dask.Client):
        yield cluster
        return
    if not isinstance(cluster, str) or not cluster.strip():
        raise InputError(f"a cluster is local, an address or a Dask Client, not {quoted(cluster)}")
    with contextlib.ExitStack() as stack:
        kind, _, number = cluster.partition(":")
        where = {"scheduler_file" if cluster.endswith(".json") else "address": cluster}
        if kind == "local":
            workers = whole_number(number or checked_threads(None), "the workers", 1, MAX_THREADS)
            stack.enter_context(import_module("dask").config.set(_LESS_BOOKKEEPING))
            where = {"address": stack.enter_context(_local_cluster(dask, workers))}
        elif cluster.endswith(".json") and not os.path.isfile(cluster):
            raise InputError(f"there is no scheduler file {quoted(cluster)}")
        try:
            client = dask.Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot reach a scheduler at {quoted(cluster)}: {quoted(error)}"
            ) from None
        yield stack.enter_context(client)


def _local_cluster(dask: Any, workers: int) -> Any:
    """Everything listens on loopback. Dask must not pause a worker for its large table."""
    return dask.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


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

    try:
        task = client.submit(function, *arguments, pure=False, retries=2, **options)
    except Exception as error:
        raise _failure(error) from error
    task.add_done_callback(settle)
    outcome.task = task  # type: ignore[attr-defined]  # Dask forgets a task that nobody holds.
    return outcome


def new_stop() -> str:
    """The name of an event for tasks to poll, since Dask cannot cancel one that is running."""
    return f"solver-stop-{uuid.uuid4().hex}"


def set_stop(client: Any, stop: str) -> None:
    with contextlib.suppress(Exception):  # The cluster is gone, and its tasks with it.
        _dask().Event(stop, client).set()


def _failure(error: BaseException) -> LimitError:
    return LimitError(f"the cluster failed ({type(error).__name__}: {quoted(error)})")


class ClusterRunner:
    """A place is a worker. Naming it for a job is only a preference, since it may be lost."""

    def __init__(self, client: Any, remote: Remote) -> None:
        self._client, self._remote = client, remote
        self._stops: dict[Future[Answer], str] = {}
        self._places: list[Hashable] = []
        self._next_census = 0.0

    def compile(self) -> None:
        """Each worker compiles when its first job comes."""

    def places(self) -> list[Hashable]:
        if time.monotonic() >= self._next_census:
            try:
                self._places = [*self._client.nthreads()]
            except Exception as error:
                raise _failure(error) from error
            self._next_census = time.monotonic() + _CENSUS_SECONDS
        return self._places

    def start(self, job: Job, place: Hashable) -> Future[Answer]:
        stop = new_stop()
        preference = {"workers": [place], "allow_other_workers": True} if place else {}
        running = submit(self._client, do_job, self._remote, job, stop, **preference)
        self._stops = {each: name for each, name in self._stops.items() if not each.done()}
        self._stops[running] = stop
        return running

    def cancel(self, running: Future[Answer]) -> None:
        if stop := self._stops.pop(running, None):
            set_stop(self._client, stop)
