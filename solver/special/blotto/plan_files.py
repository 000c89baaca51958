"""Files of Blotto plans, one a row, perhaps among titles, names and comments.

A tournament's file holds plans alone, and a row that breaks the rules is set aside. In a mixed
strategy's file each plan is followed by its probability, and any faulty row is an error.
"""

import numbers
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.base.errors import InputError, LimitError
from games.base.text import quoted, whole_number
from games.blotto import MAX_FIELDS, MAX_UNITS, Plans, checked_size
from solver.support.files import PathLike, Rejection, writing
from solver.support.reading.cells import Number, Row, decimal_mark, is_number, number, split_cells
from solver.support.reading.tables import LABEL, counts_up, plain, split_heading, summaries
from solver.support.reading.text_files import read_text

Source = PathLike | Iterable[Iterable[object]]

MAX_PLANS = 1_000_000
_DIGITS_SHOWN = Context(prec=40)

_TOLERANCE = 0.02  # For probabilities that were rounded.
_FLOAT_TOLERANCE = 1e-12  # Within this, scaling would only disturb the last bits.

_NUMBERED = re.compile(r"([^0-9]*)([0-9]{1,4})")
_PROBABILITY = re.compile(r"prob(ability)?|chance")
_NO_FIELD = re.compile(
    rf"{LABEL.pattern}|sum|total.*|player|entry|line|rank|year|round"
    r"|wins|ties|losses|score|mean.points"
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
    table = _read_table(source)
    rows, columns = table.rows, table.columns
    # A heading with nothing under it, such as "Field 1,Field 2", reads as one named number.
    only_a_heading = len(rows) == len(columns) == 1 and not table.heading and table.name(rows[0])
    if not rows or only_a_heading:
        raise InputError("found no plans; each line should be like 3,0,2,5")
    if len(rows) > MAX_PLANS or len(columns) > MAX_FIELDS:
        raise LimitError(
            f"{len(rows):,} plans of {len(columns):,} fields are over the limit of "
            f"{MAX_PLANS:,} plans of {MAX_FIELDS:,} fields"
        )
    readings = [*map(table.numbers, rows)]
    fields = _fields(table, [plan for plan in readings if not isinstance(plan, str)])
    if fields != columns:
        table = table._replace(columns=fields)
        readings = [*map(table.numbers, rows)]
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
            entries.append(Entrant(row.line, table.name(row), tuple(plan)))
    if not entries:
        raise InputError(f"no row is a valid plan; {rejected[0]}")
    return PlanFile(entries, tuple(rejected), budget, len(fields))


def _fields(table: "_Table", readings: list[list[Number]]) -> list[int]:
    """The columns of numbers, less any that the plans' totals show to be no fields."""
    columns, numbered = table.columns, _numbered(table.heading, table.columns)
    plans = [dict(zip(columns, plan, strict=True)) for plan in readings]

    def totals_agree(fields: list[int]) -> bool:
        totals = Counter(sum(plan[at] for at in fields) for plan in plans)
        return 2 * max(totals.values(), default=0) > len(plans)

    if numbered and numbered != columns and totals_agree(numbered):
        if totals_agree(columns):
            other = quoted(next(table.heading[at] for at in columns if at not in numbered))
            raise InputError(f"the column {other} could be a field or not; number it, or delete it")
        return numbered
    if len(plans) < 3 or len(columns) < 3:
        return columns
    if not table.heading and all(sum(plan[:-1]) == plan[-1] for plan in readings):
        raise InputError("the last number on each line could be a field or a total; add a heading")
    are_ids = len({plan[0] for plan in readings}) == len(plans) and not totals_agree(columns)
    return columns[1:] if are_ids and totals_agree(columns[1:]) else columns


def _shown(total: Number) -> str:
    return str(_DIGITS_SHOWN.divide(total.numerator, total.denominator))


def read_mixture(
    path_or_rows: Source, *, units: int | None = None
) -> tuple[Plans, NDArray[np.float64]]:
    """The plans, one a row, and their probabilities, scaled to sum to 1."""
    table = _read_table(path_or_rows)
    if len(table.columns) < 2 or not table.rows:
        raise InputError("found no mixed strategy; each line should be like 3,0,2,0.25")
    if units is not None:
        units = whole_number(units, "units", 0, MAX_UNITS)
    plans, chances = [], []
    for row in table.rows:
        plan, chance = _plan_and_probability(table, row)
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


def _plan_and_probability(table: "_Table", row: Row) -> tuple[list[int], Number]:
    if isinstance(found := table.numbers(row), str):
        raise InputError(f"line {row.line}: {found}")
    *shares, chance = found
    for share, cell in zip(shares, map(row.cell, table.columns), strict=False):
        if share.denominator != 1 or share > MAX_UNITS:
            span = f"a whole number from 0 to {MAX_UNITS:,}"
            raise InputError(f"line {row.line}: a field's units must be {span}, not {quoted(cell)}")
    if chance > 100:
        raise InputError(
            f"line {row.line}: {quoted(row.cell(table.columns[-1]))} is no probability"
        )
    return [*map(int, shares)], chance


def _normalised(chances: list[Number]) -> NDArray[np.float64]:
    values = np.array([*map(float, chances)])
    total = float(values.sum())
    if abs(total - 1) > _TOLERANCE and abs(total / 100 - 1) > _TOLERANCE:
        raise InputError(f"the probabilities, last on each line, sum to {total:.6g} and not to 1")
    return values if abs(total - 1) <= _FLOAT_TOLERANCE else values / total


# Finding the plans in a table.


class _Table(NamedTuple):
    heading: list[str]
    rows: list[Row]
    columns: list[int]
    """In the order of the fields."""
    mark: str
    doubts: dict[int, str]
    """By line, for the rows that may be totals."""
    width: int | None
    """A number beyond this many columns is a fault. ``None`` if other columns follow the plans."""

    def numbers(self, row: Row) -> list[Number] | str:
        """A row's numbers, none negative, or else what is wrong with the row."""
        if row.line in self.doubts:
            return self.doubts[row.line]
        found = []
        for place, at in enumerate(self.columns, start=1):
            if at >= len(row.cells):
                break
            if not (cell := row.cells[at]):
                return f"number {place} is missing"
            if (value := number(cell, self.mark)) is None or value < 0:
                return f"{quoted(cell)} is {'negative' if value else 'not a number'}"
            found.append(value)
        beyond = row.cells[self.width :] if self.width else []
        count = len(found) + len([*takewhile(is_number, beyond)])
        wanted = len(self.columns)
        return found if count == wanted else f"it has {count} numbers, not {wanted}"

    def name(self, row: Row) -> str:
        """The cell headed ``name``, or the nearest text before the plan, safe for a terminal."""
        texts = [cell for cell in row.cells[: min(self.columns)] if cell and not is_number(cell)]
        name = row.cell(self.heading.index("name")) if "name" in self.heading else ["", *texts][-1]
        return " ".join("".join(c if c.isprintable() else " " for c in name).split())


def _read_table(source: Source) -> _Table:
    rows, mark = _read_rows(source)
    heading, rows = split_heading(rows)
    used = sorted({at for row in rows for at, cell in enumerate(row.cells) if cell})
    runs = Counter(filter(None, (_longest_run(row, used) for row in rows)))
    if not runs:
        return _Table([], [], [], mark, {}, None)
    # Weighing by length keeps a title with a year in it from outvoting a lone plan.
    run = max(runs, key=lambda run: runs[run] * len(run))
    if not heading and _numbers_the_columns(rows, used, mark):
        heading, rows = rows[0].cells, rows[1:]
    has_comments = 2 * sum(_has_text(row, run[-1] + 1) for row in rows) > len(rows)
    width = None if has_comments or len(heading) > run[-1] + 1 else run[-1] + 1
    heading = [*map(plain, heading)] if len(heading) > run[-1] else []
    totals = summaries([row.cells for row in rows], mark)
    doubts = {rows[at].line: doubt for at, doubt in totals.items() if doubt}
    rows = [row for at, row in enumerate(rows) if at not in totals or row.line in doubts]
    return _Table(heading, rows, _by_heading(heading, [*run]), mark, doubts, width)


def _by_heading(heading: list[str], run: list[int]) -> list[int]:
    """Numbered fields go by their numbers, a probability goes last, and labels are left out."""
    if not heading:
        return run
    kept = [at for at in run if heading[at] and not _NO_FIELD.fullmatch(heading[at])] or run
    numbered = _numbered(heading, kept)
    others = [at for at in kept if at not in numbered]
    before = [at for at in others if at < min(numbered, default=0)]
    columns = before + numbered + others[len(before) :]
    chances = [at for at in columns if _PROBABILITY.fullmatch(heading[at])]
    return sorted(columns, key=chances.__contains__)


def _numbered(heading: list[str], columns: list[int]) -> list[int]:
    """The columns headed like ``f1`` and ``f2`` in order of number, if there is one such series."""
    found = {at: match for at, name in enumerate(heading) if (match := _NUMBERED.fullmatch(name))}
    stems = {found[at][1] for at in columns if at in found}
    series = [at for at in found if {found[at][1]} == stems]
    return sorted(series, key=lambda at: int(found[at][2])) if series[1:] else []


def _has_text(row: Row, column: int) -> bool:
    return bool(row.cell(column)) and not is_number(row.cell(column))


def _longest_run(row: Row, columns: list[int]) -> tuple[int, ...]:
    runs = groupby(columns, lambda at: is_number(row.cell(at)))
    return max((tuple(run) for are_numbers, run in runs if are_numbers), key=len, default=())


def _numbers_the_columns(rows: list[Row], used: list[int], mark: str) -> bool:
    """Whether the first row is a heading such as ``1,2,3``: it counts, and its total is its own."""
    run = _longest_run(rows[0], used)
    if len(run) < 3 or not counts_up([*map(rows[0].cell, run)]):
        return False
    first, *others = (sum(number(row.cell(at), mark) or 0 for at in run) for row in rows)
    return bool(others) and first not in others


def _read_rows(source: Source) -> tuple[list[Row], str]:
    """The rows of a file or of a list of lists, and their decimal mark."""
    if isinstance(source, str | os.PathLike):
        lines = read_text(source).split("\n")
        rows, separator = split_cells(lines, lambda cell: is_number(_bare(cell)))
        rows = [Row(line, _tidied(cells, separator)) for line, cells in rows]
        return rows, decimal_mark(rows, separator)
    try:
        rows = [Row(line, _as_cells(row)) for line, row in enumerate(source, start=1)]
    except (TypeError, ValueError):
        raise InputError("give a file's path, or a list of rows that are lists") from None
    return [row for row in rows if row.cells], "."


def _as_cells(row: Iterable[object]) -> list[str]:
    """A float stands for the decimal that it prints as, so 0.1 and 0.2 make 0.3."""
    if isinstance(row, str | bytes):
        raise TypeError
    printable = str | numbers.Real | Decimal
    cells = ("" if cell is None else cell for cell in row)
    return [str(cell).strip() if isinstance(cell, printable) else repr(cell) for cell in cells]


def _tidied(cells: list[str], separator: str) -> list[str]:
    """Open out a plan that was left in one cell, and join a name that was split at its spaces."""
    cells = [*map(_bare, cells)]
    if not any(cells[1:]) and not is_number(cells[0]):
        parts = re.findall(r"[^\s;|()\[\]]+" if ";" in cells[0] else r"[^\s,|()\[\]]+", cells[0])
        return parts if parts and all(map(is_number, parts)) else cells
    words = next((at for at, cell in enumerate(cells) if is_number(cell)), 0)
    return [" ".join(cells[:words]), *cells[words:]] if words and separator == " " else cells


def _bare(cell: str) -> str:
    """A cell without a bracket that belongs to a list of cells."""
    if cell.isdigit():
        return cell
    opens, closes = (any(bracket in cell for bracket in kind) for kind in ("([{", ")]}"))
    return cell if opens == closes else cell.lstrip("([{ ").rstrip(")]} ")
