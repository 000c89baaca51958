"""A round robin of Blotto plans, in memory that grows only as fast as the list of plans."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.errors import InputError
from games.base.text import AsJson, quoted
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.special.blotto.contest import checked_weights
from solver.special.blotto.plan_files import PlanFile, Source, read_plans
from solver.support.files import Rejection
from solver.support.reading.cells import Number
from solver.support.watch import Watch

Integers = NDArray[np.signedinteger[Any]]

_WIDE = 1 << 61  # The largest total weight. A margin must hold twice that.
_BLOCK = 1 << 14  # So many opponents can be counted in 16 bits.
_SIMPLE_DENOMINATOR = 10**6
_RANKINGS = ("wins", "points")


@dataclass(frozen=True)
class Standing:
    """A plan's record against all the others. Plans that do equally well share a rank."""

    rank: int
    plan: tuple[float, ...]
    wins: int
    ties: int
    losses: int
    line: int
    name: str
    mean_points: float = 0.0
    """The weight that it takes in an average match, with a tied field split."""


@dataclass(frozen=True)
class Tournament(AsJson):
    """The plans from best to worst, and the rows left out."""

    ranking: tuple[Standing, ...]
    rejected: tuple[Rejection, ...]
    units: float

    def _json(self) -> dict[str, Any]:
        ranking = [{**vars(standing)} for standing in self.ranking]  # asdict would copy each share.
        return {"ranking": ranking, "rejected": [*map(asdict, self.rejected)], "units": self.units}


def tournament(
    plans: Source,
    *,
    units: int | None = None,
    weights: Iterable[float] | None = None,
    rank_by: str = "wins",
    progress: bool = True,
) -> Tournament:
    """Play every plan against every other. Field k is worth k unless ``weights`` are given.

    ``rank_by`` is ``wins``, with a tie as half of one, or ``points``, the weight taken.

    >>> best = tournament([[6, 0, 0], [2, 2, 2], [0, 3, 3]]).ranking[0]
    >>> best.plan, best.wins, best.ties, best.losses
    ((0, 3, 3), 2, 0, 0)
    """
    if rank_by not in _RANKINGS:
        raise InputError(f"a tournament is ranked by wins or by points, not {quoted(rank_by)}")
    file = read_plans(plans, units=units)
    weights = None if weights is None else checked_weights(weights).tolist()
    shares = zip(*(entry.plan for entry in file.entries), strict=True)
    crowd = np.array([*map(_places, shares)])
    board = new_scoreboard(crowd, whole_weights(weights, file.fields), len(file.entries))
    wins, ties = np.full((2, len(file.entries)), -1)
    watch = Watch(progress=progress)
    watch.unit, watch.report = "plans", lambda: (int(np.count_nonzero(wins >= 0)), "")

    def job() -> None:
        arguments = board, wins, ties, watch.stop_address
        kernel = compile_function(play_all, [*map(numba.typeof, arguments)])
        with watch.doing("playing"):
            kernel(*arguments)

    watch.run(job)
    points, divisor = _points(crowd, weights or range(1, file.fields + 1))
    merits = points if rank_by == "points" else 2 * wins + ties
    ranking = _ranking(file, merits, wins, ties, (points / divisor).tolist())
    return Tournament(ranking, file.rejected, _plain(file.units))


def _points(crowd: Integers, weights: Iterable[float]) -> tuple[NDArray[Any], int]:
    """Each plan's mean points, as exact whole numbers and what to divide them by."""
    exact = [_as_typed(weight) for weight in weights]
    scale, opponents = math.lcm(*(weight.denominator for weight in exact)), crowd.shape[1] - 1
    divisor = 2 * scale * max(1, opponents)
    totals = np.zeros(opponents + 1, np.int64 if divisor * (1 + sum(exact)) < _WIDE else object)
    for places, weight in zip(crowd, exact, strict=True):
        level = np.bincount(places)
        halves = 2 * (level.cumsum() - level) + level - 1  # Two for each below, one for each tie.
        totals += halves[places].astype(totals.dtype) * int(weight * scale)
    return totals, divisor


def _places(shares: Sequence[Number]) -> list[int]:
    """Each share's place in order of size, which is all that decides a field."""
    places = {share: place for place, share in enumerate(sorted({*shares}))}
    return [places[share] for share in shares]


