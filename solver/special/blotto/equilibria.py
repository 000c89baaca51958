"""Solving Blotto, and measuring how far a given strategy can be exploited."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from games import blotto
from games.base.errors import LimitError
from games.base.text import AsJson, big_number
from solver.special.blotto import crowds, replies
from solver.special.blotto.contest import Contest, Mixture, checked_contest
from solver.special.blotto.methods import (
    Incumbents,
    solve_by_double_oracle,
    solve_by_fictitious_play,
    solve_by_flows,
)
from solver.special.blotto.plan_files import Source, read_mixture
from solver.support import plots
from solver.support.files import PathLike
from solver.support.watch import COMPILING, Watch, checked_seconds

Strategy = tuple[tuple[tuple[int, ...], float], ...]

MAX_TABLE_CELLS = 5_000_000
_FIELDS_PLOTTED = 20


@dataclass(frozen=True, kw_only=True)
class Equilibrium(AsJson):
    """Values are the first player's."""

    value: float | None
    """``None`` unless the bounds have met."""
    lower: float
    """What the first player's strategy gets against any plan."""
    upper: float
    """The most that any plan gets against the second player's strategy."""
    exact: bool
    strategies: tuple[Strategy, Strategy]
    """For each player, pairs of a plan and its probability, the likeliest first."""
    exploits: "tuple[Exploit, Exploit]"
    """The best reply that was found to each. Unlike the bounds, it may not be the best there is."""
    seconds: float

    def _json(self) -> dict[str, Any]:
        strategies = [
            [{"plan": [*plan], "probability": chance} for plan, chance in strategy]
            for strategy in self.strategies
        ]
        exploits = [vars(each) | {"plan": [*each.plan]} for each in self.exploits]
        return vars(self) | {"strategies": strategies, "exploits": exploits, "fraction": None}


@dataclass(frozen=True, kw_only=True)
class Exploit(AsJson):
    """The opponent's best answer to a strategy. Values are the strategy's owner's."""

    plan: tuple[int, ...]
    """The opponent's plan."""
    value: float
    """What the strategy gets against that plan."""
    exploitability: float | None
    """How far that falls short of the game's value, where that is known."""
    exact: bool
    """Whether no plan does better against the strategy."""
    seconds: float


def solve(
    units: int,
    weights: Iterable[float],
    *,
    opponent_units: int | None = None,
    objective: str = "score",
    seconds: float | None = None,
    plot: PathLike | None = None,
    progress: bool = True,
) -> Equilibrium:
    """The value and both players' optimal strategies, or after ``seconds`` the best so far.

    ``plot`` is a file for a picture of how the first player's strategy spreads its units.

    >>> round(solve(6, [1, 1, 1], opponent_units=5).value, 6)
    0.444444
    """
    contest = _within_limit(checked_contest(units, opponent_units, weights, objective))
    largest = contest._replace(units=max(contest.units, contest.opponent_units))
    if not replies.is_within_reach(largest) and seconds is None:
        plans = big_number(blotto.count(largest.units, contest.fields))
        raise LimitError(
            f"win cannot be proved with {plans} plans, over {replies.MAX_ENUMERATED:,}; "
            "give a number of seconds to get the best strategy found in that time"
        )
    if plot is not None:
        plots.check_plottable(plot)
    found = _solve(contest, seconds, progress)
    if plot is not None:
        _plot(contest, found.strategies[0], plot)
    return found


def _solve(contest: Contest, seconds: float | None, progress: bool) -> Equilibrium:
    watch = Watch(seconds=seconds, progress=progress)
    incumbents = Incumbents(contest, watch)
    watch.unit = "strategies"
    remark = "{:+.6f} <= value <= {:+.6f}".format
    watch.report = lambda: (incumbents.offers, remark(*incumbents.bounds))

    def job() -> float:
        started = _start(contest, watch)
        with watch.doing("solving"):
            if contest.objective != "win":
                solve_by_flows(incumbents)
            elif all(map(replies.is_within_reach, incumbents.contests)):
                solve_by_double_oracle(incumbents)
            else:
                solve_by_fictitious_play(incumbents, checked_seconds(seconds))
        return time.perf_counter() - started

    spent = watch.run(job)
    (lower, upper), (first, second) = incumbents.bounds, map(_listed, incumbents.strategies)
    middle = 0.0 if incumbents.is_symmetric else (lower + upper) / 2
    value = middle if incumbents.is_closed else None
    fair = 0.0 if incumbents.is_symmetric else value
    own, other = incumbents.replies
    assert own and other
    return Equilibrium(
        value=value,
        lower=min(lower, upper),  # Rounding can cross them.
        upper=max(lower, upper),
        exact=incumbents.is_closed,
        strategies=(first, second),
        exploits=(_exploit(own, fair, spent), _exploit(other, fair and -fair, spent)),
        seconds=spent,
    )


