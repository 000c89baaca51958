"""Ways to an equilibrium: flows where payoffs add up by field, and for ``win`` a double
oracle, or fictitious play where the plans are too many.

Each offers strategies to the ``Incumbents``, which tests them against exact best replies. So a
bound never rests on a linear program's accuracy.
"""

import time
from itertools import compress, zip_longest

import numpy as np

from games.blotto import Plans
from solver.special.blotto import crowds, flows
from solver.special.blotto.contest import Contest, Floats, Mixture, apportion, mixture_of
from solver.special.blotto.replies import Replies, best_replies
from solver.support.linear_programs import accepted, matrix_game, optimum
from solver.support.watch import Watch

GAP = 1e-10  # Bounds that differ by this share of the stakes have met.
_USED = 1e-9  # The least probability that counts as use.
_SAMPLED_PLANS = 200

_PLAYING_SHARE = 0.5  # Of the time. The rest is for the best reply, and a bound.
_REPLIES_A_ROUND = 50
_IDLE_SHARE = 0.25  # A plan is dropped if it trails the value by this share of the gap.


class Incumbents:
    """Each player's best strategy so far, and the least that it is proven to get."""

    def __init__(self, contest: Contest, watch: Watch) -> None:
        self.contests, self.watch = (contest, contest.swapped()), watch
        self.is_symmetric = contest.units == contest.opponent_units
        shares = contest.weights[None] + _USED
        self.strategies = [Mixture(apportion(shares, c.units), np.ones(1)) for c in self.contests]
        self.guarantees = [-contest.stakes] * 2
        self.offers = 0
        self.replies: list[Replies | None] = [None, None]
        """The best that are known to each strategy."""

    @property
    def players(self) -> range:
        """The players to solve for. In a symmetric game, one strategy serves both."""
        return range(1 if self.is_symmetric else 2)

    @property
    def bounds(self) -> tuple[float, float]:
        """Bounds on the first player's value."""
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
        self.keep(player, strategy, replies)
        return replies

    def keep(self, player: int, strategy: Mixture, replies: Replies) -> None:
        for each in (0, 1) if self.is_symmetric else (player,):
            old = self.replies[each]
            if not old or (replies.bound, replies.payoffs[0]) < (old.bound, old.payoffs[0]):
                self.strategies[each], self.replies[each] = strategy, replies
                self.guarantees[each] = -replies.bound


def start_relaxed(incumbents: Incumbents) -> list[flows.Amounts]:
    """Offer a sample of each player's relaxed marginals. Returns the amounts near those in use."""
    amounts = []
    for player in incumbents.players:
        contest = incumbents.contests[player]
        if (marginals := flows.relaxed_marginals(contest, incumbents.watch)) is None:
            marginals = np.ones((contest.fields, contest.units + 1))
        sample = _sample(marginals, contest.units)
        incumbents.offer(player, sample)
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


def solve_by_flows(incumbents: Incumbents) -> None:
    """Solve a game whose payoffs add up by field, with the linear programs of ``flows.py``.

    The small programs against a relaxed opponent often close the bounds. If not, solve with only
    some amounts allowed on each field, add those that the best replies use, and repeat.
    """
    amounts, watch = start_relaxed(incumbents), incumbents.watch
    for player in incumbents.players:
        if not incumbents.is_over and (
            found := flows.against_relaxed(incumbents.contests[player], amounts[player], watch)
        ):
            _allow(amounts[1 - player], incumbents.offer(player, found).plans)
    is_growing = True
    while is_growing and not incumbents.is_over:
        pair = flows.equilibrium_within(incumbents.contests[0], amounts[0], amounts[1], watch) or ()
        replies = [incumbents.offer(player, found).plans for player, found in enumerate(pair)]
        is_growing = sum(_allow(amounts[1 - player], new) for player, new in enumerate(replies)) > 0


def solve_by_fictitious_play(incumbents: Incumbents, seconds: float) -> None:
    """Grow each player's crowd, look for its best reply, and prove a bound in the time left."""
    players, watch = incumbents.players, incumbents.watch
    deadline, contests = time.perf_counter() + _PLAYING_SHARE * seconds, incumbents.contests
    for found in crowds.fictitious_play([contests[player] for player in players], watch):
        incumbents.offers = len(found[0])
        if time.perf_counter() >= deadline or watch.stopped:
            break
    mixes = [mixture_of(crowd, np.ones(len(crowd))) for crowd in found]
    replies = [*map(incumbents.offer, players, mixes)]
    proofs = [
        crowds.proven_bounds(contests[1 - player], found[player], watch) for player in players
    ]
    for bounds in zip_longest(*proofs):
        for player, bound in enumerate(bounds):
            if bound is not None:
                incumbents.keep(player, mixes[player], replies[player]._replace(bound=bound))


