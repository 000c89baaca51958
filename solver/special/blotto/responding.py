"""The best plan against a file of plans: annealing finds it, and branch and bound proves it.

For the proof, a *box* is all the plans whose every share lies between a low and a high. More units
never lose a field, so nothing in a box beats its highs taken together, which overspend the budget.
A box is dropped if even they do not beat the best plan so far, and is otherwise cut in two.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.errors import InputError
from games.base.text import AsJson
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.special.blotto.plan_files import PlanFile, Source, read_plans
from solver.special.blotto.tournaments import (
    Integers,
    Scoreboard,
    count_above,
    new_scoreboard,
    set_share,
    whole_weights,
)
from solver.support.files import Rejection
from solver.support.memory import require_memory
from solver.support.watch import Watch

_SEED = 0
_STEPS_A_FIELD, _MAX_STEPS = 2_000, 200_000
_RUNS_AT_FULL_SHARE = 4  # After each this many runs of annealing, the proof gets longer turns.

_HOT, _COLD = 0.02, 0.0005  # The first and last temperatures, as shares of all the points.

LOW, HIGH = 0, 1

_kernels: dict[object, Callable[..., Any]] = {}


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
    margins = search.board.weights.astype(np.int64) @ np.sign(
        2 * plan[:, None] - search.board.crowd
    )
    losses, ties, wins = np.bincount(np.sign(margins) + 1, minlength=3).tolist()
    return Response(
        (*plan.tolist(),), wins, ties, losses, search.is_proved, file.rejected, search.nodes, spent
    )


class Best(NamedTuple):
    """The best plan that a search has met."""

    plan: Integers
    half_points: Integers  # One number.


def score(board: Scoreboard, plan: Integers) -> int:
    """Half points: two for each win, and one for each tie."""
    for field in range(len(plan)):
        set_share(board, field, board.parts * plan[field])
    return count_above(board, 0) + count_above(board, -1)


def offer(best: Best, plan: Integers, half_points: int) -> None:
    """Keep the plan if it is the best yet."""
    if half_points > best.half_points[0]:
        best.half_points[0] = half_points
        for field in range(len(plan)):
            best.plan[field] = plan[field]


class _Search:
    """Takes turns between the two methods by work done, so the clock only says when to stop."""

    def __init__(self, file: PlanFile, weights: list[int], watch: Watch) -> None:
        self._units, self._watch = int(file.units), watch
        self.board: Scoreboard = new_scoreboard(_half_units(file), weights, 2 * self._units, 2)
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
        walk = kernel_for(anneal, *self._new_run())
        prove = kernel_for(search_boxes, *proof, self._steps, stop)
        self._watch.start_clock()
        start = time.perf_counter()
        with self._watch.doing("searching"):
            for runs in itertools.count():
                walk(*self._new_run())
                self.nodes += prove(*proof, self._steps * (1 + runs // _RUNS_AT_FULL_SHARE), stop)
                if self.is_proved or self._watch.stopped:
                    break
        return time.perf_counter() - start

    def _new_run(self) -> tuple[Any, ...]:
        """The arguments for annealing from one of the crowd's plans, rounded to whole units."""
        plan = self._chance.choice(self.board.crowd, axis=1).astype(np.int64) // 2
        plan[: self._units - plan.sum()] += 1
        steps = draw_steps(self._chance, self._steps, self.board, self._units, _HOT, _COLD)
        return self.board, plan, steps, self.best, self._watch.stop_address


def _half_units(file: PlanFile) -> Integers:
    """The plans in half units, with a row for each field.

    Against whole units, any share between 3 and 4 wins and loses just as 3.5 does.
    """
    plans = (entry.plan for entry in file.entries)
    return np.array([[math.floor(share) + math.ceil(share) for share in plan] for plan in plans]).T


def kernel_for(
    kernel: Callable[..., Any], board: Scoreboard, *example: object
) -> Callable[..., Any]:
    """Compiled for such arguments. Only the board's type varies, and finding types is slow."""
    if (name := (kernel, board.margins.dtype)) not in _kernels:
        _kernels[name] = compile_function(kernel, [*map(numba.typeof, (board, *example))])
    return _kernels[name]


# Simulated annealing: a quick way to a very good plan, with no proof.


class Steps(NamedTuple):
    """One run's random choices. A step moves units from one field to another."""

    sources: Integers
    targets: Integers
    amounts: Integers  # 0 swaps the two fields' shares.
    tolerances: NDArray[np.float64]  # The most half points that the step may lose.


def draw_steps(
    chance: np.random.Generator, count: int, board: Scoreboard, units: int, hot: float, cold: float
) -> Steps:
    fields, opponents = board.crowd.shape
    sources = chance.integers(fields, size=count)
    targets = (sources + chance.integers(1, max(2, fields), count)) % fields
    # Step sizes are log-uniform, up to several fields' fair shares.
    amounts = np.exp(chance.uniform(-0.5, np.log(2 + 3 * units / fields), count)).astype(np.int64)
    temperatures = 2 * opponents * hot * (cold / hot) ** (np.arange(count) / count)
    return Steps(sources, targets, amounts, temperatures * chance.exponential(size=count))


