"""Building a database on disk: endgames a layer at a time, or a solution from a root."""

import contextlib
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from games.base.contract import Endgames, Game
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike, checked_game
from games.base.reading import read_position
from games.base.text import whole_number
from solver.advice.hooks import FOLDS
from solver.advice.remedies import advising
from solver.binding.chance import restarting_for_chance
from solver.core.layers import EXACT, ceiling_of
from solver.db import layered, store
from solver.db.endgames import Database, endgames_of, is_packable
from solver.db.solution_files import StoredSolution
from solver.db.store import HEADER_BYTES, TooNew, Unreadable, Unusable
from solver.graph.cluster_space import ClusterSpace
from solver.graph.position_sets import in_words
from solver.graph.solution_table import SolutionTable
from solver.graph.solved import Part
from solver.graph.state_space import StateSpace
from solver.support.cluster.connecting import connect
from solver.support.memory import MB, format_size, free_memory, require_memory
from solver.support.watch import COMPILING, Watch, checked_threads

_USUAL_SIZE, _WORTH_A_NOTICE = 256 * MB, 16 * MB
_WORTH_A_FORECAST = 512 * MB
# Positions. Layers make every move twice, and in return need far less memory.
_WORTH_LAYERS, _WORTH_LAYERS_UNASKED = 50_000, 100_000_000
_TALLY = "first_wins", "second_wins", "draws", "longest_plies"
_WAITING, _NEWER_ADVICE = "waiting for another build in", "upgrade, or see `solver db remove`"


@dataclass(frozen=True, kw_only=True)
class Build:
    """What was asked for, whether it is new or was already there."""

    path: Path
    seeds: int | None
    entries: int
    bytes: int
    new_entries: int
    seconds: float
    """Checking, building and writing, but neither compiling nor waiting for another build."""
    first_wins: int | None = None
    """Of a solution without chance: how many of its entries the first player wins.

    Twins are one entry. With ``swap_players``, that is the one where the first player is to move.
    """
    second_wins: int | None = None
    draws: int | None = None
    longest_plies: int | None = None
    trusted: tuple[str, ...] = ()
    """The user's symmetries that a solution rests on."""


@restarting_for_chance
def build(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    seeds: int | None = None,
    packed: bool = False,
    threads: int | None = None,
    cluster: Any = None,
    progress: bool = True,
) -> Build:
    """Store a database for every later ``solve`` to use.

    Given a position, or a game that has no endgame database, it holds all that can be reached.
    Otherwise it holds the endgames of up to ``seeds``: by default, the most that fit in 256 MB.
    With ``packed`` its largest layers take four bits an entry. What is sound is kept and what is
    damaged replaced. ``progress`` allows notices and a bar. A ``cluster``, as for ``solve``, shares
    the work on a game that falls into layers.
    """
    is_endgames = seeds is not None or packed
    if not is_endgames and (position is not None or moves or not checked_game(game).endgames):
        root = read_position(game, position, moves=moves)
        with advising(root, FOLDS):
            return _build_solution(
                root.hidden_from or root, checked_threads(threads), cluster, progress
            )
    if cluster is not None:
        raise InputError("endgames are built on this machine; leave out the cluster")
    if position is not None or moves:
        raise InputError("give either a position to solve from or a number of seeds, not both")
    return _build_endgames(game, seeds, packed, threads, progress)


def _say(progress: bool, notice: str) -> None:
    if progress:
        print(f"solver: {notice}", file=sys.stderr, flush=True)


def _build_solution(root: Position, threads: int, cluster: Any, progress: bool) -> Build:
    stored, watch = StoredSolution(root.game), Watch(progress=progress)
    say = partial(_say, progress)

    def job() -> tuple[list[Part], int]:
        inherited = stored.inherit(watch)
        for level, part in enumerate(inherited.parts if inherited else ()):
            stored.write(level, part, watch)
        try:
            parts = stored.sound_parts(root, watch)
        except TooNew as fault:
            raise LimitError(f"{fault.path} {fault}; {_NEWER_ADVICE}") from None
        except Unreadable as fault:
            raise LimitError(f"{fault.path} {fault}") from None
        old = stored.kind(root.game, parts)
        if not watch.stopped and not old.has(root):
            with watch.side_job(_Forecaster(watch, say)):
                space = StateSpace(root.game, watch, threads=threads)
                _add_root(stored, parts, root, space, cluster)
        if not watch.stopped:
            stored.keep_only(len(parts))
        return parts, len(old)

    try:
        with store.changing(stored.folder, partial(say, f"{_WAITING} {stored.folder}")):
            start = time.perf_counter()
            parts, old_entries = watch.run(job)
            size = sum(file.stat().st_size for file in store.finished_files(stored.folder))
    finally:
        store.discard_if_empty(stored.folder)
    table, tallies = stored.kind(root.game, parts), np.array([part.tally for part in parts])
    tally = [*tallies[:, :3].sum(axis=0), tallies[:, 3].max()] if tallies.size else []
    return Build(
        path=stored.folder,
        seeds=None,
        entries=len(table),
        bytes=size,
        new_entries=len(table) - old_entries,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
        trusted=table.trusted,
        **dict(zip(_TALLY, map(int, tally), strict=False)),
    )


