"""Gambit's ``.nfg`` files, in both the payoff form and the outcome form."""

import re

import numpy as np

from games.base.errors import InputError
from games.base.text import quoted, whole_number
from solver.special.matrix.matrix import (
    MAX_CELLS,
    PAYOFF_RULE,
    Exact,
    Labels,
    Matrix,
    exact_number,
    require_room,
)

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s,{}"]+', re.DOTALL)

Outcome = tuple[Exact, Exact]


class _Tokens:
    """The file's words, braces and quoted strings. ``next`` is empty at the end."""

    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self.next, self._start = "", 0
        self.take()

    def take(self) -> str:
        taken, match = self.next, next(self._matches, None)
        self.next, self._start = (match[0], match.start()) if match else ("", self._start)
        return taken

    def unexpected(self, wanted: str) -> InputError:
        line = self._text.count("\n", 0, self._start) + 1
        found = quoted(self.next) if self.next else "the end of the file"
        return InputError(f"line {line}: expected {wanted}, not {found}")

    def skip(self, *choices: str) -> None:
        if self.next.upper() not in choices:
            raise self.unexpected(" or ".join(choices))
        self.take()

    def string(self) -> str | None:
        """The next token's text, if it is in quotes."""
        if len(self.next) < 2 or self.next[0] != '"':
            return None
        return re.sub(r'\\(["\\])', r"\1", self.take()[1:-1])

    def strings(self) -> Labels:
        self.skip("{")
        found = tuple(iter(self.string, None))
        self.skip("}")
        return found

    def payoff(self) -> Exact:
        if (number := exact_number(self.next)) is None:
            raise self.unexpected(PAYOFF_RULE)
        self.take()
        return number

    def whole(self, what: str, lowest: int, highest: int) -> int:
        try:
            number = whole_number(self.next, what, lowest, highest)
        except InputError:
            raise self.unexpected(f"{what} from {lowest} to {highest:,}") from None
        self.take()
        return number


def is_gambit(text: str) -> bool:
    return bool(re.match(r"\s*[NE]FG\s+\d", text, re.IGNORECASE))


def read_gambit(text: str) -> Matrix:
    """The first player's payoffs in a two-player, constant-sum game."""
    tokens = _Tokens(text)
    if tokens.take().upper() != "NFG":
        raise InputError("this is a game in extensive form; export it from Gambit as .nfg")
    tokens.skip("1")
    tokens.skip("R", "D")
    tokens.string()  # The title.
    if (players := len(tokens.strings())) != 2:
        raise InputError(f"this is a {players}-player game; only two-player games are solved")
    tokens.skip("{")
    rows, columns = _strategies(tokens), _strategies(tokens)
    tokens.skip("}")
    tokens.string()  # A comment.
    require_room(len(rows), len(columns))
    outcomes = _outcomes(tokens, len(rows) * len(columns))
    if tokens.next:
        raise tokens.unexpected(f"the end of a game of {len(rows)} by {len(columns)}")
    _require_constant_sum(outcomes, len(rows))
    cells = np.array([first for first, _ in outcomes], object)
    return Matrix(cells.reshape(len(columns), len(rows)).T, rows, columns)


def _strategies(tokens: _Tokens) -> Labels:
    if tokens.next != "{":
        return ("",) * tokens.whole("a number of strategies", 1, MAX_CELLS)
    if not (names := tokens.strings()):
        raise InputError("each player needs at least one strategy")
    return names


def _outcomes(tokens: _Tokens, count: int) -> list[Outcome]:
    """Both players' payoffs in each cell. The first player's strategy varies fastest."""
    if tokens.next != "{":
        return [(tokens.payoff(), tokens.payoff()) for _ in range(count)]
    listed: list[Outcome] = [(0, 0)]  # Outcome 0 pays nothing, and is never written.
    tokens.skip("{")
    while tokens.next == "{":
        tokens.skip("{")
        tokens.string()  # Its name.
        listed.append((tokens.payoff(), tokens.payoff()))
        tokens.skip("}")
    tokens.skip("}")
    return [listed[tokens.whole("an outcome", 0, len(listed) - 1)] for _ in range(count)]


def _require_constant_sum(outcomes: list[Outcome], height: int) -> None:
    total = sum(outcomes[0])
    for cell, outcome in enumerate(outcomes):
        if sum(outcome) != total:
            column, row = divmod(cell, height)
            raise InputError(
                f"this is a general-sum game: the payoffs add up to {quoted(total)} in row 1, "
                f"column 1, but to {quoted(sum(outcome))} in row {row + 1}, column {column + 1}; "
                "only zero-sum and constant-sum games are solved"
            )
