"""Round robins and best responses, against plain loops over fractions and the Riddler's results."""

import itertools
import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from solver import SolverError, blotto
from solver.cli.blotto import parse_weights
from solver.special.blotto import responding

from helpers import outside_data

WINNERS = {  # As recomputed outside this project from FiveThirtyEight's riddler-castles data.
    "castle-solutions.csv": ((3, 5, 8, 10, 13, 1, 26, 30, 2, 2), 1132, 9, 207),
    "castle-solutions-2.csv": ((0, 1, 2, 16, 21, 3, 2, 1, 32, 22), 727, 5, 169),
    "castle-solutions-3.csv": ((0, 0, 12, 1, 1, 23, 3, 3, 33, 24), 967, 25, 328),
}


def naive_record(plan, crowd, weights):
    margins = [
        sum(w * ((a > b) - (a < b)) for a, b, w in zip(plan, other, weights, strict=True))
        for other in crowd
    ]
    return sum(m > 0 for m in margins), margins.count(0), sum(m < 0 for m in margins)


def record(result):
    return result.wins, result.ties, result.losses


def points(wins, ties, _):
    return wins + ties / 2


def random_contest(seed):
    chance = random.Random(seed)
    units, fields, parts = chance.randint(0, 8), chance.randint(1, 4), chance.choice([1, 1, 3, 10])
    crowd = []
    for _ in range(chance.randint(1, 20)):
        cuts = sorted(Fraction(chance.randint(0, units * parts), parts) for _ in range(fields - 1))
        crowd.append([b - a for a, b in zip([0, *cuts], [*cuts, units], strict=True)])
    weights = [Fraction(chance.randint(0, 4), chance.choice([1, 3, 10])) for _ in range(fields)]
    return units, crowd, weights


def headed(crowd):
    return [["field"] * len(crowd[0]), *crowd]


@pytest.mark.parametrize("seed", range(60))
def test_standings_match_a_plain_round_robin(seed):
    _, crowd, weights = random_contest(seed)
    ranking = blotto.tournament(headed(crowd), weights=weights).ranking
    scores = [points(*record(standing)) for standing in ranking]
    assert len(ranking) == len(crowd) and scores == sorted(scores, reverse=True)
    for standing, score in zip(ranking, scores, strict=True):
        others = crowd.copy()
        assert record(standing) == naive_record(others.pop(standing.line - 2), others, weights)
        assert standing.rank == scores.index(score) + 1


@pytest.mark.parametrize("seed", range(60))
def test_branch_and_bound_alone_finds_the_best_of_all_plans(seed, monkeypatch):
    monkeypatch.setattr("solver.special.blotto.responding._MAX_STEPS", 1)
    monkeypatch.setattr("solver.special.blotto.responding._RUNS_AT_FULL_SHARE", 1)
    monkeypatch.setattr("solver.special.blotto.responding._SEED", seed)
    units, crowd, weights = random_contest(seed)
    best = blotto.respond(headed(crowd), weights=weights, seconds=None)
    plans = blotto.strategies(units, len(weights)).tolist()
    assert best.exact and [*best.plan] in plans
    assert record(best) == naive_record(best.plan, crowd, weights)
    assert points(*record(best)) == max(points(*naive_record(p, crowd, weights)) for p in plans)


@pytest.mark.slow
@pytest.mark.parametrize("weights", [[1, 2, 3, 4, 5], [10**9, 10**9 - 1, 1, 0.5, 0.5]])
def test_larger_proofs_and_wide_numbers(weights):
    crowd = np.random.default_rng(1).multinomial(25, [0.2] * 5, 300)
    margins = np.array([np.sign(plan - crowd) @ weights for plan in blotto.strategies(25, 5)])
    best = blotto.respond(crowd, weights=weights, seconds=None)
    assert best.exact and best.wins - best.losses == np.sign(margins).sum(1).max()
    winner = blotto.tournament(crowd, weights=weights).ranking[0]
    assert winner.wins == naive_record(winner.plan, crowd.tolist(), weights)[0]


def test_shares_closer_than_floats_can_tell():
    plans = [["1.00000000000000000001", "0.99999999999999999999"], [1, 1]]
    assert [(s.line, s.wins) for s in blotto.tournament(plans).ranking] == [(2, 1), (1, 0)]


def test_no_time_still_gives_a_plan_and_claims_no_proof():
    best = blotto.respond([[0.5, 2.5, 4], [3.5, 3.5, 0]], seconds=0)
    assert sum(best.plan) == 7 and not best.exact


@pytest.mark.slow
def test_memory_is_not_quadratic():
    crowd = np.random.default_rng(0).multinomial(100, [0.25] * 4, 14_000).tolist()
    blotto.tournament(crowd[:2])
    tracemalloc.start()
    ranking = blotto.tournament(crowd).ranking
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(crowd) ** 2 / 8
    assert sum(s.wins for s in ranking) == sum(s.losses for s in ranking) > 0


