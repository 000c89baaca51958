"""Blotto as people play it: how much an independent search gains against our mix.

The search shares no code or method with the solver's. It climbs by the best split of two fields'
units, and starts again from a shaken plan. Then the mix plays each of the Riddler's rounds.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numba
import numpy as np

from benchmarks.suite import Case, Contestant, Measurement, Options, Suite
from benchmarks.suites.riddler import DATA, FILES, plans_in
from solver import blotto
from solver.support.watch import checked_threads

_UNITS, _WEIGHTS = 100, np.arange(1, 11)
_SHAKES = 6  # From each start.


def cases(options: Options) -> Iterator[Case]:
    seconds = 2 if options.quick else 120
    measures = {
        "its own best reply": partial(own_finding, seconds, False),
        "the proven bound": partial(own_finding, seconds, True),
        "an independent reply": partial(independent, seconds),
        **{
            f"against round {n}": partial(versus, seconds, options, name)
            for n, name in enumerate(FILES, 1)
        },
    }
    for name, measure in measures.items():
        yield Case(name, [Contestant("solver", measure)])


@cache
def solved(seconds: float) -> tuple[blotto.Equilibrium, Any, Any]:
    found = blotto.solve(_UNITS, _WEIGHTS, objective="win", seconds=seconds, progress=False)
    plans, chances = map(np.array, zip(*found.strategies[0], strict=True))
    return found, plans, chances


def own_finding(seconds: float, is_proven: bool) -> Measurement:
    found, plans, _ = solved(seconds)
    gain = found.upper if is_proven else -found.exploits[0].value
    return Measurement([round(gain, 4)], found.seconds, len(plans))


def payoff(plan: Any, plans: Any, chances: Any) -> float:
    return float(np.sign(np.sign(plan - plans) @ _WEIGHTS) @ chances)


def versus(seconds: float, options: Options, name: str) -> Measurement:
    entries, (_, plans, chances) = plans_in(DATA.path(options, name), 1), solved(seconds)
    return Measurement(
        [round(-float(np.mean([payoff(each, plans, chances) for each in entries])), 4)], seconds
    )


def independent(seconds: float) -> Measurement:
    _, plans, chances = solved(seconds)
    columns, deadline = np.ascontiguousarray(plans.T), time.perf_counter() + seconds

    def search(seed: int) -> float:
        chance, most = np.random.default_rng(seed), -1.0
        while time.perf_counter() < deadline:
            best, gain = chance.choice(plans), -1.0
            for _ in range(_SHAKES):
                plan, some = best.copy(), chance.choice(len(best), 3, replace=False)
                plan[some] = chance.multinomial(plan[some].sum(), chance.dirichlet([0.5] * 3))
                if (found := _climb(plan, columns, chances)) > gain:
                    best, gain = plan, found
            most = max(most, payoff(best, plans, chances))
        return most

    with ThreadPoolExecutor(threads := checked_threads(None)) as pool:
        return Measurement([round(max(pool.map(search, range(threads))), 4)], seconds)


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _climb(plan: Any, columns: Any, chances: Any) -> float:
    margins = np.zeros(len(chances), np.int64)
    for field in range(len(plan)):
        margins += _WEIGHTS[field] * np.sign(plan[field] - columns[field])
    best, idle, pair, fields = -2.0, 0, 0, len(plan)
    while idle < fields * fields:
        (one, other), pair, idle = divmod(pair % fields**2, fields), pair + 1, idle + 1
        if one >= other:
            continue
        total, first, second = plan[one] + plan[other], columns[one], columns[other]
        margins -= _WEIGHTS[one] * np.sign(plan[one] - first)
        margins -= _WEIGHTS[other] * np.sign(plan[other] - second)
        gains = _by_split(margins, first, second, _WEIGHTS[one], _WEIGHTS[other], total, chances)
        if gains.max() > best + 1e-12:
            best, idle, plan[one] = gains.max(), 0, gains.argmax()
            plan[other] = total - plan[one]
        margins += _WEIGHTS[one] * np.sign(plan[one] - first)
        margins += _WEIGHTS[other] * np.sign(plan[other] - second)
    return best


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _by_split(
    rest: Any, first: Any, second: Any, weight: int, other: int, total: int, chances: Any
) -> Any:
    """The payoff of each split. Against one rival it changes only where a field is tied or won."""
    steps = np.zeros(total + 1)
    for rival in range(len(chances)):
        if abs(rest[rival]) > weight + other:
            steps[0] += chances[rival] * np.sign(rest[rival])
            continue
        low, high = first[rival], total - second[rival]
        low, high, last = min(low, high), max(low, high), 0
        for split in (0, low, low + 1, max(high, low + 1), high + 1):
            if 0 <= split <= total:
                won = weight * np.sign(split - first[rival]) + other * np.sign(
                    total - split - second[rival]
                )
                steps[split] += chances[rival] * (np.sign(rest[rival] + won) - last)
                last = np.sign(rest[rival] + won)
    return steps.cumsum()


SUITE = Suite("blotto-win", "look for a reply to the mix for 100 units", cases, [DATA], False)
