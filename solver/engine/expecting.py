"""``solve`` for a game with chance: every position that can be reached, and then a look-up."""

import dataclasses

from games.base.contract import Game, in_points
from games.base.position import Position
from solver.graph.expectation import expect
from solver.graph.expectation_table import ExpectationTable
from solver.graph.solution_table import sorted_by_hash
from solver.results import ExpectedResult, Interrupted, Result
from solver.support.watch import ANALYSING, COMPILING, Watch


class Expecter:
    """It keeps its last solution, which answers for the rest of that game."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._table: ExpectationTable | None = None

    def solve(self, root: Position, watch: Watch) -> Result:
        if self._table and (known := self._table.answer(root)):
            return known
        found, counts = list[ExpectationTable](), [0]

        def job() -> None:
            with watch.doing(ANALYSING):
                if expectations := expect(self._game, root.state, watch, counts.append):
                    found.append(ExpectationTable(self._game, *sorted_by_hash(expectations)))

        try:
            watch.run(job)
        except KeyboardInterrupt:
            raise Interrupted(self._result(root, found, counts[-1], watch)) from None
        if found and not watch.stopped:
            self._table = found[0]
        return self._result(root, found, counts[-1], watch)

    def _result(
        self, root: Position, found: list[ExpectationTable], positions: int, watch: Watch
    ) -> Result:
        table = found[0] if found else None
        widest = in_points(self._game, self._game.max_score)
        result = table and (table.bounds_so_far(root) if watch.stopped else table.answer(root))
        return dataclasses.replace(
            result
            or ExpectedResult(
                position=root, value=None, lower=-widest, upper=widest, exact=False, outcome=None
            ),
            nodes=positions,
            seconds=watch.spent.get(ANALYSING, 0.0),
            compile_seconds=watch.spent.get(COMPILING, 0.0),
        )
