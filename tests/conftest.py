import json
import os
import signal
import sys

import pytest

from solver.cli import main

from helpers import ROOT


def pytest_configure(config):
    """Keep out of the user's compile cache. Workers, child processes and later runs share this."""
    os.environ["NUMBA_CACHE_DIR"] = str(config.cache.mkdir("compiled"))
    # A shell's background job starts with Ctrl-C ignored, so the tests that send it would hang.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_databases(tmp_path, monkeypatch):
    """No test sees the user's stored databases, or another test's."""
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(tmp_path / "databases"))


@pytest.fixture(autouse=True)
def fewer_builds(request, monkeypatch):
    """A specialised build seldom repays a quick test. ``builds.py`` asks for one outright."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("SOLVER_SPECIALISE_AFTER", "2")


class Command:
    """Runs the ``solver`` command in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        status = main([*map(str, arguments)])
        return status, *self._capsys.readouterr()

    def text(self, *arguments):
        status, output, errors = self(*arguments)
        assert status == 0, errors
        return output

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def error(self, *arguments):
        """The one line with which a command is refused."""
        status, output, errors = self(*arguments)
        assert (status, output, errors.count("\n")) == (2, "", 1), errors
        return errors


@pytest.fixture
def command(capsys):
    return Command(capsys)


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """Runs a cell in a real Jupyter kernel, and returns what it prints."""
    manager = pytest.importorskip("jupyter_client.manager")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    kernel = manager.KernelManager(ip="127.0.0.1", connection_file=str(tmp_path / "kernel.json"))
    kernel.kernel_spec.argv[0] = sys.executable
    kernel.start_kernel(cwd=tmp_path)
    client = kernel.client()

    def run(cell, name="stdout"):
        messages = []
        reply = client.execute_interactive(cell, timeout=300, output_hook=messages.append)
        streams = [message["content"] for message in messages if message["msg_type"] == "stream"]
        printed = "".join(stream["text"] for stream in streams if stream["name"] == name)
        return reply["content"].get("evalue", printed.strip())

    try:
        client.start_channels()
        client.wait_for_ready(60)
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
