"""What a sweep finds, and its forms as text, JSON and CSV."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

from games.base.position import Position
from games.base.text import AsJson, InWords
from solver.core.results import signed
from solver.support.memory import format_size
from solver.support.reports import Cell, aligned, brief

_HEADER = ("Algorithm", "Reuse", "Policy", "Table", "Nodes", "Seconds", "Hit rate", "Evictions")


@dataclass(frozen=True, kw_only=True)
class Run:
    """One search. ``None`` does not apply, as a policy to an algorithm with no table."""

    algorithm: str
    reuse: str | None
    policy: str | None
    table_bytes: int | None
    finished: bool
    """If it was cut off, it has no value, and the other figures are those so far."""
    nodes: int
    seconds: float
    hit_rate: float | None
    evictions: int | None
    fill: float | None
    value: float | None


@dataclass(frozen=True, kw_only=True)
class Sweep(InWords, AsJson):
    position: Position
    depth: int | None
    """``None`` is to the end of the game."""
    budget: float
    """The seconds that each run was allowed."""
    runs: tuple[Run, ...]

    @property
    def title(self) -> str:
        game = self.position.game
        is_start = (self.position.state == game.initial).all()
        where = "the start" if is_start else str(self.position)
        task = "solved" if self.depth is None else f"searched to depth {self.depth}"
        return f"{game.name} from {where}, {task}"

    def _json(self) -> dict[str, Any]:
        subject = {"game": self.position.game.name, "position": str(self.position)}
        runs = [asdict(run) for run in self.runs]
        return {**subject, "depth": self.depth, "budget": self.budget, "runs": runs}

    def __str__(self) -> str:
        rows = [[*_HEADER, "Fill", "Value"], *map(_cells, self.runs)]
        parts = [self.title, aligned(rows, text_columns=3)]
        if not all(run.finished for run in self.runs):
            parts.append(f"A run was cut off after {self.budget:g} s, with the figures so far.")
        return "\n\n".join(parts)


def csv_rows(sweep: Sweep) -> Iterator[list[Cell]]:
    yield ["game", "depth", *(field.name for field in fields(Run))]
    for run in sweep.runs:
        yield [sweep.position.game.name, sweep.depth, *astuple(run)]


def _cells(run: Run) -> list[str]:
    size = "-" if run.table_bytes is None else format_size(run.table_bytes)
    value = "cut off" if run.value is None else signed(round(run.value, 4))
    setting = [run.algorithm, run.reuse or "-", run.policy or "-", size]
    use = [_percent(run.hit_rate), brief(run.evictions), _percent(run.fill)]
    return [*setting, brief(run.nodes), f"{run.seconds:.4f}", *use, value]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
