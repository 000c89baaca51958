"""Threads change the order of the work and never a value. One thread always does the same work."""

import pytest

import solver
from solver.core.table import POLICIES

CASES = [
    ("kalah:4,3", None, 6),
    ("kalah:6,2", None, 6),
    ("connect4:5,5", None, 0),
    ("connect4", "32164625", 1),
]


@pytest.mark.parametrize(("name", "position", "value"), CASES)
@pytest.mark.parametrize("policy", POLICIES)
def test_many_threads_on_a_tiny_table(name, position, value, policy):
    game = solver.load(name)
    alone = solver.solve(game, position, threads=1, database=0)
    for threads, size in ((16, "4KB"), (5, "64KB")):
        table = solver.Table(size, policy=policy)
        crowd = solver.solve(game, position, threads=threads, table=table, database=0)
        assert (crowd.value, crowd.plies) == (value, alone.plies)


@pytest.mark.parametrize(
    ("name", "database", "nodes"),
    [
        ("kalah:6,2", 0, 13_182),
        ("kalah:6,3", 12, 974_848),
        ("connect4:5,5", 0, 84_135),
        ("mnk:5,5,4", 0, 26_705),
    ],
)
def test_node_count_signature(name, database, nodes):
    """A change here means that the search behaves differently. Make sure that it was meant to."""
    assert solver.solve(solver.load(name), threads=1, table="1MB", database=database).nodes == nodes
