"""The store: a folder for each database, of files that hold a page of header and then a payload.

A file is written whole under another name and then renamed, and never changes afterwards. So a
reader needs no lock. ``docs/internals/formats.md`` gives the layout.
"""

import contextlib
import io
import mmap
import os
import re
import shutil
import struct
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import filelock
import numpy as np
import platformdirs
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh3_128_digest

from games.base.atomic import replacing
from games.base.errors import LimitError, SolverError
from solver.core.layers import EXACT
from solver.support.memory import MB, allocate, format_size
from solver.support.watch import Watch

Payload = NDArray[np.int8]

FORMAT = 3  # The newest, which only a bundle has. A packed layer has 2, and any other file 1.
HEADER_BYTES = 4096
SUFFIX, PARTIAL_SUFFIX, FRONTIER_SUFFIX = ".solverdb", ".solverdb-partial", ".solverdb-frontier"

# Every later format must keep the magic, the version and the header's checksum where they are.
# That is how a newer file is told from a damaged one.
_MAGIC = b"SOLVERDB"
_FIELDS = struct.Struct("<8sIIQQQ16s32s1024sI")
_CHECKED_BYTES = HEADER_BYTES - 16

_CHUNK = 32 * MB  # Little enough to answer Ctrl-C in between.
_WORTH_MAPPING = MB  # Each mapping holds a file descriptor.
_WORTH_WAITING_FOR = 32 * MB
_WORTH_PINNING = 128 * MB  # On Windows, a mapped file can be neither replaced nor removed.
_IN_USE = 32  # Windows' ERROR_SHARING_VIOLATION.

_LOCK = "solverdb.lock"
_ADVICE = "SOLVER_CACHE_DIR moves the databases"


class Unusable(SolverError):
    """A file cannot be trusted. The message is a predicate, such as "is cut short"."""

    def __init__(self, predicate: str, path: Path | None = None) -> None:
        super().__init__(predicate)
        self.path = path


class TooNew(Unusable):
    """A file is sound as far as can be told, but a later version wrote it."""


class Unreadable(Unusable):
    """A file may well be sound, but the system does not give it up."""


class Subject(NamedTuple):
    """What a database is about. All of its files agree on this."""

    kind: str
    rules: str
    rules_version: int


class Header(NamedTuple):
    subject: Subject
    level: int
    entries: int
    size: int
    """The bytes in the payload."""
    limit: int = EXACT
    """Of a packed layer."""
    is_bundle: bool = False
    """See ``bundles.py``."""


class _Stopped(Exception):
    """The watch stopped a write, so the file is not whole."""


