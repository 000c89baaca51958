"""Connecting to Dask distributed, and running a task there, with any failure told in one line."""

import contextlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from games.base.errors import InputError, LimitError, SolverError
from games.base.text import quoted, whole_number
from solver.support.cluster.versions import check_scheduler, check_workers
from solver.support.watch import MAX_THREADS, checked_threads

Outcome = TypeVar("Outcome")

_CONNECT_SECONDS = 10


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise SolverError(
            "a cluster needs Dask: pip install 'dask[distributed]', or this package's cluster extra"
        ) from None
    return distributed


@contextlib.contextmanager
def connect(cluster: Any, databases: Iterable[Path] = ()) -> Iterator[Any]:
    """A client for ``local``, ``local:WORKERS``, an address or a scheduler file; or the user's.

    ``databases`` are the stored files that a local cluster's workers are to see.
    """
    with contextlib.ExitStack() as stack:
        with warnings.catch_warnings():  # Dask's own table of versions. Ours takes one line.
            warnings.filterwarnings("ignore", "Mismatched versions")
            client = (
                cluster if isinstance(cluster, _dask().Client) else _open(cluster, databases, stack)
            )
        with reporting_failure():
            check_workers(client)
            check_scheduler(client)
        yield client


def _open(cluster: object, databases: Iterable[Path], stack: contextlib.ExitStack) -> Any:
    if not isinstance(cluster, str) or not cluster.strip():
        raise InputError(f"a cluster is local, an address or a Dask Client, not {quoted(cluster)}")
    kind, _, number = cluster.partition(":")
    where = {"scheduler_file" if cluster.endswith(".json") else "address": cluster}
    if kind == "local":
        from solver.support.cluster.local import local_cluster

        workers = whole_number(number or checked_threads(None), "the workers", 1, MAX_THREADS)
        where = {"address": stack.enter_context(local_cluster(workers, databases))}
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

    with reporting_failure():
        task = client.submit(function, *arguments, pure=False, retries=2, **options)
    task.add_done_callback(settle)
    outcome.task = task  # type: ignore[attr-defined]  # Dask forgets a task that nobody holds.
    return outcome


@contextlib.contextmanager
def reporting_failure() -> Iterator[None]:
    try:
        yield
    except SolverError:
        raise
    except Exception as error:
        raise _failure(error) from error


def _failure(error: BaseException) -> LimitError:
    return LimitError(f"the cluster failed ({type(error).__name__}: {quoted(error)})")
