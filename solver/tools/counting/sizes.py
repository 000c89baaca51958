"""``solver.sizes``: how large well-known games are, and what visiting it all would take here."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from games import blotto
from games.base.catalog import load
from games.base.text import AsJson, InWords
from games.yahtzee import two_player_positions
from solver.graph.position_sets import PositionSet
from solver.graph.state_space import StateSpace
from solver.support.memory import format_size
from solver.support.reports import aligned, brief
from solver.tools.counting.counts import count
from solver.tools.counting.go import legal_positions

_MEASURED_GAME, _MEASUREMENTS = "kalah:3,4", 3
_YEAR = 365.25 * 86_400
_TIME_UNITS = {"years": _YEAR, "days": 86_400, "hours": 3600, "minutes": 60, "s": 1, "ms": 1e-3}

# Both are John Tromp's: from his Chess Position Ranking, and his count of legal Go positions.
_LEGAL_CHESS = 482 * 10**42
_LEGAL_GO = int(
    "208168199381979984699478633344862770286522453884530548425639456820927419612738015378525648451"
    "698519643907259916015628128546089888314427129715319317557736620397247064840935"
)


@dataclass(frozen=True, kw_only=True)
class Size:
    game: str
    what: str
    """What is counted."""
    source: str
    """The formula, or whose figure this is."""
    quoted: bool
    count: int
    seconds: float
    """To visit that many, at the measured rate."""
    bytes: int
    """To hold that many at once."""


@dataclass(frozen=True, kw_only=True)
class Sizes(InWords, AsJson):
    rows: tuple[Size, ...]
    measured_game: str
    positions_a_second: float
    bytes_a_position: int

    def __str__(self) -> str:
        lines = [["Game", "What", "From", "Count", "Time", "Memory"]]
        for row in self.rows:
            source = f"quoted: {row.source}" if row.quoted else row.source
            costs = _duration(row.seconds), _memory(row.bytes)
            lines.append([row.game, row.what, source, brief(row.count), *costs])
        return (
            f"{aligned(lines, text_columns=3)}\n\n"
            "Time and memory are to visit and hold them all, as counting "
            f"{self.measured_game} did just now:\n"
            f"{self.positions_a_second / 1e6:.3g} million positions a second on one core, "
            f"and {self.bytes_a_position} bytes each."
        )


def sizes() -> Sizes:
    """The table of sizes. It takes about a second to measure this machine's rate."""
    game = load(_MEASURED_GAME)
    start = PositionSet.of(StateSpace(game, is_timed=True), game.initial)
    start.space.compile_for(start.packing)  # The counts then find its build ready.
    counts = [count(game, threads=1) for _ in range(_MEASUREMENTS)]
    rate = max(found.total / found.seconds for found in counts)
    each = start.bytes_each

    def size(game: str, what: str, source: str, number: int, *, quoted: bool = False) -> Size:
        costs: dict[str, Any] = {"seconds": number / rate, "bytes": number * each}
        return Size(game=game, what=what, source=source, quoted=quoted, count=number, **costs)

    rows = (
        size("Tic-tac-toe", "boards", "3^9", _bound("tictactoe")),
        size("Kalah(6,3)", "positions", "2 x C(49,13)", _bound("kalah:6,3")),
        size("Kalah(6,3)", "lines of play", "b^d = 4^36", 4**36),
        size("Yahtzee for two", "positions", "cards^2 x leads x dice", two_player_positions()),
        size("Checkers", "placements", "a sum of binomials", _bound("checkers")),
        size("Chess", "rough, low", "the usual figure", 10**43, quoted=True),
        size("Chess", "legal positions", "Tromp's estimate", _LEGAL_CHESS, quoted=True),
        size("Chess", "rough, high", "the usual figure", 10**45, quoted=True),
        size("Go 5x5", "boards", "3^25", 3**25),
        size("Go 5x5", "legal positions", "dynamic programming", legal_positions(5, 5)),
        size("Go 19x19", "boards", "3^361", 3**361),
        size("Go 19x19", "legal positions", "Tromp's count", _LEGAL_GO, quoted=True),
        size("Blotto, 10 on 4", "strategies", "C(13,3)", blotto.count(10, 4)),
        size("Blotto, 100 on 10", "strategies", "C(109,9)", blotto.count(100, 10)),
    )
    return Sizes(rows=rows, measured_game=game.name, positions_a_second=rate, bytes_a_position=each)


def _bound(name: str) -> int:
    bound = load(name).position_bound
    assert bound is not None
    return bound


def _duration(seconds: float) -> str:
    unit = next((name for name, length in _TIME_UNITS.items() if seconds >= length), "ms")
    amount = Decimal(f"{seconds / _TIME_UNITS[unit]:#.2g}")  # The rate is known no better.
    return f"{amount if amount < 10 else brief(amount)} {unit}"


def _memory(size: int) -> str:
    return format_size(size) if size < 2**70 else f"{brief(size)} B"
