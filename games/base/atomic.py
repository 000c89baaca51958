"""Writing a file whole or not at all. It lies this low so that every layer can use it."""

import contextlib
import functools
import os
import stat
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def replacing(
    target: Path, partial: Path | None = None, *, mode: int = 0o666, is_durable: bool = True
) -> Iterator[BinaryIO]:
    """Write ``partial``, then rename it to ``target``. After an exception nothing has changed.

    An old file's permissions are kept, and a new one gets ``mode`` less the umask. Without
    ``is_durable`` nothing waits for the disk, so a power cut may leave the file damaged.
    """
    partial = partial or partial_beside(target)
    try:
        with open(partial, "xb", opener=functools.partial(os.open, mode=mode)) as file:
            _copy_permissions(target, partial)
            yield file
            if is_durable:
                _sync(file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _sync(file: BinaryIO) -> None:
    """Wait until the contents would outlast a power cut."""
    file.flush()
    os.fsync(file.fileno())
    if sys.platform == "darwin":  # There, fsync leaves them in the drive's own cache.
        import fcntl

        with contextlib.suppress(OSError):  # Network file systems refuse.
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)


def partial_beside(target: Path) -> Path:
    """An unused name in the same folder, since a rename cannot cross file systems."""
    return target.with_name(f".solver-{uuid.uuid4().hex}.partial")


def _copy_permissions(old: Path, new: Path) -> None:
    """As far as this user and this file system allow."""
    if not old.exists():
        return
    status = old.stat()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with contextlib.suppress(PermissionError):
        new.chmod(stat.S_IMODE(status.st_mode))
