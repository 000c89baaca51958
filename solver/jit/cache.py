"""Compiled code on disk: one checksummed file for each fingerprint, in a private folder.

Whatever goes wrong here costs a compilation and nothing more.
"""

import contextlib
import functools
import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from games.base.atomic import replacing

MAX_FILES = 10_000  # Some 200 MB.
_DIGEST_BYTES = hashlib.sha256().digest_size


def directory() -> Path:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(root, "exact-game-solver", "kernels")


def load(fingerprint: str) -> Any:
    """What was saved, or ``None`` unless a whole copy is there."""
    path, code = directory() / f"{fingerprint}.kernel", None
    with contextlib.suppress(Exception):
        stored = path.read_bytes()
        digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if digest == hashlib.sha256(payload).digest():
            code = pickle.loads(payload)
            path.touch()  # Pruning spares the recently used.
    return code


def save(fingerprint: str, code: object) -> None:
    folder, payload = directory(), pickle.dumps(code)
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The checksum catches what a power cut damages, so there is no need to wait for the disk.
        with replacing(folder / f"{fingerprint}.kernel", mode=0o600, is_durable=False) as file:
            file.write(hashlib.sha256(payload).digest() + payload)
        _prune_once(folder)


def once(name: str, check: Callable[[], None]) -> None:
    """Run a check that raises if it fails, unless it has passed under this name before."""
    passed = directory() / name
    if not os.path.exists(passed):
        check()
        with contextlib.suppress(OSError):
            passed.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            passed.touch()


@functools.cache
def _prune_once(folder: Path) -> None:
    if len(os.listdir(folder)) > MAX_FILES:
        for path in sorted(folder.iterdir(), key=os.path.getmtime)[: -MAX_FILES // 2]:
            path.unlink()
