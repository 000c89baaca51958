"""What a match shows. Every figure is for the first agent, whichever side it had."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist, fmean
from typing import Any

from games.base.position import Position
from games.base.text import AsJson, InWords
from solver.core.results import signed

_Z = NormalDist().inv_cdf(0.975)  # For 95% confidence.
_FIGURES = "games wins draws losses score interval mean_margin distinct_games unfinished"


@dataclass(frozen=True, kw_only=True)
class Record:
    """One game of a match."""

    side: int
    """The player, 0 or 1, that the first agent was."""
    moves: tuple[str, ...]
    """All of them, with the opening's."""
    margin: float
    """The first agent's result, in the game's own unit."""
    finished: bool
    """A game that reached the limit of plies is not, and counts as a draw."""

    @property
    def score(self) -> float:
        return 0.5 if self.margin == 0 else float(self.margin > 0)


@dataclass(frozen=True, kw_only=True)
class Match(InWords, AsJson):
    position: Position
    """Where every game's moves start."""
    first: str
    second: str
    seed: int
    opening_plies: int
    records: tuple[Record, ...]
    """The games. Each two in a row share an opening."""

    @property
    def games(self) -> int:
        return len(self.records)

    @property
    def wins(self) -> int:
        return sum(record.margin > 0 for record in self.records)

    @property
    def draws(self) -> int:
        return self.games - self.wins - self.losses

    @property
    def losses(self) -> int:
        return sum(record.margin < 0 for record in self.records)

    @property
    def unfinished(self) -> int:
        """How many of the draws are games that reached the limit of plies."""
        return sum(not record.finished for record in self.records)

    @property
    def score(self) -> float:
        """From 0 to 1: a win counts 1, and a draw a half."""
        return fmean(record.score for record in self.records)

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the score."""
        return score_interval(self.records)

    @property
    def mean_margin(self) -> float:
        return fmean(record.margin for record in self.records)

    @property
    def distinct_games(self) -> int:
        """How many different sequences of moves were played."""
        return len({record.moves for record in self.records})

    def _json(self) -> dict[str, Any]:
        names = ["first", "second", "seed", "opening_plies", *_FIGURES.split()]
        return {
            "game": self.position.game.name,
            "position": str(self.position),
            **{name: getattr(self, name) for name in names},
            "records": [asdict(record) for record in self.records],
        }

    def __str__(self) -> str:
        game, (lower, upper) = self.position.game, self.interval
        opening = f"{self.opening_plies}-ply random" if self.opening_plies else "no"
        lines = [
            f"{self.first} against {self.second} at {game.name}, with {opening} openings",
            f"Won {self.wins:,}, drew {self.draws:,} and lost {self.losses:,}"
            f" of {self.games:,} games ({self.distinct_games:,} distinct)",
            f"Score: {self.score:.1%}, with a 95% interval from {lower:.1%} to {upper:.1%}",
        ]
        if not game.is_win_loss:
            lines.append(f"Mean margin: {signed(round(self.mean_margin, 2))}")
        if self.unfinished:
            lines.append(f"Stopped at the limit of plies, and drawn: {self.unfinished:,}")
        if lower > 0.5 or upper < 0.5:
            return "\n".join([*lines, f"{self.first if lower > 0.5 else self.second} is stronger."])
        return "\n".join([*lines, "These games do not show which is stronger."])


def score_interval(records: Sequence[Record]) -> tuple[float, float]:
    """The span of the normal interval and Agresti and Coull's, with a pair as one observation.

    The second adds a few made-up pairs, half won and half lost, which keep it wide when the real
    ones are few or all alike. Alone, it would understate a lopsided score. Copies of a pair say
    no more than one does, so the sample's size is Kish's effective one.
    """
    pairs = Counter(zip(records[::2], records[1::2], strict=True))
    worth = pairs.total() / sum(copies**2 for copies in pairs.values())
    real = [((a.score + b.score) / 2, copies * worth) for (a, b), copies in pairs.items()]
    made_up = [(0.0, _Z**2 / 2), (1.0, _Z**2 / 2)]
    ends = *_normal_interval(real), *_normal_interval(real + made_up)
    return max(0.0, min(ends)), min(1.0, max(ends))


def _normal_interval(weighted_scores: list[tuple[float, float]]) -> tuple[float, float]:
    scores, weights = zip(*weighted_scores, strict=True)
    centre = fmean(scores, weights)
    variance = fmean([(score - centre) ** 2 for score in scores], weights)
    reach = _Z * math.sqrt(variance / sum(weights))
    return centre - reach, centre + reach
