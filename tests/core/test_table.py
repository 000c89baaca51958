import itertools

import numba
import numpy as np
import pytest

import solver
from solver.binding.binding import Binding
from solver.core import probing
from solver.core.nodes import finish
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


@pytest.mark.parametrize("policy", POLICIES)
def test_a_crowded_table_fills_and_evicts(policy):
    table = searched(solver.Table(1024, policy=policy))
    assert table.fill == 1 and table.evictions > 0


# One full bucket, in the order of its slots: each key's depth, and the nodes that it took.
RESIDENTS = {1: (6, 1_000), 2: (4, 100_000), 3: (2, 10_000), 4: (8, 100)}
NEWCOMER = "the new entry"


def store_root(work, depth) -> None:
    probing.store_bounds(work, work.tree[0, 0], depth)
    return finish(work, 0)


def losers(policy, depth, nodes):
    """What a full bucket gives up for such an entry. A choice may go by the key, so try several."""
    binding, lost = Binding(TICTACTOE), set()
    store = binding.compile(store_root, numba.int64)
    for new_key in range(100, 116):
        table = solver.Table(64, policy=policy)
        work = binding.workspace(table)
        offered = {**RESIDENTS, new_key: (depth, nodes)}
        for key, (its_depth, its_nodes) in offered.items():
            work.tree[0, 0]["hash"], work["nodes"] = key, its_nodes
            store(work, its_depth)
        (loser,) = offered.keys() - {*table.entries().key}
        assert table.evictions == (loser != new_key)
        lost.add(NEWCOMER if loser == new_key else loser)
    return lost


def test_always_keeps_the_new_entry_at_the_cost_of_any_other():
    assert losers("always", depth=1, nodes=1) == {1, 2, 3, 4}


def test_deepest_gives_up_the_shallowest_even_if_that_is_the_new_entry():
    assert losers("deepest", depth=7, nodes=1) == {3}
    assert losers("deepest", depth=2, nodes=1) == {3}
    assert losers("deepest", depth=1, nodes=1_000_000) == {NEWCOMER}


def test_two_tier_guards_the_deepest_in_one_half_and_always_replaces_in_the_other():
    assert losers("two-tier", depth=5, nodes=1) == {2}
    assert losers("two-tier", depth=3, nodes=1_000_000) == {3, 4}


def test_largest_subtree_gives_up_the_old_entry_that_took_the_fewest_nodes():
    assert losers("largest-subtree", depth=9, nodes=1_000_000) == {4}
    assert losers("largest-subtree", depth=1, nodes=1) == {4}


def test_a_table_serves_one_game():
    table = searched(solver.Table())
    with pytest.raises(solver.InputError, match="other rules"):
        solver.solve(solver.load("kalah:2,2"), table=table)


@pytest.mark.parametrize("size", [0, 63, -1, "lots", "1e9", 2.5, None, "1000PB"])
def test_bad_sizes(size):
    with pytest.raises(solver.SolverError):
        solver.Table(size)


def test_cells_that_would_pack_alike_have_their_own_entries():
    """A cell too wide for its bits would carry into the next, and pass for another position."""

    def worth(state):
        return (7 * state[0] + 13 * state[1] + 29 * state[33]) % 1009 - 504

    def play(state, move):
        state[-1] += 1

    game = solver.Game(
        initial=np.zeros(40, int),
        player=lambda state: state[-1] % 2,
        moves=lambda state: range(2 * (state[-1] < 2)),
        play=play,
        score=worth,
        max_score=504,
    )
    edges = [-65, -64, -5, -4, -2, -1, 0, 1, 2, 3, 4, 11, 12, 16, 191, 192, 256]
    prover = solver.Solver(game, threads=1)
    for cells in itertools.product(edges, [-1, 0, 1, 4], [0, 3]):
        state = game.initial.copy()
        state[[0, 1, 33]] = cells
        assert prover.solve(state).value == worth(state), cells
