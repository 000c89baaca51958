"""Making a specialised build once, however many runs want it and however soon they end.

Whoever makes a build holds a lock that is named after it. Any other waits, and then finds it in the
cache. The system frees a lock when its holder dies, so the file that is left means nothing.
"""

import contextlib
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from solver.jit import backend, cache
from solver.jit.backend import Target, Unit

MAX_ORPHANS = 2
"""How many builders may work on after the runs that asked for them have ended."""

_LONGEST_WAIT = 120  # Seconds. A lock's holder may have been suspended.
_TICK, _TIME_TO_START = 0.1, 2  # A builder that has not started by then is waiting for another.

_is_building = threading.Event()


class Job(NamedTuple):
    name: str | None
    """In the cache, if it can be kept there."""
    target: Target
    units: list[Unit]
    source: str


def build(job: Job) -> Unit:
    """In this process, unless another is making it already."""
    with contextlib.ExitStack() as locks:
        if job.name:
            _lock(job.name, _LONGEST_WAIT, locks)
        unit: Unit | None = cache.load(job.name) if job.name else None
        if unit is None:
            _is_building.set()
            unit = backend.optimise_together(job.target, job.units, job.source)
            if job.name:
                cache.save(job.name, unit)
    return unit


def _lock(name: str, seconds: float, locks: contextlib.ExitStack) -> bool:
    """Whether it was had in time. A folder that allows no locks only costs a second build."""
    import filelock  # It is slow to load, and most runs find their builds in the cache.

    with contextlib.suppress(OSError, NotImplementedError):  # Its ``Timeout`` is an ``OSError``.
        cache.directory().mkdir(mode=0o700, parents=True, exist_ok=True)
        locks.enter_context(filelock.FileLock(cache.directory() / f"{name}.lock", timeout=seconds))
        return True
    return False


def build_elsewhere(job: Job) -> Unit:
    """In a new interpreter that has this one's path, beyond the reach of Ctrl-C or a hang-up."""
    path = [str.__str__(entry) for entry in sys.path if isinstance(entry, str)]  # As import does.
    script = f"import sys; sys.path[:] = {path!a}; import {__name__}; {__name__}.main()"
    with tempfile.TemporaryFile() as given:  # A pipe would be cut short if this process ended.
        pickle.dump((os.getpid(), job), given)
        given.seek(0)
        output = subprocess.check_output(
            [_interpreter(), "-c", script],
            stdin=given,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows' own way.
        )
    unit: Unit = pickle.loads(output)
    return unit


def _interpreter() -> str:
    """``sys.executable``, unless that may be a program that embeds Python or was frozen with it."""
    program = Path(sys.executable or "")
    homes = {Path(prefix).resolve() for prefix in (sys.exec_prefix, sys.base_exec_prefix)}
    folders = program.parent.resolve(), program.resolve().parent
    is_installed = any({folder, folder.parent} & homes for folder in folders)
    is_python = re.fullmatch(r"(?i)python[\d.]*[dtw]*(\.exe)?", program.name)
    if getattr(sys, "frozen", False) or not (is_installed and is_python):
        raise FileNotFoundError("there is no Python to start")
    return sys.executable


def main() -> None:
    """Take a job on standard input, and write its unit to standard output."""
    asker, job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_if_unwanted, args=(asker, job), daemon=True).start()
    unit = build(job)
    with contextlib.suppress(OSError):
        sys.stdout.buffer.write(pickle.dumps(unit))
        sys.stdout.flush()
    os._exit(0)


def _end_if_unwanted(asker: int, job: Job) -> None:
    """Once the asker has gone, only a build for the cache goes on, and only if there is room."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(asker)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_TICK)
    with contextlib.ExitStack() as locks:
        places = (_lock(f"orphan-{place}", 0, locks) for place in range(MAX_ORPHANS))
        if job.name and _is_building.wait(_TIME_TO_START) and any(places):
            threading.Event().wait()  # It keeps its place until the process ends.
    os._exit(0)
