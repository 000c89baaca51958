"""A program written against a release works in every later one."""

import re

import surface
from helpers import ROOT


def test_nothing_disappears_and_what_is_new_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    current = {*surface.python_names(), *surface.flags(), *surface.json_keys()}
    assert not surface.recorded() - current, "these were released, and must keep working"
    assert not current - surface.recorded(), "run tests/surface.py to record these"


def test_every_public_name_and_flag_is_in_the_manual():
    manual = {
        *re.findall(r"[\w-]+", "".join(page.read_text() for page in ROOT.glob("docs/*/*.md")))
    }
    names = {re.findall(r"\w+", line.partition(" ")[0])[-1] for line in surface.python_names()}
    flags = {line.split()[-1] for line in surface.flags()}
    spelt = {*manual, *(f"--{word.replace('_', '-')}" for word in manual)}
    spelt |= {word.lstrip("-").replace("-", "_") for word in manual}
    assert not sorted((names | flags) - spelt)
