"""Simulated annealing: a quick way to a very good plan against a crowd, with no proof."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solver.jit.intrinsics import load_word
from solver.special.blotto.scoreboard import Best, Integers, Scoreboard, offer, score

_HOT, _COLD = 0.02, 0.0005  # The usual loss that a step may make, as a part of all the points.


class Steps(NamedTuple):
    """One run's random choices. A step moves units from one field to another."""

    sources: Integers
    targets: Integers
    amounts: Integers  # 0 swaps the two fields' shares.
    tolerances: NDArray[np.float64]  # The most half points that the step may lose.


def draw_steps(chance: np.random.Generator, count: int, board: Scoreboard, units: int) -> Steps:
    fields, opponents = board.crowd.shape
    sources = chance.integers(fields, size=count)
    targets = (sources + chance.integers(1, max(2, fields), count)) % fields
    # Each order of size is as likely as any other, up to several fields' fair shares.
    amounts = np.exp(chance.uniform(-0.5, np.log(2 + 3 * units / fields), count)).astype(np.int64)
    temperatures = 2 * opponents * np.geomspace(_HOT, _COLD, count)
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
