"""Rows of results, as aligned text or as a CSV file."""

import codecs
import contextlib
import csv
import os
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TextIO

from solver.support.files import PathLike, writing

Cell = str | int | float | None

# A spreadsheet that expects another separator ignores our quotes, and may start a cell in a text.
_FORMULA_START = re.compile(r"""^(?=[ "]*[=+\-@\t\r])|(?<=[;\t\r\n])(?=[ "]*[=+\-@])""")


def aligned(rows: Sequence[Sequence[str]], *, text_columns: int = 1) -> str:
    """The first row is the header. Columns after the ``text_columns`` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        pads = [str.ljust] * text_columns + [str.rjust] * len(row)
        return "  ".join(pads[at](cell, widths[at]) for at, cell in enumerate(row)).rstrip()

    return "\n".join(map(line, rows))


def brief(number: int | Decimal | None) -> str:
    """A count that fits a narrow column, or a dash if it is not known."""
    if number is None:
        return "-"
    return f"{number:,.0f}" if number < 10**9 else f"{Decimal(number):.1e}".replace("e+", "e")


def write_csv(path: PathLike, rows: Iterable[Sequence[Cell]]) -> None:
    """``None`` is an empty cell. Text that a spreadsheet would run gets a ``'`` before it."""
    with writing(path) as file:
        print_csv(rows, codecs.getwriter("utf-8")(file, "replace"))


def print_csv(rows: Iterable[Sequence[Cell]], file: TextIO | codecs.StreamWriter) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_defused, row) for row in rows)


def is_same_file(path: PathLike, other: PathLike | None) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return other is not None and os.path.samefile(path, other)
    return False


def _defused(cell: Cell) -> Cell:
    return _FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell
