"""Building an endgame database on disk, a layer at a time."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from games.errors import LimitError
from games.game import Game
from games.text import whole_number
from solver.databases import container, folders
from solver.databases.container import HEADER_BYTES, TooNew, Unusable
from solver.databases.database import Database
from solver.databases.layers import StoredLayers, endgames_of
from solver.databases.reports import Build
from solver.engine.resources import checked_threads
from solver.memory import MB, format_size, require_memory
from solver.watch import COMPILING, Watch

_USUAL_SIZE, _WORTH_A_NOTICE = 256 * MB, 16 * MB


def build(
    game: Game, *, seeds: int | None = None, threads: int | None = None, progress: bool = True
) -> Build:
    """Store a game's endgames of up to ``seeds``, for every later ``solve`` to use.

    Sound layers are kept and damaged ones replaced. By default ``seeds`` is the most that fit
    in 256 MB. ``progress`` allows notices and a bar on standard error.
    """
    database = Database(endgames_of(game), on_fault=lambda path, fault: None)
    level, threads = _chosen_level(game, database, seeds), checked_threads(threads)
    folder, watch = database.stored.folder, Watch(progress=progress)
    watch.unit = "entries"
    watch.report = lambda: (database.size(database.level), f"{database.level} of {level} seeds")

    def say(notice: str) -> None:
        if progress:
            print(f"solver: {notice}", file=sys.stderr, flush=True)

    with folders.changing(folder, lambda: say(f"waiting for another build in {folder}")):
        start = time.perf_counter()
        if size := sum(_bytes_to_write(database.stored, n) for n in range(level + 1)):
            folders.require_disk(folder, size, f"a database of {level} seeds")
            require_memory(database.size(level), f"a database of {level} seeds")
        if size >= _WORTH_A_NOTICE:
            say(f"writing {format_size(size)} to {folder}")
        new_entries = watch.run(lambda: _complete(database, level, threads, watch))
    return Build(
        path=folder,
        seeds=level,
        entries=database.size(level),
        bytes=database.size(level) + HEADER_BYTES * (level + 1),
        new_entries=new_entries,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
    )


def _chosen_level(game: Game, database: Database, seeds: int | None) -> int:
    most = database.endgames.most_level
    if seeds is not None:
        return whole_number(seeds, f"the seeds of a database for {game.name}", 1, most)
    with np.errstate(over="ignore"):
        useful = min(most, database.endgames.level(game.initial))
    return max(level for level in range(useful + 1) if database.size(level) <= _USUAL_SIZE)


def _bytes_to_write(stored: StoredLayers, level: int) -> int:
    """Going by the header alone, so that a refusal comes at once."""
    path, expected = stored.path(level), stored.header(level)
    try:
        container.require_match(container.read_header(path), expected)
    except TooNew as fault:
        raise LimitError(f"{path} {fault}; upgrade, or see `solver db remove`") from None
    except Unusable:
        return HEADER_BYTES + expected.size
    return 0


def _complete(database: Database, top: int, threads: int, watch: Watch) -> int:
    """Store each layer that is absent or faulty, and return how many entries those hold."""

    def save(level: int) -> int:
        try:
            database.stored.write(level, database.layers[level], watch)
        except BaseException:
            watch.stop()
            raise
        return len(database.layers[level])

    saves = []
    with ThreadPoolExecutor(1) as disk:  # One layer is written while the next is built.
        while database.level < top and not watch.stopped:
            if not database.reuse_next(watch):
                database.build_next(threads, watch)
                if not watch.stopped:
                    saves.append(disk.submit(save, database.level))
    return sum(saved.result() for saved in saves)
