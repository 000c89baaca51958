"""Sending a game to a cluster's workers."""

import contextlib
import dataclasses
import pickle
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from games.base.catalog import load_built_in
from games.base.contract import Game, Notation
from games.base.errors import SolverError
from games.base.listed_moves import as_written
from solver.binding.binding import Binding
from solver.jit.compiler import self_contained
from solver.support.cluster.versions import require_same, versions_here

Kept = TypeVar("Kept")

_kept: dict[object, Any] = {}
_keeping = threading.Lock()


class SentGame:
    """A built-in game goes by name. A user's is pickled with every helper that it calls, so that
    workers need no copy of its file.
    """

    def __init__(self, game: Game) -> None:
        self._digest, self._versions = Binding(game).digest(), versions_here()
        self._game: str | bytes = game.name
        if not self._is_built_in(game.name):
            import cloudpickle

            hooks = {name: hook for name, hook in vars(game).items() if callable(hook)}
            whole: dict[str, Any] = {
                name: self_contained(as_written(hook)) for name, hook in hooks.items()
            }
            bare = dataclasses.replace(
                game, **whole, notation=Notation(), heuristics={}, weighted={}
            )
            self._game = cloudpickle.dumps(bare)

    def _is_built_in(self, name: str) -> bool:
        with contextlib.suppress(SolverError):
            return Binding(load_built_in(name)).digest() == self._digest
        return False

    def keep(self, make: Callable[..., Kept], *arguments: Hashable) -> Kept:
        """On a worker: ``make(game, *arguments)``, which is reused until something else is."""
        from distributed import get_worker

        with _keeping:
            if (name := (self._digest, make, arguments)) not in _kept:
                # Dask may give a task to a worker that has joined since the last check.
                require_same(f"the worker {get_worker().address}", versions_here(), self._versions)
                _kept.clear()
                sent = self._game
                game = load_built_in(sent) if isinstance(sent, str) else pickle.loads(sent)
                _kept[name] = make(game, *arguments)
            return _kept[name]  # type: ignore[no-any-return]
