"""Ways to an equilibrium. Each offers strategies to a ``Standoff``, which alone judges them."""

import numpy as np

from games.blotto import Plans
from solver.special.blotto import flows
from solver.special.blotto.contest import Contest, Floats, Mixture, mixture_of
from solver.special.blotto.replies import Replies, apportion, best_replies
from solver.support.watch import Watch

GAP = 1e-10  # Of the stakes.
_USED = 1e-9
_SAMPLED_PLANS = 200


class Standoff:
    """Each player's best strategy so far, and the least that it is proven to get."""

    def __init__(self, contest: Contest, watch: Watch) -> None:
        self.contests, self.watch = (contest, contest.swapped()), watch
        self.is_symmetric = contest.units == contest.opponent_units
        shares = contest.weights[None] + _USED
        self.strategies = [Mixture(apportion(shares, c.units), np.ones(1)) for c in self.contests]
        self.guarantees = [-contest.stakes] * 2
        self.offers = 0
        self._worst_seen = [-np.inf] * 2

    @property
    def players(self) -> range:
        """Those who need a strategy of their own."""
        return range(1 if self.is_symmetric else 2)

    @property
    def bounds(self) -> tuple[float, float]:
        """On the first player's value."""
        return self.guarantees[0] + 0.0, 0.0 - self.guarantees[1]

    @property
    def is_closed(self) -> bool:
        return -sum(self.guarantees) <= GAP * self.contests[0].stakes

    @property
    def is_over(self) -> bool:
        return self.is_closed or self.watch.stopped

    def offer(self, player: int, strategy: Mixture, wanted: int = 1) -> Replies:
        """Keep a strategy if it is the best yet. Returns the opponent's best replies to it."""
        replies = best_replies(self.contests[1 - player], strategy, self.watch, wanted)
        self.offers += 1
        merit = -replies.bound, -replies.payoffs[0]
        for each in (0, 1) if self.is_symmetric else (player,):
            if merit > (self.guarantees[each], self._worst_seen[each]):
                self.strategies[each] = strategy
                self.guarantees[each], self._worst_seen[each] = merit
        return replies


def start_relaxed(standoff: Standoff) -> list[flows.Amounts]:
    """Offer a sample of each player's relaxed marginals. Returns the amounts near those in use."""
    amounts = []
    for player in standoff.players:
        contest = standoff.contests[player]
        if (marginals := flows.relaxed_marginals(contest, standoff.watch)) is None:
            marginals = np.ones((contest.fields, contest.units + 1))
        sample = _sample(marginals, contest.units)
        standoff.offer(player, sample)
        used = np.pad(marginals > _USED, [(0, 0), (1, 1)])
        amounts.append(used[:, :-2] | used[:, 1:-1] | used[:, 2:])
        _allow(amounts[-1], sample.plans[:1])  # So that at least one plan fits.
    return [amounts[0], amounts[-1].copy()]


def _sample(marginals: Floats, units: int) -> Mixture:
    """Plans whose amounts are evenly spread quantiles, paired so that the totals are alike."""
    levels = (np.arange(_SAMPLED_PLANS) + 0.5) / _SAMPLED_PLANS
    quantiles = [np.searchsorted(np.cumsum(row) / row.sum(), levels) for row in marginals]
    shares = np.random.default_rng(0).permuted(quantiles, axis=1).T
    for field in [*range(len(quantiles))] * 5:
        elsewhere = shares.sum(axis=1) - shares[:, field]
        shares[np.argsort(-elsewhere, kind="stable"), field] = quantiles[field]
    return mixture_of(apportion(shares + _USED, units), np.ones(_SAMPLED_PLANS))


def _allow(amounts: flows.Amounts, plans: Plans) -> bool:
    """Allow these plans' amounts. Returns whether any is new."""
    places = np.arange(len(amounts)), plans
    is_new, amounts[places] = not amounts[places].all(), True
    return is_new


def solve_by_flows(standoff: Standoff) -> None:
    """Try relaxed opponents. Failing that, widen the amounts until no best reply needs another."""
    amounts, watch = start_relaxed(standoff), standoff.watch
    for player in standoff.players:
        if not standoff.is_over and (
            found := flows.against_relaxed(standoff.contests[player], amounts[player], watch)
        ):
            _allow(amounts[1 - player], standoff.offer(player, found).plans)
    is_growing = True
    while is_growing and not standoff.is_over:
        pair = flows.equilibrium_within(standoff.contests[0], amounts[0], amounts[1], watch) or ()
        replies = [standoff.offer(player, found).plans for player, found in enumerate(pair)]
        is_growing = sum(_allow(amounts[1 - player], new) for player, new in enumerate(replies)) > 0
