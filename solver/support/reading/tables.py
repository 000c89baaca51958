"""Splitting a table into rows, cells and exact numbers, however it was typed or saved."""

import csv
import numbers
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from games.base.errors import InputError
from games.base.text import quoted
from solver.support.files import PathLike, read_text
from solver.support.memory import require_memory

Number = int | Fraction
Source = PathLike | Iterable[Iterable[object]]
NumberReader = Callable[[str, str], Number | None]  # From a cell and a decimal mark.

_SEPARATORS = ";\t,| "
_ROWS_SAMPLED = 200
_LONGEST_NUMBER = 100
_BYTES_A_CHARACTER = 40
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([{marks}][0-9]{{3}})+({point}[0-9]*)?")
    for mark, marks, point in ((".", ",'\u2019\\s", r"\."), (",", ".'\u2019\\s", ","))
}
_FULL_WIDTH = {code + 0xFEE0: code for code in b"0123456789+-./%"}
_TO_ASCII = str.maketrans("\u2212\u2013", "--", "\u200b\u200e\u200f") | _FULL_WIDTH
_COMMENT = re.compile(r"\s*(#(?![A-Z]\S*[/!?])([ #]|[^,;\t]*$)|```)")  # Not a cell such as #N/A.


class TextRow(NamedTuple):
    """The number of the line where a row starts, from 1, and the row's cells."""

    line: int
    cells: list[str]


class Row(NamedTuple):
    """A ``TextRow`` with each cell's number, where it is one."""

    line: int
    cells: list[str]
    numbers: list[Number | None]


def read_rows(source: Source) -> list[Row]:
    """The rows of a file, or of a list of lists, without blank lines and ``#`` comments."""
    if isinstance(source, str | os.PathLike):
        return split_rows(read_text(source))
    try:
        records = [TextRow(n, [*map(_as_text, _listed(row))]) for n, row in enumerate(source, 1)]
    except (TypeError, ValueError):
        raise InputError("give a file's path, or a list of rows that are lists") from None
    return _with_numbers(records, ".")


def split_rows(text: str) -> list[Row]:
    """Rows of names and numbers, in which brackets only group the cells."""
    records, separator = split_cells(text, number, _bare)
    records = [TextRow(line, _unpacked(cells)) for line, cells in records]
    if separator == " ":
        records = [TextRow(line, _with_whole_name(cells)) for line, cells in records]
    return _with_numbers(records, decimal_mark(records, separator, number))


def split_cells(
    text: str, read: NumberReader, tidy: Callable[[str], str] = str.strip
) -> tuple[list[TextRow], str]:
    """The whole text is split one way: by the separator that makes the most of its first rows."""
    require_memory(_BYTES_A_CHARACTER * len(text), "reading this table")
    lines = text.split("\n")

    def fit(separator: str) -> tuple[int, int]:
        is_used = any(separator in line for line in lines[: 10 * _ROWS_SAMPLED])
        return _fit(_records(lines, separator, tidy), read) if is_used else (0, 0)

    separator = max(_SEPARATORS, key=fit)
    if separator == " " and "\t" in lines[0] and any(map(str.isalpha, lines[0])):
        # Headings such as "Field 1" are no reason to split at spaces what tabs have split already.
        separator = max("\t ", key=lambda each: _fit(_records(lines[1:], each, tidy), read))
    return [*_records(lines, separator, tidy)], separator


def number(text: str, mark: str = ".") -> Number | None:
    """The exact value of a whole number, decimal, ratio or percentage, or else ``None``.

    >>> number("12.5%"), number("1/3"), number("1.000,5", ","), number("2p")
    (Fraction(1, 8), Fraction(1, 3), Fraction(2001, 2), None)
    """
    if len(text) > _LONGEST_NUMBER:
        return None
    text = text.translate(_TO_ASCII).strip()
    above, is_ratio, below = text.removesuffix("%").partition("/")
    value, divisor = _decimal(above, mark), _decimal(below, mark) if is_ratio else 1
    if value is None or not divisor:
        return None
    value /= divisor * (100 if text.endswith("%") else 1)
    return value.numerator if value.denominator == 1 else value


def _decimal(text: str, mark: str) -> Fraction | None:
    text = text.strip()
    if text.endswith(","):  # That comma separates it from the next number.
        return None
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(f"[^0-9{mark}-]", "", text)
    text = text.replace(mark, ".")
    return Fraction(text) if _DECIMAL.fullmatch(text) else None


def _listed(row: Iterable[object]) -> Iterable[object]:
    if isinstance(row, str | bytes):
        raise TypeError
    return row


