"""Files of Blotto plans, one a row, perhaps among titles, names and comments.

A tournament's file holds plans alone, and a row that breaks the rules is set aside. In a mixed
strategy's file each plan is followed by its probability, and any faulty row is an error.
"""

import re
import warnings
from collections import Counter
from dataclasses import dataclass
from decimal import Context
from itertools import compress, groupby, takewhile

import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.base.errors import InputError, LimitError
from games.base.text import quoted, whole_number
from games.blotto import MAX_FIELDS, MAX_UNITS, Plans, checked_size
from solver.support.files import PathLike, Rejection, writing
from solver.support.reading.tables import Number, Row, Source, counts_up, read_rows

MAX_PLANS = 1_000_000
_DIGITS_SHOWN = Context(prec=40)

_TOLERANCE = 0.02  # For probabilities that were rounded.
_FLOAT_TOLERANCE = 1e-12  # Within this, scaling would only disturb the last bits.

_NUMBERED_HEADING = re.compile(r"[^0-9]*([0-9]{1,4})")
_OTHER_HEADING = re.compile(
    r"#|(row|entry|plan|player)?[ _]?(id|index|no\.?|number)|name|player|entry|row|rank|year|round"
    r"|total.*|sum|wins|ties|losses|score|mean.points|line|unnamed.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Entrant:
    line: int
    name: str
    plan: tuple[Number, ...]


@dataclass(frozen=True)
class PlanFile:
    entries: list[Entrant]
    rejected: tuple[Rejection, ...]
    units: Number
    fields: int


def read_plans(source: Source, *, units: int | None = None) -> PlanFile:
    """The rows that share out exactly ``units``, which by default is the commonest total."""
    budget: Number | None = None if units is None else whole_number(units, "units", 0, MAX_UNITS)
    columns, rows = _find_columns(read_rows(source))
    if not rows:
        raise InputError("found no plans; each line should be like 3,0,2,5")
    if len(rows) > MAX_PLANS or len(columns) > MAX_FIELDS:
        raise LimitError(
            f"{len(rows):,} plans of {len(columns):,} fields are over the limit of "
            f"{MAX_PLANS:,} plans of {MAX_FIELDS:,} fields"
        )
    readings = [_numbers_in(row, columns) for row in rows]
    if _starts_with_ids([plan for plan in readings if not isinstance(plan, str)]):
        columns = columns[1:]
        readings = [_numbers_in(row, columns) for row in rows]
    totals = Counter(sum(plan) for plan in readings if not isinstance(plan, str))
    if budget is None:
        budget = max(totals, key=totals.__getitem__, default=0)
    if budget > MAX_UNITS:
        raise LimitError(f"the plans use {_shown(budget)} units, over the limit of {MAX_UNITS:,}")

    entries, rejected = [], []
    for row, plan in zip(rows, readings, strict=True):
        if isinstance(plan, str):
            rejected.append(Rejection(row.line, plan))
        elif (total := sum(plan)) != budget:
            reason = f"the total is {_shown(total)}, not {_shown(budget)}"
            rejected.append(Rejection(row.line, reason))
        else:
            entries.append(Entrant(row.line, _name(row, columns), tuple(plan)))
    if not entries:
        raise InputError(f"no row is a valid plan; {rejected[0]}")
    return PlanFile(entries, tuple(rejected), budget, len(columns))


def _starts_with_ids(plans: list[list[Number]]) -> bool:
    """Whether the first numbers all differ, and only without them do most totals agree."""
    if len(plans) < 3 or len(plans[0]) < 3 or len({plan[0] for plan in plans}) < len(plans):
        return False
    whole, rest = (max(Counter(sum(plan[n:]) for plan in plans).values()) for n in (0, 1))
    return 2 * whole <= len(plans) < 2 * rest


def _name(row: Row, columns: range) -> str:
    """The nearest text before the plan, on one line, with nothing that a terminal would obey."""
    before = zip(row.cells[: columns.start], row.numbers, strict=False)
    name = ["", *(cell for cell, number in before if cell and number is None)][-1]
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def _shown(total: Number) -> str:
    return str(_DIGITS_SHOWN.divide(total.numerator, total.denominator))


def read_mixture(
    path_or_rows: Source, *, units: int | None = None
) -> tuple[Plans, NDArray[np.float64]]:
    """The plans, one a row, and their probabilities, scaled to sum to 1."""
    columns, rows = _find_columns(read_rows(path_or_rows))
    if len(columns) < 2:
        raise InputError("found no mixed strategy; each line should be like 3,0,2,0.25")
    if units is not None:
        units = whole_number(units, "units", 0, MAX_UNITS)
    plans, chances = [], []
    for row in rows:
        plan, chance = _plan_and_probability(row, columns)
        units = sum(plan) if units is None else units
        if sum(plan) != units:
            raise InputError(f"line {row.line}: the plan uses {sum(plan)} units, not {units}")
        plans.append(plan)
        chances.append(chance)
    checked_size(sum(plans[0]), len(plans[0]))
    return np.array(plans, np.int64), _normalised(chances)


def write_mixture(path: PathLike, plans: ArrayLike, probabilities: ArrayLike) -> None:
    """Write a file that ``read_mixture`` reads back to the last bit."""
    rows, chances = np.asarray(plans).tolist(), np.asarray(probabilities, np.float64).tolist()
    lines = [[*(f"field {n}" for n in range(1, len(rows[0]) + 1)), "probability"]]
    lines += [[*plan, chance] for plan, chance in zip(rows, chances, strict=True)]
    text = "".join(",".join(map(str, line)) + "\n" for line in lines)
    with writing(path) as file:
        file.write(text.encode())


def _plan_and_probability(row: Row, columns: range) -> tuple[list[int], Number]:
    numbers = _numbers_in(row, columns)
    if isinstance(numbers, str):
        raise InputError(f"line {row.line}: {numbers}")
    *shares, chance = numbers
    for share, cell in zip(shares, row.cells[columns.start :], strict=False):
        if share.denominator != 1 or share > MAX_UNITS:
            span = f"a whole number from 0 to {MAX_UNITS:,}"
            raise InputError(f"line {row.line}: a field's units must be {span}, not {quoted(cell)}")
    if chance > 100:
        raise InputError(f"line {row.line}: {quoted(row.cells[columns[-1]])} is no probability")
    return [*map(int, shares)], chance


def _normalised(chances: list[Number]) -> NDArray[np.float64]:
    values = np.array([*map(float, chances)])
    total = float(values.sum())
    if abs(total - 1) > _TOLERANCE and abs(total / 100 - 1) > _TOLERANCE:
        raise InputError(f"the probabilities, last on each line, sum to {total:.6g} and not to 1")
    return values if abs(total - 1) <= _FLOAT_TOLERANCE else values / total


# Finding the plans in a table.


def _find_columns(rows: list[Row]) -> tuple[range, list[Row]]:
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
    _warn_if_shuffled(heading[columns.start : columns.stop])
    has_comments = 2 * sum(_has_text_after(row, columns) for row in body) > len(body)
    if len(heading) > columns.stop or has_comments:
        # The next column holds something else, such as comments, so a number there is no fault.
        body = [Row(row.line, row.cells, row.numbers[: columns.stop]) for row in body]
    return columns, body


def _warn_if_shuffled(headings: list[str]) -> None:
    """A field is known by its place, whatever number its heading gives it."""
    labels = [int(found[1]) for each in headings if (found := _NUMBERED_HEADING.fullmatch(each))]
    if counts_up(sorted(labels)) and not counts_up(labels):
        warnings.warn(
            f"the headings {quoted(', '.join(headings))} are out of order; "
            "the fields are numbered and weighted from left to right all the same",
            stacklevel=2,
        )


def _numbers_in(row: Row, columns: range) -> list[Number] | str:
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
    """Where the plans start: below any titles, and below the first row that heads every column.

    A row of words further down is a faulty plan, to be reported.
    """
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
    """Whether a row is words. A mistyped plan is mostly numbers, or cells such as ``2p``."""
    cells, numbers = _within(row, columns)
    numeric = sum(
        number is not None or bool(re.fullmatch(r"-?[0-9]+(?!st|nd|rd|th)[^0-9].?", cell))
        for cell, number in zip(cells, numbers, strict=True)
    )
    # Splitting at spaces turns "Field 1 Field 2" into words that alternate with numbers.
    has_split_labels = len(_longest_run(row)) == 1 < len(columns) <= len(row.cells) // 2
    is_wordy = 2 * numeric < len(columns) or has_split_labels
    return is_wordy and any(map(str.isalpha, "".join(row.cells)))


def _numbers_the_columns(row: Row, below: list[Row], columns: range) -> bool:
    """Whether a row is a heading such as ``1,2,3,4``: it counts, and no row shares its total."""
    run = _longest_run(row)
    labels = row.numbers[run.start : run.stop]
    if len(run) < 3 or run.stop != columns.stop or not counts_up(labels):
        return False
    plans = (_numbers_in(other, run) for other in below)
    totals = {sum(plan) for plan in plans if not isinstance(plan, str)}
    return bool(totals) and sum(filter(None, labels)) not in totals


def _without_extras(columns: range, headings: list[str]) -> range:
    """Drop the columns at either end that are headed as row numbers, totals and the like."""
    if len(headings) < columns.stop or sum(map(bool, headings)) < 2:
        return columns
    kept = [i for i in columns if headings[i] and not _OTHER_HEADING.fullmatch(headings[i])]
    return range(kept[0], kept[-1] + 1) if kept else columns
