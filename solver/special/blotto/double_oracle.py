"""Double oracle: solve the game between a few plans, add the best replies, and repeat."""

from itertools import compress

import numpy as np

from games.blotto import Plans
from solver.special.blotto import programs
from solver.special.blotto.contest import Contest, Mixture, mixture_of
from solver.special.blotto.methods import GAP, Standoff, start_relaxed
from solver.special.blotto.replies import is_within_reach
from solver.special.matrix.highs import accepted
from solver.support.watch import Watch

_REPLIES_A_ROUND = 50
_IDLE_SHARE = 0.25  # Of the gap. A plan that falls further short is dropped.


def solve_by_double_oracle(standoff: Standoff) -> None:
    if not all(map(is_within_reach, standoff.contests)):
        start_relaxed(standoff)  # It will never close, so begin from a good strategy for score.
    game = _GrowingGame(standoff.contests[0], standoff.watch)
    openings = [standoff.offer(rival, standoff.strategies[rival]).plans for rival in (1, 0)]
    game.add(*openings)
    game.add(*(strategy.plans for strategy in standoff.strategies))
    has_restarted = False
    while not standoff.is_over and (solved := game.solve()):
        value, *strategies = solved
        better, gap = [], 0.0
        for rival, floor in ((1, value), (0, -value)):
            found = standoff.offer(rival, strategies[rival], _REPLIES_A_ROUND)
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
        self._contest, self._highs = contest, programs.new_highs("simplex", watch)
        self._plans: list[dict[tuple[int, ...], None]] = [{}, {}]
        self._dropped: list[set[tuple[int, ...]]] = [set(), set()]
        # Taking the commonest payoff from all of them makes the matrix sparse.
        self._usual = 1 if contest.units >= contest.opponent_units else -1
        accepted(self._highs.addCol(-1, -np.inf, np.inf, 0, [], []))
        accepted(self._highs.addRow(1, 1, 0, [], []))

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
        if not (found := programs.run(self._highs)):
            return None
        own = mixture_of(self._array(0), found.values[1:])
        return found.values[0] + self._usual, own, mixture_of(self._array(1), abs(found.prices[1:]))

    def restart(self) -> None:
        accepted(self._highs.clearSolver())

    def drop_idle(self, margin: float) -> None:
        """Drop the plans that fall short of the value by a margin: each once, so that this ends."""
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
