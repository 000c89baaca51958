"""What every table of solved positions has: rows in the order of their hashes, and a look-up."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game
from games.base.position import Position
from solver.core.values import SPREAD
from solver.graph.position_sets import Rows, rows_of, words_of
from solver.jit.records import Words
from solver.results import Result
from solver.support.watch import Watch


class SolvedPositions:
    """A subclass says what its columns are, how they are found, and what they mean."""

    KIND: ClassVar[str]
    """Its name in a file's header."""
    COLUMNS: ClassVar[Any]
    """A named tuple of arrays, whose first is ``rows``."""
    TYPES: ClassVar[tuple[type, ...]]
    """Those of the others."""

    def __init__(self, game: Game, hashes: NDArray[np.uint64], columns: Sequence[Any]) -> None:
        self.game, self.hashes = game, hashes
        self.analysis: Any = self.COLUMNS(*columns)

    @classmethod
    def of(cls, game: Game, *analyses: Sequence[Any]) -> Self:
        """All the positions of some ``COLUMNS``. Of two alike, the first is kept."""
        rows, *others = zip(*analyses, strict=True)
        words = np.concatenate([*map(words_of, rows)])
        hashes = hashes_of(words)
        order = np.argsort(hashes, kind="stable" if len(analyses) > 1 else None)
        if len(analyses) > 1:
            order = order[np.r_[True, (words[order[1:]] != words[order[:-1]]).any(axis=1)]]
        in_order = words.take(order, axis=0).view(rows[0].dtype).ravel()
        return cls(game, hashes[order], [in_order, *(np.concatenate(c)[order] for c in others)])

    def __len__(self) -> int:
        return len(self.hashes)

    def row_of(self, position: Position) -> int | None:
        (row,) = self.rows_of(rows_of(self.game, position.state)).tolist()
        return None if row < 0 else row

    def rows_of(self, wanted: Rows) -> Words:
        """Each one's row, or -1 if it is absent."""
        hashes, found = hashes_of(wanted), np.full(len(wanted), -1)
        rows, ends = (self.hashes.searchsorted(hashes, side) for side in ("left", "right"))
        while len(left := np.flatnonzero((rows < ends) & (found < 0))):  # Hashes may collide.
            held = words_of(self.analysis.rows)[rows[left]]
            same = left[(held == words_of(wanted)[left]).all(axis=1)]
            found[same] = rows[same]
            rows = rows + 1
        return found

    # What a subclass provides.

    @classmethod
    def solved_from(cls, root: Position, watch: Watch) -> Self | None:
        """All that a root leads to. ``None`` after a stop."""
        raise NotImplementedError

    def is_right(self, watch: Watch) -> bool:
        """Whether solving all its positions again confirms it. A stop finds no fault."""
        raise NotImplementedError

    def answer(self, root: Position, all_moves: bool) -> Result | None:
        """``None`` if it cannot value the root."""
        raise NotImplementedError

    def scores_at(self, rows: Words) -> NDArray[Any]:
        """The first player's, in the units of ``Game.score``."""
        raise NotImplementedError

    def follows(self, row: int, position: Position, children: list[int]) -> tuple[bool, int | None]:
        """Whether a row follows from its children's, and the best of those if a player moves."""
        raise NotImplementedError

    def scores(self) -> NDArray[Any]:
        """As ``Solution.scores``."""
        raise NotImplementedError

    def plies(self) -> NDArray[np.int32]:
        """As ``Solution.plies``."""
        raise NotImplementedError


def hashes_of(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """What a table is sorted by. It is part of the stored format."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in words_of(rows).T if len(rows) else ():
        hashes = (hashes ^ column.view(np.uint64)) * np.int64(SPREAD).view(np.uint64)
        hashes ^= hashes >> 32
    return hashes
