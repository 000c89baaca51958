"""Estimate the work of solving Kalah on six holes, from growth and from a sample of its jobs."""

import argparse
import random
import threading
from typing import NamedTuple

import numpy as np

import solver
from games.base.position import Position
from games.base.text import whole_number
from pipes import end_with_the_reader
from solver.binding.binding import Binding
from solver.engine.distributed.jobs import Answer, Job, Worker
from solver.engine.resources import Resources

# Measurements that take too long to repeat. docs/games/kalah-6-6.md gives their commands.
FIVE_SEEDS_VALUE, FIVE_SEEDS_NODES, FIVE_SEEDS_DATABASE = 10, 2.23e9, 24
GAIN_A_SEED = (103 / 22.7) ** (1 / 4)  # The least seen: Kalah(6,4), from 16 seeds to 20.
SECONDS_A_NODE = 0.31e-6  # Of one core, on Kalah(6,6) with 32 seeds stored.

JOB_NODES, RESAMPLES, PLANNED_DATABASES = 2000, 10_000, (32, 34, 36)


class Claim(NamedTuple):
    """That a position is worth at least ``beta`` to its mover, or that it is not."""

    position: Position
    beta: int
    holds: bool


class Sampler:
    def __init__(self, database: int, width: int) -> None:
        binding = Binding(solver.load("kalah:6,6"))
        self._resources = Resources(binding, "256MB", database, 1)
        self._worker = Worker(binding, self._resources, 1)
        self._game, self._database, self._width = binding.game, database, width
        self._chance = random.Random(0)

    def true_cost(self, seeds: int) -> tuple[int, float]:
        """A start's value, and the nodes that prove it with this database."""
        if seeds == 5:
            scale = GAIN_A_SEED ** (FIVE_SEEDS_DATABASE - self._database)
            return FIVE_SEEDS_VALUE, FIVE_SEEDS_NODES * scale
        answer = self._do(self._start(seeds), -12 * seeds, 12 * seeds, 10**12)
        return answer.lower, answer.nodes

    def sample(self, seeds: int, value: int) -> float:
        """Knuth's estimate of the proof of ``value``, by descents that go down side by side.

        Each ply is thinned at random to a fixed width, and the survivors stand for the rest.
        """
        start, weight, nodes = self._start(seeds), 1.0, 0.0
        claims = [Claim(start, value, True), Claim(start, value + 1, False)]
        while claims:
            below = []
            for claim in claims:
                answer = self._do(claim.position, claim.beta - 1, claim.beta, JOB_NODES)
                nodes += weight * (1 if answer.children else answer.nodes)
                below += needed_for(claim, answer)
            claims = self._chance.sample(below, min(len(below), self._width))
            weight *= len(below) / max(len(claims), 1)
        return nodes

    def _start(self, seeds: int) -> Position:
        """The starting position, with the table emptied of earlier work."""
        self._resources.table.clear()
        return solver.read_position(self._game, f"{f'{seeds} ' * 6}0 " * 2)

    def _do(self, position: Position, alpha: int, beta: int, nodes: int) -> Answer:
        return self._worker.do(Job(position.state, (), alpha, beta, nodes), threading.Event())


def needed_for(claim: Claim, answer: Answer) -> list[Claim]:
    """Of a split job's open children: the most promising to prove a yes, and all to prove a no."""
    claims = []
    for move, lower, upper in answer.children:
        child = claim.position.after(move)
        moves_again = child.player == claim.position.player
        beta = claim.beta if moves_again else 1 - claim.beta
        if lower < beta <= upper:
            claims.append(Claim(child, beta, claim.holds == moves_again))
    return claims[:1] if claim.holds else claims


def report(seeds: int, value: int, database: int, width: int, runs: int) -> None:
    sampler, chance = Sampler(database, width), np.random.default_rng(0)
    known = {size: sampler.true_cost(size) for size in (seeds - 2, seeds - 1)}
    means = []  # For each size, the sample's mean and then its bootstrap.
    for size, (margin, truth) in {**known, seeds: (value, 0)}.items():
        samples = [sampler.sample(size, margin) for _ in range(runs)]
        means.append(np.append(np.mean(samples), chance.choice(samples, (runs, RESAMPLES)).mean(0)))
        beside = f", true {rounded(truth)}" if truth else ""
        print(f"Kalah(6,{size}), margin {margin}: sampled {spread(means[-1])}{beside}", flush=True)
    (_, smaller), (_, larger) = known.values()
    earlier_error, error = smaller / means[0], larger / means[1]
    estimates = {
        "Growth": np.array([larger**2 / smaller]),
        "Sample, same error": means[2] * error,
        "Sample, growing error": means[2] * error**2 / earlier_error,
    }
    for method, nodes in estimates.items():
        print(f"{method}: {spread(nodes)} nodes with {database} seeds stored")
        for planned in PLANNED_DATABASES if seeds == 6 else ():
            scaled = nodes / GAIN_A_SEED ** (planned - database)
            hours = scaled * SECONDS_A_NODE / 3600
            print(f"  {planned} seeds: {spread(scaled)} nodes, {spread(hours)} core-hours")


def spread(figures: np.ndarray) -> str:
    """The first figure, and the middle 90% of the others."""
    if len(figures) == 1:
        return rounded(figures[0])
    low, high = np.percentile(figures[1:], [5, 95])
    return f"{rounded(figures[0])} ({rounded(low)} to {rounded(high)})"


def rounded(figure: float) -> str:
    return f"{float(f'{figure:.2g}'):g}"


end_with_the_reader()
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("seeds", nargs="?", type=int, choices=range(3, 7), default=6)
parser.add_argument("--value", type=int, default=4, help="the margin to suppose")
parser.add_argument("--database", type=int, default=24, help="its seeds, while sampling")
parser.add_argument("--width", type=int, default=30, help="descents side by side")
parser.add_argument("--runs", type=int, default=10, help="samples of each size")
options = parser.parse_args()

try:
    report(
        options.seeds,
        whole_number(options.value, "--value", -12 * options.seeds, 12 * options.seeds),
        options.database,
        whole_number(options.width, "--width", 1, 10**6),
        whole_number(options.runs, "--runs", 2, 1000),
    )
except solver.SolverError as error:
    parser.exit(2, f"{error}\n")
except KeyboardInterrupt:
    parser.exit(130)
