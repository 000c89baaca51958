"""``solver.label``: the proven values of many positions, and of their moves, as arrays."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games import __version__
from games.base.contract import Game, State
from games.base.errors import RulesError
from games.base.position import Position, checked_game
from games.base.text import quoted
from solver.core.table import Table
from solver.engine.claims import CONFIRMING
from solver.engine.methods.base import Batch, Settings
from solver.engine.methods.chooser import Chooser
from solver.jit.records import Words
from solver.support.files import PathLike, Rejection, check_writable, writing
from solver.support.memory import require_memory
from solver.support.reports import write_csv
from solver.support.watch import COMPILING, Watch
from solver.tools.label.inputs import Positions, read_batch


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels:
    """A row for each position, and a column for each move. Values are for the player to move."""

    game: Game
    states: State
    values: NDArray[Any]
    """32-bit integers, or floats in a game with half points or with chance."""
    move_names: tuple[str, ...]
    legal: NDArray[np.bool_]
    move_values: NDArray[Any]
    """An illegal move gets less than any value. Without ``all_moves`` there are no columns."""
    rejected: tuple[Rejection, ...]
    trusted: tuple[str, ...]
    """The user's claims that the values still rest on, as in a ``Result``."""
    nodes: int
    seconds: float
    _histories: dict[int, tuple[State, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.states)

    def __repr__(self) -> str:
        return f"<Labels for {len(self):,} positions of {self.game.name}>"

    def save(self, path: PathLike) -> None:
        """Write the arrays if the name ends in ``.npz``, or else CSV."""
        check_writable(path)
        if Path(path).suffix.lower() != ".npz":
            return write_csv(path, csv_rows(self))
        arrays = {n: getattr(self, n) for n in ("states", "values", "legal", "move_values")}
        with writing(path) as file:
            np.savez(file, game=self.game.name, move_names=np.array(self.move_names, str), **arrays)

    def as_dicts(self) -> Iterator[dict[str, Any]]:
        """Each row as ``--json`` prints it."""
        for row, state in enumerate(self.states):
            by_move = zip(self.move_names, self.move_values[row].tolist(), strict=False)
            position, value = str(Position(self.game, state)), self.values[row].item()
            legal = compress(by_move, self.legal[row])
            yield {
                "position": position,
                "value": None if math.isnan(value) else value,
                "moves": {name: worth for name, worth in legal if not math.isnan(worth)},
                "version": __version__,
            }


def csv_rows(labels: Labels) -> Iterator[list[Any]]:
    names = labels.move_names[: labels.move_values.shape[1]]
    yield ["position", "value", *names]
    for row in labels.as_dicts():
        yield [row["position"], row["value"], *map(row["moves"].get, names)]


def label(
    game: Game,
    positions: Positions,
    *,
    all_moves: bool = True,
    table: Table | int | str | None = None,
    database: int | None = None,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool = True,
) -> Labels:
    """Prove the values of many positions: a list, an array of states, or a file.

    >>> from solver import load
    >>> labels = label(load("tictactoe"), ["X........", "XO......."])
    >>> labels.values.tolist(), labels.move_values[1].tolist()
    ([0, 1], [-2, -2, 0, 1, 1, 0, 1, 0, 0])
    """
    start, watch = time.perf_counter(), Watch(progress=progress)
    inputs, all_moves = read_batch(checked_game(game), positions), bool(all_moves)
    chooser = Chooser(game, Settings(table, database, threads, cluster=cluster))
    findings = chooser.solve_many(Batch(inputs.states, inputs.histories), all_moves, watch)
    aside = sum(watch.spent.get(activity, 0.0) for activity in (COMPILING, CONFIRMING))
    seconds = time.perf_counter() - start - aside

    rows = np.repeat(np.arange(len(inputs.states)), findings.counts)
    names, columns = _move_columns(game, inputs.states, rows, findings.moves)
    kind = np.dtype(np.float64 if findings.values.dtype.kind == "f" else np.int32)
    require_memory((1 + kind.itemsize) * len(inputs.states) * len(names), "the table of moves")
    legal = np.zeros((len(inputs.states), len(names)), bool)
    legal[rows, columns] = True
    if len(clashes := np.flatnonzero(legal.sum(axis=1) < findings.counts)):
        where = Position(game, inputs.states[clashes[0]])
        raise RulesError(f"{game.name}: two moves have the same name in {quoted(where)}")
    move_values = np.full((len(legal), len(names) * all_moves), -game.max_score - 1, kind)
    if all_moves:
        move_values[rows, columns] = findings.move_values
    return Labels(
        game=game,
        states=inputs.states,
        values=_in_points(game, findings.values.astype(kind)),
        move_names=names,
        legal=legal,
        move_values=_in_points(game, move_values),
        rejected=inputs.rejected,
        trusted=findings.trusted,
        _histories=inputs.histories,
        nodes=findings.nodes,
        seconds=seconds,
    )


def _in_points(game: Game, scores: NDArray[Any]) -> NDArray[Any]:
    return scores if game.score_scale == 1 else scores / game.score_scale


# Giving each legal move a column, by the name that it has in its own position.


def _move_columns(
    game: Game, states: State, rows: Words, moves: Words
) -> tuple[tuple[str, ...], Words]:
    """The columns' names, and the column of each of ``moves``, which is played in ``states[rows]``.

    Where moves are numbered from 0 and keep their names, a move's number is its column.
    """
    numbers, kinds = np.unique(moves, return_inverse=True)
    if (fixed := _names_in_any_state(game, numbers.tolist())) is not None:
        named = [*zip(numbers.tolist(), fixed, strict=True)]
    else:
        seen: dict[tuple[int, str], int] = {}
        each_move = (
            (int(move), Position(game, states[row]).name_of(move))
            for row, move in zip(rows, moves, strict=True)
        )
        kinds = np.fromiter((seen.setdefault(pair, len(seen)) for pair in each_move), np.int64)
        named = [*seen]
    usual = _names_by_number(game, moves)
    if usual and all(usual[number] == name for number, name in named):
        return usual, moves
    names, columns = np.unique(np.array([name for _, name in named], str), return_inverse=True)
    return tuple(names.tolist()), columns[kinds]


class _Unreadable:
    """Stands in for a state, and notes any use of it."""

    was_read = False

    def _read(self, *arguments: Any) -> Any:
        self.was_read = True
        raise LookupError

    __getattr__ = __getitem__ = __len__ = __iter__ = __bool__ = __eq__ = __repr__ = _read


def _names_in_any_state(game: Game, moves: list[int]) -> list[str] | None:
    """The moves' names, if ``move_name`` gives them without a look at the state."""
    state: Any = _Unreadable()
    try:
        names = [*map(Position(game, state).name_of, moves)]
    except Exception:
        return None
    return None if state.was_read else names


def _names_by_number(game: Game, moves: Words) -> tuple[str, ...]:
    """The names of moves 0, 1, 2... at the start, if they cover ``moves`` and all differ."""
    if not len(moves) or moves.min() < 0 or moves.max() >= game.max_moves:
        return ()
    width = game.max_moves if game.max_moves != Game.max_moves else moves.max() + 1
    try:
        names = tuple(map(Position(game, game.initial).name_of, range(width)))
    except Exception:  # A game need not be able to name a move where it is illegal.
        return ()
    return names if len({*names}) == len(names) else ()
