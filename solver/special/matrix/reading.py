"""Reading a constant-sum game's payoffs exactly, from an array, a CSV file or a Gambit file."""

import os
import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.base.errors import InputError, LimitError
from games.base.text import big_number, quoted, whole_number
from solver.support.files import PathLike
from solver.support.memory import require_memory
from solver.support.reading.cells import Row, decimal_mark, is_number, number, split_cells
from solver.support.reading.tables import (
    LABEL,
    SUMMARY,
    counts_up,
    has_no_numbers,
    is_numeric,
    plain,
    split_heading,
    summaries,
)
from solver.support.reading.text_files import read_text

Exact = int | Fraction
Labels = tuple[str, ...]

MAX_CELLS = 10_000_000
MAX_PAYOFF = 10**300
_PAYOFF_RULE = "a number such as -2, 0.5 or 1/3, between -1e300 and 1e300"
_BYTES_A_CELL = 200  # HiGHS keeps several copies.
_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_RATIONAL = re.compile(r"[+-]?([0-9]+/0*[1-9][0-9]*|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?\d{1,3})?)")
_LONGEST_NUMBER = 400

# What heads a column of labels. It is all that can tell labels which are numbers from payoffs.
_CORNER = re.compile(rf"|{LABEL.pattern}|strateg(y|ies)|payoffs?|\D.*[/\\]\s*\D.*")
_FOOTNOTE = re.compile(r":|\w \w+ \w")
_PAIR = re.compile(r"\(?\s*[+-]?[\d./]+\s*[,;]\s*[+-]?[\d./]+\s*\)?")
_NO_PAIRS = (
    "give only the row player's payoff, or use an .nfg file; general-sum games are not solved"
)

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s,{}"]+', re.DOTALL)

Outcome = tuple[Exact, Exact]


@dataclass(frozen=True, eq=False)
class Matrix:
    """What the row player wins, as NumPy's numbers or as objects that are ``Exact``."""

    cells: NDArray[Any]
    row_labels: Labels = ()
    column_labels: Labels = ()

    @property
    def labels(self) -> tuple[Labels, Labels]:
        """Each player's strategies by name, or else by number."""
        height, width = self.cells.shape
        return _named(self.row_labels, height), _named(self.column_labels, width)


def read_matrix(source: ArrayLike | PathLike) -> Matrix:
    if not isinstance(source, str | os.PathLike):
        return _from_array(source)
    text = read_text(source)
    return _read_gambit(text) if _is_gambit(text) else _read_csv(text)


def _named(labels: Labels, count: int) -> Labels:
    given = labels or ("",) * count
    return tuple(" ".join(label.split()) or str(n) for n, label in enumerate(given, start=1))


def _require_room(height: int, width: int) -> None:
    what = f"a matrix of {big_number(height)} by {big_number(width)}"
    if height * width > MAX_CELLS:
        raise LimitError(f"{what} is over the limit of {MAX_CELLS:,} payoffs")
    require_memory(_BYTES_A_CELL * height * width, what)


def exact_number(given: object) -> Exact | None:
    """A payoff, or ``None`` if it is not one. A float means the decimal that it prints as.

    >>> exact_number(0.1), exact_number("-2/6"), exact_number("nan")
    (Fraction(1, 10), Fraction(-1, 3), None)
    """
    if isinstance(given, str | float | np.floating | Decimal):
        text = str(given).strip()
        if _INTEGER.fullmatch(text):
            return int(text)
        if len(text) > _LONGEST_NUMBER or not _RATIONAL.fullmatch(text):
            return None
        value: Exact = Fraction(text)
    elif isinstance(given, int | np.integer | np.bool_):
        value = int(given)
    elif isinstance(given, Rational):
        value = Fraction(given)
    else:
        return None
    return value if abs(value.numerator) <= MAX_PAYOFF * value.denominator else None


