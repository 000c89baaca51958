"""What a check reports."""

from dataclasses import asdict, dataclass
from typing import Any

from games.base.text import AsJson, InWords
from solver.core.check.places import Place

_MOVES_SHOWN = 30


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One mistake, the function that makes it, and the way to a position that shows it."""

    kind: str
    function: str | None
    file: str | None
    line: int | None
    message: str
    position: str | None = None
    moves: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = Place(self.file, self.line).prefix
        if self.position is None:
            return f"{where}{self.message}"
        route = route_in_words(self.moves)
        return f'{where}{self.message}. The position is "{self.position}", {route}'


@dataclass(frozen=True, kw_only=True)
class Check(InWords, AsJson):
    """The first fault found, if any, and how many distinct positions were tried and solved."""

    game: str
    fault: Fault | None
    positions: int
    solved: int

    @property
    def passed(self) -> bool:
        return self.fault is None

    def _json(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}

    def __str__(self) -> str:
        if self.fault:
            return f"{self.game} has a fault.\n{self.fault}"
        return (
            f"{self.game}: no fault found in {self.positions:,} positions, plain or compiled. "
            f"{self.solved:,} of them were solved, to test what the hooks say of values."
        )


def route_in_words(moves: tuple[str, ...]) -> str:
    shown = " ".join(moves[:_MOVES_SHOWN]) + " ..." * (len(moves) > _MOVES_SHOWN)
    return f'after the moves "{shown}"' if moves else "at the start"
