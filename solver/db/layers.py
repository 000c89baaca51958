"""An endgame database on disk: a file for each layer."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Endgames, Game
from games.base.errors import InputError
from games.base.position import checked_game
from solver.db import container, folders
from solver.db.container import Header, Subject
from solver.db.families import FAMILIES
from solver.support.watch import Watch

KIND = "endgames"

Layer = NDArray[np.int8]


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
        self.subject = Subject(KIND, rules, FAMILIES[endgames.family].rules_version)
        self.folder = folders.folder_of(self.subject)

    def path(self, level: int) -> Path:
        return folders.layer_path(self.folder, level)

    def has(self, level: int) -> bool:
        return os.path.isfile(self.path(level))

    def header(self, level: int) -> Header:
        size = self._endgames.layer_size(level)
        return Header(self.subject, level, entries=size, size=size)

    def read(self, level: int, watch: Watch) -> Layer | None:
        return container.read(self.path(level), self.header(level), watch)

    def write(self, level: int, layer: Layer, watch: Watch) -> None:
        container.write(self.path(level), self.header(level), layer, watch)