def _from_array(given: Any) -> Matrix:
    """Check an array, or a list of rows."""
    try:
        # NumPy would round a list that mixes floats with large integers.
        cells = np.asarray(given, object if isinstance(given, list | tuple) else None)
    except (TypeError, ValueError):
        cells = np.empty(0)
    if cells.ndim != 2 or not cells.size or np.ma.is_masked(given):
        raise InputError("a matrix is a file's path, or rows of numbers that are all of one length")
    _require_room(*cells.shape)
    if cells.dtype.kind in "iub":
        return Matrix(cells)
    if cells.dtype.kind == "f":
        checked, is_bad = cells, ~(np.abs(cells) <= np.float64(MAX_PAYOFF))
    else:
        checked = np.frompyfunc(exact_number, 1, 1)(cells)
        is_bad = np.equal(checked, np.array(None))
    if is_bad.any():
        row, column = np.unravel_index(is_bad.argmax(), cells.shape)
        shown = quoted(cells[row, column])
        raise InputError(f"row {row + 1}, column {column + 1}: {shown} is not {_PAYOFF_RULE}")
    return Matrix(checked)


# CSV: finding the payoffs among a title, labels and notes.


def _read_csv(text: str) -> Matrix:
    if re.match(r"\s*\[\s*\[", text):  # A list of lists, as Python or NumPy prints it.
        text = re.sub(r"[\[\]]", "", re.sub(r"\][ ,]*\[", "\n", text))
    rows, separator = split_cells(text.split("\n"))
    header, body = _header_and_body(rows)
    if all(map(has_no_numbers, body)):
        hint = f": if its cells are pairs, {_NO_PAIRS}" if _PAIR.search(text[:1000]) else ""
        raise InputError(f"the file holds no rows of numbers{hint}")
    header, body = _labelled(header, body)
    mark = decimal_mark([Row(line, cells[1:]) for line, cells in body], separator)
    rows, columns = _without_summaries(header, body, mark)
    _require_room(len(rows), len(columns))
    cells = (row.cells[at] for row in rows for at in columns)
    if separator != ";" and all(re.fullmatch(r"-?\d+,-?\d", cell) for cell in cells):
        raise InputError(
            f"line {rows[0].line}: {quoted(rows[0].cells[1])} could be a decimal or a pair of "
            f"payoffs: write a decimal point, or else {_NO_PAIRS}"
        )
    payoffs = np.array([[_payoff(row, at, mark) for at in columns] for row in rows], object)
    return Matrix(payoffs, tuple(row.cells[0] for row in rows), tuple(header[at] for at in columns))


