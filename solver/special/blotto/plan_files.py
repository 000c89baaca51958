"""Reading a file of plans, one a row, and setting aside the rows that break the rules."""

from collections import Counter
from dataclasses import dataclass
from decimal import Context

from games.base.errors import InputError, LimitError
from games.base.text import whole_number
from games.blotto import MAX_FIELDS, MAX_UNITS
from solver.special.blotto.columns import find_columns, numbers_in
from solver.support.files import Rejection
from solver.support.tables import Number, Row, Source, read_rows

MAX_PLANS = 1_000_000
_DIGITS_SHOWN = Context(prec=40)


@dataclass(frozen=True)
class Entry:
    line: int
    name: str
    plan: tuple[Number, ...]


@dataclass(frozen=True)
class PlanFile:
    entries: list[Entry]
    rejected: tuple[Rejection, ...]
    units: Number
    fields: int


def read_plans(source: Source, *, units: int | None = None) -> PlanFile:
    """The rows that share out exactly ``units``, which by default is the commonest total."""
    budget: Number | None = None if units is None else whole_number(units, "units", 0, MAX_UNITS)
    columns, rows = find_columns(read_rows(source))
    if not rows:
        raise InputError("found no plans; each line should be like 3,0,2,5")
    if len(rows) > MAX_PLANS or len(columns) > MAX_FIELDS:
        raise LimitError(
            f"{len(rows):,} plans of {len(columns):,} fields are over the limit of "
            f"{MAX_PLANS:,} plans of {MAX_FIELDS:,} fields"
        )
    readings = [numbers_in(row, columns) for row in rows]
    if _starts_with_ids([plan for plan in readings if not isinstance(plan, str)]):
        columns = columns[1:]
        readings = [numbers_in(row, columns) for row in rows]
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
            entries.append(Entry(row.line, _name(row, columns), tuple(plan)))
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
