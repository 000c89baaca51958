"""An endgame database in memory: a game's layers, from the smallest up."""

import numpy as np
from numpy.typing import NDArray

from games.errors import InputError
from games.game import Endgames, Game
from games.text import whole_number
from solver.databases import kalah
from solver.memory import allocate, require_memory
from solver.watch import BUILDING, COMPILING, Watch

_BUILDERS = {"kalah": kalah.Builder}


def checked_level(game: Game, level: object) -> int:
    """A user's choice of a database's size, in seeds. 0 is no database."""
    if game.endgames is None and level not in (0, "0"):
        raise InputError(f"{game.name} has no endgame database, so its size can only be 0")
    most = game.endgames.most_level if game.endgames else 0
    return whole_number(level, f"the size of a database for {game.name}", 0, most)


class Database:
    def __init__(self, endgames: Endgames) -> None:
        self.endgames = endgames
        self.layers: list[NDArray[np.int8]] = []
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
        require_memory(self.size(level) - self.size(self.level), f"a database of {level} seeds")
        while self.level < level and not watch.stopped:
            if self._builder is None:
                with watch.doing(COMPILING):
                    self._builder = _BUILDERS[self.endgames.family](self.endgames)
            with watch.doing(BUILDING):
                size = self.endgames.layer_size(self.level + 1)
                layer = allocate(size, "the database").view(np.int8)
                self._builder.fill([*self.layers, layer], threads, watch.stop_address)
                if not watch.stopped:
                    self.layers.append(layer)
