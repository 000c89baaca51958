"""What ``solver.normal_form`` finds, in words and as JSON."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from numpy.typing import NDArray

from games.base.text import AsJson, InWords, big_number

Choices = tuple[tuple[str, str], ...]

_MAX_SHOWN = 32  # Rows or columns.


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalForm(InWords, AsJson):
    """Values are for the player to move, who has the rows and comes first in each pair."""

    players: tuple[str, str]
    exact: bool
    positions: tuple[float, float]
    branching: tuple[float, float]
    log10_counts: tuple[float, float]
    counts: tuple[int, int] | None = field(default=None, repr=False)  # Python may refuse to print.
    value: float | None = None
    matrix: NDArray[Any] | None = None
    """Integers, or floats in a game with half points."""
    maximin: float | None = None
    minimax: float | None = None
    saddle: tuple[int, int] | None = None
    saddle_moves: tuple[Choices, Choices] | None = None

    def _json(self) -> dict[str, Any]:
        """The fields as JSON holds them. Counts are text, as few readers take such integers."""
        return vars(self) | {
            "counts": self.counts and [str(Decimal(count)) for count in self.counts],
            "matrix": None if self.matrix is None else self.matrix.tolist(),
        }

    def sizes(self) -> list[str]:
        """Each player's number of strategies, short enough to read."""
        if self.counts:
            return [big_number(count) for count in self.counts]
        pairs = zip(self.branching, self.positions, strict=True)
        return [f"about {branching:.3g}^{_power(positions)}" for branching, positions in pairs]

    def __str__(self) -> str:
        if not self.exact:
            return (
                f"Each player has {self.sizes()[0]} strategies, which is "
                f"10^{_power(self.log10_counts[0])}.\n"
                "This is an estimate: the usual number of moves, to the power of the positions."
            )
        lines = [
            f"Strategies for {player}: {size}, over {positions:,} position{'s' * (positions != 1)}."
            for player, size, positions in zip(
                self.players, self.sizes(), self.positions, strict=True
            )
        ]
        lines.append(f"The game's minimax value is {self.value} for {self.players[0]}.")
        return "\n".join(lines + self._saddle_lines())

    def _saddle_lines(self) -> list[str]:
        if self.matrix is None or self.saddle is None or self.saddle_moves is None:
            return ["The counts are exact, and too large for the matrix to be shown."]
        lines = []
        if max(self.matrix.shape) <= _MAX_SHOWN:
            cells = self.matrix.astype(str).astype(object) + " "
            cells[self.saddle] = f"[{self.matrix[self.saddle]}]"
            widest = max(map(len, cells.flat))
            lines += ["".join(cell.rjust(widest + 1) for cell in row).rstrip() for row in cells]
        row, column = self.saddle
        lines.append(
            f"Row {row + 1} wins at least {self.maximin} and column {column + 1} concedes at most "
            f"{self.minimax}, so they meet in a saddle point of that value."
        )
        for player, choices in zip(self.players, self.saddle_moves, strict=True):
            lines += [f"  At {position}, {player} plays {move}." for position, move in choices]
        return lines


def _power(exponent: float) -> str:
    """An exponent that may itself need one."""
    if exponent < 10**6:
        return f"{exponent:,.0f}"
    digits, power = f"{exponent:.1e}".split("e")
    return f"({digits} x 10^{int(power)})".replace("1.0 x ", "")
