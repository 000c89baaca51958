"""``solver.label`` and its result."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State
from games.base.errors import RulesError
from games.base.position import Position, checked_game
from games.base.text import quoted
from solver.core.binding import Binding
from solver.core.table import Table
from solver.engine.distributed.jobs import Equipment
from solver.engine.resources import Resources
from solver.engine.solve import Solver
from solver.support.files import PathLike, Rejection, check_writable, writing
from solver.support.memory import require_memory
from solver.support.reports import write_csv
from solver.support.watch import COMPILING, Watch, checked_threads
from solver.tools.labelling.columns import move_columns
from solver.tools.labelling.inputs import Batch, Positions, read_batch
from solver.tools.labelling.labeller import Findings, Labeller, joined
from solver.tools.labelling.spreading import label_on_cluster


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels:
    """A row for each position, and a column for each move. Values are for the player to move."""

    game: Game
    states: State
    values: NDArray[Any]
    """32-bit integers, or floats in a game with half points."""
    move_names: tuple[str, ...]
    legal: NDArray[np.bool_]
    move_values: NDArray[Any]
    """An illegal move gets less than any value. Without ``all_moves`` there are no columns."""
    rejected: tuple[Rejection, ...]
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
            yield {
                "position": position,
                "value": value,
                "moves": dict(compress(by_move, self.legal[row])),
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
    batch, all_moves = read_batch(checked_game(game), positions), bool(all_moves)
    if cluster is not None:
        equipment = Equipment(table, database, threads)
        findings, nodes = label_on_cluster(cluster, game, batch, equipment, all_moves, watch)
    elif game.repetition:
        prover = Solver(game, table=table, database=database, threads=threads)
        findings, nodes = _one_by_one(prover, game, batch, all_moves, progress)
    else:
        binding, threads = Binding(game), checked_threads(threads)
        labeller = Labeller(binding, Resources(binding, table, database, threads), threads)
        findings, nodes = watch.run(lambda: labeller.label(batch.states, all_moves, watch))

    rows = np.repeat(np.arange(len(batch.states)), findings.counts)
    names, columns = move_columns(game, batch.states, rows, findings.moves)
    require_memory(5 * len(batch.states) * len(names), "the table of moves")
    legal = np.zeros((len(batch.states), len(names)), bool)
    legal[rows, columns] = True
    if len(joined_rows := np.flatnonzero(legal.sum(axis=1) < findings.counts)):
        where = Position(game, batch.states[joined_rows[0]])
        raise RulesError(f"{game.name}: two moves have the same name in {quoted(where)}")
    move_values = np.full((len(legal), len(names) * all_moves), -game.max_score - 1, np.int32)
    if all_moves:
        move_values[rows, columns] = findings.move_values
    return Labels(
        game=game,
        states=batch.states,
        values=_in_points(game, findings.values.astype(np.int32)),
        move_names=names,
        legal=legal,
        move_values=_in_points(game, move_values),
        rejected=batch.rejected,
        _histories=batch.histories,
        nodes=nodes,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
    )


def _in_points(game: Game, scores: NDArray[np.int32]) -> NDArray[Any]:
    return scores if game.score_scale == 1 else scores / game.score_scale


def _one_by_one(
    prover: Solver, game: Game, batch: Batch, all_moves: bool, progress: bool
) -> tuple[Findings, int]:
    """Where history matters, each position brings its own, and a stored solution may know it."""
    parts, nodes = [], 0
    for row, state in enumerate(batch.states):
        position = Position(game, state, batch.histories.get(row, ()))
        result = prover.solve(position, all_moves=all_moves, progress=progress)
        moves = {} if position.is_over else position.moves
        by_move = [round(result.moves.get(name, 0) * game.score_scale) for name in moves]
        value = round(result.lower * game.score_scale)
        columns = [value], [len(moves)], [*moves.values()], by_move
        parts.append(Findings(*(np.array(column, np.int64) for column in columns)))
        nodes += result.nodes
    return joined(parts), nodes
