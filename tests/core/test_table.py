import numpy as np
import pytest

import solver
from solver.core.table import POLICIES

TICTACTOE = solver.load("tictactoe")


def searched(table):
    kernels = solver.compile(TICTACTOE, table=table)
    assert kernels.table_minimax(kernels.workspace()) == 0
    return table


def test_buckets_are_cache_lines():
    table = solver.Table("1.5 KB")
    assert table.size == 1536 == table.array.nbytes
    assert table.array[0].nbytes == 64
    assert table.array.ctypes.data % 64 == 0


def test_a_roomy_table_holds_each_live_position_once():
    table = searched(solver.Table("4MB"))
    entries = table.entries()
    assert len(entries) == len(set(entries.key)) == 765 - 138  # Up to symmetry, less the ends.
    assert np.array_equal(entries.lower, entries.upper)
    assert table.probes - table.hits == len(entries)
    assert (table.evictions, table.cutoffs) == (0, table.hits)
    assert table.fill == len(entries) / (table.size / 16)
    table.clear()
    assert (table.fill, table.probes) == (0, 0)


def test_policies_differ_in_a_crowded_table():
    tables = [searched(solver.Table(1024, policy=policy)) for policy in POLICIES]
    assert all(table.fill == 1 and table.evictions > 0 for table in tables)
    assert len({table.probes for table in tables}) == len(POLICIES)


def test_a_table_serves_one_game():
    table = searched(solver.Table())
    with pytest.raises(solver.InputError, match="other rules"):
        solver.solve(solver.load("kalah:2,2"), table=table)


@pytest.mark.parametrize("size", [0, 63, -1, "lots", "1e9", 2.5, None, "1000PB"])
def test_bad_sizes(size):
    with pytest.raises(solver.SolverError):
        solver.Table(size)
