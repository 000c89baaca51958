"""The tuning tutorial's code is the example's, and its node counts are real."""

import re

import pytest

import solver

from helpers import ROOT

PAGE = (ROOT / "docs" / "guide" / "tuning.md").read_text()
EXAMPLE = ROOT / "scripts" / "examples" / "connect4_tuned.py"


def test_the_nodes_at_each_step(monkeypatch):
    monkeypatch.setenv("SOLVER_SPECIALISE_AFTER", "inf")  # Either build visits the same nodes.
    results = [solver.solve(solver.load(f"{EXAMPLE}:5,5,{step}"), threads=1) for step in range(7)]
    assert {result.value for result in results} == {0}
    stated = re.findall(r"^\| \d \| [^|]+ \| ([\d,]+) \|", PAGE, re.MULTILINE)
    real = [f"{result.nodes:,}" for result in results]
    assert stated == real, f"the page should say {' '.join(real)}"


def test_the_functions_shown_are_the_examples():
    shown = re.findall(r"```python\n(def .*?)```", PAGE, re.DOTALL)
    source = " ".join(EXAMPLE.read_text().split())
    assert len(shown) == 4
    assert not [code for code in shown if " ".join(code.split()) not in source]


@pytest.mark.slow
def test_the_hooks_claim_nothing_false():
    assert solver.check(solver.load(f"{EXAMPLE}:5,4"), effort=1000).passed
