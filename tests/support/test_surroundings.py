"""Closed pipes, narrow locales, clashing names, and systems and processors unlike this one."""

import mmap
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from solver.db import store
from solver.engine.distributed import checkpoint
from solver.support import cgroups, files, memory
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
    monkeypatch.setattr(cgroups, "_PROCESS", tmp_path / "absent")
    for cores, threads in [(3, 3), (None, 1)]:
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        assert checked_threads(None) == threads
    assert memory.free_memory() > 0
    pages = memory.allocate(size := 4 * memory.MB, "a test").view(np.int8)
    assert len(pages) == size and pages.ctypes.data % mmap.PAGESIZE == 0 and not pages.any()
    pages[-1], header = 7, store.Header(store.Subject("a", "b", 1), 0, size, size)
    store.write(tmp_path / "layer", header, pages, Watch())
    assert np.array_equal(store.read(tmp_path / "layer", header, Watch()), pages)


V2 = "/ {}/v2 rw shared:9 - cgroup2 cgroup2 rw"
V1_MEMORY = "/ {}/memory rw - cgroup cgroup rw,memory"
V1_CPU = "/ {}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct"
UNLIMITED = 2**63 - 4096
CONTAINERS = {
    "v2": (
        "0::/",
        [V2, "/ /mnt rw - tmpfs  rw"],
        {
            "v2/memory.max": 1000,
            "v2/memory.stat": "anon 300\nshmem 100\nfile 500",
            "v2/cpu.max": "150000 100000",
        },
        (600, 2),
    ),
    "v2, where siblings have used most of a parent's memory": (
        "0::/slice/job/step",
        [V2],
        {
            "v2/slice/memory.max": 5000,
            "v2/slice/memory.stat": "anon 4800",
            "v2/slice/cpu.max": "800000 100000",
            "v2/slice/job/memory.max": 1000,
            "v2/slice/job/cpu.max": "300000 100000",
            "v2/slice/job/step/memory.max": "max",
            "v2/slice/job/step/cpu.max": "max 100000",
            "v2/slice/other/memory.max": 1,
        },
        (200, 3),
    ),
    "v1, beside an empty v2": (
        "4:memory:/slurm/job\n2:cpu,cpuacct:/batch\n1:name=systemd:/\n0::/",
        [V2, V1_MEMORY, V1_CPU],
        {
            "memory/slurm/memory.limit_in_bytes": 1000,
            "memory/slurm/memory.stat": "rss 1\nshmem 2\ntotal_rss 300\ntotal_shmem 100",
            "memory/slurm/job/memory.limit_in_bytes": UNLIMITED,
            "cpu,cpuacct/cpu.cfs_quota_us": -1,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "cpu,cpuacct/batch/cpu.cfs_quota_us": 5000,
            "cpu,cpuacct/batch/cpu.cfs_period_us": 100000,
        },
        (600, 1),
    ),
    "v1, with only the container's own branch mounted": (
        "4:memory:/docker/a\\x2db/inner",
        ["/docker/a\\134x2db" + V1_MEMORY[1:], "/elsewhere" + V1_MEMORY[1:]],
        {"memory/inner/memory.stat": "hierarchical_memory_limit 700\ntotal_rss 200"},
        (500, 16),
    ),
    "v2, throttled before it is killed": (
        "0::/",
        [V2],
        {"v2/memory.max": 1000, "v2/memory.high": 700, "v2/memory.stat": "anon 300"},
        (400, 16),
    ),
    "over the limit": ("0::/", [V2], {"v2/memory.max": 9, "v2/memory.stat": "anon 10"}, (0, 16)),
    "no limit": ("0::/", [V2], {"v2/memory.max": "max", "v2/cpu.max": "max 1000"}, (10**6, 16)),
}


@pytest.mark.parametrize("case", CONTAINERS)
def test_a_containers_limits(case, monkeypatch, tmp_path):
    groups, mounts, tree, limits = CONTAINERS[case]
    mountinfo = "\n".join("36 27 0:32 " + mount.format(tmp_path) for mount in mounts)
    for name, content in {"cgroup": groups, "mountinfo": mountinfo, **tree}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "_PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**6))
    assert (memory.free_memory(), checked_threads(None)) == limits
    assert checked_threads(20) == 20


CLOSED_ON_WINDOWS = """
import errno, io, os, shutil, stat, sys
sys.path.insert(0, "scripts")
from pipes import end_with_the_reader
from solver.cli import main

class Closed(io.FileIO):
    def write(self, data):
        if stat.S_ISFIFO(os.fstat(1).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")
        return len(data)

sys.stdout, sys.platform = io.TextIOWrapper(io.BufferedWriter(Closed(1, "w"))), "win32"
"""


