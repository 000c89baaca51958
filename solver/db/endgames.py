"""An endgame database: a game's layers from the smallest up, each a file or built in memory."""

import os
import warnings
from bisect import bisect
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from games.base.contract import Endgames, Game
from games.base.errors import InputError
from games.base.position import checked_game
from games.base.text import whole_number
from solver.core.layers import (
    EXACT,
    NARROWEST,
    WIDEST,
    Layer,
    ceiling_for,
    ceiling_of,
    limit_under,
    lowest_ceiling,
    payload_size,
)
from solver.db import kalah, store
from solver.db.store import Header, Subject, TooNew, Unusable
from solver.support.memory import allocate, free_memory, require_memory
from solver.support.watch import BUILDING, COMPILING, Watch

ENDGAMES = "endgames"
CHECKING = "checking the database"

# The database's share of free memory. The rest is for the table and for scratch space.
DATABASE_SHARE = 0.7


class Family(NamedTuple):
    """What is particular to one family of games that has an endgame database."""

    rules_version: int
    """Raise this whenever the rules or the numbering change any stored byte."""
    builder: Callable[[Endgames], kalah.Builder]
    make_unrank: Callable[[Endgames], kalah.Unrank]
    entry_cost: Callable[[Endgames], int]
    """How many times longer an entry takes to build than under the quickest rules."""
    is_packable: Callable[[Endgames], bool]


FAMILIES = {
    "kalah": Family(1, kalah.Builder, kalah.make_unrank, kalah.entry_cost, kalah.is_packable)
}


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

    def header(self, level: int, limit: int) -> Header:
        """What a sound file with that limit holds."""
        entries = self._endgames.layer_size(level)
        is_possible = NARROWEST <= limit <= WIDEST and (level + limit) % 2 == 0
        limit = limit if is_possible and is_packable(self._endgames) else EXACT
        return Header(self.subject, level, entries, payload_size(entries, limit), limit)

    def limit(self, level: int) -> int:
        """A file's limit, going by its header alone."""
        found = store.read_header(self.path(level))
        store.require_match(found, self.header(level, found.limit))
        return found.limit

    def serves(self, level: int, ceiling: int) -> bool:
        """Whether a file is there whose header is sound, and says that it reaches the ceiling."""
        try:
            return ceiling_of(level, self.limit(level)) >= ceiling
        except Unusable:
            return False

    def read(self, level: int, limit: int, watch: Watch) -> Layer | None:
        payload = store.read(self.path(level), self.header(level, limit), watch)
        return None if payload is None else Layer(payload, limit)

    def write(self, level: int, layer: Layer, watch: Watch) -> None:
        store.write(self.path(level), self.header(level, layer.limit), layer.payload, watch)


def is_packable(endgames: Endgames) -> bool:
    return FAMILIES[endgames.family].is_packable(endgames)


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

    def entries(self, level: int) -> int:
        """The positions in the layers up to ``level``."""
        return sum(map(self.endgames.layer_size, range(level + 1)))

    def layer_bytes(self, level: int, ceiling: int = EXACT) -> int:
        return payload_size(self.endgames.layer_size(level), limit_under(ceiling, level))

    def size(self, level: int, ceiling: int = EXACT) -> int:
        """The bytes in the layers up to ``level``, if they are built under that ceiling."""
        return sum(self.layer_bytes(each, ceiling) for each in range(level + 1))

    def packing(self, top: int) -> int:
        """The ceiling that makes a database of ``top`` seeds smallest."""
        return ceiling_for(top) if is_packable(self.endgames) else EXACT

    def level_within(self, size: float, ceiling: int | None) -> int:
        """The most seeds that fit in so many bytes, under a ceiling or else packed to suit."""
        levels = range(min(self.endgames.max_level, (ceiling or EXACT) - NARROWEST) + 1)
        return (
            bisect(levels, size, key=lambda top: self.size(top, ceiling or self.packing(top))) - 1
        )

    def ceiling_within(self, size: float) -> int:
        """The ceiling that fits the most seeds in so many bytes. It is ``EXACT`` on a tie."""
        top = self.level_within(size, None)
        return EXACT if self.size(top) <= size else self.packing(top)

    def absent(self, level: int) -> list[int]:
        """The levels up to this one that are neither in use nor stored widely enough."""
        wanted = range(self.level + 1, level + 1)
        return [each for each in wanted if not self.stored.serves(each, ceiling_for(level))]

    def fitting_ceiling(self, level: int) -> int:
        """A ceiling under which the absent layers fit in memory. They are exact if they can be."""
        absent = self.absent(level)
        is_roomy = sum(map(self.layer_bytes, absent)) <= DATABASE_SHARE * free_memory()
        ceiling = EXACT if is_roomy else self.packing(level)
        size = sum(self.layer_bytes(each, ceiling) for each in absent)
        require_memory(size, f"a database of {level} seeds")
        return ceiling

    def extend(self, level: int, threads: int, watch: Watch, ceiling: int | None = None) -> None:
        """Add layers up to ``level``, or as many as there is time for, under a ``ceiling``.

        Packed layers, in use or stored, are built again if they are too narrow to reach so far.
        """
        least = ceiling_for(level)
        while lowest_ceiling(self.layers) < least:
            self.layers.pop()
        ceiling = ceiling or self.fitting_ceiling(level)
        while self.level < level and not watch.stopped:
            if not self.reuse_next(watch, least):
                self.build_next(threads, watch, ceiling)

    def reuse_next(self, watch: Watch, least_ceiling: int = 0) -> bool:
        """Add the next layer from disk. Returns whether a sound one was there, and wide enough."""
        level = self.level + 1
        if level in self._faulty or not self.stored.has(level):
            return False
        try:
            if ceiling_of(level, limit := self.stored.limit(level)) < least_ceiling:
                return False
            with watch.doing(BUILDING):
                watch.activity = CHECKING
                layer = self.stored.read(level, limit, watch)
        except Unusable as fault:
            if not self._faulty:
                self._on_fault(self.stored.path(level), fault)
            self._faulty.add(level)
            return False
        if layer is not None:
            self.layers.append(layer)
        return layer is not None

    def build_next(self, threads: int, watch: Watch, ceiling: int = EXACT) -> None:
        """Add the next layer by working it out, unless the watch stops first."""
        if watch.stopped:
            return
        if self._builder is None:
            with watch.doing(COMPILING):
                self._builder = FAMILIES[self.endgames.family].builder(self.endgames)
        with watch.doing(BUILDING):
            level, ceiling = self.level + 1, min(ceiling, lowest_ceiling(self.layers))
            size, scratch = self.layer_bytes(level, ceiling), self._builder.scratch_size(level)
            threads = max(1, min(threads, (free_memory() - size) // (scratch + 1)))
            require_memory(size + scratch, f"building the layer of {level} seeds")
            layer = Layer(allocate(size, "the database").view(np.int8), limit_under(ceiling, level))
            self._builder.fill([*self.layers, layer], threads, watch.stop_address)
        if not watch.stopped:
            self.layers.append(layer)