def solve_by_double_oracle(incumbents: Incumbents) -> None:
    """Solve the game between a few plans, add each player's best replies, and repeat."""
    game = _GrowingGame(incumbents.contests[0], incumbents.watch)
    openings = [incumbents.offer(rival, incumbents.strategies[rival]).plans for rival in (1, 0)]
    game.add(*openings)
    game.add(*(strategy.plans for strategy in incumbents.strategies))
    has_restarted = False
    while not incumbents.is_over and (solved := game.solve()):
        value, *strategies = solved
        better, gap = [], 0.0
        for rival, floor in ((1, value), (0, -value)):
            found = incumbents.offer(rival, strategies[rival], _REPLIES_A_ROUND)
            better.append(found.plans[found.payoffs > floor + GAP / 4])
            gap += found.payoffs[0]
        game.drop_idle(_IDLE_SHARE * gap + GAP)
        if not game.add(*better):
            if has_restarted:
                return
            game.restart()  # Rounding errors have built up in the basis.
            has_restarted = True


class _GrowingGame:
    """A matrix game that gains and loses plans, and is solved again from its last basis.

    Variable 0 is the value and the others are the first player's probabilities. Constraint 0 sums
    those, and each of the others holds the value to the payoff against one of the rival's plans.
    """

    def __init__(self, contest: Contest, watch: Watch) -> None:
        self._contest = contest
        self._highs = matrix_game(np.empty((0, 0))).to_highs(watch, solver="simplex")
        self._plans: list[dict[tuple[int, ...], None]] = [{}, {}]
        self._dropped: list[set[tuple[int, ...]]] = [set(), set()]
        # Taking the commonest payoff from all of them makes the matrix sparse.
        self._usual = 1 if contest.units >= contest.opponent_units else -1

    def add(self, own: Plans, other: Plans) -> bool:
        """Returns whether any plan was new."""
        before = sum(map(len, self._plans))
        for payoffs in self._contest.payoffs(self._fresh(0, own), self._array(1)):
            terms = np.r_[1, payoffs - self._usual]
            accepted(self._highs.addCol(0, 0, np.inf, len(terms), np.arange(len(terms)), terms))
        for losses in self._contest.payoffs(self._fresh(1, other), self._array(0)):
            terms = -np.r_[1, losses + self._usual]
            accepted(self._highs.addRow(0, np.inf, len(terms), np.arange(len(terms)), terms))
        return sum(map(len, self._plans)) > before

    def solve(self) -> tuple[float, Mixture, Mixture] | None:
        if not (found := optimum(self._highs)):
            return None
        own = mixture_of(self._array(0), found.values[1:])
        return found.values[0] + self._usual, own, mixture_of(self._array(1), abs(found.duals[1:]))

    def restart(self) -> None:
        accepted(self._highs.clearSolver())

    def drop_idle(self, margin: float) -> None:
        """Drop the plans that fall well short of the value.

        No plan is dropped twice, or the double oracle could cycle.
        """
        found = self._highs.getSolution()
        sides = (found.col_dual, self._highs.deleteCols), (found.row_value, self._highs.deleteRows)
        for plans, dropped, (shortfalls, delete) in zip(
            self._plans, self._dropped, sides, strict=True
        ):
            is_idle = (np.abs(shortfalls[1:]) > margin) & [plan not in dropped for plan in plans]
            for plan in [*compress(plans, is_idle)]:
                dropped.add(plan)
                del plans[plan]
            accepted(delete(is_idle.sum(), 1 + np.flatnonzero(is_idle)))

    def _fresh(self, player: int, plans: Plans) -> Plans:
        known = len(self._plans[player])
        self._plans[player] |= dict.fromkeys(map(tuple, plans.tolist()))
        return self._array(player)[known:]

    def _array(self, player: int) -> Plans:
        return np.array([*self._plans[player]], np.int64).reshape(-1, self._contest.fields)
