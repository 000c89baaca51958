"""A specialised build is made once, whatever becomes of the runs that ask for it."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import filelock
import psutil
import pytest

from solver.jit import backend, builder, cache

from helpers import run_python

# Its builder says when it is at work, and then waits to be let go.
ASKER = """
import subprocess, sys
from solver.jit import builder

SLOW = '''
import os, pathlib, time
from solver.jit import backend, cache
def optimise_together(*job):
    (cache.directory() / f"{os.getpid()}.pid").touch()
    while not (cache.directory() / "go").exists():
        time.sleep(0.01)
    return "built"
backend.optimise_together = optimise_together
'''
run = subprocess.check_output
subprocess.check_output = lambda line, **how: run([*line[:2], SLOW + line[2]], **how)
builder.build_elsewhere(builder.Job(sys.argv[1] or None, None, [], ""))
"""
JOB = builder.Job("slow", None, [], "")

needs_groups = pytest.mark.skipif(sys.platform == "win32", reason="it kills a process group")


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (kernels := cache.directory()).mkdir(parents=True)
    yield kernels
    (kernels / "go").touch()


@pytest.fixture
def optimise(monkeypatch):
    monkeypatch.setattr(backend, "optimise_together", mock := Mock(return_value="built here"))
    return mock


def eventually(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def orphan(name, folder):
    """A builder at work, whose asker's whole process group has been killed."""
    with subprocess.Popen([sys.executable, "-c", ASKER, name], start_new_session=True) as asker:
        (file,) = eventually(lambda: [*folder.glob("*.pid")])
        process = psutil.Process(int(file.stem))
        os.killpg(asker.pid, signal.SIGKILL)
    return process


@needs_groups
def test_a_later_run_adopts_the_build_of_one_that_was_killed(folder, optimise):
    orphan("slow", folder)
    with ThreadPoolExecutor() as pool:
        later = pool.submit(builder.build, JOB)
        (folder / "go").touch()
    assert later.result() == "built" and not optimise.called


@needs_groups
def test_a_builder_ends_with_its_asker_if_enough_others_are_left(folder):
    with contextlib.ExitStack() as locks:
        for place in range(builder.MAX_ORPHANS):
            locks.enter_context(filelock.FileLock(folder / f"orphan-{place}.lock"))
        process = orphan("slow", folder)
        eventually(lambda: has_ended(process))
    assert cache.load("slow") is None


@needs_groups
def test_a_build_that_cannot_be_cached_ends_with_its_asker(folder):
    process = orphan("", folder)
    eventually(lambda: has_ended(process))


@needs_groups
def test_a_dead_builders_lock_costs_nothing(folder, optimise, monkeypatch):
    monkeypatch.setattr(builder, "_LONGEST_WAIT", -1)  # For ever.
    orphan("slow", folder).kill()
    assert builder.build(JOB) == cache.load("slow") == "built here"


def test_runs_that_overlap_build_once(optimise):
    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        units = pool.map(lambda _: (together.wait(), builder.build(JOB))[1], range(4))
    assert {*units} == {"built here"} and optimise.call_count == 1


def test_a_lock_that_cannot_be_had_only_costs_a_build(folder, optimise, monkeypatch):
    monkeypatch.setattr(builder, "_LONGEST_WAIT", 0)
    with filelock.FileLock(folder / "slow.lock"):
        assert builder.build(JOB) == "built here"
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(folder / "slow.kernel"))  # It is no folder.
    assert builder.build(JOB) == "built here"


def test_a_builder_starts_without_numba():
    script = "import sys, solver.jit.builder; print(*sys.modules)"
    assert "numba" not in run_python("-c", script).split()