@pytest.mark.parametrize(
    "program",
    [
        "sys.exit(main(['--help']))",
        "end_with_the_reader(); print('a line')",
        "end_with_the_reader(); print('a line', flush=True)",
    ],
)
def test_a_closed_pipe_as_windows_reports_it(program):
    process = start_python("-c", CLOSED_ON_WINDOWS + program)
    assert (process.communicate()[1], process.returncode) == ("", 141)


@pytest.mark.parametrize(
    ("size", "may_be_replaced", "is_mapped"),
    [(0, False, False), (9000, False, False), (20_000, False, True), (20_000, True, False)],
)
def test_what_windows_maps(size, may_be_replaced, is_mapped, monkeypatch, tmp_path):
    payload = np.random.default_rng(0).integers(-128, 128, size, np.int8)
    header = store.Header(store.Subject("a", "b", 1), 0, size, size)
    store.write(path := tmp_path / "layer", header, payload, Watch())
    monkeypatch.setattr(sys, "platform", "win32")
    for name, value in {"_WORTH_MAPPING": 1, "_CHUNK": 8192, "_WORTH_PINNING": 10_000}.items():
        monkeypatch.setattr(store, name, value)
    found = store.read(path, header, Watch(), may_be_replaced=may_be_replaced)
    assert np.array_equal(found, payload) and not found.flags.writeable
    assert (str(path) in [file.path for file in psutil.Process().open_files()]) == is_mapped


def test_macos_is_asked_to_empty_the_drives_cache(monkeypatch, tmp_path):
    synced, target = [], tmp_path / "file"

    def refuse(descriptor, command):
        synced.append((command, os.fstat(descriptor).st_size, target.exists()))
        raise OSError("as a network file system does")

    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=refuse, F_FULLFSYNC=51))
    monkeypatch.setattr(sys, "platform", "darwin")
    with files.writing(target) as file:
        file.write(b"whole")
    assert synced == [(51, 5, False)] and target.read_bytes() == b"whole"
    with checkpoint._connect(tmp_path / "checkpoint") as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_with_too_old_a_python(tmp_path):
    def make(*arguments):
        command = ["make", "--no-print-directory", "-f", ROOT / "Makefile", "solve", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "pyproject.toml").touch()
    old, recent = tmp_path / "old", f"PYTHON={sys.executable}"
    pretend = "import sys; sys.version_info = (3, 9, 6); exec(sys.argv[2])"
    old.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{pretend}" "$@"\n')
    old.chmod(0o755)
    refused = make(f"PYTHON={old}")
    assert refused.returncode and refused.stderr.count("\n") == 1 and "3.11" in refused.stderr
    assert not (tmp_path / ".venv").exists()

    (leftover := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    for python, is_cleared in [(old, True), (sys.executable, False)]:
        leftover.unlink(missing_ok=True)
        leftover.symlink_to(python)
        assert ("--clear" in make("--dry-run", recent).stdout) == is_cleared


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
from solver.db.kalah.lanes import LANES, TILE, transpose_tile

def everything(a, b, out, strip, source):
    out[0], out[1], out[2] = bits.popcount(a), bits.lowest_bit(a), bits.bit_length(a)
    out[3], out[4], out[5] = bits.bit(b & 63), bits.shift_right(a, b & 63), bits.swap_bytes(a)
    out[6], out[7] = bits.extract(a, b), bits.select(a < b, a, b)
    transpose_tile(strip.ctypes.data, LANES, source)

chance = np.random.default_rng(0)
square = chance.integers(-128, 128, (LANES, LANES), np.int8)
tile, source = square[:, :TILE], square.ctypes.data
found, wanted = ((np.zeros(8, np.int64), np.zeros((TILE, LANES), np.int8)) for _ in "ab")
compiled = compile_function(everything, [*map(numba.typeof, (0, 0, *found, source))])
words = [0, -1, -(2**63), *chance.integers(-(2**63), 2**63, 5).tolist()]
for a in words:
    for b in words:
        compiled(a, b, *found, source)
        everything(a, b, *wanted, source)
        assert (found[0] == wanted[0]).all() and (found[1] == tile.T).all()
print(numba_internals.has_feature("bmi2"))
"""


def test_a_generic_processor_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    options = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": tmp_path / "file" / "cache"}
    assert run_python("-c", GENERIC, **options) == "False\n"
