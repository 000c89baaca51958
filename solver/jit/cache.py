"""Compiled functions on disk: one checksummed file for each fingerprint.

Whatever goes wrong here, with a file or with Numba's serialisation, costs a compilation and
nothing more.
"""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

import platformdirs

from solver.jit import numba_internals

MAX_FILES = 500
_DIGEST_BYTES = hashlib.sha256().digest_size


def directory() -> Path:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(root, "exact-game-solver", "kernels")


def load(dispatcher: Any, fingerprint: str) -> bool:
    """Give ``dispatcher`` its stored machine code, if a whole copy is there."""
    path = directory() / f"{fingerprint}.kernel"
    with contextlib.suppress(Exception):
        stored = path.read_bytes()
        digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if digest == hashlib.sha256(payload).digest():
            numba_internals.restore(dispatcher, payload)
            path.touch()  # Pruning spares the recently used.
    return bool(dispatcher.signatures)


def save(dispatcher: Any, fingerprint: str) -> None:
    with contextlib.suppress(Exception):
        if payload := numba_internals.serialise(dispatcher):
            digest = hashlib.sha256(payload).digest()
            _write(directory() / f"{fingerprint}.kernel", digest + payload)
            for path in sorted(directory().iterdir(), key=os.path.getmtime)[:-MAX_FILES]:
                path.unlink()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    os.replace(file.name, path)
