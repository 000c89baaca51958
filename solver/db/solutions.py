"""A strongly solved game: every reachable position with its value, in memory or on disk."""

import os
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import MovesLike, Position, PositionLike, read_position
from solver.core.position_sets import row_type, words_of
from solver.core.results import Result
from solver.db import store
from solver.db.identity import MAX_NAME, RULES_VERSION, rules_of
from solver.db.retrograde import Analysis
from solver.db.solution_table import SolutionTable, analyse_from, sorted_table
from solver.db.store import Header, Subject, Unusable
from solver.support.watch import Watch

SOLUTION = "solution"
_BESIDE_A_STATE = 16  # Bytes in a file: its hash, score and plies.


class Solution:
    """Positions with their values. Move counters and history play no part in those."""

    def __init__(self, table: SolutionTable) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Solution of {len(self):,} positions of {self._table.game.name}>"

    @property
    def states(self) -> NDArray[Any]:
        """The positions, in no useful order."""
        return self._table.analysis.rows["state"]

    @property
    def scores(self) -> NDArray[Any]:
        """Each one's value for the first player: integers, or floats in a game with half points."""
        scores, scale = self._table.analysis.scores, self._table.game.score_scale
        return scores if scale == 1 else scores / scale

    @property
    def plies(self) -> NDArray[np.int32]:
        """How long each lasts if the winner hurries and the loser delays, or -1 for a draw."""
        return self._table.analysis.plies

    def solve(
        self, position: PositionLike = None, *, moves: MovesLike = (), all_moves: bool = False
    ) -> Result:
        """The result that ``solver.solve`` would give, by looking it up."""
        root = read_position(self._table.game, position, moves=moves)
        if (result := self._table.answer(root, all_moves)) is None:
            known = self._table.row_of(root) is not None
            cause = "its history or move count could draw it" if known else "it cannot be reached"
            raise InputError(f"this solution does not value {root}: {cause}")
        return result


def solve_all(
    game: Game, position: PositionLike = None, *, moves: MovesLike = (), progress: bool = True
) -> Solution:
    """Value every position that can be reached from one, in memory.

    >>> from solver import load
    >>> solution = solve_all(load("tictactoe"))
    >>> [int((solution.scores == score).sum()) for score in (1, -1, 0)]
    [2936, 1474, 1068]
    """
    root, watch = read_position(game, position, moves=moves), Watch(progress=progress)

    def job() -> SolutionTable | None:
        analysis = analyse_from(root, watch)
        return analysis and sorted_table(game, analysis)

    table = watch.run(job)
    assert table is not None  # Only Ctrl-C stops it, and that is raised.
    return Solution(table)


# On disk, a game's solution is one file, which grows with each root that is added.


def _may_be_stored(game: Game) -> bool:
    """A quick look, which spares most solves the work of a digest."""
    start = store.folder_of(Subject(SOLUTION, game.name[:MAX_NAME], 0)).name.removesuffix("v0")
    return any(path.name.startswith(start) for path in store.in_cache())


class StoredSolution:
    """The file for one set of rules, whether it exists yet or not."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.subject = Subject(SOLUTION, rules_of(game), RULES_VERSION)
        self.folder = store.folder_of(self.subject)
        self.path = store.layer_path(self.folder, 0)

    def header(self, entries: int) -> Header:
        size = entries * (row_type(self._game).itemsize + _BESIDE_A_STATE)
        return Header(self.subject, 0, entries, size)

    def read(self, watch: Watch) -> SolutionTable | None:
        if not os.path.isfile(self.path):
            return None
        header = self.header(store.read_header(self.path).entries)
        payload = store.read(self.path, header, watch, may_be_replaced=True)
        return None if payload is None else self.unpack(payload)

    def read_or_warn(self, watch: Watch) -> SolutionTable | None:
        try:
            return self.read(watch)
        except Unusable as fault:
            warnings.warn(f"skipped {self.path}, which {fault}", RuntimeWarning, stacklevel=1)
            return None

    def unpack(self, payload: NDArray[np.int8]) -> SolutionTable:
        count = len(payload) // self.header(1).size
        hashes, scores, plies, rows = np.split(payload, [8 * count, 12 * count, 16 * count])
        columns = rows.view(row_type(self._game)), scores.view(np.int32), plies.view(np.int32)
        return SolutionTable(self._game, hashes.view(np.uint64), Analysis(*columns))

    def write(self, table: SolutionTable, watch: Watch) -> None:
        header = self.header(len(table))
        store.require_disk(self.folder, header.size, f"a solution of {len(table):,} positions")
        words = words_of(table.analysis.rows).ravel()
        parts = table.hashes, table.analysis.scores, table.analysis.plies, words
        store.write(self.path, header, np.concatenate([p.view(np.int8) for p in parts]), watch)


class StoredAnswers:
    """Results from a game's stored solution, which is read when the first is wanted."""

    def __init__(self, game: Game) -> None:
        self._game, self._is_unread = game, _may_be_stored(game)
        self._table: SolutionTable | None = None

    def look_up(self, root: Position, all_moves: bool = False) -> Result | None:
        if self._is_unread:
            self._table = StoredSolution(self._game).read_or_warn(Watch())
            self._is_unread = False
        return self._table.answer(root, all_moves) if self._table else None
