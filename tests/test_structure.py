import doctest
import re
from importlib import import_module

from helpers import ROOT, run_python

GENERIC = ("kernels.py", "binding", "certificates", "core", "engine", "graph", "jit")
GAME_NAMES = re.compile(
    r"(?i:kalah|chess|checkers|connect.?(4|four)|tic.?tac.?toe|mnk|blotto|yahtzee)"
    r"|\bgames\.go\b|[\"']go[:\"']|[a-z,] Go\b"
)


def sources(folder):
    return sorted((ROOT / folder).rglob("*.py"))


def test_the_architecture_page_has_every_part():
    page = (ROOT / "docs/internals/architecture.md").read_text()
    parts = [
        path.name for path in (ROOT / "solver").iterdir() if not path.name.startswith(("_", "py."))
    ]
    assert not [part for part in parts if not re.search(rf"`{part}/?`", page)]


def test_the_engine_names_no_game():
    for path in sources("solver"):
        _, part, *inner = path.relative_to(ROOT).parts
        if part in GENERIC and "frameworks" not in inner:  # That lists some of OpenSpiel's.
            lines = [line for line in path.read_text().splitlines() if ">>>" not in line]
            assert not [*filter(GAME_NAMES.search, lines)], path


def test_help_imports_nothing_heavy():
    script = "import sys, solver.cli; solver.cli.build_parser(); print(*sys.modules)"
    assert not {"numba", "numpy"} & {*run_python("-c", script).split()}


def test_examples_in_docstrings():
    paths = [path for path in sources("games") + sources("solver") if ">>>" in path.read_text()]
    for path in paths:
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        failed, tried = doctest.testmod(import_module(name))
        assert tried and not failed, name
