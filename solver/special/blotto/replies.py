"""Best replies to a mixed strategy, over all of the first player's plans."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numba
import numpy as np

from games import blotto
from games.blotto import Plans
from solver.jit.compiler import compile_function
from solver.special.blotto.contest import Contest, Floats, Mixture
from solver.special.blotto.crowds import good_replies
from solver.support.watch import Watch

MAX_ENUMERATED = 10**8
_CHUNK_PLANS, _KEPT_PLANS = 1 << 14, 1 << 21


class Replies(NamedTuple):
    plans: Plans
    """The best first."""
    payoffs: Floats
    bound: float
    """No plan at all gets more."""


def is_within_reach(contest: Contest) -> bool:
    """Whether the first player's best reply can be found for certain."""
    plans = blotto.count(contest.units, contest.fields)
    return contest.objective != "win" or plans <= MAX_ENUMERATED


def best_replies(contest: Contest, rival: Mixture, watch: Watch, wanted: int = 1) -> Replies:
    """Up to ``wanted`` plans. If not all were tried, the bound is merely the stakes."""
    if contest.objective != "win":
        return _best_sum(contest, rival)
    is_exhaustive = is_within_reach(contest)
    batches = _every_plan(contest) if is_exhaustive else good_replies(contest, rival, watch)
    plans, payoffs = np.empty((0, contest.fields), np.int64), np.empty(0)
    for number, batch in enumerate(batches):
        if number and watch.stopped:
            return Replies(plans, payoffs, contest.stakes)
        plans, payoffs = np.vstack([plans, batch]), np.r_[payoffs, wins(contest, batch, rival)]
        best = np.argsort(-payoffs, kind="stable")[:wanted]
        plans, payoffs = plans[best], payoffs[best]
    return Replies(plans, payoffs, float(payoffs[0]) if is_exhaustive else contest.stakes)


def _best_sum(contest: Contest, rival: Mixture) -> Replies:
    """By dynamic programming: ``best[n]`` is the most that n units win on the fields so far."""
    amounts = np.arange(contest.units + 1)
    rest = amounts[:, None] - amounts
    best, choices = np.where(amounts == 0, 0, -np.inf), []
    for weight, theirs in zip(contest.weights, rival.plans.T, strict=True):
        chances = np.bincount(theirs, rival.probabilities)
        gains = weight * contest.duel(amounts[:, None], np.arange(len(chances))) @ chances
        options = np.where(rest >= 0, best[rest] + gains, -np.inf)
        best = options.max(axis=1)
        choices.append(options.argmax(axis=1))
    plan: list[int] = []
    for choice in reversed(choices):
        plan.insert(0, choice[contest.units - sum(plan)])
    return Replies(np.array([plan]), best[-1:], float(best[-1]))


def _every_plan(contest: Contest) -> Iterator[Plans]:
    if blotto.count(contest.units, contest.fields) * contest.fields <= _KEPT_PLANS:
        return iter(_kept_plans(contest.units, contest.fields))
    return blotto.chunks(contest.units, contest.fields, size=_CHUNK_PLANS)


@lru_cache(maxsize=2)
def _kept_plans(units: int, fields: int) -> list[Plans]:
    return [*blotto.chunks(units, fields, size=_CHUNK_PLANS)]


def wins(contest: Contest, plans: Plans, rival: Mixture) -> Floats:
    """Each plan's chance of winning less its chance of losing."""
    payoffs, margins = np.empty(len(plans)), np.zeros((contest.fields + 1, len(rival.plans)))
    columns, chances = np.ascontiguousarray(rival.plans.T, np.float64), rival.probabilities.copy()
    compiled_wins()(
        plans.astype(np.float64), columns, chances, contest.weights, contest.tie, margins, payoffs
    )
    return payoffs


@cache
def compiled_wins() -> Any:
    matrix, vector = numba.float64[:, ::1], numba.float64[::1]
    return compile_function(_wins, [matrix, matrix, vector, vector, numba.float64, matrix, vector])


def _wins(
    plans: Floats,
    columns: Floats,
    chances: Floats,
    weights: Floats,
    tie: float,
    margins: Floats,
    payoffs: Floats,
) -> None:
    """``margins[k]`` is the lead over each rival after k fields.

    A plan often starts as the one before it did, and those fields' margins are then reused.
    """
    fields, rivals = columns.shape
    for row in range(len(plans)):
        shared = 0
        while row and shared < fields and plans[row, shared] == plans[row - 1, shared]:
            shared += 1
        for field in range(shared, fields):
            amount, weight = plans[row, field], weights[field]
            before, after, theirs = margins[field], margins[field + 1], columns[field]
            for rival in range(rivals):
                lead = weight if amount > theirs[rival] else 0.0
                after[rival] = before[rival] + (-weight if amount < theirs[rival] else lead)
        total = 0.0
        for rival in range(rivals):
            margin = margins[fields, rival]
            total += chances[rival] * ((margin > tie) - (margin < -tie))
        payoffs[row] = total
