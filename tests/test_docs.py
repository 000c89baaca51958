"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex

import pytest

from solver.cli import build_parser

from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "\n".join(re.findall(r"```python\n(>>>.*?)```", page.read_text(), re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    assert all(page.relative_to(ROOT).as_posix() in PAGES[0].read_text() for page in PAGES[1:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_are_understood(page):
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", page.read_text(), re.DOTALL))
    for line in re.findall(
        r"^(?:\$ )?solver ([^<>|\n]*)", blocks.replace("\\\n", ""), re.MULTILINE
    ):
        assert build_parser().parse_args(shlex.split(line, comments=True)).run


def test_the_output_in_the_readme_is_real(command):
    typed, shown = re.findall(
        r"```console\n\$ solver (.*?)\n(.*?)```", PAGES[0].read_text(), re.DOTALL
    )[0]
    varying = ("Best line", "Searched")
    lines = [line for line in shown.splitlines() if not line.startswith(varying)]
    assert {*lines} <= {*command.text(*shlex.split(typed)).splitlines()}
