"""The manual's examples run, and its links and paths lead somewhere."""

import doctest
import re
import shlex
from importlib.util import find_spec

import pytest

from solver.cli import build_parser

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sections = re.split(r"^(?=## )", page.read_text(), flags=re.MULTILINE)
    if find_spec("pyspiel") is None:
        sections = [section for section in sections if "import pyspiel" not in section]
    text = "".join(sections)
    source = "\n".join(re.findall(r"```python\n(>>>.*?)```", text, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_paths_exist(page):
    """Paths are written from the root of the project. Capitals stand for a name of your own."""
    paths = re.findall(r"(?<![\w/-])(?:solver|games|tests|scripts|docs)/[\w./-]*", prose(page))
    assert not [path for path in paths if path.islower() and not (ROOT / path.rstrip(".")).exists()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_functions_are_where_the_manual_says(page):
    for names, path in re.findall(r"((?:`\w+`(?:,| and)?\s)+)in\s`([\w/]+\.py)`", prose(page)):
        defined = re.findall(r"^(?:\s*def |class )?(\w+)", (ROOT / path).read_text(), re.MULTILINE)
        assert {*re.findall(r"`(\w+)`", names)} <= {*defined}, path


def prose(page):
    """A page without its links' targets."""
    return re.sub(r"\]\([^)]*\)", "]", page.read_text())


def test_the_pages_that_the_code_names_exist():
    for folder in ("solver", "games", "scripts"):
        for source in (ROOT / folder).rglob("*.py"):
            for path in re.findall(r"docs/[\w/-]+\.md", source.read_text()):
                assert (ROOT / path).exists(), source


def test_the_readme_lists_every_page():
    assert all(page.relative_to(ROOT).as_posix() in PAGES[0].read_text() for page in PAGES[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_are_understood(page):
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL))
    for line in re.findall(
        r"^(?:\$ )?solver ([^<>|\n]*)", blocks.replace("\\\n", ""), re.MULTILINE
    ):
        assert build_parser().parse_args(shlex.split(line, comments=True)).run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_can_be_pasted_into_zsh(page):
    assert not [command for command in typed_commands(page.read_text()) if upsets_zsh(command)]


def typed_commands(text):
    """Those in blocks and in prose. A block that starts with ``#!`` is a script, not typed."""
    for block in re.findall(r"```(?:sh|bash|shell)\n(?!#!)(.*?)```", text, re.DOTALL):
        yield from block.replace("\\\n", "").splitlines()
    yield from re.findall(r"^\$ (.*)", text, re.MULTILINE)
    yield from re.findall(r"`((?:solver|make|pip|pytest|python3?) [^`]*)`", text)


def upsets_zsh(command):
    """At its prompt ``#`` starts no comment, and a pattern that matches no file is an error."""
    bare = re.sub(r"""'[^']*'|"[^"!]*"|\\.""", "_", command)
    return re.search(r"""[][#*?!(){}'"]|\s=""", bare)


def test_what_upsets_zsh():
    bad = [
        "make  # all",
        "pip install .[plot]",
        "a X?O",
        "a e4*",
        'a "e4!!"',
        "a (1)",
        "a =",
        "a '",
    ]
    good = ["pip install '.[plot]'", 'a "[[1, 2]]" > b', "a 'e4!'", r"a \*", "a kalah:6,4,pie=true"]
    assert all(map(upsets_zsh, bad)) and not any(map(upsets_zsh, good))


def test_the_output_in_the_readme_is_real(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = re.findall(r"```python\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[0]
    (tmp_path / "nim.py").write_text(source)
    typed, shown = re.findall(
        r"```console\n\$ solver (.*?)\n(.*?)```", PAGES[0].read_text(), re.DOTALL
    )[0]
    varying = ("Best line", "Searched")
    lines = [line for line in shown.splitlines() if not line.startswith(varying)]
    assert {*lines} <= {*command.text(*shlex.split(typed)).splitlines()}