def _ranking(
    file: PlanFile, merits: NDArray[Any], wins: Integers, ties: Integers, means: list[float]
) -> tuple[Standing, ...]:
    deficits = -merits
    order = np.argsort(deficits, kind="stable")
    ranks = np.searchsorted(deficits[order], deficits) + 1
    records = np.column_stack([ranks, wins, ties, len(wins) - 1 - wins - ties]).tolist()

    def standing(index: int) -> Standing:
        entry, (rank, won, tied, lost) = file.entries[index], records[index]
        plan = (*map(_plain, entry.plan),)
        return Standing(rank, plan, won, tied, lost, entry.line, entry.name, means[index])

    return (*map(standing, order.tolist()),)


def _plain(number: Number) -> float:
    return number.numerator if number.denominator == 1 else float(number)


# Scoring one plan against all the others.


class Scoreboard(NamedTuple):
    """One plan's margins against a whole crowd of plans, kept up to date as the plan changes.

    Shares and weights are small integers that compare exactly as the originals do. A change to
    one field is then one pass of vector instructions over the crowd.
    """

    crowd: Integers  # [field, opponent]
    weights: Integers  # [field]
    shares: Integers  # [field]: the plan being scored.
    margins: Integers  # [opponent]: the weight that it wins, less the weight that it loses.
    parts: int  # Into how many a unit is divided.


def whole_weights(weights: Iterable[float] | None, fields: int) -> list[int]:
    """Integers in the same proportions, so that 0.1 and 0.2 together tie with 0.3."""
    if weights is None:
        return [*range(1, fields + 1)]
    exact = [*map(_as_typed, checked_weights(weights).tolist())]
    if len(exact) != fields:
        raise InputError(f"the plans have {fields} fields, but there are {len(exact)} weights")
    scale = Fraction(math.lcm(*(weight.denominator for weight in exact)))
    if sum(exact) * scale > _WIDE:
        scale = Fraction(_WIDE, sum(exact))
    whole = [round(weight * scale) for weight in exact]
    common = math.gcd(*whole) or 1
    return [weight // common for weight in whole]


def _as_typed(weight: float) -> Fraction:
    simple = Fraction(weight).limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if float(simple) == weight else Fraction(repr(weight))


def new_scoreboard(
    crowd: Integers, weights: list[int], max_share: int, parts: int = 1
) -> Scoreboard:
    """A board whose plan is below every share, and so loses every field."""
    fields, opponents = crowd.shape
    largest = max(2 * sum(weights), max_share)
    kind = next(each for each in (np.int8, np.int16, np.int64) if largest <= np.iinfo(each).max)
    return Scoreboard(
        np.ascontiguousarray(crowd, kind),
        np.array(weights, kind),
        np.full(fields, -1, kind),
        np.full(opponents, -sum(weights), kind),
        parts,
    )


def set_share(board: Scoreboard, field: int, share: int) -> None:
    """Change one field of the plan, and every margin with it."""
    # Each cast keeps the arithmetic in narrow lanes, where Numba would widen it to 64 bits.
    narrow = board.margins.dtype.type
    old, new, weight = board.shares[field], narrow(share), board.weights[field]
    if new == old:
        return
    board.shares[field] = new
    low, high, step = min(old, new), max(old, new), narrow(weight if new > old else -weight)
    crowd, margins, zero = board.crowd, board.margins, narrow(0)
    for opponent in range(len(margins)):
        theirs = crowd[field, opponent]
        # Passing a share is two steps: from a loss to a tie, and from the tie to a win.
        reached = step if (low < theirs) & (theirs <= high) else zero
        passed = step if (low <= theirs) & (theirs < high) else zero
        margins[opponent] = narrow(margins[opponent] + narrow(reached + passed))


def count_above(board: Scoreboard, margin: int) -> int:
    """How many opponents the plan leads by more than ``margin``."""
    least, total = board.margins.dtype.type(margin), 0
    for first in range(0, len(board.margins), _BLOCK):
        margins, count = board.margins[first : first + _BLOCK], np.int16(0)
        for opponent in range(len(margins)):
            count = np.int16(count + np.int16(margins[opponent] > least))
        total += int(count)
    return total


def play_all(board: Scoreboard, wins: Integers, ties: Integers, stop: int) -> None:
    """Fill in the record of each of the crowd's plans, unless the word at ``stop`` gets set."""
    for player in range(len(wins)):
        if load_word(stop):
            return
        for field in range(len(board.shares)):
            set_share(board, field, board.crowd[field, player])
        wins[player] = count_above(board, 0)
        ties[player] = count_above(board, -1) - wins[player] - 1  # Less its tie with itself.
