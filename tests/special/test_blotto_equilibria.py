import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

import solver
from solver import blotto
from solver.special.blotto.methods import Incumbents

from helpers import reference


def naive_payoff(plan, rival, weights, objective):
    def duel(a, b):
        if objective == "lottery":
            return Fraction(a * a - b * b, a * a + b * b or 1)
        return (a > b) - (a < b)

    margin = sum(w * duel(a, b) for w, a, b in zip(weights, plan, rival, strict=True))
    return (margin > 0) - (margin < 0) if objective == "win" else float(margin)


def naive_guarantee(strategy, rival_units, weights, objective):
    rivals = itertools.product(range(rival_units + 1), repeat=len(weights))
    return min(
        sum(chance * naive_payoff(plan, rival, weights, objective) for plan, chance in strategy)
        for rival in rivals
        if sum(rival) == rival_units
    )


@pytest.mark.parametrize(
    "game",
    [
        pytest.param(game, marks=[pytest.mark.slow] * (game["value"] == 0.36142452871))
        for game in reference("blotto")["games"]
    ],
    ids=lambda game: "{units}-{opponent_units}-{objective}".format(**game),
)
def test_reference_games(game):
    options = {name: game[name] for name in ("opponent_units", "objective")}
    found = blotto.solve(game["units"], game["weights"], **options)
    assert found.exact and found.upper - found.lower < 1e-8
    assert found.value == pytest.approx(game["value"], abs=1e-8)


@pytest.mark.parametrize("objective", ["score", "win", "lottery"])
def test_random_games_against_the_dense_matrix(objective):
    chance = random.Random(objective)
    for _ in range(25):
        units, other = chance.randint(0, 8), chance.randint(0, 8)
        weights = [chance.randint(0, 5) for _ in range(chance.randint(1, 4))]
        options = {"opponent_units": other, "objective": objective}
        found = blotto.solve(units, weights, **options)
        dense = solver.solve_matrix(blotto.payoff_matrix(units, weights, **options))
        assert found.value == pytest.approx(dense.value, abs=1e-8), (units, other, weights)
        first, second = found.strategies
        assert {sum(plan) for plan, _ in first} == {units}
        assert naive_guarantee(first, other, weights, objective) == pytest.approx(found.lower)
        assert -naive_guarantee(second, units, weights, objective) == pytest.approx(found.upper)


def test_a_degenerate_game_has_an_equilibrium():
    assert blotto.solve(5, [1, 1, 1], objective="win").value == 0


def test_decimal_weights_tie_as_whole_ones_do():
    matrices = [blotto.payoff_matrix(4, w, objective="win") for w in ([1, 2, 3], [0.1, 0.2, 0.3])]
    assert np.array_equal(*matrices)


@pytest.mark.parametrize("objective", ["score", "win"])
def test_no_time_claims_no_value(objective):
    found = blotto.solve(100, range(1, 11), objective=objective, seconds=0)
    assert (found.exact, found.value) == (False, None) and found.lower < 0 < found.upper
    assert sum(chance for _, chance in found.strategies[0]) == pytest.approx(1)


@pytest.mark.parametrize(("objective", "offers"), [("score", 2), ("win", 4), ("win", 8)])
def test_a_solve_that_is_cut_short_has_bounds_that_its_strategies_earn(
    objective, offers, monkeypatch
):
    offer = Incumbents.offer

    def offer_until_time_is_up(incumbents, *arguments):
        replies = offer(incumbents, *arguments)
        if incumbents.offers == offers:
            incumbents.watch.stop()
        return replies

    monkeypatch.setattr(Incumbents, "offer", offer_until_time_is_up)
    game = {"weights": [1, 2, 3, 4], "opponent_units": 8, "objective": objective}
    found, payoffs = blotto.solve(10, **game), blotto.payoff_matrix(10, **game)
    first, second = found.strategies
    lower = sum(chance * payoffs[blotto.rank(plan)] for plan, chance in first).min()
    upper = sum(chance * payoffs[:, blotto.rank(plan)] for plan, chance in second).max()
    assert (found.exact, found.value) == (False, None)
    assert (found.lower, found.upper) == pytest.approx((lower, upper))


