"""A game and its equipment on their way to a Dask worker, and what runs there."""

import contextlib
import dataclasses
import pickle
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from games.base.catalog import load_built_in
from games.base.contract import Game, Notation
from games.base.errors import InputError, SolverError
from solver.core.binding import Binding
from solver.core.table import Table
from solver.db.building import build
from solver.db.endgames import checked_level
from solver.engine.distributed.messages import Answer, Equipment, Job
from solver.engine.distributed.worker import Worker
from solver.engine.resources import Resources
from solver.jit import self_contained
from solver.support.memory import parse_size
from solver.support.watch import checked_threads

Kept = TypeVar("Kept")

_POLL_SECONDS = 0.2
_kept: dict[object, Any] = {}
_keeping = threading.Lock()


class Remote:
    """A user's game travels whole, with every helper that it calls, so workers need no file."""

    def __init__(self, game: Game, equipment: Equipment) -> None:
        table, database, threads = equipment
        if isinstance(table, Table):
            raise InputError("each worker has its own table, so give a size and not a Table")
        self._equipment = Equipment(
            None if table is None else parse_size(table),
            None if database is None else checked_level(game, database),
            None if threads is None else checked_threads(threads),
        )
        hooks = {name: hook for name, hook in vars(game).items() if callable(hook)}
        self._identity = Binding(game).digest(), self._equipment
        self._game: str | bytes = game.name
        if not _is_built_in(game):
            import cloudpickle

            whole: dict[str, Any] = {name: self_contained(hook) for name, hook in hooks.items()}
            bare = dataclasses.replace(
                game, **whole, notation=Notation(), heuristics={}, weighted={}
            )
            self._game = cloudpickle.dumps(bare)

    def keep(self, make: Callable[[Binding, Resources, int], Kept]) -> Kept:
        """On a worker: the searcher of the last job if this one is like it, or else a new one."""
        from distributed import get_worker

        with _keeping:
            if (make, self._identity) not in _kept:
                _kept.clear()
                sent, (table, database, threads) = self._game, self._equipment
                game = load_built_in(sent) if isinstance(sent, str) else pickle.loads(sent)
                binding, threads = Binding(game), threads or get_worker().state.nthreads
                resources = Resources(binding, table, database, threads, partial(_store, game))
                _kept[make, self._identity] = make(binding, resources, threads)
            return _kept[make, self._identity]  # type: ignore[no-any-return]


def _is_built_in(game: Game) -> bool:
    with contextlib.suppress(SolverError):
        return Binding(load_built_in(game.name)).digest() == Binding(game).digest()
    return False


def _store(game: Game, level: int) -> None:
    """One of a host's workers builds a layer while the others wait, and then all map it."""
    with contextlib.suppress(SolverError):  # With no room on disk, each builds it in memory.
        build(game, seeds=max(level, 1), progress=False)


class Stop:
    """A Dask event, asked about no more often than is worth a message."""

    def __init__(self, name: str, *, is_shared: bool = False) -> None:
        from distributed import Event

        self._is_shared = is_shared  # Other tasks have yet to see it, so it is left set.
        self._event, self._next_poll = Event(name), time.monotonic() + _POLL_SECONDS

    def is_set(self) -> bool:
        if time.monotonic() < self._next_poll:
            return False
        self._next_poll = time.monotonic() + _POLL_SECONDS
        is_set = bool(self._event.is_set())
        if is_set and not self._is_shared:
            self._event.clear()
        return is_set


def do_job(remote: Remote, job: Job, stop: str) -> Answer:
    return remote.keep(Worker).do(job, Stop(stop))
