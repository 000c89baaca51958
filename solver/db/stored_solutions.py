"""A game's solved positions on disk: one file, which grows with each root that is added."""

import os
import warnings

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game
from games.base.position import Position
from solver.core.position_sets import row_type, words_of
from solver.core.results import Result
from solver.db import container, folders
from solver.db.container import Header, Subject, Unusable
from solver.db.identity import MAX_NAME, RULES_VERSION, rules_of
from solver.db.retrograde import Analysis
from solver.db.solution_table import Atlas
from solver.support.watch import Watch

KIND = "solution"

_BESIDE_A_STATE = 16  # Bytes: its hash, score and plies.


def _may_be_stored(game: Game) -> bool:
    """A quick look, which spares most solves the work of a digest."""
    start = folders.folder_of(Subject(KIND, game.name[:MAX_NAME], 0)).name.removesuffix("v0")
    return any(path.name.startswith(start) for path in folders.in_cache())


class StoredSolution:
    """The file for one set of rules, whether it exists yet or not."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.subject = Subject(KIND, rules_of(game), RULES_VERSION)
        self.folder = folders.folder_of(self.subject)
        self.path = folders.layer_path(self.folder, 0)

    def header(self, entries: int) -> Header:
        size = entries * (row_type(self._game).itemsize + _BESIDE_A_STATE)
        return Header(self.subject, 0, entries, size)

    def read(self, watch: Watch) -> Atlas | None:
        if not os.path.isfile(self.path):
            return None
        header = self.header(container.read_header(self.path).entries)
        payload = container.read(self.path, header, watch)
        return None if payload is None else self.unpack(payload)

    def read_or_warn(self, watch: Watch) -> Atlas | None:
        try:
            return self.read(watch)
        except Unusable as fault:
            warnings.warn(f"skipped {self.path}, which {fault}", RuntimeWarning, stacklevel=1)
            return None

    def unpack(self, payload: NDArray[np.int8]) -> Atlas:
        count = len(payload) // self.header(1).size
        hashes, scores, plies, rows = np.split(payload, [8 * count, 12 * count, 16 * count])
        columns = rows.view(row_type(self._game)), scores.view(np.int32), plies.view(np.int32)
        return Atlas(self._game, hashes.view(np.uint64), Analysis(*columns))

    def write(self, atlas: Atlas, watch: Watch) -> None:
        header = self.header(len(atlas))
        folders.require_disk(self.folder, header.size, f"a solution of {len(atlas):,} positions")
        words = words_of(atlas.analysis.rows).ravel()
        parts = atlas.hashes, atlas.analysis.scores, atlas.analysis.plies, words
        container.write(self.path, header, np.concatenate([p.view(np.int8) for p in parts]), watch)


class StoredAnswers:
    """Results from a game's stored solution, which is read when the first is wanted."""

    def __init__(self, game: Game) -> None:
        self._game, self._is_unread = game, _may_be_stored(game)
        self._atlas: Atlas | None = None

    def look_up(self, root: Position, all_moves: bool = False) -> Result | None:
        if self._is_unread:
            self._atlas = StoredSolution(self._game).read_or_warn(Watch())
            self._is_unread = False
        return self._atlas.answer(root, all_moves) if self._atlas else None
