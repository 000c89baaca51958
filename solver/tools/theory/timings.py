"""What ``time_against_theory`` finds, and its forms as text and as CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from games.base.text import InWords
from solver.support.reports import Cell, aligned, brief
from solver.tools.theory.trials import SEARCHES, Trial

_CUT_OFF = "cut off"
_CSV_HEADER = "game depth search finished nodes seconds reachable bound b d b^d b^(d/2)"


@dataclass(frozen=True, kw_only=True)
class Timing:
    """One game, to the end or to one depth. ``None`` is not known."""

    game: str
    depth: int | None
    trials: Mapping[str, Trial]
    reachable: int | None
    bound: int | None
    branching: float
    """b: the mean number of moves in random games."""
    length: float
    """d: their mean length, up to ``depth``."""

    @property
    def full_tree(self) -> int:
        """b^d: minimax's leaves, were the tree uniform."""
        return round(Decimal(self.branching) ** Decimal(self.length))

    @property
    def minimal_tree(self) -> int:
        """b^(d/2): the order of alpha-beta's leaves, were the best move always first too."""
        return round(Decimal(self.branching) ** Decimal(self.length / 2))

    @property
    def name(self) -> str:
        return self.game if self.depth is None else f"{self.game} depth {self.depth}"


@dataclass(frozen=True, kw_only=True)
class Timings(InWords):
    rows: tuple[Timing, ...]
    budget: float
    """The seconds that each search and each count was allowed."""

    def __str__(self) -> str:
        nodes = [["Nodes", *SEARCHES, "reachable", "bound", "b", "d", "b^d", "b^(d/2)"]]
        seconds = [["Seconds", *SEARCHES]]
        for row in self.rows:
            trials = row.trials.values()
            theory = [brief(row.reachable), brief(row.bound)]
            theory += [f"{row.branching:.2f}", f"{row.length:.1f}"]
            theory += [brief(row.full_tree), brief(row.minimal_tree)]
            visited = [brief(trial.nodes) if trial.finished else _CUT_OFF for trial in trials]
            taken = [f"{trial.seconds:.6f}" if trial.finished else _CUT_OFF for trial in trials]
            nodes.append([row.name, *visited, *theory])
            seconds.append([row.name, *taken])
        note = "b and d are the mean branching and length of random games."
        if any(_CUT_OFF in line or "-" in line for line in nodes):
            note += f"\nEach search and count was allowed {self.budget:g} s. A dash is not known."
        return "\n\n".join([aligned(nodes), aligned(seconds), note])


def csv_rows(timings: Timings) -> Iterator[list[Cell]]:
    """A header, then a line for each search. One that was cut off has no nodes or seconds."""
    yield [*_CSV_HEADER.split()]
    for row in timings.rows:
        theory = row.reachable, row.bound, row.branching, row.length
        for search, trial in row.trials.items():
            work = (trial.nodes, trial.seconds) if trial.finished else (None, None)
            trees = row.full_tree, row.minimal_tree
            yield [row.game, row.depth, search, trial.finished, *work, *theory, *trees]
