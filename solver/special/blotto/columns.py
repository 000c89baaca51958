"""Finding the columns of plans in a table that may also have titles, names and comments."""

import re
from collections import Counter
from itertools import compress, groupby, takewhile

from games.base.text import quoted
from solver.support.tables import Number, Row

_OTHER_HEADING = re.compile(
    r"#|(row|entry|plan|player)?[ _]?(id|index|no\.?|number)|name|player|entry|row|rank|year|round"
    r"|total.*|sum|wins|ties|losses|score|unnamed.*",
    re.IGNORECASE,
)


def find_columns(rows: list[Row]) -> tuple[range, list[Row]]:
    """The columns that hold numbers in most rows, and the rows below any titles and headings."""
    rows = _without_spacers(rows)
    runs = Counter(filter(None, map(_longest_run, rows)))
    if not runs:
        return range(0), []
    # Weighing by length keeps a title with a year in it from outvoting a lone plan.
    columns = max(runs, key=lambda run: runs[run] * len(run))
    first = _first_plan(rows, columns)
    heading = rows[first - 1].cells if first else []
    body = [row for row in rows[first:] if row.cells != heading]
    columns = _without_extras(columns, heading)
    if len(heading) > columns.stop or 2 * sum(_has_text_after(r, columns) for r in body) > len(
        body
    ):
        # What follows is a known column, so a number there is not one too many.
        body = [Row(row.line, row.cells, row.numbers[: columns.stop]) for row in body]
    return columns, body


def numbers_in(row: Row, columns: range) -> list[Number] | str:
    """A row's numbers in these columns, none negative, or else what is wrong with the row."""
    cells, numbers = _within(row, columns)
    found = [number for number in numbers if number is not None]
    for cell, number in zip(cells, numbers, strict=True):
        if number is None and cell:
            return f"{quoted(cell)} is not a number"
        if number is not None and number < 0:
            return f"{quoted(cell)} is negative"
    count = len(found) + len([*takewhile(_is_given, row.numbers[columns.stop :])])
    if len(found) < len(columns) and not all(cells):
        return f"number {cells.index('') + 1} is missing"
    return found if count == len(columns) else f"it has {count} numbers, not {len(columns)}"


def _within(row: Row, columns: range) -> tuple[list[str], list[Number | None]]:
    return row.cells[columns.start : columns.stop], row.numbers[columns.start : columns.stop]


def _without_spacers(rows: list[Row]) -> list[Row]:
    """Drop the columns that are empty in every row."""
    used = {index for row in rows for index, cell in enumerate(row.cells) if cell}
    if len(used) > max(used, default=-1):
        return rows
    keep = [index in used for index in range(max(used) + 1)]
    return [Row(r.line, [*compress(r.cells, keep)], [*compress(r.numbers, keep)]) for r in rows]


def _first_plan(rows: list[Row], columns: range) -> int:
    """Rows of words are titles until one heads every column. Any after that are faulty plans."""
    first = next(index for index, row in enumerate(rows) if not _is_heading(row, columns))
    if _numbers_the_columns(rows[first], rows[first + 1 :], columns):
        return first + 1
    filled = [sum(map(bool, _within(row, columns)[0])) for row in rows[:first]]
    return filled.index(len(columns)) + 1 if len(columns) in filled else first


def _is_given(number: Number | None) -> bool:
    return number is not None


def _has_text_after(row: Row, columns: range) -> bool:
    return len(row.cells) > columns.stop and row.numbers[columns.stop] is None


def _longest_run(row: Row) -> range:
    longest, start = range(0), 0
    for are_numbers, cells in groupby(row.numbers, _is_given):
        run = range(start, start := start + len([*cells]))
        if are_numbers and len(run) > len(longest):
            longest = run
    return longest


def _is_heading(row: Row, columns: range) -> bool:
    """Words, where a mistyped plan would be mostly numbers or start like them."""
    cells, numbers = _within(row, columns)
    numeric = sum(
        number is not None or bool(re.fullmatch(r"-?[0-9]+(?!st|nd|rd|th)[^0-9].?", cell))
        for cell, number in zip(cells, numbers, strict=True)
    )
    has_split_labels = len(_longest_run(row)) == 1 < len(columns) <= len(row.cells) // 2  # Field 1.
    is_wordy = 2 * numeric < len(columns) or has_split_labels
    return is_wordy and any(map(str.isalpha, "".join(row.cells)))


def _numbers_the_columns(row: Row, below: list[Row], columns: range) -> bool:
    """Whether a row is a heading such as ``1,2,3,4``: it counts, and no row shares its total."""
    run = _longest_run(row)
    labels = row.numbers[run.start : run.stop]
    counting = [*range(len(run) + 1)]
    if len(run) < 3 or run.stop != columns.stop or labels not in (counting[1:], counting[:-1]):
        return False
    plans = (numbers_in(other, run) for other in below)
    totals = {sum(plan) for plan in plans if not isinstance(plan, str)}
    return bool(totals) and sum(filter(None, labels)) not in totals


def _without_extras(columns: range, headings: list[str]) -> range:
    """Drop the columns at either end that are headed as row numbers, totals and the like."""
    if len(headings) < columns.stop or sum(map(bool, headings)) < 2:
        return columns
    kept = [i for i in columns if headings[i] and not _OTHER_HEADING.fullmatch(headings[i])]
    return range(kept[0], kept[-1] + 1) if kept else columns
