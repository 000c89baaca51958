"""How the table and the database grow when the user gives no sizes."""

import pytest

import solver
from games.base.errors import LimitError
from solver.binding.binding import Binding
from solver.core.layers import EXACT, lowest_ceiling
from solver.db.endgames import Database
from solver.engine import resources
from solver.engine.resources import Resources
from solver.support.memory import GB, KB, MB
from solver.support.watch import Watch

from helpers import ROOT


def planned(monkeypatch, free, nodes):
    """The level and the size of the database that Kalah(6,6) would build, without building it."""
    monkeypatch.setattr(resources, "free_memory", lambda: free)
    plans = []
    monkeypatch.setattr(
        Database,
        "extend",
        lambda self, level, threads, watch, ceiling: plans.append(
            (level, self.size(level, ceiling))
        ),
    )
    Resources(Binding(solver.load("kalah:6,6")), "1MB", None, 1).grow(nodes, 72, Watch())
    return plans[0]


@pytest.mark.parametrize(
    ("free", "nodes", "seeds"),
    [(23, 10**6, 17), (23, 10**7, 22), (23, 10**9, 30), (23, 10**11, 33), (6, 10**11, 28)],
)
def test_the_database_follows_the_job_within_free_memory(monkeypatch, free, nodes, seeds):
    level, size = planned(monkeypatch, free * GB, nodes)
    assert level == seeds and size <= 0.7 * free * GB


def test_a_growing_solve_packs_its_layers_and_widens_them_again(monkeypatch):
    game = solver.load("kalah:4,6")
    expected = solver.solve(game, database=12, threads=1, all_moves=True)
    monkeypatch.setattr(resources, "_LARGE_DATABASE", 100 * KB)
    monkeypatch.setattr(resources, "_LARGE_A_NODE", 1)
    ceilings, build_next = set(), Database.build_next

    def noting(self, *arguments):
        build_next(self, *arguments)
        ceilings.add(lowest_ceiling(self.layers))

    monkeypatch.setattr(Database, "build_next", noting)
    assert solver.solve(game, all_moves=True).moves == expected.moves
    assert len(ceilings - {EXACT}) > 1


def test_a_layer_that_does_not_fit_is_done_without(monkeypatch):
    def refuse(*_):
        raise LimitError("no room")

    game = solver.load("kalah:4,5")
    expected = solver.solve(game, database=12).value
    monkeypatch.setattr(Database, "build_next", refuse)
    result = solver.solve(game)
    assert result.value == expected and result.nodes > 1 << 17


def test_a_game_with_its_own_order_keeps_a_small_table():
    def size(game):
        growing = Resources(Binding(game), None, None, 1)
        for _ in range(4):
            growing.grow(20_000_000, 0, Watch())
        return growing.table.size

    assert size(solver.load("connect4")) == 64 * MB
    assert size(solver.load(f"{ROOT}/scripts/examples/domineering.py:4,4")) > 64 * MB
