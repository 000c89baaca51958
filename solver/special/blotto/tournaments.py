"""A round robin of Blotto plans, in memory that grows only as fast as the list of plans."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numba
import numpy as np

from games.base.text import AsJson
from solver.jit import compile_function
from solver.jit.intrinsics import load_word
from solver.special.blotto.plan_files import PlanFile, read_plans
from solver.special.blotto.scoreboard import (
    Integers,
    Scoreboard,
    count_above,
    new_scoreboard,
    set_share,
    whole_weights,
)
from solver.support.files import Rejection
from solver.support.tables import Number, Source
from solver.support.watch import Watch


@dataclass(frozen=True)
class Standing:
    """A plan's record against all the others. Plans with equal points share a rank."""

    rank: int
    plan: tuple[float, ...]
    wins: int
    ties: int
    losses: int
    line: int
    name: str


@dataclass(frozen=True)
class Tournament(AsJson):
    """The plans from best to worst, by wins plus half of ties, and the rows left out."""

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
    progress: bool = True,
) -> Tournament:
    """Play every plan against every other. Field k is worth k unless ``weights`` are given.

    >>> best = tournament([[6, 0, 0], [2, 2, 2], [0, 3, 3]]).ranking[0]
    >>> best.plan, best.wins, best.ties, best.losses
    ((0, 3, 3), 2, 0, 0)
    """
    file = read_plans(plans, units=units)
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
    return Tournament(_ranking(file, wins, ties), file.rejected, _plain(file.units))


def play_all(board: Scoreboard, wins: Integers, ties: Integers, stop: int) -> None:
    """Fill in the record of each of the crowd's plans, unless the word at ``stop`` gets set."""
    for player in range(len(wins)):
        if load_word(stop):
            return
        for field in range(len(board.shares)):
            set_share(board, field, board.crowd[field, player])
        wins[player] = count_above(board, 0)
        ties[player] = count_above(board, -1) - wins[player] - 1  # Less its tie with itself.


def _places(shares: Sequence[Number]) -> list[int]:
    """Each share's place in order of size, which is all that decides a field."""
    places = {share: place for place, share in enumerate(sorted({*shares}))}
    return [places[share] for share in shares]


def _ranking(file: PlanFile, wins: Integers, ties: Integers) -> tuple[Standing, ...]:
    deficits = -(2 * wins + ties)
    order = np.argsort(deficits, kind="stable")
    ranks = np.searchsorted(deficits[order], deficits) + 1
    records = np.column_stack([ranks, wins, ties, len(wins) - 1 - wins - ties]).tolist()

    def standing(index: int) -> Standing:
        entry, (rank, won, tied, lost) = file.entries[index], records[index]
        return Standing(rank, (*map(_plain, entry.plan),), won, tied, lost, entry.line, entry.name)

    return (*map(standing, order.tolist()),)


def _plain(number: Number) -> float:
    return number.numerator if number.denominator == 1 else float(number)
