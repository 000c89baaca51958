"""Compiled functions on disk: one file for each fingerprint, in Numba's own serialisation.

This and ``folding.py`` are the modules that rely on Numba's internals. A file that cannot be read
or written costs a compilation and nothing more.
"""

import contextlib
import hashlib
import os
import pickle
import tempfile
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import compiler, serialize
from numba.core.runtime import rtsys

MOST_FILES = 500
_DIGEST_BYTES = hashlib.sha256().digest_size


def directory() -> Path:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(root, "exact-game-solver", "kernels")


def load(dispatcher: Any, fingerprint: str) -> bool:
    """Give ``dispatcher`` its stored machine code, if a whole copy is there."""
    path = directory() / f"{fingerprint}.kernel"
    try:
        stored = path.read_bytes()
    except OSError:
        return False
    digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    if digest != hashlib.sha256(payload).digest():
        return False
    rtsys.initialize(dispatcher.targetctx)
    try:
        result = compiler.CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(payload))
    except (ImportError, AttributeError):  # It names a module or a type that has since moved.
        return False
    dispatcher.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
    dispatcher.add_overload(result)
    with contextlib.suppress(OSError):
        path.touch()  # Pruning spares the recently used.
    return True


def compile_and_save(dispatcher: Any, argument_types: tuple[Any, ...], fingerprint: str) -> None:
    dispatcher.compile(argument_types)
    (result,) = dispatcher.overloads.values()
    # Recursion between different argument types leaves an unresolved symbol, which crashes the
    # next process to load it (numba#6061). A dynamic global is an address in this process.
    if result.library.has_dynamic_globals or ".numba.unresolved$" in result.library.get_llvm_str():
        return
    payload = serialize.dumps(result._reduce())
    with contextlib.suppress(OSError):
        _write(directory() / f"{fingerprint}.kernel", hashlib.sha256(payload).digest() + payload)
        for path in sorted(directory().iterdir(), key=os.path.getmtime)[:-MOST_FILES]:
            path.unlink()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        file.write(content)
    os.replace(file.name, path)
