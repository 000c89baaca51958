"""Keys lose nothing, whatever the cells hold, and sets and tables of them find what they hold."""

import numpy as np
import pytest

import solver
from solver.graph.key_sets import ABSENT, KeySet
from solver.graph.key_tables import KeyTable
from solver.graph.packing import CANONICAL, Packing
from solver.graph.position_sets import PositionSet
from solver.graph.state_space import StateSpace, rows_of
from solver.support.watch import Watch


def idle_game(initial, **hooks):
    def moves(state, out):
        return 0

    def play(state, move):
        pass

    nought = lambda state: 0  # noqa: E731
    return solver.Game(
        initial=initial, player=nought, moves=moves, play=play, score=nought, **hooks
    )


def random_cells(chance, kind, count, cells):
    """Each cell is constant, in a small range anywhere, a sparse bitboard, or anything."""
    columns = []
    for _ in range(cells):
        anything = chance.integers(-(2**63), 2**63, count)
        low, mask = chance.integers(-(2**63), 2**63, 2)
        span = chance.integers(1, 1 << chance.integers(1, 7))
        ranges = [start + anything % span for start in (0, -3, low, 2**63 - 64, 120)]
        columns.append([0 * anything + low, anything & mask & low, anything, *ranges])
    chosen = np.array([each[chance.integers(len(each))] for each in columns]).T
    return (chosen & 1 if kind is bool else chosen).astype(kind, order="C")


@pytest.mark.parametrize(
    ("kind", "cells"), [(np.int64, 5), (np.uint8, 19), (bool, 3), (np.int16, 300), (np.uint64, 1)]
)
def test_a_set_keeps_every_state_as_it_widens(kind, cells):
    space = StateSpace(idle_game(np.zeros(cells, kind)))
    for seed in range(12):
        chance = np.random.default_rng(seed)
        states = random_cells(chance, kind, 60, cells)[chance.integers(60, size=90)]
        found, rows = PositionSet.of(space, states[:1]), {}
        for some in np.array_split(states, 15):
            expected = [rows.setdefault(state.tobytes(), len(rows)) for state in some]
            assert found.add_states(some).tolist() == expected
        assert [state.tobytes() for state in found.rows(range(len(found)))["state"]] == [*rows]


def test_a_board_of_small_numbers_takes_a_word():
    boards = np.random.default_rng(0).integers(-1, 2, (99, 32))
    assert Packing.of(idle_game(boards[0]), boards).widths == [64]
    bitboards = np.random.default_rng(0).integers(2**63, size=(99, 2)) & 0x5555_5555_5555_5555
    assert Packing.of(idle_game(bitboards[0]), bitboards).widths == [64]


@pytest.mark.parametrize("most", [2, 1 << 20])
def test_twins_and_only_twins_share_a_key(most):
    game = idle_game(np.zeros((4, 3), int), canonical=solver.symmetry((3, 3), "all"))
    chance = np.random.default_rng(0)
    states = np.repeat(chance.choice([0, 1, most], (200, 4, 3)), 3, axis=0)
    states[:, 3] = states[:, 3] > 1
    for state in states:
        state[:3] = np.rot90(state[:3].T if chance.integers(2) else state[:3], chance.integers(4))
    packing = Packing.of(game, states, (CANONICAL,))
    keys = StateSpace(game).pack(packing, rows_of(game, states)).keys
    for state in states:
        game.canonical(state)
    pairs = {(key.tobytes(), state.tobytes()) for key, state in zip(keys, states, strict=True)}
    assert len(pairs) == len(np.unique(keys, axis=0)) == len(np.unique(states, axis=0)) <= 200


def random_keys(chance, widths, count):
    words = chance.integers(2**64, size=(count, len(widths)), dtype=np.uint64)
    return (words & np.array([(1 << width) - 1 for width in widths], np.uint64)).view(np.int64)


@pytest.mark.parametrize("words", [1, 3])
def test_a_set_grows_past_its_blocks(words):
    keys = random_keys(np.random.default_rng(0), [20 // words] * words, 900_000)
    found = KeySet(words, threads=3)
    rows = np.concatenate([found.add(some) for some in np.array_split(keys, 20)])
    assert np.array_equal(found.keys(range(len(found)))[rows], keys)
    assert len(found) == len(np.unique(keys @ (1 << 20 * np.arange(words))))
    assert np.array_equal(found.find(keys), rows) and (found.find(~keys) == ABSENT).all()


@pytest.mark.parametrize("widths", [[0], [1], [9], [37], [64], [64, 1], [33, 32, 5]], ids=str)
@pytest.mark.parametrize("count", [1, 5, 3000])
def test_a_table_gives_back_its_keys_and_values(widths, count):
    chance = np.random.default_rng(count)
    keys = chance.permutation(np.unique(random_keys(chance, widths, 2 * count), axis=0))
    held, absent = np.array_split(keys, 2)
    values = np.arange(len(held), dtype=np.uint16)
    pieces = [*zip(np.array_split(held.copy(), 3), np.array_split(values.copy(), 3), strict=True)]
    table = KeyTable.of(widths, pieces, 2, Watch())
    rows = table.find(held)
    assert np.array_equal(table.values(rows), values) and np.array_equal(table.keys(rows), held)
    assert (table.find(absent) == -1).all()
