"""A strongly solved game: every reachable position with its value, in memory."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State
from games.base.errors import InputError, RulesError
from games.base.position import MovesLike, PositionLike
from games.base.reading import read_position
from solver.advice.hooks import FOLDS
from solver.advice.remedies import advising
from solver.binding.chance import restarting_for_chance
from solver.db.solution_files import table_for
from solver.graph.position_sets import PositionSet, breadth_first
from solver.graph.solved import Found, SolvedPositions
from solver.graph.state_space import StateSpace
from solver.results import Result
from solver.support.memory import require_memory
from solver.support.watch import Watch, checked_threads

_STATES_A_LOOK = 1 << 16


class Solution:
    """Positions with their values. Move counters and history play no part in those.

    Twins are held once. The length and the arrays list them all, and are made when first used.
    """

    def __init__(self, table: SolvedPositions, root: State) -> None:
        self._table, self._root = table, root

    def __len__(self) -> int:
        return len(self.states) if self._is_folded else len(self._table)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        twins = ", and their twins" * self._is_folded
        return f"<Solution of {len(self._table):,} positions of {self._table.game.name}{twins}>"

    @property
    def _is_folded(self) -> bool:
        return bool(self._table.parts[0].packing.symmetries)

    @cached_property
    def states(self) -> NDArray[Any]:
        """The positions, in no useful order."""
        game, watch = self._table.game, Watch()

        def unfolded() -> State:
            space = StateSpace(game, watch, threads=checked_threads(None))
            found = PositionSet.of(space, self._root)
            for layer in breadth_first(found, extra_bytes=2 * game.initial.nbytes):
                for _ in layer.batches:
                    pass
            require_memory(2 * len(found) * game.initial.nbytes, "listing every position")
            return np.concatenate([found.rows(rows)["state"] for rows in found.members.blocks()])

        require_memory(2 * len(self._table) * game.initial.nbytes, "listing every position")
        return watch.run(unfolded if self._is_folded else self._table.states)

    @cached_property
    def _found(self) -> Found:
        pieces = np.array_split(self.states, 1 + len(self.states) // _STATES_A_LOOK)
        found = Found(*map(np.concatenate, zip(*map(self._table.look_up, pieces), strict=True)))
        if not found.is_whole:
            hooks = " or ".join(self.trusted)
            raise RulesError(
                f"{self._table.game.name}: what {hooks} says is false: a twin is absent"
            )
        return found

    @property
    def trusted(self) -> tuple[str, ...]:
        """The game's symmetries that the values rest on, since only samples could be tested."""
        return self._table.trusted

    @cached_property
    def scores(self) -> NDArray[Any]:
        """Each one's value for the first player: integers, or floats in a game with half points.

        With chance it is the expected score, or not a number where the bounds on that do not meet.
        """
        return self._table.points_of(self._found)

    @cached_property
    def plies(self) -> NDArray[np.int32]:
        """How long each lasts if the winner hurries and the loser delays, or -1 for a draw."""
        return self._table.plies_of(self._found)

    def solve(
        self, position: PositionLike = None, *, moves: MovesLike = (), all_moves: bool = False
    ) -> Result:
        """The result that ``solver.solve`` would give, by looking it up."""
        root = read_position(self._table.game, position, moves=moves)
        if (result := self._table.answer(root, all_moves)) is None:
            cause = "its history or move count could draw it"
            if not self._table.has(root) or self._table.trusted_from(root.state) is None:
                cause = "it cannot be reached"
            raise InputError(f"this solution does not value {root}: {cause}")
        return result


@restarting_for_chance
def solve_all(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    threads: int | None = None,
    progress: bool = True,
) -> Solution:
    """Value every position that can be reached from one, in memory.

    >>> from solver import load
    >>> solution = solve_all(load("tictactoe"))
    >>> [int((solution.scores == score).sum()) for score in (1, -1, 0)]
    [2936, 1474, 1068]
    """
    root, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    space = StateSpace(game, watch, threads=checked_threads(threads))
    root, kind = root.hidden_from or root, table_for(game)
    with advising(root, FOLDS):
        table = watch.run(lambda: kind.solved_from(root, space, kind.folding_from(root, space)))
    assert table is not None  # Only Ctrl-C stops it, and that is raised.
    return Solution(table, root.state)