def _as_text(cell: object) -> str:
    """A float stands for the decimal that it prints as, so 0.1 and 0.2 make 0.3."""
    is_plain = isinstance(cell, str | numbers.Real | Decimal)
    return str(cell).strip() if is_plain else "" if cell is None else repr(cell)


def _records(lines: list[str], separator: str, tidy: Callable[[str], str]) -> Iterator[TextRow]:
    """Each record's first line and cells. A stray quote spoils its own line and no other."""
    start = 0
    while start < len(lines):
        line, length = lines[start], 1
        if _COMMENT.match(line):
            cells = []
        elif '"' not in line:
            cells = line.split(None if separator == " " else separator)
        else:
            rest = (lines[index].rstrip(" ") + "\n" for index in range(start, len(lines)))
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, length = next(reader), reader.line_num
            except csv.Error:
                cells = line.replace('"', "").split(None if separator == " " else separator)
        cells = [*map(tidy, cells)]
        if any(cells):
            yield TextRow(start + 1, cells)
        start += length


def _bare(cell: str) -> str:
    """A cell without spaces, or a bracket that belongs to a list of cells."""
    cell = cell.strip()
    if cell.isdigit():
        return cell
    opens, closes = (any(bracket in cell for bracket in kind) for kind in ("([{", ")]}"))
    return cell if opens == closes else cell.lstrip("([{ ").rstrip(")]} ")


def is_number(cell: str, read: NumberReader = number) -> bool:
    return cell.isdecimal() or read(cell, ".") is not None or read(cell, ",") is not None


def counts_up(labels: Sequence[object]) -> bool:
    """Whether two or more labels count from 0 or from 1, as those of rows or columns may."""
    counting = [*map(str, range(len(labels) + 1))]
    return len(labels) > 1 and [*map(str, labels)] in (counting[:-1], counting[1:])


def _fit(records: Iterator[TextRow], read: NumberReader) -> tuple[int, int]:
    """How well a separator suits the first rows, as characters that turn out to be in numbers.

    The first count is for rows with several filled cells. The second, which breaks ties, is for
    rows with one filled cell among empty ones.
    """
    accompanied = alone = 0
    for _, row in islice(records, _ROWS_SAMPLED):
        cells = row[:_ROWS_SAMPLED]
        size = sum(len(cell) + 1 for cell in cells if is_number(cell, read))
        if sum(map(bool, cells)) > 1:
            accompanied += size
        elif len(cells) > 1:
            alone += size
    return accompanied, alone


def _unpacked(cells: list[str]) -> list[str]:
    """A row of numbers that was left in one cell: quoted whole, or typed with other separators."""
    if any(cells[1:]) or is_number(cells[0]):
        return cells
    parts = re.findall(r"[^\s;|()\[\]]+" if ";" in cells[0] else r"[^\s,|()\[\]]+", cells[0])
    return parts if parts and all(map(is_number, parts)) else cells


def _with_whole_name(cells: list[str]) -> list[str]:
    """Join the words before a row's numbers, which splitting at spaces took apart."""
    length = next((index for index, cell in enumerate(cells) if is_number(cell)), 0)
    return [" ".join(cells[:length]), *cells[length:]] if length else cells


def decimal_mark(records: list[TextRow], separator: str, read: NumberReader) -> str:
    """Whether 1,234 is a little over one, or over a thousand, going by the other cells."""
    marked = {c: line for line, cells in records[::-1] for c in cells if "," in c or "." in c}
    readings = {cell: (read(cell, "."), read(cell, ",")) for cell in marked}
    commas = sum(point is None and comma is not None for point, comma in readings.values())
    points = sum(
        point is not None and (comma is None or (point == comma and "." in cell))
        for cell, (point, comma) in readings.items()
    )
    if commas != points:
        return "," if commas > points else "."
    for cell, (point, comma) in readings.items():
        if None not in (point, comma) and point != comma and separator != ",":
            if "," in cell and separator == ";":
                return ","
            if "," in cell or separator == ";":
                raise InputError(
                    f"line {marked[cell]}: {quoted(cell)} could be decimal or group thousands; "
                    "drop the mark if it is for thousands, or else add a 0"
                )
    return "."


def _with_numbers(records: list[TextRow], mark: str) -> list[Row]:
    distinct = {cell for _, cells in records for cell in cells}
    values = {cell: number(cell, mark) for cell in distinct}
    return [Row(line, cells, [values[cell] for cell in cells]) for line, cells in records]