def anneal(board: Scoreboard, plan: Integers, steps: Steps, best: Best, stop: int) -> None:
    """Walk from ``plan``, offering it and each later plan to ``best``, until ``stop`` is set."""
    current = score(board, plan)
    offer(best, plan, current)
    for step in range(len(steps.amounts)):
        if load_word(stop):
            return
        source, target, amount = steps.sources[step], steps.targets[step], steps.amounts[step]
        amount = min(amount, plan[source]) if amount else plan[source] - plan[target]
        if amount == 0:
            continue
        _move(plan, source, target, amount)
        tried = score(board, plan)
        if current - tried <= steps.tolerances[step]:
            current = tried
            offer(best, plan, current)
        else:
            _move(plan, target, source, amount)


def _move(plan: Integers, source: int, target: int, amount: int) -> None:
    plan[source] -= amount
    plan[target] += amount


# Branch and bound.


class Boxes(NamedTuple):
    """The boxes still to be searched. Every share in a box's ranges is part of some plan."""

    stack: Integers  # [box, LOW or HIGH, field]
    height: Integers  # One number: how many boxes are on the stack.
    ladder: Integers  # [field, units]: the half points that so many units would win on that field.
    units: int


def all_plans(board: Scoreboard, units: int) -> Boxes:
    fields, opponents = board.crowd.shape
    # A field's *ladder* is the points that each share would win there. A cut halves a box's range
    # on one ladder, which limits the depth of the stack.
    max_boxes = 1 + fields * (2 * opponents).bit_length()
    require_memory(4 * fields * (2 * max_boxes + units + 1), "the search for a best plan")
    stack = np.zeros((max_boxes, 2, fields), np.int32)
    stack[0, LOW], stack[0, HIGH] = units if fields == 1 else 0, units
    ladder, shares = np.empty((fields, units + 1), np.int32), board.parts * np.arange(units + 1)
    for field, theirs in enumerate(np.sort(board.crowd)):
        ladder[field] = theirs.searchsorted(shares) + theirs.searchsorted(shares, "right")
    return Boxes(stack, np.ones(1, np.int64), ladder, units)


def search_boxes(board: Scoreboard, boxes: Boxes, best: Best, limit: int, stop: int) -> int:
    """Take up to ``limit`` boxes off the stack, and return how many were taken.

    Any plan that beats ``best`` stays in some box, so an empty stack proves that none does.
    """
    for taken in range(limit):
        top = boxes.height[0] - 1
        if top < 0 or load_word(stop):
            return taken
        box = boxes.stack[top]
        boxes.height[0] = top
        bound = score(board, box[HIGH])
        if bound <= best.half_points[0]:
            continue
        field = _branching_field(board, boxes, box)
        if field < 0:
            _spend_the_rest(box, boxes.units)
            offer(best, box[LOW], bound)
        else:
            _cut(boxes, box, boxes.stack[top + 1], field)
            boxes.height[0] = top + 2
    return limit


def _branching_field(board: Scoreboard, boxes: Boxes, box: Integers) -> int:
    """Where the most weight is still undecided, or -1 if all the box's plans score the same."""
    chosen, largest = -1, 0.0
    for field in range(len(board.weights)):
        span = boxes.ladder[field, box[HIGH, field]] - boxes.ladder[field, box[LOW, field]]
        undecided = float(span) * float(board.weights[field])
        if undecided > largest:
            chosen, largest = field, undecided
    return chosen


def _cut(boxes: Boxes, box: Integers, spare: Integers, field: int) -> None:
    """Cut halfway up the field's ladder. ``box`` keeps the upper part; ``spare`` gets the lower."""
    ladder, below, above = boxes.ladder[field], int(box[LOW, field]), int(box[HIGH, field])
    halfway = (ladder[below] + ladder[above]) // 2
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if ladder[middle] <= halfway else (below, middle)
    for each in range(box.shape[1]):
        spare[LOW, each], spare[HIGH, each] = box[LOW, each], box[HIGH, each]
    box[LOW, field], spare[HIGH, field] = above, below
    _tighten(box, boxes.units)
    _tighten(spare, boxes.units)


def _tighten(box: Integers, units: int) -> None:
    """Drop the shares that the other fields cannot bring to the budget."""
    unspent, overspent = units - _total(box[LOW]), _total(box[HIGH]) - units
    for field in range(box.shape[1]):
        low, high = box[LOW, field], box[HIGH, field]
        box[LOW, field], box[HIGH, field] = max(low, high - overspent), min(high, low + unspent)


def _spend_the_rest(box: Integers, units: int) -> None:
    """Raise the lows until they are a plan."""
    unspent = units - _total(box[LOW])
    for field in range(box.shape[1]):
        extra = min(unspent, box[HIGH, field] - box[LOW, field])
        box[LOW, field] += extra
        unspent -= extra


def _total(shares: Integers) -> int:
    total = 0
    for field in range(len(shares)):
        total += shares[field]
    return total
