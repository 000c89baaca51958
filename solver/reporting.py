"""Rows of results, as aligned text or as a CSV file."""

import contextlib
import csv
import os
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import TextIO

from games.errors import InputError
from games.text import quoted
from solver.files import PathLike

Cell = str | int | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn a failure to write ``path`` into one line."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {quoted(path)}: {error.strerror or error}") from None


def check_writable(path: PathLike) -> None:
    """Call this before long work. It leaves no new file, and does not change an old one."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"cannot write {quoted(path)}: that is not a path")
    is_new = not os.path.lexists(path)
    with writing(path):
        open(path, "a").close()
        if is_new:
            os.remove(path)


def write_csv(path: PathLike, rows: Iterable[Sequence[Cell]]) -> None:
    """``None`` is an empty cell. Text that a spreadsheet would run gets a leading quote mark."""
    with writing(path), open(path, "w", newline="", encoding="utf-8", errors="replace") as file:
        print_csv(rows, file)


def print_csv(rows: Iterable[Sequence[Cell]], file: TextIO) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_defused, row) for row in rows)


def is_same_file(path: PathLike, other: PathLike | None) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return other is not None and os.path.samefile(path, other)
    return False


def _defused(cell: Cell) -> Cell:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