def _header_and_body(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The header, which may be empty, and the rows under it, without an empty margin."""
    while rows and has_no_numbers(rows[-1]) and _FOOTNOTE.search(" ".join(rows[-1].cells)):
        rows = rows[:-1]
    header, body = split_heading(rows)
    lines = filter(None, [header, *(row.cells for row in body)])
    margin = min(([*map(bool, cells)].index(True) for cells in lines), default=0)
    header, body = header[margin:], [Row(line, cells[margin:]) for line, cells in body]
    if not (header and all(header[1:])) and len(body) > 1 and _is_numbered_header(body[0].cells):
        return body[0].cells, body[1:]
    return header, body


def _is_numbered_header(cells: list[str]) -> bool:
    """Whether a row of numbers names the columns, as its first cell must show."""
    corner, *labels = cells
    if "/" in corner:  # "A/B" could also be a row's name, so the numbers must count up.
        return not is_numeric(corner) and counts_up(labels)
    return bool(_CORNER.fullmatch(plain(corner))) and len({*labels}) == len(labels) > 1


def _labelled(header: list[str], body: list[Row]) -> tuple[list[str], list[Row]]:
    """The table as a full rectangle whose first column holds the rows' labels, even if empty."""
    width = max(len(row.cells) for row in body)
    has_corner = len(header) >= width and _CORNER.fullmatch(plain(header[0]))
    if width == 1 or not (has_corner or not any(is_numeric(row.cells[0]) for row in body)):
        _refuse_counting(header, body, width)
        body, width = [Row(line, ["", *cells]) for line, cells in body], width + 1
        header = ["", *header]
    elif len(header) == width - 1 and header and header[0]:  # R writes no corner.
        header = ["", *header]
    header = header if len(header) >= width else [""] * width
    return header, [Row(line, cells + [""] * (len(header) - len(cells))) for line, cells in body]


def _refuse_counting(header: list[str], body: list[Row], width: int) -> None:
    """Data frames number their columns from 0, and people number a square's rows or columns."""
    top, left = body[0].cells, [row.cells[0] for row in body]
    may_be_header = top[0] == "0" or len(body) == width + 1 > 3
    if not header and len(body) > 2 and counts_up(top) and may_be_header:
        raise InputError(
            f"line {body[0].line}: {quoted(','.join(top))} could be the columns' numbers, or "
            "payoffs; delete it, or else put a row of names above it"
        )
    if counts_up(left) and width == len(body) + 1 > 3:
        raise InputError(
            "the first column could be the rows' numbers, or payoffs; head it 'row', or else put "
            "a column of names before it"
        )


def _without_summaries(
    header: list[str], body: list[Row], mark: str
) -> tuple[list[Row], list[int]]:
    """The rows and the columns that hold payoffs, and not totals or notes."""
    columns = [*range(1, len(header))]
    while columns[1:] and header[columns[-1]] and _holds_notes(body, columns[-1]):
        columns.pop()
    # A corner under a column of minima and beside a row of maxima summarises neither.
    plain_rows = [row for row in body if not SUMMARY.fullmatch(plain(row.cells[0]))] or body
    by_column = summaries(
        [[header[at], *(r.cells[at] for r in plain_rows)] for at in columns], mark
    )
    columns = [column for at, column in enumerate(columns) if at not in by_column]
    by_row = summaries([[row.cells[at] for at in (0, *columns)] for row in body], mark)
    doubts = [f"line {body[at].line}: {doubt}" for at, doubt in by_row.items() if doubt]
    doubts += [f"the column {doubt}" for doubt in by_column.values() if doubt]
    if doubts:
        raise InputError(doubts[0])
    return [row for at, row in enumerate(body) if at not in by_row], columns


def _holds_notes(body: list[Row], column: int) -> bool:
    cells = [row.cells[column] for row in body]
    return not any(is_numeric(cell) or cell[:1].isdigit() for cell in cells)


def _payoff(row: Row, column: int, mark: str) -> Exact:
    cell = row.cells[column]
    if (payoff := exact_number(number(cell, mark))) is not None:
        return payoff
    if not cell:
        problem = f"it is missing; each row needs {len(row.cells) - 1}"
    elif is_number(cell) and number(cell, mark) is None:
        problem = f"{quoted(cell)} does not use the decimal mark {quoted(mark)} of other cells"
    elif _PAIR.fullmatch(cell):
        problem = f"{quoted(cell)} is a pair: {_NO_PAIRS}"
    else:
        problem = f"{quoted(cell)} is not {_PAYOFF_RULE}"
    raise InputError(f"line {row.line}, payoff {column}: {problem}")


# Gambit's .nfg files, in both the payoff form and the outcome form.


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
        if (value := exact_number(self.next)) is None:
            raise self.unexpected(_PAYOFF_RULE)
        self.take()
        return value

    def whole(self, what: str, lowest: int, highest: int) -> int:
        try:
            value = whole_number(self.next, what, lowest, highest)
        except InputError:
            raise self.unexpected(f"{what} from {lowest} to {highest:,}") from None
        self.take()
        return value


def _is_gambit(text: str) -> bool:
    return bool(re.match(r"\s*[NE]FG\s+\d", text, re.IGNORECASE))


def _read_gambit(text: str) -> Matrix:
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
    _require_room(len(rows), len(columns))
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
