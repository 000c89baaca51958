"""Running a program, or a Python function, in a fresh process whose peak memory is its own."""

import json
import os
import pickle
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from benchmarks.suite import Contestant, Failed, Measurement, Missing

Outcome = TypeVar("Outcome")
Job = Callable[[], Measurement]

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_checkout: ContextVar[Sequence[str]] = ContextVar("checkout", default=())


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_bytes: int

    def number_after(self, label: str) -> str:
        if match := re.search(rf"{label}[ =]+([-\d.:]+)", self.output):
            return match[1]
        raise Failed(f"it printed no {label!r}")


def run(
    *command: object,
    feed: str | bytes = "",
    cwd: Path | str = "",
    patience: float = threading.TIMEOUT_MAX,
    **environment: str,
) -> Finished:
    """Run a program in an empty folder, where it finds no opening book and no stored database.

    One that must find what an earlier run wrote gets a ``cwd`` instead. After ``patience``
    seconds it is killed.
    """
    with TemporaryDirectory() as folder:
        given, output, errors = (Path(folder, name) for name in ("input", "output", "errors"))
        given.write_bytes(feed.encode() if isinstance(feed, str) else feed)
        own = {
            "SOLVER_CACHE_DIR": folder,
            "PYTHONPATH": os.pathsep.join([*_checkout.get(), *sys.path]),
        }
        with given.open() as stdin, output.open("w") as stdout, errors.open("w") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(
                [_in_checkout(str(each)) for each in command],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd or folder,
                env={**os.environ, **own, **environment},
            )
            (alarm := threading.Timer(patience, process.kill)).start()
            try:
                peak_bytes = _wait(process)
            finally:
                alarm.cancel()
            seconds = time.perf_counter() - start
        if seconds >= patience:
            raise Missing(f"unfinished after {seconds:.0f} s, in {peak_bytes / 2**30:.1f} GB")
        if process.returncode:
            last_words = errors.read_text(errors="replace").strip().splitlines()[-1:]
            raise Failed(": ".join([f"status {process.returncode}", *last_words]))
        return Finished(output.read_text(), seconds, peak_bytes)


def _wait(process: subprocess.Popen[bytes]) -> int:
    """Wait for the end, and return the peak memory, which ``Popen.wait`` throws away."""
    try:
        if not hasattr(os, "wait4"):  # Windows keeps no account of a process that has ended.
            process.wait()
            return 0
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        process.kill()
        process.wait()
        raise
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss * _RSS_UNIT


def call(*jobs: Job) -> Measurement:
    """Do the jobs in one new interpreter, and return the last one's measurement.

    A job is a module's function, or a ``partial`` of one.
    """
    command = sys.executable, "-m", "benchmarks.child"
    # A job is timed without its compiling.
    finished = run(*command, feed=pickle.dumps(jobs), SOLVER_SPECIALISE_AFTER="0")
    fields = json.loads(finished.output.splitlines()[-1])
    return Measurement(**fields | {"peak_bytes": finished.peak_bytes})


def ours(job: Job, *, warm_up: Job, threads: int = 1) -> Contestant:
    """This project as a contestant. ``warm_up`` is a small job that needs the same machine code.

    It runs once in a process of its own, so that the compiler's memory is not counted, and again
    before each job, so that loading the code is not timed.
    """
    name = "solver" if threads == 1 else f"solver, {threads} threads"
    return Contestant(
        name, partial(call, warm_up, job), prepare=partial(call, warm_up), is_ours=True
    )


def from_checkout(folder: Path, contestant: Contestant) -> Contestant:
    """One of our contestants, with the code of another commit. That must have the same suite."""

    def there(step: Callable[[], Outcome]) -> Outcome:
        token = _checkout.set([str(folder), str(folder / "scripts")])
        try:
            return step()
        finally:
            _checkout.reset(token)

    name = contestant.name.replace("solver", "baseline", 1)
    return Contestant(name, partial(there, contestant.measure), partial(there, contestant.prepare))


def _in_checkout(path: str) -> str:
    """A baseline's own copy of a file in ``scripts/``, if it has one. Ours may need a newer API."""
    given, own = Path(path.rpartition(".py")[0] + ".py"), Path(__file__).parents[1]
    if not (checkout := _checkout.get()) or not given.is_relative_to(own):
        return path
    twin = Path(checkout[-1], given.relative_to(own))
    return path.replace(str(given), str(twin)) if twin.is_file() else path


def checkout_name() -> str:
    """Whose code is being run, for a contestant that keeps files between its runs."""
    return "baseline" if _checkout.get() else "solver"
