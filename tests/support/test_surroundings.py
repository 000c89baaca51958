"""Closed pipes, narrow locales, clashing names, and systems and processors unlike this one."""

import mmap
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

from solver.db import store
from solver.support import memory
from solver.support.watch import Watch, checked_threads

from helpers import ROOT, run_python, start_python

COMMAND = ("-m", "solver")


@pytest.mark.parametrize(
    "arguments",
    [
        (*COMMAND, "--help"),
        (*COMMAND, "games"),
        ("scripts/enumerate_blotto.py",),
        ("scripts/benchmark.py", "--list"),
    ],
)
def test_a_closed_pipe_ends_quietly(arguments):
    with start_python(*arguments) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode in (141, -13)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_gets_one_line():
    with open("/dev/full", "w") as full:
        command = [sys.executable, *COMMAND, "games"]
        ended = subprocess.run(command, cwd=ROOT, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)


def test_an_ascii_locale(tmp_path):
    options = {"PYTHONIOENCODING": "ascii", "SOLVER_CACHE_DIR": tmp_path / "café"}
    assert "caf?" in run_python(*COMMAND, "db", "list", **options)


@pytest.mark.parametrize("name", ["games.py", "games/__init__.py"])
def test_a_users_own_games_module(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("raise SystemExit('the wrong games')")
    assert "kalah" in run_python(*COMMAND, "games", cwd=tmp_path)
    _, errors = start_python("-c", "import solver", cwd=tmp_path).communicate()
    assert f"{tmp_path / 'games'}" in errors and errors.endswith("rename it\n")


def test_an_unwritable_output_is_refused_before_the_work(command, tmp_path):
    solving = ("blotto", "solve", "--units", 3, "--weights", "1,2")
    assert "cannot write" in command.error(*solving, "--output", tmp_path / "no" / "plans.csv")


def test_without_the_calls_that_only_linux_has(monkeypatch, tmp_path):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.delattr(psutil, "RLIMIT_AS", raising=False)
    for name in ("MADV_HUGEPAGE", "MAP_PRIVATE"):
        monkeypatch.delattr(mmap, name, raising=False)
    monkeypatch.setattr(memory, "_CONTAINER", tmp_path / "absent")
    for cores, threads in [(3, 3), (None, 1)]:
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        assert checked_threads(None) == threads
    assert memory.free_memory() > 0
    pages = memory.allocate(size := 4 * memory.MB, "a test").view(np.int8)
    assert len(pages) == size and pages.ctypes.data % mmap.PAGESIZE == 0 and not pages.any()
    pages[-1], header = 7, store.Header(store.Subject("a", "b", 1), 0, size, size)
    store.write(tmp_path / "layer", header, pages, Watch())
    assert np.array_equal(store.read(tmp_path / "layer", header, Watch()), pages)


def test_a_containers_memory_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "_CONTAINER", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 300\nshmem 100\nfile 500\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert memory.free_memory() == 600
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.free_memory() > memory.MB


def test_benchmarks_run_without_wait4(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    monkeypatch.delattr(os, "wait4", raising=False)
    from benchmarks import processes

    assert processes.run(sys.executable, "-c", "print(7)").output == "7\n"


GENERIC = """
import numba, numpy as np
from games.base import bits
from solver.jit import numba_internals
from solver.jit.compiler import compile_function
from solver.db.kalah.transpose import LANES, TILE, transpose_tile

def everything(a, b, out, strip, sources):
    out[0], out[1], out[2] = bits.popcount(a), bits.lowest_bit(a), bits.bit_length(a)
    out[3], out[4], out[5] = bits.bit(b & 63), bits.shift_right(a, b & 63), bits.swap_bytes(a)
    out[6], out[7] = bits.extract(a, b), bits.select(a < b, a, b)
    transpose_tile(strip, sources, 0)

chance = np.random.default_rng(0)
tile = chance.integers(-128, 128, (LANES, TILE), np.int8)
sources = tile.ctypes.data + TILE * np.arange(LANES)
found, wanted = ((np.zeros(8, np.int64), np.zeros((TILE, LANES), np.int8)) for _ in "ab")
compiled = compile_function(everything, [*map(numba.typeof, (0, 0, *found, sources))])
words = [0, -1, -(2**63), *chance.integers(-(2**63), 2**63, 5).tolist()]
for a in words:
    for b in words:
        compiled(a, b, *found, sources)
        everything(a, b, *wanted, sources)
        assert (found[0] == wanted[0]).all() and (found[1] == tile.T).all()
print(numba_internals.has_feature("bmi2"))
"""


def test_a_generic_processor_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    options = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": tmp_path / "file" / "cache"}
    assert run_python("-c", GENERIC, **options) == "False\n"
