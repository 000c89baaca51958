"""An endgame database in use: a game's layers from the smallest up, stored or built in memory."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from games.base.contract import Endgames, Game
from games.base.errors import InputError
from games.base.text import whole_number
from solver.db import kalah
from solver.db.container import TooNew, Unusable
from solver.db.families import FAMILIES
from solver.db.layers import Layer, StoredLayers
from solver.support.memory import allocate, require_memory
from solver.support.watch import BUILDING, COMPILING, Watch

CHECKING = "checking the database"


def checked_level(game: Game, level: object) -> int:
    """A user's choice of a database's size, in seeds. 0 is no database."""
    if game.endgames is None and level not in (0, "0"):
        raise InputError(f"{game.name} has no endgame database, so its size can only be 0")
    most = game.endgames.max_level if game.endgames else 0
    return whole_number(level, f"the size of a database for {game.name}", 0, most)


def _warn(path: Path, fault: Unusable) -> None:
    remedy = "upgrade to use it" if isinstance(fault, TooNew) else "`solver db build` repairs it"
    warnings.warn(f"skipped {path}, which {fault}; {remedy}", RuntimeWarning, stacklevel=1)


class Database:
    """It never writes. ``on_fault`` hears of the first stored layer that cannot be used."""

    def __init__(
        self, endgames: Endgames, on_fault: Callable[[Path, Unusable], None] = _warn
    ) -> None:
        self.endgames = endgames
        self.stored = StoredLayers(endgames)
        self.layers: list[Layer] = []
        self._on_fault = on_fault
        self._faulty: set[int] = set()
        self._builder: kalah.Builder | None = None

    @property
    def level(self) -> int:
        """The last layer's level, or -1."""
        return len(self.layers) - 1

    def size(self, level: int) -> int:
        """The bytes in the layers up to ``level``."""
        return sum(map(self.endgames.layer_size, range(level + 1)))

    def extend(self, level: int, threads: int, watch: Watch) -> None:
        """Add layers up to ``level``, or as many as there is time for."""
        absent = (n for n in range(self.level + 1, level + 1) if not self.stored.has(n))
        require_memory(sum(map(self.endgames.layer_size, absent)), f"a database of {level} seeds")
        while self.level < level and not watch.stopped:
            if not self.reuse_next(watch):
                self.build_next(threads, watch)

    def reuse_next(self, watch: Watch) -> bool:
        """Add the next layer from disk. Returns whether a sound one was there."""
        level = self.level + 1
        if level in self._faulty or not self.stored.has(level):
            return False
        try:
            with watch.doing(BUILDING):
                watch.activity = CHECKING
                layer = self.stored.read(level, watch)
        except Unusable as fault:
            if not self._faulty:
                self._on_fault(self.stored.path(level), fault)
            self._faulty.add(level)
            return False
        if layer is not None:
            self.layers.append(layer)
        return layer is not None

    def build_next(self, threads: int, watch: Watch) -> None:
        """Add the next layer by working it out, unless the watch stops first."""
        if watch.stopped:
            return
        if self._builder is None:
            with watch.doing(COMPILING):
                self._builder = FAMILIES[self.endgames.family].builder(self.endgames)
        with watch.doing(BUILDING):
            size = self.endgames.layer_size(self.level + 1)
            layer = allocate(size, "the database").view(np.int8)
            self._builder.fill([*self.layers, layer], threads, watch.stop_address)
        if not watch.stopped:
            self.layers.append(layer)
