"""Writing files whole or not at all."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from games.base.atomic import partial_beside, replacing
from games.base.errors import InputError
from games.base.text import quoted

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Rejection:
    """A line of a file that was left out."""

    line: int
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a user's output. An old file is replaced atomically, once the block has succeeded.

    A symbolic link is followed. A pipe, a device or standard output is written as it stands.
    """
    with _write_errors(path):
        if (descriptor := _standard_stream(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as file:
                yield file
        elif _is_stream(path):
            with open(path, "wb") as file:
                yield file
        else:
            with replacing(_replaceable(path)) as file:
                yield file


def check_writable(path: PathLike) -> None:
    """Call this before long work. It leaves no new file, and does not change an old one."""
    with _write_errors(path):
        # A pipe is not opened, because closing it would tell its reader that all was over.
        if _standard_stream(path) is None and not _is_stream(path):
            partial = partial_beside(_replaceable(path))
            partial.touch(exist_ok=False)
            partial.unlink()


@contextlib.contextmanager
def _write_errors(path: PathLike) -> Iterator[None]:
    """Turn a failure to write ``path`` into one line."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"cannot write {quoted(path)}: that is not a path")
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {quoted(path)}: {error.strerror or error}") from None


def _standard_stream(path: PathLike) -> int | None:
    """The descriptor of standard output or error, if the path leads to where it goes."""
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.stat(path)  # Windows numbers no pipe or device, so all look the same.
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


def _is_stream(path: PathLike) -> bool:
    """Whether a path is a pipe, a device or an open descriptor, which a rename would not reach."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    return Path(path).parent == Path("/dev/fd") or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def _replaceable(path: PathLike) -> Path:
    """The file behind any links. A rename ignores write protection, so that is tested here."""
    if os.fspath(path).endswith((os.sep, "/")):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    target = Path(os.path.realpath(path))
    with contextlib.suppress(FileNotFoundError):
        os.close(os.open(target, os.O_WRONLY))
    return target