def test_a_written_strategy_verifies(command, tmp_path):
    game = ["--weights", "1,2,3,4", "--opponent-units", 8, "--objective", "win"]
    solved = command.json("blotto", "solve", "--units", 10, *game, "--output", tmp_path / "mix.csv")
    checked = command.json("blotto", "verify", tmp_path / "mix.csv", *game)
    assert checked["value"] == pytest.approx(solved["lower"]) and checked["exploitability"] < 1e-8
    assert "value is 0," in command.text("blotto", "solve", "--units", 10, "--weights", "1,2,3,4")


def test_only_equal_armies_are_called_fair_without_a_proof(command):
    game = "blotto", "solve", "--units", 100, "--weights", "1,2,3,4,5,6,7,8,9,10", "--seconds", 0
    assert "0 by symmetry" in command(*game)[1]
    assert "proven to lie between" in command(*game, "--opponent-units", 90)[1]


def test_a_pure_strategy_is_exploited():
    found = blotto.verify([[1, 2, 3, 4, 1]])
    worst = naive_guarantee([((1, 2, 3, 4), 1)], 10, [1, 2, 3, 4], "score")
    assert (found.value, found.exploitability, found.exact) == (worst, -worst, True)
    assert naive_payoff((1, 2, 3, 4), found.plan, [1, 2, 3, 4], "score") == worst


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--units 100 --weights 1,2,3,4,5,6,7,8,9,10 --objective win", "4,263,421,511,271 plans"),
        ("--units 9000 --weights 1,2", "over the limit"),
        ("--units 5 --weights 1,-2", "weight"),
        ("--units 5 --weights 1,2 --objective glory", "score, win, lottery"),
    ],
)
def test_refusals(command, arguments, said):
    assert said in command.error("blotto", "solve", *arguments.split())


@pytest.mark.parametrize(("other", "weights"), [(12, [1, 2, 3, 4]), (10, [0.5, 70, 90, 100])])
def test_fictitious_play_and_its_proof_against_every_plan(other, weights, monkeypatch):
    monkeypatch.setattr("solver.special.blotto.replies.MAX_ENUMERATED", 0)
    monkeypatch.setattr("solver.special.blotto.crowds._MOST_PLANS", 1500)
    monkeypatch.setattr("solver.special.blotto.crowds._THOROUGH_RUNS", 16)
    game = {"weights": weights, "opponent_units": other, "objective": "win"}
    found, payoffs = blotto.solve(12, **game, seconds=600), blotto.payoff_matrix(12, **game)
    first, second = found.strategies
    by_column = sum(chance * payoffs[blotto.rank(plan)] for plan, chance in first)
    by_row = sum(chance * payoffs[:, blotto.rank(plan)] for plan, chance in second)
    assert (found.lower, found.upper) == pytest.approx((by_column.min(), by_row.max()))
    assert found.upper - found.lower < 0.15
    for exploit, payoff in zip(found.exploits, (by_column, -by_row), strict=True):
        assert exploit.value == pytest.approx(payoff[blotto.rank(exploit.plan)])


def test_the_full_game_reports_a_reply_apart_from_its_bounds(command, tmp_path):
    game = "--weights", "1,2,3,4,5,6,7,8,9,10", "--objective", "win"
    files = "--output", tmp_path / "mix.csv", "--plot", tmp_path / "mix.svg"
    found = command.json("blotto", "solve", "--units", 100, *game, "--seconds", 1, *files)
    mix = [(each["plan"], each["probability"]) for each in found["strategies"][0]]
    exploit, weights = found["exploits"][0], range(1, 11)
    earned = sum(p * naive_payoff(plan, exploit["plan"], weights, "win") for plan, p in mix)
    assert found["lower"] < exploit["value"] == pytest.approx(earned) and not exploit["exact"]
    assert "worth 10" in (tmp_path / "mix.svg").read_text()
