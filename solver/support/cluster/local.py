"""``--cluster local``: worker processes that only their owner can use, and that leave no files.

Loopback alone would let every user of the machine run code as the owner. So each connection needs
a TLS key that is made for this one cluster, and Dask's HTTP servers, which ask for none, never
start. Importing this needs Dask.
"""

import contextlib
import logging
import os
import shutil
import ssl
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import dask
import distributed
import filelock

from games.base.errors import SolverError

_PREFIX, _LOCK = "solver-cluster-", "in-use.lock"
# On one machine, whatever Dask spends on watching itself comes out of the search.
_LESS_BOOKKEEPING = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.worker.memory.monitor-interval": "5s",
}


class _WithoutHttp:
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        pass


class _Scheduler(_WithoutHttp, distributed.Scheduler):  # type: ignore[misc]
    pass


class _Worker(_WithoutHttp, distributed.Worker):  # type: ignore[misc]
    pass


class _Socket(ssl.SSLSocket):
    """Python 3.14 leaves one connection's error in OpenSSL's queue, where it fails the rest."""

    def send(self, *arguments: Any) -> int:
        with self._clearing_errors():
            return super().send(*arguments)

    def read(self, *arguments: Any) -> bytes:
        with self._clearing_errors():
            return super().read(*arguments)

    @contextlib.contextmanager
    def _clearing_errors(self) -> Iterator[None]:
        try:
            yield
        except ConnectionError:
            with contextlib.suppress(ssl.SSLError):  # Python empties the queue as it refuses this.
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("none such")
            raise


class _Security(distributed.Security):  # type: ignore[misc]
    def get_connection_args(self, role: str) -> Any:
        return _with_own_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> Any:
        return _with_own_sockets(super().get_listen_args(role))


def _with_own_sockets(options: dict[str, Any]) -> dict[str, Any]:
    options["ssl_context"].sslsocket_class = _Socket
    return options


@contextlib.contextmanager
def local_cluster(workers: int, databases: Iterable[Path]) -> Iterator[Any]:
    security = _new_key()
    private = {"host": "127.0.0.1", "protocol": "tls://", "security": security, "dashboard": False}
    with (
        _scratch_folder() as scratch,
        dask.config.set(_LESS_BOOKKEEPING | {"temporary-directory": str(scratch)}),
    ):
        _link_databases(cache := scratch / "databases", databases)
        options = private | {
            "worker_class": _Worker,
            "nthreads": 1,
            "memory_limit": 0,  # Dask must not pause a worker for its large table.
            "silence_logs": logging.CRITICAL,
            "env": {"SOLVER_CACHE_DIR": str(cache)},
        }
        worker = {"cls": distributed.Nanny, "options": options}
        with distributed.SpecCluster(
            scheduler={"cls": _Scheduler, "options": private | {"port": 0}},
            workers=dict.fromkeys(range(workers), worker),
            worker=worker,
            security=security,
            silence_logs=logging.CRITICAL,
        ) as cluster:
            yield cluster


def _new_key() -> Any:
    try:
        return _Security.temporary()
    except ImportError:
        raise SolverError(
            "a local cluster needs cryptography to keep other users out: "
            "pip install cryptography, or this package's cluster extra"
        ) from None


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """A private folder. If this process is killed, the lock tells the next one to remove it."""
    _remove_abandoned()
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        filelock.FileLock(Path(folder, _LOCK)),
    ):
        yield Path(folder)


def _remove_abandoned() -> None:
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with contextlib.suppress(OSError):  # It is in use, or it has just gone.
            if _is_mine(lock.parent):
                filelock.FileLock(lock).acquire(blocking=False).lock.release()
                shutil.rmtree(lock.parent)


def _is_mine(folder: Path) -> bool:
    """On Windows each user has a temporary folder of their own."""
    return not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()


def _link_databases(folder: Path, databases: Iterable[Path]) -> None:
    """Give the workers the user's stored files. A file that they write replaces only its link."""
    for file in databases:
        link = folder / file.parent.name / file.name
        link.parent.mkdir(parents=True, exist_ok=True)
        try:
            link.symlink_to(file)
        except OSError:  # Windows keeps symbolic links for administrators.
            with contextlib.suppress(OSError):
                link.hardlink_to(file)