def verify(
    strategy: Source | Strategy,
    *,
    units: int | None = None,
    weights: Iterable[float] | None = None,
    opponent_units: int | None = None,
    objective: str = "score",
    seconds: float | None = None,
    progress: bool = True,
) -> Exploit:
    """Find the best plan against a strategy: a file, rows like its lines, or one from ``solve``.

    Field k is worth k unless there are ``weights``. Between unequal budgets the game is solved
    too, for at most ``seconds``, to know what the strategy should have got.
    """
    mixture = Mixture(*read_mixture(_flattened(strategy), units=units))
    fields, own_units = mixture.plans.shape[1], int(mixture.plans[0].sum())
    weights = range(1, fields + 1) if weights is None else weights
    contest = _within_limit(checked_contest(own_units, opponent_units, weights, objective, fields))
    watch, rival = Watch(progress=progress), contest.swapped()

    def job() -> tuple[float, replies.Replies]:
        return _start(contest, watch), replies.best_replies(rival, mixture, watch)

    started, best = watch.run(job)
    fair = 0.0 if contest.units == rival.units else None
    if fair is None and replies.is_within_reach(contest) and replies.is_within_reach(rival):
        fair = _solve(contest, seconds, progress).value
    return _exploit(best, fair, time.perf_counter() - started)


def _exploit(best: replies.Replies, fair: float | None, seconds: float) -> Exploit:
    value = 0.0 - float(best.payoffs[0])
    return Exploit(
        plan=tuple(best.plans[0].tolist()),
        value=value,
        exploitability=None if fair is None else max(0.0, fair - value),
        exact=bool(best.bound <= best.payoffs[0]),
        seconds=seconds,
    )


def _within_limit(contest: Contest) -> Contest:
    cells = contest.fields * (max(contest.units, contest.opponent_units) + 1) ** 2
    if cells > MAX_TABLE_CELLS:
        raise LimitError(
            f"fields x (units + 1)^2 is {big_number(cells)}, over the limit of {MAX_TABLE_CELLS:,}"
        )
    return contest


def _start(contest: Contest, watch: Watch) -> float:
    if contest.objective == "win":
        with watch.doing(COMPILING):
            replies.compiled_wins()
            if not all(map(replies.is_within_reach, (contest, contest.swapped()))):
                crowds.compile_for(contest)
    watch.start_clock()
    return time.perf_counter()


def _plot(contest: Contest, strategy: Strategy, path: PathLike) -> None:
    """A histogram for each field, all on one scale of units."""
    plans, chances = (np.array(each) for each in zip(*strategy, strict=True))
    fields = np.sort(np.argsort(-contest.weights, kind="stable")[:_FIELDS_PLOTTED])
    spreads = [np.bincount(plans[:, field], chances) for field in fields]
    widest = max(np.cumsum(each).searchsorted(0.999) for each in spreads)
    figure, panels = plots.stacked_panels(len(fields))
    for panel, field, spread in zip(panels, fields, spreads, strict=True):
        panel.bar(range(len(spread)), spread, 0.9, color=plots.COLOURS[2])
        panel.set_ylabel(
            f"Field {field + 1}\nworth {contest.weights[field]:g}",
            rotation=0,
            ha="right",
            va="center",
        )
    panels[0].set_title("The chance of each number of units on each field")
    panels[-1].set(xlabel="Units", xlim=(-0.6, widest + 0.6))
    plots.save(figure, path)


def _listed(mixture: Mixture) -> Strategy:
    plans = map(tuple, mixture.plans.tolist())
    return tuple(zip(plans, mixture.probabilities.tolist(), strict=True))


def _flattened(strategy: Any) -> Any:
    def is_pair(row: object) -> bool:
        return isinstance(row, tuple | list) and len(row) == 2 and np.ndim(row[0]) == 1

    if isinstance(strategy, tuple | list) and all(map(is_pair, strategy)):
        return [[*plan, chance] for plan, chance in strategy]
    return strategy
