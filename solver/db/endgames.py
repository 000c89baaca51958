"""An endgame database: a game's layers from the smallest up, each a file or built in memory."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Endgames, Game
from games.base.errors import InputError
from games.base.position import checked_game
from games.base.text import whole_number
from solver.db import kalah, store
from solver.db.store import Header, Subject, TooNew, Unusable
from solver.support.memory import allocate, require_memory
from solver.support.watch import BUILDING, COMPILING, Watch

ENDGAMES = "endgames"
CHECKING = "checking the database"

Layer = NDArray[np.int8]


class Family(NamedTuple):
    """What is particular to one family of games that has an endgame database."""

    rules_version: int
    """Raise this whenever the rules or the numbering change any stored byte."""
    builder: Callable[[Endgames], kalah.Builder]
    make_unrank: Callable[[Endgames], kalah.Unrank]
    entry_cost: Callable[[Endgames], int]
    """How many times longer an entry takes to build than under the quickest rules."""


FAMILIES = {"kalah": Family(1, kalah.Builder, kalah.make_unrank, kalah.entry_cost)}


def endgames_of(game: Game) -> Endgames:
    if (endgames := checked_game(game).endgames) is None:
        raise InputError(f"{game.name} has no endgame database")
    return endgames


class StoredLayers:
    """The files for one set of rules, whether they exist yet or not."""

    def __init__(self, endgames: Endgames) -> None:
        self._endgames = endgames
        parameters = ",".join(f"{name}={value}" for name, value in endgames.parameters.items())
        rules = f"{endgames.family}:{parameters}"  # A name that ``load`` reads.
        self.subject = Subject(ENDGAMES, rules, FAMILIES[endgames.family].rules_version)
        self.folder = store.folder_of(self.subject)

    def path(self, level: int) -> Path:
        return store.layer_path(self.folder, level)

    def has(self, level: int) -> bool:
        return os.path.isfile(self.path(level))

    def header(self, level: int) -> Header:
        size = self._endgames.layer_size(level)
        return Header(self.subject, level, entries=size, size=size)

    def read(self, level: int, watch: Watch) -> Layer | None:
        return store.read(self.path(level), self.header(level), watch)

    def write(self, level: int, layer: Layer, watch: Watch) -> None:
        store.write(self.path(level), self.header(level), layer, watch)


def checked_level(game: Game, level: object) -> int:
    """A user's choice of a database's size, in seeds. 0 is no database."""
    if game.endgames is None and level not in (0, "0"):
        raise InputError(f"{game.name} has no endgame database, so its size can only be 0")
    max_level = game.endgames.max_level if game.endgames else 0
    return whole_number(level, f"the size of a database for {game.name}", 0, max_level)


def _warn(path: Path, fault: Unusable) -> None:
    remedy = "upgrade to use it" if isinstance(fault, TooNew) else "`solver db build` repairs it"
    warnings.warn(f"skipped {path}, which {fault}; {remedy}", RuntimeWarning, stacklevel=1)


class Database:
    """The layers in use. It never writes. ``on_fault`` is told of the first unusable file."""

    def __init__(
        self, endgames: Endgames, on_fault: Callable[[Path, Unusable], None] = _warn
    ) -> None:
        self.endgames = endgames
        self.stored = StoredLayers(endgames)
        self.entry_cost = FAMILIES[endgames.family].entry_cost(endgames)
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
