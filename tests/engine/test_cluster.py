"""A real scheduler and worker processes, all on loopback."""

import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from traceback import walk_stack

import distributed
import numpy as np
import psutil
import pytest

import solver
from solver.db import store
from solver.engine.distributed.cluster import ClusterRunner, Remote
from solver.engine.distributed.jobs import Equipment
from solver.support.cluster.connecting import connect, submit

KALAH, CONNECT4 = solver.load("kalah:6,3"), solver.load("connect4")
OPENING = "32164625"

GAME_FILE = """
import numpy as np, solver, prize

def moves(state, out):
    out[0], out[1] = 1, 2
    return min(state[0], 2)

def play(state, move):
    state[0] -= move
    state[1] ^= 1

game = solver.Game(initial=np.array([40, 0]), player=lambda state: state[1], moves=moves, play=play,
                   score=lambda state: prize.amount() * (2 * state[1] - 1), max_score=9)
"""


def wait_for_jobs(folder, jobs, solving):
    while not (folder / "checkpoint.sqlite").exists() or solver.read_checkpoint(folder).jobs < jobs:
        assert not solving.done(), solving.result()
        time.sleep(0.02)


def test_a_cluster_that_changes(tmp_path):
    alone = solver.solve(CONNECT4, OPENING)
    options = {"checkpoint": tmp_path / "work", "job_nodes": 10_000, "database": 10}
    with connect("local:1") as client, ThreadPoolExecutor() as pool:
        solving = pool.submit(solver.solve, KALAH, cluster=client, seconds=120, **options)
        wait_for_jobs(tmp_path / "work", 3, solving)
        first, *_ = client.run(os.getpid).values()
        client.cluster.scale(2)  # A worker joins late.
        client.wait_for_workers(2)
        wait_for_jobs(
            tmp_path / "work", solver.read_checkpoint(tmp_path / "work").jobs + 5, solving
        )
        os.kill(first, signal.SIGKILL)
        wait_for_jobs(
            tmp_path / "work", solver.read_checkpoint(tmp_path / "work").jobs + 20, solving
        )
        client.cluster.close()
        with pytest.raises(solver.LimitError, match="the cluster failed"):
            solving.result()

    with connect("local:2") as client:
        assert solver.solve(KALAH, cluster=client, **options | {"job_nodes": 100_000}).value == 2
        together = solver.solve(CONNECT4, OPENING, cluster=client, job_nodes=20_000)
        assert (together.value, together.plies) == (alone.value, alone.plies)

        states = solver.sample(KALAH, 40, seeds=12)
        there, here = solver.label(KALAH, states, cluster=client), solver.label(KALAH, states)
        assert np.array_equal(there.move_values, here.move_values)

        (tmp_path / "mine.py").write_text(GAME_FILE)
        (tmp_path / "prize.py").write_text("def amount(): return 7")
        assert solver.solve(solver.load(str(tmp_path / "mine.py")), cluster=client).value == 7


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_local_cluster_is_private_and_leaves_nothing(tmp_path, monkeypatch):
    game, scratch = solver.load("kalah:4,2"), tmp_path / "scratch"
    (abandoned := scratch / "solver-cluster-killed").mkdir(parents=True)
    (abandoned / "in-use.lock").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("TMPDIR", str(scratch))
    stored = solver.db.build(game, seeds=5).path
    before = files_in(stored.parent)

    with connect("local:1", store.finished_in_cache()) as client:
        workers = client.scheduler_info()["workers"]
        addresses = {client.scheduler.address, *workers, *(w["nanny"] for w in workers.values())}
        processes = psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())
        sockets = [each for process in processes for each in process.net_connections()]
        listening = (each.laddr for each in sockets if each.status == psutil.CONN_LISTEN)
        assert {f"tls://{ip}:{port}" for ip, port in listening} == addresses
        assert all(address.startswith("tls://127.0.0.1:") for address in addresses)
        stranger = distributed.Security.temporary()
        stranger.tls_ca_file = client.security.tls_ca_file  # So it is the scheduler that refuses.
        with pytest.raises(OSError):
            distributed.Client(client.scheduler.address, security=stranger, timeout=1)

        assert solver.solve(game, cluster=client, database=8).value == solver.solve(game).value
        layers = sorted(scratch.rglob("layer-*"))
        assert [layer.is_symlink() for layer in layers] == [True] * 6 + [False] * 3
    assert files_in(stored.parent) == before and not [*scratch.iterdir()]


def test_a_worker_with_other_versions_is_refused():
    game = solver.load("tictactoe")
    remote = Remote(game, Equipment(None, None, None))
    with connect("local:1") as client:
        client.run(exec, "import solver; solver.__version__ = '0.0.1'")
        for use in (
            lambda: solver.solve(game, cluster=client),
            lambda: solver.label(game, ["X........"], cluster=client),
            ClusterRunner(client, remote).workers,  # As if it had just joined.
            lambda: submit(client, remote.keep, print).result(),
        ):
            with pytest.raises(solver.InputError, match=r"^the worker \S+ has .* solver 0\.0\.1, "):
                use()
        client.run(exec, "import sys; sys.version_info = (3, 99, 0)")
        with pytest.raises(solver.InputError, match=r"has Python 3\.99"):
            solver.solve(game, cluster=client)


def test_a_scheduler_is_reached_by_its_address():
    with connect("local:1") as client, pytest.MonkeyPatch.context() as patch:
        patch.setattr(distributed.client, "Security", lambda: client.security)
        assert solver.solve(solver.load("tictactoe"), cluster=client.scheduler.address).value == 0


def test_ctrl_c_stops_the_workers_that_are_labelling():
    def interrupt_once_searching():
        while not any(client.run(is_searching).values()):
            time.sleep(0.05)
        signal.raise_signal(signal.SIGINT)

    def is_searching():
        frames = sys._current_frames().values()
        return any(f.f_code.co_name == "_block" for top in frames for f, _ in walk_stack(top))

    with connect("local:1") as client, ThreadPoolExecutor() as pool:
        pool.submit(interrupt_once_searching)
        with pytest.raises(KeyboardInterrupt):
            solver.label(solver.load("connect4:8,7"), ["start", "1"], cluster=client, table="16MB")
        # The worker has one thread, so this waits until that is free.
        assert client.submit(abs, -1).result(timeout=60) == 1


@pytest.mark.slow
def test_connect_four_survives_a_lost_worker_and_a_new_scheduler(tmp_path):
    alone, options = solver.solve(CONNECT4, "4453"), {"checkpoint": tmp_path, "job_nodes": 20_000}
    with connect("local:2") as client, ThreadPoolExecutor() as pool:
        solving = pool.submit(solver.solve, CONNECT4, "4453", cluster=client, seconds=12, **options)
        wait_for_jobs(tmp_path, 10, solving)
        os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        client.cluster.scale(3)
        assert solving.result().lower <= alone.value <= solving.result().upper
    resumed = solver.solve(CONNECT4, "4453", cluster="local:2", checkpoint=tmp_path)
    assert (resumed.value, resumed.plies) == (alone.value, alone.plies)


def test_without_dask_the_error_says_how_to_get_it(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install" in command.error("solve", "tictactoe", "--cluster", "local")


def test_without_cryptography_no_open_cluster_starts(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    assert "pip install cryptography" in command.error("solve", "tictactoe", "--cluster", "local")
