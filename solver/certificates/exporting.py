"""The moves of a certificate that has passed, as rows of player, position and move."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from games import __version__
from games.base.contract import Game, State, compared_size
from games.base.errors import InputError
from games.base.position import Position
from games.base.text import as_text, quoted
from solver.support.files import PathLike, check_writable, writing
from solver.support.reports import is_same_file, write_csv

Played = dict[int, tuple[State, Any]]

MAX_EXPORTED = 1_000_000
_COLUMNS = ("player", "position", "move")


def check_output(output: PathLike, certificate: PathLike) -> None:
    if not as_text(output).lower().endswith((".csv", ".json")):
        raise InputError(f"a strategy is exported to a .csv or .json file, not {quoted(output)}")
    check_writable(output)
    if is_same_file(output, certificate):
        raise InputError(f"exporting to {quoted(output)} would overwrite the certificate")


def export(game: Game, played: Played, output: PathLike) -> None:
    rows = _rows(game, played)
    if as_text(output).lower().endswith(".csv"):
        write_csv(output, [_COLUMNS, *rows])
        return
    moves = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
    with writing(output) as file:
        file.write(json.dumps({"game": game.name, "moves": moves, "version": __version__}).encode())
        file.write(b"\n")


def _rows(game: Game, played: Played) -> Iterator[tuple[int, str, str]]:
    for player, (states, slots) in played.items():
        visits = dict[bytes, list[int]]()
        for row, state in enumerate(states):
            visits.setdefault(state.tobytes(), []).append(row)
        for rows in visits.values():
            row = first_proven(game, rows)
            position = Position(game, states[row])
            yield player, str(position), move_in_slot(position, slots[row])


def first_proven(game: Game, rows: list[int]) -> int:
    """Of the checker's visits to one state, the one whose proof was finished first.

    Its move is the one that makes progress, where another's may go round a circle. The checker
    visits a shared state again only from inside an unfinished visit, so the last to start finishes
    first. Where counters stop it sharing states, visits do not nest, and the first finishes first.
    """
    return min(rows) if compared_size(game) < game.initial.size else max(rows)


def move_in_slot(position: Position, slot: int) -> str:
    """The name of the move at this place in the list from the game's ``moves``."""
    listed = np.zeros(position.game.max_moves, np.int64)
    with np.errstate(over="ignore"):
        position.game.moves(position.state, listed)
    return position.name_of(listed[slot])
