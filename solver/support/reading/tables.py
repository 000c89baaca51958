"""Telling a table's data from its titles, its heading and its totals."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import takewhile
from statistics import mean, median, median_low
from typing import Any

from games.base.text import quoted
from solver.support.reading.cells import Number, Row, is_number, number

# Headings of columns that label or describe a row, and are no part of its data.
LABEL = re.compile(
    r"#|((row|entry|plan|player) ?)?(id|index|no\.?|number)|rows?|names?|labels?|unnamed.*"
)
SUMMARY = re.compile(
    r"((?P<scope>grand|sub|row|col|column)[ -]?)?"
    r"(?P<kind>total|sum|mean|average|avg|median|min|max)(s|imum|ima)?[:.]?"
)
_SUMMARIES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("total", "sum"), sum),
    **dict.fromkeys(("mean", "average", "avg"), mean),
    "median": median,
    "min": min,
    "max": max,
}
_FAILED_NUMBER = re.compile(r"(?i)[+-]?(nan|inf|infinity|[\d.]+e[+-]?\d+)|#[A-Z]\S*[/!?]A?|[\d./]+")
_RULE = re.compile(r"[-=:+]+")  # Drawn under a heading, as in Markdown.
_ROWS_SAMPLED = 40


def plain(heading: str) -> str:
    """A heading in lower case, with single spaces between its words."""
    return " ".join(heading.lower().replace("_", " ").split())


def counts_up(labels: Sequence[object]) -> bool:
    """Whether two or more labels count from 0 or from 1, as those of rows or columns may."""
    counting = [*map(str, range(len(labels) + 1))]
    return len(labels) > 1 and [*map(str, labels)] in (counting[:-1], counting[1:])


def is_numeric(cell: str) -> bool:
    """Whether a cell was meant as a number, and so must not pass for a label."""
    return is_number(cell) or bool(_FAILED_NUMBER.fullmatch(cell))


def has_no_numbers(row: Row) -> bool:
    return not any(map(is_numeric, row.cells))


def is_known(row: Row, known: re.Pattern[str]) -> bool:
    """Whether a row has a known heading. A "no" is as likely to be an answer as a row's number."""
    return any(known.fullmatch(name) for name in map(plain, row.cells) if name != "no")


def split_heading(
    rows: list[Row],
    is_words: Callable[[Row], bool] = has_no_numbers,
    known: re.Pattern[str] = LABEL,
) -> tuple[list[str], list[Row]]:
    """The heading, which may be empty, and the rows of data.

    The heading is the fullest row of words above the data, and what is above it is a title. A row
    of words below it is faulty data, which is kept so that it is reported.
    """
    data = [row for row in rows[:_ROWS_SAMPLED] if not is_words(row)] or rows[-1:]
    if not data:
        return [], []
    width = median_low(len(row.cells) for row in data[len(data) // 2 :])
    numbers = median_low(sum(map(is_number, row.cells)) for row in data[len(data) // 2 :])

    def may_be_title(row: Row) -> bool:  # It may hold a number, as "Season, 2024" does.
        return is_words(row) or (len(row.cells) < width and not is_numeric(row.cells[0]))

    def fullness(row: Row) -> tuple[int, bool]:
        has_corner = not row.cells[0]
        return min(width, len({*row.cells} - {""}) + has_corner), is_known(row, known)

    above = [*filter(is_words, takewhile(may_be_title, rows))]
    if not above:
        return [], rows
    heading = max(above, key=fullness)
    if len(heading.cells) < numbers or not (heading.cells[1:] or is_known(heading, known)):
        heading = above[-1]
    body = [row for row in rows if row.line > heading.line and row.cells != heading.cells]
    if body and is_words(body[0]) and _RULE.fullmatch("".join(body[0].cells)):
        body = body[1:]
    return heading.cells if len(heading.cells) >= numbers else [], body


def summaries(rows: Sequence[list[str]], mark: str) -> dict[int, str]:
    """The rows named like totals, by index: with ``""`` if they are, or else with the doubt.

    A row's name is its first text. One that is named ``Max``, or ``Sum`` with rows below it, is
    data if its numbers are no such thing. For columns, pass the table transposed.
    """
    names = [next((cell for cell in cells if cell[:1].isalpha()), "") for cells in rows]
    matches = (SUMMARY.fullmatch(plain(name)) for name in names)
    named = {at: found for at, found in enumerate(matches) if found}
    others = [at for at in range(len(rows)) if at not in named]
    if not named or not others:
        return {}
    data, uses, verdicts = [rows[at] for at in others], Counter(names), {}
    is_varied = len({tuple(filter(is_number, cells)) for cells in data}) > 1
    for at, found in named.items():
        kind, is_below = found["kind"], at > others[-1]
        is_explicit = kind == "total" or bool(found["scope"])
        is_remark = uses[names[at]] > 1 or next(filter(None, rows[at])) != names[at]
        may_be_name = not is_explicit and (is_remark or kind in ("min", "max"))
        agrees = uses[names[at]] == 1 and _agrees(rows[at], data, _SUMMARIES[kind], mark)
        agrees = agrees and (is_varied or not may_be_name)
        if agrees and (is_explicit or is_below):
            verdicts[at] = ""
        elif agrees or is_explicit or (is_below and not may_be_name):
            verdicts[at] = (
                f"{quoted(names[at])} could be a summary of the others, or data; "
                "delete it, or else rename it"
            )
    return verdicts


def _agrees(
    cells: list[str], data: list[list[str]], summarise: Callable[[Any], Any], mark: str
) -> bool:
    """Whether each number in a row summarises its column, to the digits that it shows."""
    given = {at: n for at, cell in enumerate(cells) if (n := number(cell, mark)) is not None}
    for at, value in given.items():
        column = [*_numbers((row[at] for row in data if at < len(row)), mark)]
        digits = min(len(cells[at].partition(mark)[2]), 12)
        is_exact = not digits and summarise is not mean
        slack = 0 if is_exact else Fraction(1, 2 * 10**digits)
        if not column or abs(summarise(map(Fraction, column)) - value) > slack:
            return False
    return bool(given)


def _numbers(cells: Iterable[str], mark: str) -> Iterable[Number]:
    return (value for cell in cells if (value := number(cell, mark)) is not None)
