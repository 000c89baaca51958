"""A spreadsheet's text as cells, and its cells as exact numbers."""

import csv
import functools
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from games.errors import InputError
from games.text import quoted
from solver.memory import require_memory
from solver.simultaneous.matrix import Exact, exact_number

_DELIMITERS = ";\t,| "  # In order of preference.
_SAMPLE_ROWS = 30
_BYTES_A_CELL = 150
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u00a0\u202f\u2019", "--  '", "$\u20ac\u00a3")


class Row(NamedTuple):
    line: int
    cells: list[str]


def split(text: str) -> tuple[list[Row], str]:
    """The rows that hold anything, and the delimiter under which they look most like numbers."""
    require_memory(_BYTES_A_CELL * sum(map(text.count, _DELIMITERS + "\n")), "reading the file")
    if re.match(r"\s*\[\s*\[", text):  # A list of lists, as Python or NumPy prints it.
        text = re.sub(r"[\[\]]", "", re.sub(r"\][ ,]*\[", "\n", text))

    def likeness(delimiter: str) -> int:
        try:
            sample = [*islice(_rows(text, delimiter), _SAMPLE_ROWS)]
        except InputError:
            return -len(text)
        cells = [cell for row in sample for cell in row.cells[:_SAMPLE_ROWS]]
        return sum(is_number(cell) or -bool(re.fullmatch(r"[\W\d]+", cell)) for cell in cells)

    delimiter = max(_DELIMITERS, key=likeness)
    return [*_rows(text, delimiter)], delimiter


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = (line.strip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not re.match(r"#\s|sep=|```", cells[0]):
                yield Row(reader.line_num, cells)
    except csv.Error:
        raise InputError(f"line {reader.line_num}: a cell is too long; is a quote open?") from None


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


@functools.lru_cache(4096)
def number(cell: str, decimal_mark: str) -> Exact | None:
    """A cell's value, where the other mark may group thousands."""
    if not (decimal_mark == "," and "." in cell) and (plain := exact_number(cell)) is not None:
        return plain
    text = re.sub(r"^\((?=\d+(?:\.\d+)?\)$)(.*)\)", r"-\1", cell.translate(_TYPOGRAPHY).strip())
    grouping = "," if decimal_mark == "." else "."
    if grouped := re.match(rf"[+-]?[1-9]\d{{0,2}}([{grouping} ']\d{{3}})+(?![\d/])", text):
        text = re.sub(r"[.,' ]", "", grouped[0]) + text[grouped.end() :]
    if grouping in text:
        return None
    text = re.sub(r"\s?/\s?", "/", text.replace(",", "."))
    return exact_number(re.sub(r"\s?%$", "e-2", text))


def decimal_mark(payoffs: list[Row], delimiter: str) -> str:
    """The point or the comma: whichever some cell settles, or else the delimiter implies."""
    usual, doubt = {",": ".", ";": ","}.get(delimiter), None
    for line, cells in payoffs:
        for cell in cells:
            if "." in cell or "," in cell:
                by_point, by_comma = number(cell, "."), number(cell, ",")
                if (by_point is None) != (by_comma is None):
                    return "," if by_point is None else "."
                if by_point != by_comma:
                    doubt = line, cell
    if doubt is None:
        return "."
    line, cell = doubt
    if usual == "," and "," in cell:
        return ","
    if usual == "." or (usual is None and "." in cell):
        return "."
    raise InputError(
        f"line {line}: the mark in {quoted(cell)} could be decimal or group thousands; "
        "remove it, or add a 0 after the decimals"
    )
