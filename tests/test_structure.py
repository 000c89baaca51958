import ast
import doctest
import re
from importlib import import_module

import pytest

from support import ROOT, run_python

# From the bottom up. Each part of ``solver`` imports only from the lines above its own.
LAYERS = [
    "bits identity jit memory shadowing threads",
    "files watch",
    "position_files reporting text_tables",
    "steps table",
    "kernels",
    "checking databases",
    "engine",
    "counting",
    "full_check solutions",
    "db",
    "jobs",
    "solving",
    "playing",
    "chance experiments simultaneous",
    "blotto yahtzee",
    "cli",
    "__init__ __main__",
]
HEIGHTS = {part: height for height, layer in enumerate(LAYERS) for part in layer.split()}
# The table's compiled half is itself a step: it reads the rules, and other steps call it.
ENTWINED = {"steps", "table"}
GENERIC = {"kernels", "table", "steps", "jit", "engine", "jobs"}
GAME_NAMES = re.compile(
    r"(?i:kalah|chess|checkers|connect.?(4|four)|tic.?tac.?toe|mnk|blotto|yahtzee)"
    r"|\bgames\.go\b|[\"']go[:\"']|[a-z,] Go\b"
)
MOST_LINES = 450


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


def part_of(path):
    return path.relative_to(ROOT).parts[1].removesuffix(".py")


def test_imports_run_one_way_inside_solver():
    assert {*map(part_of, sources("solver"))} == {*HEIGHTS}
    for path in sources("solver"):
        own = part_of(path)
        for name in imports(path):
            if name.startswith("solver.") and (used := name.split(".")[1]) != own:
                assert {own, used} == ENTWINED or HEIGHTS[used] < HEIGHTS[own], (path, name)


def test_the_architecture_page_has_every_part():
    page = (ROOT / "docs" / "architecture.md").read_text()
    assert not [part for part in HEIGHTS if not re.search(rf"`{part}(/|\.py)`", page)]


def test_the_engine_names_no_game():
    for path in sources("solver"):
        if part_of(path) in GENERIC:
            lines = [line for line in path.read_text().splitlines() if ">>>" not in line]
            assert not [*filter(GAME_NAMES.search, lines)], path


@pytest.mark.parametrize("folder", ["games", "solver", "scripts"])
def test_no_file_is_too_long(folder):
    for path in sources(folder):
        assert len(path.read_text().splitlines()) <= MOST_LINES, path


def test_help_imports_nothing_heavy():
    script = "import sys, solver.cli; solver.cli.build_parser(); print(*sys.modules)"
    assert not {"numba", "numpy"} & {*run_python("-c", script).split()}


def test_examples_in_docstrings():
    paths = [path for path in sources("games") + sources("solver") if ">>>" in path.read_text()]
    for path in paths:
        name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        failed, tried = doctest.testmod(import_module(name))
        assert tried and not failed, name
