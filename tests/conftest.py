import json
import os

import pytest

from solver.cli import main


def pytest_configure(config):
    """Keep out of the user's compile cache. Workers, child processes and later runs share this."""
    os.environ["NUMBA_CACHE_DIR"] = str(config.cache.mkdir("compiled"))


@pytest.fixture(autouse=True)
def private_databases(tmp_path, monkeypatch):
    """No test sees the user's stored databases, or another test's."""
    monkeypatch.setenv("SOLVER_CACHE_DIR", str(tmp_path / "databases"))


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
