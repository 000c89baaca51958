import re

import solver

from helpers import run_python


def test_the_estimates_are_near_the_cost_of_a_start_that_can_be_solved():
    output = run_python("scripts/estimate_kalah.py", 3, "--value", 2, "--database", 8, "--runs", 2)
    truth = solver.solve(solver.load("kalah:6,3"), database=8, threads=1)
    assert re.findall(r"margin (\d+)", output) == ["2", "6", str(truth.value)]
    estimates = dict(re.findall(r"^([\w, ]+): (\S+) .*stored$", output, re.MULTILINE))
    assert [*estimates] == ["Growth", "Sample, same error", "Sample, growing error"]
    assert all(1 / 30 < float(nodes) / truth.nodes < 30 for nodes in estimates.values()), output
