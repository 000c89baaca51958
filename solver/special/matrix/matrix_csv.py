"""Finding the payoffs in a CSV file, among a title, labels and notes."""

import functools
import re
import warnings
from itertools import takewhile

import numpy as np

from games.base.errors import InputError
from games.base.text import quoted
from solver.special.matrix.matrix import (
    PAYOFF_RULE,
    Exact,
    Labels,
    Matrix,
    exact_number,
    require_room,
)
from solver.support.tables import Record, decimal_mark, is_number, number, split_cells

# What heads a column of labels. It is all that can tell labels which are numbers from payoffs.
_CORNER = re.compile(r"(?i)|strateg(y|ies)|rows?|names?|labels?|id|payoffs?|#|\D.*[/\\]\s*\D.*")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|row min\w*|col(umn)? max\w*):?")
_FAILED_NUMBER = re.compile(r"(?i)[+-]?(nan|inf\w*|[\d.]+e[+-]?\d+)|#\S+|[\d./]+")
_PAIR = re.compile(r"\(?\s*[+-]?[\d./]+\s*[,;]\s*[+-]?[\d./]+\s*\)?")
_NO_CURRENCY = str.maketrans("", "", "$\u20ac\u00a3")
_DEBIT = re.compile(r"^\((\d+(\.\d+)?)\)$")  # Accountants write (2) for -2.
_NO_PAIRS = (
    "give only the row player's payoff, or use an .nfg file; general-sum games are not solved"
)


def read_csv(text: str) -> Matrix:
    rows, delimiter = _split(text)
    header, body = _table(_without_margins(rows))
    if not body:
        hint = f": if its cells are pairs, {_NO_PAIRS}" if _PAIR.search(text[:1000]) else ""
        raise InputError(f"the file holds no rows of numbers{hint}")
    row_labels: Labels = ()
    width = max(len(row.cells) for row in body)
    has_corner = len(header) == width and _CORNER.fullmatch(header[0])
    if width > 1 and (has_corner or not any(_is_numeric(row.cells[0]) for row in body)):
        body = [row for row in body if not _is_summary(row.cells[0])] or body
        row_labels = tuple(row.cells[0] for row in body)
        body = [Record(line, cells[1:]) for line, cells in body]
        header, width = header[len(header) >= width :], width - 1
    if len(header) != width:
        header = []
    while len(header) > 1 and (_is_summary(header[-1]) or _holds_notes(body, width - 1)):
        header, width = header[:-1], width - 1
    require_room(len(body), width)
    body = [Record(line, (cells + [""] * width)[:width]) for line, cells in body]
    return Matrix(np.array(_payoffs(body, delimiter), object), row_labels, tuple(header))


def _split(text: str) -> tuple[list[Record], str]:
    if re.match(r"\s*\[\s*\[", text):  # A list of lists, as Python or NumPy prints it.
        text = re.sub(r"[\[\]]", "", re.sub(r"\][ ,]*\[", "\n", text))
    rows, delimiter = split_cells(text, _read)
    return [row for row in rows if not row.cells[0].startswith("sep=")], delimiter


@functools.lru_cache(4096)
def _read(cell: str, mark: str) -> Exact | None:
    """A payoff, which may be a sum of money."""
    if (mark == "." or "." not in cell) and (plain := exact_number(cell)) is not None:
        return plain
    return exact_number(number(_DEBIT.sub(r"-\1", cell.translate(_NO_CURRENCY).strip()), mark))


def _without_margins(rows: list[Record]) -> list[Record]:
    """Drop the empty cells that end a row, and the empty columns that start the sheet."""
    margin = min((_blanks(row.cells) for row in rows), default=0)
    return [Record(line, cells[margin : len(cells) - _blanks(cells[::-1])]) for line, cells in rows]


def _blanks(cells: list[str]) -> int:
    return next(index for index, cell in enumerate(cells) if cell)


def _is_numeric(cell: str) -> bool:
    """Whether a cell was meant as a number, and so must not pass for a label."""
    return is_number(cell, _read) or bool(_FAILED_NUMBER.fullmatch(cell))


def _is_text(row: Record) -> bool:
    return not any(map(_is_numeric, row.cells))


def _table(rows: list[Record]) -> tuple[list[str], list[Record]]:
    """The header, which may be empty, and the rows under it."""
    while rows and _is_text(rows[-1]) and re.search(r":|\w \w+ \w", " ".join(rows[-1].cells)):
        rows = rows[:-1]  # A footnote.
    width = len(rows[-1].cells) if rows else 0
    # A title may hold a number, as in "Season, 2024", if it is narrower than a header below it.
    above = takewhile(lambda row: _is_text(row) or _may_be_title(row, width), rows)
    start = max((n for n, row in enumerate(above, start=1) if _is_text(row)), default=0)
    header, body = rows[start - 1].cells if start else [], rows[start:]
    is_whole = len(header) == width and all(header[1:])
    if not is_whole and len(body) > 1 and _is_numbered_header(body[0].cells):
        return body[0].cells, body[1:]
    return header, body


def _may_be_title(row: Record, width: int) -> bool:
    return len(row.cells) < width and not _is_numeric(row.cells[0])


def _is_numbered_header(cells: list[str]) -> bool:
    corner, *labels = cells
    if "/" in corner:  # It may as well name a strategy, so the labels must count from 0 or 1.
        return any(labels == [*map(str, range(n, n + max(2, len(labels))))] for n in (0, 1))
    return bool(_CORNER.fullmatch(corner)) and len({*labels}) == len(labels) > 1


def _is_summary(label: str) -> bool:
    if is_summary := bool(_SUMMARY.fullmatch(label)):
        warnings.warn(f"{quoted(label)} is taken for a summary, and left out", stacklevel=1)
    return is_summary


def _holds_notes(body: list[Record], column: int) -> bool:
    cells = [row.cells[column] for row in body if column < len(row.cells)]
    return not any(_is_numeric(cell) or cell[:1].isdigit() for cell in cells)


def _payoffs(body: list[Record], delimiter: str) -> list[list[Exact]]:
    cells = (cell for row in body for cell in row.cells)
    if delimiter != ";" and all(re.fullmatch(r"-?\d+,-?\d", cell) for cell in cells):
        raise InputError(
            f"line {body[0].line}: {quoted(body[0].cells[0])} could be a decimal or a pair of "
            f"payoffs: write a decimal point, or else {_NO_PAIRS}"
        )
    mark = decimal_mark(body, delimiter, _read)
    return [[_payoff(row, column, mark) for column in range(len(row.cells))] for row in body]


def _payoff(row: Record, column: int, mark: str) -> Exact:
    cell = row.cells[column]
    if (payoff := _read(cell, mark)) is not None:
        return payoff
    if not cell:
        problem = f"it is missing; each row needs {len(row.cells)}"
    elif is_number(cell, _read):
        problem = f"{quoted(cell)} does not use the decimal mark {quoted(mark)} of other cells"
    elif _PAIR.fullmatch(cell):
        problem = f"{quoted(cell)} is a pair: {_NO_PAIRS}"
    else:
        problem = f"{quoted(cell)} is not {PAYOFF_RULE}"
    raise InputError(f"line {row.line}, payoff {column + 1}: {problem}")
