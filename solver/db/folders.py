"""Where stored databases live: a folder for each, which one process at a time may change."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import platformdirs

from games.base.errors import LimitError
from solver.db.container import PARTIAL_SUFFIX, SUFFIX, Subject
from solver.support.memory import format_size

_LOCK = "solverdb.lock"
_ADVICE = "SOLVER_CACHE_DIR moves the databases"


def root() -> Path:
    if chosen := os.environ.get("SOLVER_CACHE_DIR"):
        return Path(os.path.expanduser(chosen)).absolute()
    return Path(platformdirs.user_cache_dir(), "exact-game-solver", "databases")


def folder_of(subject: Subject) -> Path:
    return root() / re.sub(r"\W+", "-", f"{subject.kind} {subject.rules} v{subject.rules_version}")


def layer_path(folder: Path, level: int) -> Path:
    return folder / f"layer-{level:03}{SUFFIX}"


def in_cache() -> list[Path]:
    """The folder of every database."""
    return [path for path in _contents(root()) if os.path.isdir(path) and own_files(path)]


def finished_files(path: Path) -> list[Path]:
    return _files(path, SUFFIX)


def own_files(path: Path) -> list[Path]:
    """The finished files, and those that a build is writing or was killed while writing."""
    return _files(path, SUFFIX) + _files(path, PARTIAL_SUFFIX)


def disk_use(path: Path) -> int:
    total = 0
    for file in own_files(path):
        with contextlib.suppress(OSError):  # A running build has just renamed it.
            total += file.stat().st_size
    return total


def require_disk(folder: Path, size: int, what: str) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise LimitError(
            f"{what} needs {format_size(size)} of disk in {folder}, "
            f"and only {format_size(free)} is free; {_ADVICE}"
        )


@contextlib.contextmanager
def changing(folder: Path, on_busy: Callable[[], None]) -> Iterator[None]:
    """Have a folder to oneself. If another process has it, call ``on_busy`` and then wait."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / _LOCK)
        try:
            held = lock.acquire(blocking=False)
        except filelock.Timeout:
            on_busy()
            held = lock.acquire()
        with held:
            for abandoned in _files(folder, PARTIAL_SUFFIX):
                abandoned.unlink(missing_ok=True)
            yield
    except OSError as error:
        raise LimitError(f"cannot write in {folder}: {error.strerror}; {_ADVICE}") from None


def discard_if_empty(folder: Path) -> None:
    if not own_files(folder):
        with contextlib.suppress(OSError):  # The user's own files keep the folder.
            (folder / _LOCK).unlink(missing_ok=True)
            folder.rmdir()


def _files(path: Path, suffix: str) -> list[Path]:
    """Those in a folder, or else the file itself."""
    candidates = _contents(path) or [path]
    return [file for file in candidates if file.suffix == suffix and os.path.isfile(file)]


def _contents(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (OSError, ValueError):
        return []
