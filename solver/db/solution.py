"""A strongly solved game: every reachable position with its value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import MovesLike, PositionLike, read_position
from solver.core.results import Result
from solver.db.solution_table import Atlas, analyse_from, sorted_atlas
from solver.support.watch import Watch


class Solution:
    """Positions with their values. Move counters and history play no part in those."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas

    def __len__(self) -> int:
        return len(self._atlas)

    def __repr__(self) -> str:
        return f"<Solution of {len(self):,} positions of {self._atlas.game.name}>"

    @property
    def states(self) -> NDArray[Any]:
        """The positions, in no useful order."""
        return self._atlas.analysis.rows["state"]

    @property
    def scores(self) -> NDArray[Any]:
        """Each one's value for the first player: integers, or floats in a game with half points."""
        scores, scale = self._atlas.analysis.scores, self._atlas.game.score_scale
        return scores if scale == 1 else scores / scale

    @property
    def plies(self) -> NDArray[np.int32]:
        """How long each lasts if the winner hurries and the loser delays, or -1 for a draw."""
        return self._atlas.analysis.plies

    def solve(
        self, position: PositionLike = None, *, moves: MovesLike = (), all_moves: bool = False
    ) -> Result:
        """The result that ``solver.solve`` would give, by looking it up."""
        root = read_position(self._atlas.game, position, moves=moves)
        if (result := self._atlas.answer(root, all_moves)) is None:
            known = self._atlas.row_of(root) is not None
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

    def job() -> Atlas | None:
        analysis = analyse_from(root, watch)
        return analysis and sorted_atlas(game, analysis)

    atlas = watch.run(job)
    assert atlas is not None  # Only Ctrl-C stops it, and that is raised.
    return Solution(atlas)
