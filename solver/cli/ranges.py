"""A table with a row for each game that a name such as ``kalah:3,1..6`` stands for."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import solver
from games.base.errors import InputError, SolverError
from solver.cli import shared
from solver.cli.shared import Options

if TYPE_CHECKING:
    from games.base.contract import Game

Fields = dict[str, Any]
Find = Callable[["Game"], Fields]

_WIDTH = 9


class Rows:
    """They are printed as they come. ``shown`` are the table's columns, and ``saved`` the CSV's."""

    def __init__(self, options: Options, shown: Sequence[str], saved: Sequence[str]) -> None:
        self._options, self._shown, self._saved = options, shown, saved
        self._lines: list[list[Any]] = []

    def report(self, games: dict[str, tuple[int, ...]], find: Find) -> int:
        """``games`` has each one's name, and its numbers from the ranges."""
        from solver.support.files import check_writable
        from solver.support.reports import write_csv

        file = self._options.csv if self._options.csv != "-" else None
        if file is not None:
            check_writable(file)
        if self._options.json and self._options.csv == "-":
            raise InputError("--json and --csv cannot both be printed; give --csv a file")
        count, self._width = len(next(iter(games.values()))), max(map(len, games))
        numbers = ["n"] if count == 1 else [f"n{place + 1}" for place in range(count)]
        self._print(["game", *numbers, *self._saved, "error"], ["game", *self._shown])
        try:
            statuses = [self._row(name, values, find) for name, values in games.items()]
        finally:  # Ctrl-C keeps the rows so far.
            if file is not None and len(self._lines) > 1:
                write_csv(file, self._lines)
        return max(statuses)

    def _row(self, name: str, values: tuple[int, ...], find: Find) -> int:
        from solver.results import Interrupted

        try:
            self._add(name, values, find(solver.load(name)))
        except Interrupted as interruption:
            self._add(name, values, interruption.result.as_dict())
            raise
        except (SolverError, MemoryError) as error:
            why = str(error) or "there is not enough memory"
            shared.complain(f"{name}: {why}")
            self._add(name, values, {"game": name, "error": why})
            return shared.BAD_INPUT
        return shared.DONE

    def _add(self, name: str, values: tuple[int, ...], fields: Fields) -> None:
        if self._options.json:
            shared.report(self._options, fields | {"parameters": values}, "")
        plain = fields | {"trusted": " ".join(fields.get("trusted", ()))}
        saved = [plain.get(column) for column in (*self._saved, "error")]
        shown = ["failed"] if "error" in fields else [_cell(plain, each) for each in self._shown]
        shown += [f"trusted: {plain['trusted']}"] if plain["trusted"] else []
        self._print([name, *values, *saved], [name, *shown])

    def _print(self, saved: list[Any], shown: list[str]) -> None:
        from solver.support.reports import print_csv

        self._lines.append(saved)
        if self._options.csv == "-":
            print_csv([saved], sys.stdout)
        elif not self._options.json:
            cells = (cell.rjust(_WIDTH) for cell in shown[1:])
            print("  ".join([shown[0].ljust(self._width), *cells]).rstrip())
        sys.stdout.flush()


def _cell(fields: Fields, column: str) -> str:
    from solver.results import signed

    value = fields.get(column)
    if column != "value":
        return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
    if value is None:
        return f"{signed(fields['lower'])}..{signed(fields['upper'])}"
    return str(fields["fraction"]) if "/" in str(fields["fraction"]) else signed(value)
