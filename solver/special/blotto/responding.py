"""The best plan against a file of plans: annealing finds it, and branch and bound proves it."""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from games.base.errors import InputError
from games.base.text import AsJson
from solver.jit import compile_function
from solver.special.blotto.annealing import anneal, draw_steps
from solver.special.blotto.boxes import all_plans, search_boxes
from solver.special.blotto.plan_files import PlanFile, read_plans
from solver.special.blotto.scoreboard import (
    Best,
    Integers,
    Scoreboard,
    new_scoreboard,
    whole_weights,
)
from solver.support.files import Rejection
from solver.support.tables import Source
from solver.support.watch import Watch

_SEED = 0
_STEPS_A_FIELD, _MAX_STEPS = 2_000, 200_000
_RUNS_AT_FULL_SHARE = 4  # Annealing's share of the work falls from then on.


@dataclass(frozen=True)
class Response(AsJson):
    """A plan and its record against the file. ``exact``: no plan of whole units scores more."""

    plan: tuple[int, ...]
    wins: int
    ties: int
    losses: int
    exact: bool
    rejected: tuple[Rejection, ...]
    nodes: int
    seconds: float


def respond(
    plans: Source,
    *,
    units: int | None = None,
    weights: Iterable[float] | None = None,
    seconds: float | None = 30,
    progress: bool = True,
) -> Response:
    """The plan of whole units with the most wins plus half of ties against these plans.

    The search ends with a proof, or else after ``seconds``; ``None`` is no limit.

    >>> best = respond([[6, 0, 0], [2, 2, 2], [0, 3, 3]])
    >>> best.wins, best.exact
    (3, True)
    """
    watch = Watch(seconds=seconds, progress=progress)
    file = read_plans(plans, units=units)
    if (budget := file.units).denominator != 1:
        raise InputError(f"a response is in whole units, but the plans total {float(budget):g}")
    search = _Search(file, whole_weights(weights, file.fields), watch)
    watch.unit, watch.report = "nodes", search.report
    spent = watch.run(search.run)
    plan = search.best.plan
    margins = search.board.weights @ np.sign(2 * plan[:, None] - search.board.crowd)
    losses, ties, wins = np.bincount(np.sign(margins) + 1, minlength=3).tolist()
    return Response(
        (*plan.tolist(),), wins, ties, losses, search.is_proved, file.rejected, search.nodes, spent
    )


class _Search:
    """Takes turns between the two methods by work done, so the clock only says when to stop."""

    def __init__(self, file: PlanFile, weights: list[int], watch: Watch) -> None:
        self._units, self._watch = int(file.units), watch
        self.board: Scoreboard = new_scoreboard(_half_units(file), weights, 2 * self._units)
        self.best = Best(np.zeros(file.fields, np.int64), np.full(1, -1))
        self.nodes = 0
        self._boxes = all_plans(self.board, self._units)
        self._chance = np.random.default_rng(_SEED)
        self._steps = min(_STEPS_A_FIELD * file.fields, _MAX_STEPS)

    @property
    def is_proved(self) -> bool:
        return not self._boxes.height[0]

    def report(self) -> tuple[int, str]:
        return self.nodes, f"best so far: {max(0, self.best.half_points[0]) / 2:g} points"

    def run(self) -> float:
        """Search until there is a proof or the watch stops, and return the seconds taken."""
        stop = self._watch.stop_address
        proof = self.board, self._boxes, self.best
        walk = _compiled(anneal, *self._new_run())
        prove = _compiled(search_boxes, *proof, self._steps, stop)
        self._watch.start_clock()
        start = time.perf_counter()
        with self._watch.doing("searching"):
            for runs in itertools.count():
                walk(*self._new_run())
                self.nodes += prove(*proof, self._steps * (1 + runs // _RUNS_AT_FULL_SHARE), stop)
                if self.is_proved or self._watch.stopped:
                    break
        return time.perf_counter() - start

    def _new_run(self) -> tuple[object, ...]:
        """The arguments for annealing from one of the crowd's plans, rounded to whole units."""
        plan = self._chance.choice(self.board.crowd, axis=1).astype(np.int64) // 2
        plan[: self._units - plan.sum()] += 1
        steps = draw_steps(self._chance, self._steps, self.board, self._units)
        return self.board, plan, steps, self.best, self._watch.stop_address


def _half_units(file: PlanFile) -> Integers:
    """Against whole units, any share between 3 and 4 plays as 3.5 does. Rows are fields."""
    plans = (entry.plan for entry in file.entries)
    return np.array([[math.floor(share) + math.ceil(share) for share in plan] for plan in plans]).T


def _compiled(kernel: Callable[..., Any], *example: object) -> Callable[..., Any]:
    return compile_function(kernel, [*map(numba.typeof, example)])
