"""Building Kalah's endgame database."""

import random
from collections.abc import Iterator, Sequence
from functools import partial

import solver
from benchmarks.peers import cmancala, irving, yardstick
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_PROBES, _WARM_UP_SEEDS = 12, 12


def cases(options: Options) -> Iterator[Case]:
    seeds = 14 if options.quick else 20
    probes = random_positions(seeds)
    for rule in ("empty", "standard"):
        contestants = [
            ours(
                partial(build, rule, n, seeds, probes),
                warm_up=partial(build, rule, n, _WARM_UP_SEEDS, random_positions(_WARM_UP_SEEDS)),
                threads=n,
            )
            for n in options.threads
        ]
        contestants += [
            Contestant("yardstick", partial(yardstick.build, options, rule, seeds, probes))
        ]
        if rule == irving.RULE:
            contestants += [Contestant("Irving", partial(irving.build, options, seeds, probes))]
        if rule == cmancala.RULE:
            contestants += [Contestant("CMancala", partial(cmancala.build, options, seeds, probes))]
        yield Case(f"{seeds} seeds, {rule}", contestants)


def random_positions(seeds: int) -> list[str]:
    """Positions from the last layer, whose values rest on all the layers before it."""
    chance, positions = random.Random(seeds), []
    for _ in range(_PROBES):
        own = chance.randint(1, seeds - 1)
        sown = chance.choices(range(6), k=own) + chance.choices(range(7, 13), k=seeds - own)
        positions.append(" ".join(str(sown.count(pit)) for pit in range(14)))
    return positions


def build(rule: str, threads: int, seeds: int, probes: Sequence[str]) -> Measurement:
    game = solver.load(f"kalah:6,4,capture={rule}")
    results = [*map(solver.Solver(game, database=seeds, threads=threads).solve, probes)]
    return Measurement([r.lower for r in results], sum(r.database_seconds for r in results))


SUITE = Suite(
    "kalah-database",
    "build Kalah's 20-seed database",
    cases,
    flags=[yardstick.FLAG, irving.FLAG, cmancala.FLAG],
)
