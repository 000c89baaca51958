"""Building a database on disk: endgames a layer at a time, or a solution from a root."""

import contextlib
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from games.base.contract import Endgames, Game
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike, checked_game
from games.base.reading import read_position
from games.base.text import whole_number
from solver.binding.chance import restarting_for_chance
from solver.core.layers import EXACT, ceiling_of
from solver.db import store
from solver.db.endgames import Database, endgames_of, is_packable
from solver.db.replay import Contradicted, replay_line
from solver.db.solutions import StoredSolution, tabulate
from solver.db.store import HEADER_BYTES, TooNew, Unusable
from solver.graph.retrograde import Analysis
from solver.graph.solved import SolvedPositions
from solver.support.memory import MB, format_size, require_memory
from solver.support.watch import COMPILING, Watch, checked_threads

_USUAL_SIZE, _WORTH_A_NOTICE = 256 * MB, 16 * MB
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
    """Of a solution without chance: how many of its positions the first player wins."""
    second_wins: int | None = None
    draws: int | None = None
    longest_plies: int | None = None


@restarting_for_chance
def build(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    seeds: int | None = None,
    packed: bool = False,
    threads: int | None = None,
    progress: bool = True,
) -> Build:
    """Store a database for every later ``solve`` to use.

    Given a position, or a game that has no endgame database, it holds all that can be reached.
    Otherwise it holds the endgames of up to ``seeds``: by default, the most that fit in 256 MB.
    With ``packed`` its largest layers take four bits an entry. What is sound is kept and what is
    damaged replaced. ``progress`` allows notices and a bar.
    """
    is_endgames = seeds is not None or packed
    if not is_endgames and (position is not None or moves or not checked_game(game).endgames):
        return _build_solution(read_position(game, position, moves=moves), progress)
    if position is not None or moves:
        raise InputError("give either a position to solve from or a number of seeds, not both")
    return _build_endgames(game, seeds, packed, threads, progress)


def _say(progress: bool, notice: str) -> None:
    if progress:
        print(f"solver: {notice}", file=sys.stderr, flush=True)


def _build_solution(root: Position, progress: bool) -> Build:
    stored, watch = StoredSolution(root.game), Watch(progress=progress)
    say = partial(_say, progress)

    def job() -> tuple[SolvedPositions | None, int]:
        inherited = stored.inherit(watch)
        old = solution = inherited or _sound_solution(stored, root, watch)
        if not old or old.row_of(root) is None:
            solution = tabulate(root, watch, old)
        if not solution or (solution is old and not inherited):
            return old, 0
        if (size := stored.header(len(solution)).size) >= _WORTH_A_NOTICE:
            say(f"writing {format_size(size)} to {stored.folder}")
        stored.write(solution, watch)
        return solution, len(solution) - len(old or ())

    try:
        with store.changing(stored.folder, partial(say, f"{_WAITING} {stored.folder}")):
            start = time.perf_counter()
            solution, new_entries = watch.run(job)
    finally:
        store.discard_if_empty(stored.folder)
    assert solution is not None  # Only Ctrl-C stops it, and that is raised.
    return Build(
        path=stored.folder,
        seeds=None,
        entries=len(solution),
        bytes=HEADER_BYTES + stored.header(len(solution)).size,
        new_entries=new_entries,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
        **(_tally(solution.analysis) if isinstance(solution.analysis, Analysis) else {}),
    )


def _sound_solution(stored: StoredSolution, root: Position, watch: Watch) -> SolvedPositions | None:
    """What is stored already, unless it has to be replaced."""
    try:
        if (table := stored.read(watch)) and stored.is_users:
            replay_line(table, root)
        return table
    except TooNew as fault:
        raise LimitError(f"{stored.path} {fault}; {_NEWER_ADVICE}") from None
    except Contradicted:
        notice = f"replacing {stored.path}, which is wrong for these rules"
        warnings.warn(notice, RuntimeWarning, stacklevel=1)
    except Unusable:
        pass
    return None


def _tally(analysis: Analysis) -> dict[str, int]:
    return {
        "first_wins": int((analysis.scores > 0).sum()),
        "second_wins": int((analysis.scores < 0).sum()),
        "draws": int((analysis.scores == 0).sum()),
        "longest_plies": max(0, int(analysis.plies.max())),
    }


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
