import itertools
import random
import tracemalloc

import numpy as np
import pytest

import solver
from solver import blotto


@pytest.mark.parametrize(("units", "fields"), [(10, 4), (0, 3), (5, 1), (3, 6)])
def test_plans_are_listed_in_order(units, fields):
    shares = itertools.product(range(units, -1, -1), repeat=fields)
    expected = [plan for plan in shares if sum(plan) == units]
    assert blotto.count(units, fields) == len(expected)
    assert np.array_equal(blotto.strategies(units, fields), expected)
    assert np.array_equal(np.concatenate([*blotto.chunks(units, fields, size=7)]), expected)
    assert [*map(blotto.rank, expected)] == [*range(len(expected))]
    assert [blotto.unrank(rank, units, fields) for rank in range(len(expected))] == expected


def test_known_counts():
    assert (blotto.count(10, 4), blotto.count(100, 10)) == (286, 4_263_421_511_271)


@pytest.mark.parametrize(("units", "fields"), [(100, 10), (500, 40)])
def test_ranks_of_a_huge_game(units, fields):
    chance = random.Random(0)
    for rank in (chance.randrange(blotto.count(units, fields)) for _ in range(30)):
        plan = blotto.unrank(rank, units, fields)
        assert (sum(plan), blotto.rank(plan)) == (units, rank)
        assert tuple(next(blotto.chunks(units, fields, size=2, start=rank))[0]) == plan


def test_streaming_takes_constant_memory():
    tracemalloc.start()
    rows = sum(map(len, itertools.islice(blotto.chunks(100, 10), 100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * 10 * 8 / 20


def test_payoffs():
    plans = blotto.strategies(4, 3).tolist()
    margins = [
        [
            sum(w * ((a > b) - (a < b)) for w, a, b in zip((1, 2, 4), p, q, strict=True))
            for q in plans
        ]
        for p in plans
    ]
    assert np.array_equal(blotto.payoff_matrix(4, [1, 2, 4]), margins)
    assert np.array_equal(blotto.payoff_matrix(4, [1, 2, 4], objective="win"), np.sign(margins))
    assert blotto.payoff_matrix(4, [1, 1], opponent_units=2).shape == (5, 3)


def test_what_cannot_fit_is_refused_with_its_size():
    with pytest.raises(solver.LimitError, match="4,263,421,511,271"):
        blotto.strategies(100, 10)
    with pytest.raises(solver.LimitError, match="4,263,421,511,271"):
        blotto.payoff_matrix(100, range(1, 11))
