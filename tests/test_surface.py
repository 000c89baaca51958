"""A program written against a release works in every later one."""

import re

import surface
from helpers import ROOT


def test_nothing_disappears_and_what_is_new_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    current = {*surface.python_names(), *surface.flags(), *surface.json_keys()}
    assert not surface.recorded() - current, "these were released, and must keep working"
    assert not current - surface.recorded(), "run tests/surface.py to record these"


def code_words(page):
    """The words in a page's code blocks and code spans. A flag counts as its argument's name."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", page.read_text(), re.DOTALL))
    return {as_name(word) for word in re.findall(r"[\w-]+", code)}


def as_name(word):
    return word.lstrip("-").replace("-", "_")


def test_every_public_name_and_flag_is_in_the_manual():
    """Each must be written as code, on a page that names its module, class, function or verb."""
    pages = [code_words(page) for page in ROOT.glob("docs/*/*.md")]
    paths = {line.partition(" ")[0] for line in surface.python_names()} | {*surface.flags()}
    missing = []
    for path in sorted(paths):
        owner_and_name = {as_name(word) for word in re.findall(r"[\w-]+", path)[-2:]}
        if not any(owner_and_name <= words for words in pages):
            missing.append(path)
    assert not missing, "\n".join(missing)