@pytest.mark.parametrize("name", WINNERS)
def test_the_riddler_winners_and_beating_them(name, command, monkeypatch):
    def stop_at_the_third_run(search):
        if next(runs) == 3:
            search._watch.stop()
        return new_run(search)

    runs, new_run = itertools.count(), responding._Search._new_run
    monkeypatch.setattr(responding._Search, "_new_run", stop_at_the_third_run)
    path, (plan, *expected) = outside_data(f"riddler/clean/{name}"), WINNERS[name]
    report = command.json("blotto", "tournament", path)
    winner = report["ranking"][0]
    assert (*winner["plan"],) == plan and report["rejected"] == []
    assert [winner["wins"], winner["ties"], winner["losses"]] == expected
    best = command.json("blotto", "respond", path, "--seconds", 600)
    crowd = [standing["plan"] for standing in report["ranking"]]
    found = naive_record(best["plan"], crowd, range(1, 11))
    assert found == (best["wins"], best["ties"], best["losses"]) and sum(best["plan"]) == 100
    assert points(*found) > points(*expected) + 1


@pytest.mark.parametrize("name", WINNERS)
def test_the_riddler_as_submitted(name, tmp_path):
    path = outside_data(f"riddler/as-submitted/{name}")
    header, *lines = path.read_text().splitlines()

    def is_valid(line):
        return {*line} <= {*"0123456789,."} and sum(map(Fraction, line.split(","))) == 100

    result = blotto.tournament(path)
    invalid = [number for number, line in enumerate(lines, 2) if not is_valid(line)]
    assert [rejection.line for rejection in result.rejected] == invalid
    rows = (f'"Lee, A {n}",{line},"I chose\n1,2,3 ""twice"""' for n, line in enumerate(lines))
    (tmp_path / name).write_text("\n".join([f"Name,{header},Why?", *rows]))
    dressed = blotto.tournament(tmp_path / name)
    assert [(s.plan, s.wins) for s in dressed.ranking] == [(s.plan, s.wins) for s in result.ranking]
    assert [(r.line // 2 + 1, r.reason) for r in dressed.rejected] == [
        (r.line, r.reason) for r in result.rejected
    ]


def test_the_verbs_in_words(command, tmp_path):
    path = tmp_path / "plans.csv"
    path.write_text("Ann,6,0,0\nBo\x1b,0,3,3\nCy,2,2,2\nDi,9,0,0\n")
    lines = command.text("blotto", "tournament", path, "--limit", 1).splitlines()
    assert lines[2].split() == ["1", "2", "0", "0", "2", "5.000", "0,3,3", "Bo"]
    assert lines[3:] == ["Left out 1 row:", "  line 4: the total is 9, not 6"]
    assert "wins 3, ties 0 and loses 0.\nProven best" in command.text("blotto", "respond", path)
    assert "3 fields" in command.error("blotto", "respond", path, "--weights", "1,2")
    assert "no row is a valid plan" in command.error("blotto", "tournament", path, "--units", 7)
    assert "seconds" in command.error("blotto", "respond", path, "--seconds", "nan")
    path.write_text("0.25,0.25\n")
    assert "whole units" in command.error("blotto", "respond", path)


def test_weights_as_typed():
    assert parse_weights("[0.5, 3/2]") == parse_weights("0,5;1,5") == [0.5, 1.5]
    for text in ("", "1,x", "-1", "nan", "1e999", "1/0"):
        with pytest.raises(SolverError):
            parse_weights(text)


@pytest.mark.parametrize("weights", [[1, 2, 3, 4], [0.1, 0.2, 0.3, 2**-0.5]])
def test_mean_points_against_every_match(weights):
    crowd = blotto.strategies(4, 4).tolist()[::2] * 2
    ranking = blotto.tournament(headed(crowd), weights=weights, rank_by="points").ranking
    means = [standing.mean_points for standing in ranking]
    assert means == sorted(means, reverse=True)
    for standing in ranking:
        fields = [
            each for other in crowd for each in zip(standing.plan, other, weights, strict=True)
        ]
        taken = sum(weight * ((a > b) + (a == b) / 2) for a, b, weight in fields) - sum(weights) / 2
        assert standing.mean_points == pytest.approx(taken / (len(crowd) - 1))
        assert standing.rank == means.index(standing.mean_points) + 1


def test_ranking_by_points(command, tmp_path):
    plans, output = tmp_path / "plans.csv", tmp_path / "ranking.csv"
    plans.write_text("a,1,2,2,4\nb,3,2,1,3\nc,2,3,3,1\n")
    assert command.json("blotto", "tournament", plans)["ranking"][0]["name"] == "c"
    by_points = "blotto", "tournament", plans, "--rank-by", "points"
    found = command.json(*by_points, "--output", output)["ranking"]
    assert [(s["name"], s["mean_points"]) for s in found] == [("a", 6), ("c", 5.5), ("b", 3.5)]
    assert output.read_text().splitlines()[1] == "1,a,1,0,1,6.0,1,1,2,2,4"
    assert "5.500" in command.text(*by_points)
    assert [s.plan for s in blotto.tournament(output).ranking][:1] == [(2, 3, 3, 1)]
    assert "by wins or by points" in command.error(*by_points[:-1], "luck")
