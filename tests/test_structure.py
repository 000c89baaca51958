import ast
import doctest
from importlib import import_module

import pytest

from support import ROOT, run_python


def sources(folder):
    return sorted((ROOT / folder).rglob("*.py"))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"), [("games", {"solver", "scripts", "numba"}), ("solver", {"scripts"})]
)
def test_imports_run_one_way(folder, forbidden):
    for path in sources(folder):
        assert not forbidden & {name.partition(".")[0] for name in imports(path)}, path


def test_help_imports_nothing_heavy():
    script = "import sys, solver.cli; solver.cli.build_parser(); print(*sys.modules)"
    assert not {"numba", "numpy"} & {*run_python("-c", script).split()}


def test_examples_in_docstrings():
    paths = [path for path in sources("games") + sources("solver") if ">>>" in path.read_text()]
    for path in paths:
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        failed, tried = doctest.testmod(import_module(name))
        assert tried and not failed, name