def _add_root(
    stored: StoredSolution, parts: list[Part], root: Position, space: StateSpace, cluster: Any
) -> None:
    """Solve and store all that a root leads to, and add that to the ``parts``."""
    game, watch = root.game, space.watch
    folding = stored.kind.folding_from(root, space)
    size = layered.size_in_layers(space, root, folding) if stored.kind is SolutionTable else 0
    if cluster is not None and not size:
        raise InputError(f"{game.name} does not fall into layers, so a cluster cannot share it")
    least = _WORTH_LAYERS if game.is_layered else min(_WORTH_LAYERS_UNASKED, free_memory() // 100)
    if size > least or cluster is not None or layered.is_begun(stored, root):
        with contextlib.nullcontext() if cluster is None else connect(cluster) as client:
            space = ClusterSpace(game, watch, space.threads, client) if client else space
            layered.Layers(stored, parts, root, space, folding).solve()
    elif table := stored.kind.solved_from(root, space, folding, stored.kind(game, parts)):
        watch.activity = "writing the solution"
        stored.write(len(parts), table.parts[-1], watch)
        parts.append(table.parts[-1])


class _Forecaster:
    """Says what a large job will need as soon as that can be told, and again if it changes much."""

    def __init__(self, watch: Watch, say: Callable[[str], None]) -> None:
        self._watch, self._say, self._said = watch, say, 0

    def __call__(self, work: int) -> None:
        expected = self._watch.forecast
        if not expected or max(expected.bytes, self._said) < _WORTH_A_FORECAST:
            return
        if not self._said / 3 < expected.bytes < self._said * 3:
            disk = format_size(expected.positions * expected.key_bytes)
            self._say(f"expecting {in_words(expected)} of memory, and up to {disk} of disk")
            self._said = expected.bytes


def _build_endgames(
    game: Game, seeds: int | None, packed: bool, threads: int | None, progress: bool
) -> Build:
    database = Database(endgames_of(game))
    if packed and not is_packable(database.endgames):
        raise InputError(f"{game.name} cannot be packed, since its margins can be odd or even")
    level = _chosen_level(game, database, seeds)
    ceiling = database.packing(level) if packed else EXACT
    return store_layers(database.endgames, level, ceiling, checked_threads(threads), progress)


def store_layers(
    endgames: Endgames, level: int, ceiling: int, threads: int, progress: bool
) -> Build:
    """Put the layers up to ``level`` on disk, at least as wide as the ceiling asks."""
    database = Database(endgames, on_fault=lambda path, fault: None)
    folder, watch = database.stored.folder, Watch(progress=progress)
    watch.unit = "entries"
    watch.report = lambda: (database.entries(database.level), f"{database.level} of {level} seeds")
    say = partial(_say, progress)

    with store.changing(folder, partial(say, f"{_WAITING} {folder}")):
        start = time.perf_counter()
        ceilings = _ceilings(database, level, ceiling)
        if size := sum(_bytes_to_write(database, *each) for each in enumerate(ceilings)):
            store.require_disk(folder, size, f"a database of {level} seeds")
            require_memory(database.size(level, ceiling), f"a database of {level} seeds")
        if size >= _WORTH_A_NOTICE:
            say(f"writing {format_size(size)} to {folder}")
        new_entries = watch.run(lambda: _complete(database, ceilings, threads, watch))
    return Build(
        path=folder,
        seeds=level,
        entries=database.entries(level),
        bytes=sum(HEADER_BYTES + len(layer.payload) for layer in database.layers),
        new_entries=new_entries,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
    )


def _chosen_level(game: Game, database: Database, seeds: int | None) -> int:
    max_level = database.endgames.max_level
    if seeds is not None:
        return whole_number(seeds, f"the seeds of a database for {game.name}", 1, max_level)
    with np.errstate(over="ignore"):
        useful = min(max_level, database.endgames.level(game.initial))
    return max(level for level in range(useful + 1) if database.size(level) <= _USUAL_SIZE)


def _ceilings(database: Database, top: int, ceiling: int) -> list[int]:
    """The ceiling to store each level under, up to ``top``.

    A layer is verified from those below it, so none may have a lower ceiling than one above it.
    """
    ceilings = []
    for level in range(database.endgames.max_level, -1, -1):
        ceilings.append(ceiling)
        with contextlib.suppress(Unusable):
            ceiling = max(ceiling, ceiling_of(level, database.stored.limit(level)))
    return ceilings[::-1][: top + 1]


def _bytes_to_write(database: Database, level: int, ceiling: int) -> int:
    """The disk space that a layer still needs, judged by its header, so that a refusal is quick."""
    try:
        if ceiling_of(level, database.stored.limit(level)) >= ceiling:
            return 0
    except TooNew as fault:
        raise LimitError(f"{database.stored.path(level)} {fault}; {_NEWER_ADVICE}") from None
    except Unusable:
        pass
    return HEADER_BYTES + database.layer_bytes(level, ceiling)


def _complete(database: Database, ceilings: list[int], threads: int, watch: Watch) -> int:
    """Store each layer that is absent, faulty or too narrow, and return their entries' number."""

    def save(level: int) -> int:
        try:
            database.stored.write(level, database.layers[level], watch)
        except BaseException:
            watch.stop()
            raise
        return database.endgames.layer_size(level)

    saves = []
    with ThreadPoolExecutor(1) as disk:  # One layer is written while the next is built.
        for ceiling in ceilings:
            if watch.stopped:
                break
            if not database.reuse_next(watch, ceiling):
                database.build_next(threads, watch, ceiling)
                if not watch.stopped:
                    saves.append(disk.submit(save, database.level))
    return sum(saved.result() for saved in saves)