def write(path: Path, header: Header, payload: Payload | list[Payload], watch: Watch) -> None:
    """Put a whole file at ``path``. After a stop or an error, nothing has changed."""
    pieces = payload if isinstance(payload, list) else [payload]
    partial = path.with_name(f"{path.stem}-{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    checksum = xxh3_128()
    with contextlib.suppress(_Stopped), replacing(path, partial) as file:
        file.seek(HEADER_BYTES)
        for chunk in (chunk for piece in pieces for chunk in _chunks(piece, watch)):
            checksum.update(chunk)
            file.write(chunk)
        if watch.stopped:
            raise _Stopped
        file.seek(0)
        file.write(_pack(header, checksum.digest()))


def read_header(path: Path) -> Header:
    """The header of a file that has the right length. The payload is not looked at."""
    with _opened(path) as file:
        return _unpack(file)[0]


def read(
    path: Path,
    expected: Header,
    watch: Watch,
    *,
    may_be_replaced: bool = False,
    is_lazy: bool = False,
) -> Payload | None:
    """A file's checked payload, read-only and, if large, mapped. ``None`` after a stop.

    If it ``is_lazy``, a payload that would take a while to check is left to the caller.
    """
    with _opened(path) as file:
        header, stored_checksum = _unpack(file)
        require_match(header, expected)
        is_mapped = _is_worth_mapping(header.size, may_be_replaced)
        is_lazy &= header.size > _WORTH_WAITING_FOR
        is_mapped |= is_lazy
        payload = _mapped(file, is_lazy) if is_mapped else _copied(file, header.size, watch)
    if is_lazy:
        return payload
    checksum = xxh3_128()
    for chunk in _chunks(payload, watch):
        checksum.update(chunk)
    if watch.stopped:
        return None
    if checksum.digest() != stored_checksum:
        raise Unusable("is damaged: its contents fail their checksum")
    return payload


def require_match(header: Header, expected: Header) -> None:
    if header.subject != expected.subject:
        kind, rules, version = header.subject
        raise Unusable(f"is for other rules: {kind} of {rules}, version {version}")
    if header != expected:
        raise Unusable(
            f"is out of place: it holds {header.entries:,} entries of level {header.level}"
        )


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with open(path, "rb") as file:
            yield file
    except FileNotFoundError:
        raise Unusable("is missing") from None
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None


def _pack(header: Header, checksum: bytes) -> bytes:
    (kind, rules, version), *numbers, limit, is_bundle = header
    file_format, limit = (3 if is_bundle else 1, 0) if limit == EXACT else (2, limit)
    fields = _FIELDS.pack(
        _MAGIC, file_format, version, *numbers, checksum, kind.encode(), rules.encode(), limit
    )
    page = fields.ljust(_CHECKED_BYTES, b"\0")
    return page + xxh3_128_digest(page)


def _unpack(file: BinaryIO) -> tuple[Header, bytes]:
    """The header and the payload's checksum."""
    page = file.read(HEADER_BYTES)
    if not _MAGIC.startswith(page[: len(_MAGIC)]):
        raise Unusable("is damaged, or is not a database file")
    if len(page) < HEADER_BYTES:
        raise Unusable("is cut short")
    if xxh3_128_digest(page[:_CHECKED_BYTES]) != page[_CHECKED_BYTES:]:
        raise Unusable("is damaged: its header fails its checksum")
    _, file_format, version, level, entries, size, checksum, *texts, limit = _FIELDS.unpack_from(
        page
    )
    if file_format > FORMAT:
        raise TooNew(f"is in the newer format {file_format}, and this version reads {FORMAT}")
    if excess := os.fstat(file.fileno()).st_size - HEADER_BYTES - size:
        raise Unusable("is too long" if excess > 0 else "is cut short")
    kind, rules = (text.rstrip(b"\0").decode(errors="replace") for text in texts)
    subject = Subject(kind, rules, version)
    return Header(subject, level, entries, size, limit or EXACT, file_format == 3), checksum


def _is_worth_mapping(size: int, may_be_replaced: bool) -> bool:
    if sys.platform == "win32":
        return size >= _WORTH_PINNING and not may_be_replaced
    return size >= _WORTH_MAPPING


def _copied(file: io.BufferedReader, size: int, watch: Watch) -> NDArray[np.int8]:
    payload = allocate(size, "a stored database").view(np.int8)
    for chunk in _chunks(payload, watch):
        file.readinto(chunk)
    payload.flags.writeable = False
    return payload


def _mapped(file: BinaryIO, is_sparse: bool) -> NDArray[np.int8]:
    pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    # Linux then reads the file into huge pages, which makes both loading and probing faster.
    if hasattr(mmap, "MADV_HUGEPAGE") and not is_sparse:
        with contextlib.suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.int8, offset=HEADER_BYTES)


def _chunks(payload: NDArray[np.int8], watch: Watch) -> Iterator[memoryview]:
    """The payload, cut at round offsets of the file so that no huge page is split."""
    for start in range(-HEADER_BYTES, len(payload), _CHUNK):
        if watch.stopped:
            return
        yield payload[max(0, start) : start + _CHUNK].data


# Folders. One process at a time may change each.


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


def finished_in_cache() -> list[Path]:
    return [file for folder in in_cache() for file in finished_files(folder)]


def finished_files(path: Path) -> list[Path]:
    return _files(path, SUFFIX)


def own_files(path: Path) -> list[Path]:
    """The finished files, and those that a build is writing, or has left to go on from."""
    return _files(path, SUFFIX) + _files(path, FRONTIER_SUFFIX) + _files(path, PARTIAL_SUFFIX)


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
def changing(folder: Path, on_busy: Callable[[], None] | None) -> Iterator[None]:
    """Lock a folder. If another process has it, call ``on_busy`` and wait, or else refuse."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / _LOCK)
        try:
            held = lock.acquire(blocking=False)
        except filelock.Timeout:
            if on_busy is None:
                raise LimitError(f"a build is running in {folder}; stop it first") from None
            on_busy()
            held = lock.acquire()
        with held:
            for abandoned in _files(folder, PARTIAL_SUFFIX):
                abandoned.unlink(missing_ok=True)
            yield
    except OSError as error:
        if getattr(error, "winerror", None) == _IN_USE:
            raise LimitError(f"a program is using {error.filename}; end it first") from None
        raise LimitError(f"cannot write in {folder}: {error.strerror}; {_ADVICE}") from None


def discard_if_empty(folder: Path) -> None:
    if not own_files(folder):
        with contextlib.suppress(OSError):  # The user's own files keep the folder.
            (folder / _LOCK).unlink(missing_ok=True)
            folder.rmdir()


def _files(path: Path, suffix: str) -> list[Path]:
    """The files with a suffix in a folder. If ``path`` is a file, it stands for itself."""
    candidates = _contents(path) or [path]
    return [file for file in candidates if file.suffix == suffix and os.path.isfile(file)]


def _contents(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (OSError, ValueError):
        return []
