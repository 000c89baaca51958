"""``solver.label``: the proven values of many positions, and of their moves, as arrays."""

import dis
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games import __version__
from games.base.contract import Game, State
from games.base.errors import RulesError
from games.base.position import Position, checked_game
from games.base.text import quoted
from solver.binding.binding import Binding
from solver.binding.chance import has_chance, refuse_chance
from solver.core.table import Table
from solver.engine.claims import Confirmer, Contradicted, Names
from solver.engine.distributed.jobs import Equipment
from solver.engine.resources import Resources
from solver.jit.records import Words
from solver.solving import Solver
from solver.support.files import PathLike, Rejection, check_writable, writing
from solver.support.memory import require_memory
from solver.support.reports import write_csv
from solver.support.watch import COMPILING, Watch, checked_threads
from solver.tools.label.expecting import expected_scores
from solver.tools.label.inputs import Inputs, Positions, read_batch
from solver.tools.label.labeller import Findings, Labeller, by_state, joined, label_on_cluster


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
    trusted: Names = ()
    if cluster is not None:
        refuse_chance(game, "label on a cluster")
        equipment = Equipment(table, database, threads)
        findings, nodes = label_on_cluster(cluster, game, inputs, equipment, all_moves, watch)
    elif game.repetition:
        solver = Solver(game, table=table, database=database, threads=threads)
        findings, nodes, trusted = _one_by_one(solver, game, inputs, all_moves, progress)
    else:
        binding, threads = Binding(game, allows_chance=True), checked_threads(threads)
        resources = Resources(binding, table, database, threads)
        if has_chance(game):
            job = partial(expected_scores, game, inputs.states, database is None, watch)
        else:
            labeller = Labeller(binding, resources, threads)
            job = partial(labeller.label, inputs.states, all_moves, watch)
        findings, nodes = watch.run(job)
    seconds = time.perf_counter() - start - watch.spent.get(COMPILING, 0.0)
    if len(inputs.states) and not game.repetition and not has_chance(game):
        trusted = _confirm(game, inputs.states, findings, all_moves, nodes, watch)

    rows = np.repeat(np.arange(len(inputs.states)), findings.counts)
    names, columns = _move_columns(game, inputs.states, rows, findings.moves)
    kind = np.dtype(np.float64 if has_chance(game) else np.int32)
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
        trusted=trusted,
        _histories=inputs.histories,
        nodes=nodes,
        seconds=seconds,
    )


def _in_points(game: Game, scores: NDArray[Any]) -> NDArray[Any]:
    return scores if game.score_scale == 1 else scores / game.score_scale


def _one_by_one(
    solver: Solver, game: Game, inputs: Inputs, all_moves: bool, progress: bool
) -> tuple[Findings, int, Names]:
    """For games with a repetition rule: ``solve`` takes a history, and reads stored solutions."""
    parts, nodes, trusted = [], 0, dict[str, None]()
    for row, state in enumerate(inputs.states):
        position = Position(game, state, inputs.histories.get(row, ()))
        result = solver.solve(position, all_moves=all_moves, progress=progress)
        moves = {} if position.is_over else position.moves
        by_move = [round(result.moves.get(name, 0) * game.score_scale) for name in moves]
        value = round(result.lower * game.score_scale)
        columns = [value], [len(moves)], [*moves.values()], by_move
        parts.append(Findings(*(np.array(column, np.int64) for column in columns)))
        nodes += result.nodes
        trusted |= dict.fromkeys(result.trusted)
    return joined(parts), nodes, (*trusted,)


def _confirm(
    game: Game, states: State, findings: Findings, all_moves: bool, nodes: int, watch: Watch
) -> Names:
    def label_again(binding: Binding, watch: Watch) -> bool:
        labeller = Labeller(binding, Resources(binding, None, 0, 1), 1)
        true, _ = labeller.label(states, all_moves, watch)
        for state, claimed, found in zip(states, by_state(findings), by_state(true), strict=False):
            if found and claimed != found:
                raise Contradicted(Position(game, state), *map(in_words, (claimed, found)))
        return not watch.stopped

    def in_words(values: list[int]) -> str:
        return f"{values[0]:+}" + f", with {values[1:]} for its moves" * all_moves

    values = _in_points(game, np.concatenate([findings.values, findings.move_values]))
    confirmer, root = Confirmer(Binding(game)), Position(game, states[0])
    return confirmer.confirm(label_again, values, root, nodes, watch)


# Giving each legal move a column, by the name that it has in its own position.


def _move_columns(
    game: Game, states: State, rows: Words, moves: Words
) -> tuple[tuple[str, ...], Words]:
    """The columns' names, and the column of each of ``moves``, which is played in ``states[rows]``.

    Where moves are numbered from 0 and keep their names, a move's number is its column.
    """
    if _names_ignore_state(game):
        numbers, kinds = np.unique(moves, return_inverse=True)
        name_of = Position(game, game.initial).name_of
        named = [(number, name_of(number)) for number in numbers.tolist()]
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


def _names_ignore_state(game: Game) -> bool:
    """Whether ``move_name`` never mentions its first argument, so one call serves every row."""
    move_name = game.notation.move_name
    if not isinstance(move_name, FunctionType) or not move_name.__code__.co_argcount:
        return move_name is None
    state = move_name.__code__.co_varnames[0]
    operands = (step.argval for step in dis.get_instructions(move_name))
    return not any(state in (each if isinstance(each, tuple) else [each]) for each in operands)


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
