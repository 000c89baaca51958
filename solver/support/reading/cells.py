"""Splitting text into rows, cells and exact numbers, however it was typed or saved."""

import contextlib
import csv
import functools
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from games.base.errors import InputError
from games.base.text import quoted
from solver.support.memory import require_memory

Number = int | Fraction

SPREADSHEET_ERROR = r"#(N/A|[A-Z/0]+[!?])"

_SEPARATORS = ";\t,| "
_SAMPLED = 200  # Rows, and cells of each, that choose the separator.
_LONGEST_NUMBER = 400
_BYTES_A_CHARACTER = 40
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([{marks}][0-9]{{3}})+({point}[0-9]*)?")
    for mark, marks, point in ((".", ",'\u2019\\s", r"\."), (",", ".'\u2019\\s", ","))
}
_FULL_WIDTH = {code + 0xFEE0: code for code in b"0123456789+-./%"}
_TO_PLAIN = str.maketrans("\u2212\u2013", "--", "\u200b\u200e\u200f$\u20ac\u00a3") | _FULL_WIDTH
_DEBIT = re.compile(r"^\((\d+(\.\d+)?)\)$")  # Accountants write (2) for -2.
_COMMENT = re.compile(rf"\s*((?!{SPREADSHEET_ERROR})#([ #]|[^,;\t]*$)|```|sep=.$)")
_NUMBERED_WORDS = re.compile(r"\b([^\W\d]+) \d+\s+\1 \d")  # Such as "Field 1 Field 2".


class Row(NamedTuple):
    """The number of the line where a row starts, from 1, and its cells up to the last filled."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@functools.lru_cache(4096)
def number(text: str, mark: str = ".") -> Number | None:
    """The exact value of a whole number, decimal, ratio, percentage or sum of money, or ``None``.

    >>> number("12.5%"), number("1/3"), number("1.000,5", ","), number("2p")
    (Fraction(1, 8), Fraction(1, 3), Fraction(2001, 2), None)
    """
    if len(text) > _LONGEST_NUMBER:
        return None
    if text.isascii() and text.removeprefix("-").isdecimal():
        return int(text)
    text = _DEBIT.sub(r"-\1", text.translate(_TO_PLAIN).strip())
    above, is_ratio, below = text.removesuffix("%").partition("/")
    value, divisor = _decimal(above, mark), _decimal(below, mark) if is_ratio else 1
    if value is None or not divisor:
        return None
    if is_ratio or text.endswith("%"):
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


def is_number(cell: str) -> bool:
    return cell.isdecimal() or number(cell) is not None or number(cell, ",") is not None


def decimal_mark(rows: list[Row], separator: str) -> str:
    """Whether 1,234 is a little over one, or over a thousand, going by the other cells."""
    marked = {c: line for line, cells in rows[::-1] for c in cells if "," in c or "." in c}
    if separator != ";" and not any("," in cell for cell in marked):
        return "."
    readings = {cell: (number(cell), number(cell, ",")) for cell in marked}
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


def split_cells(
    lines: list[str], is_value: Callable[[str], bool] = is_number
) -> tuple[list[Row], str]:
    """The rows, and the one separator: that which puts the most text in cells that are values."""
    require_memory(_BYTES_A_CHARACTER * sum(map(len, lines)), "reading this table")
    sample = [*islice((line.strip() for line in lines if _has_cells(line)), _SAMPLED)]
    used = [separator for separator in _SEPARATORS if any(separator in line for line in sample)]
    if 2 * sum("\t" in line for line in sample) > len(sample) and " " in used:
        used.remove(" ")  # A name such as "Team 1" is no reason to split again what tabs have.

    def fit(separator: str) -> float:
        rows = [row.cells[:_SAMPLED] for row in islice(_rows(lines, separator), _SAMPLED)]
        least = 1 if all(line.endswith(separator) for line in sample) else 2  # Cells in a row.
        return sum(_weight([*filter(None, row)], is_value) for row in rows if len(row) >= least)

    separator = max(used, key=fit, default=",")
    return [*_rows(lines, separator)], separator


def _weight(cells: list[str], is_value: Callable[[str], bool]) -> float:
    """The characters in a row's values. Those that stand among many words count for less."""
    values = [*filter(is_value, cells)]
    return sum(len(value) + 1 for value in values) * len(values) / max(len(cells), 1)


def _has_cells(line: str) -> bool:
    return line.strip() not in ("", '""') and not _COMMENT.match(line)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """A quoted cell may span lines, but a stray quote spoils its own line and no other."""
    start = 0
    while start < len(lines):
        line = lines[start] if _has_cells(lines[start]) else ""
        cells, length = _split(line.replace('"', ""), separator), 1
        if '"' in line:
            rest = (lines[index].rstrip(" ") + "\n" for index in range(start, len(lines)))
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            with contextlib.suppress(csv.Error):
                cells, length = next(reader), reader.line_num
        cells = [*map(str.strip, cells)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(start + 1, cells)
        start += length


def _split(line: str, separator: str) -> list[str]:
    if separator != " ":
        return line.split(separator)
    return re.findall(r"[^\W\d]+ \d+\b|\S+", line) if _NUMBERED_WORDS.search(line) else line.split()
