"""Expected scores, for a game with chance: every position that can be reached, then a look-up."""

import contextlib
import dataclasses
from typing import ClassVar

from games.base.contract import Game, in_points
from games.base.position import Position
from solver.advice.hooks import CANONICAL
from solver.advice.remedies import advising
from solver.binding.check.checks import check_if_new
from solver.core.table import Table
from solver.db.endgames import checked_level
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request, Settings
from solver.graph.equilibrium_table import EquilibriumTable
from solver.graph.expectation_table import ExpectationTable
from solver.graph.findings import Findings, look_up
from solver.graph.state_space import StateSpace
from solver.results import ExpectedResult, Interrupted, Result
from solver.support.memory import parse_size
from solver.support.watch import ANALYSING, COMPILING, Watch, checked_threads


class Expectation(Method):
    """It keeps its last solution, which answers for the rest of that game."""

    needs, allows = frozenset({base.CHANCE}), frozenset({base.DATABASE})
    kind: ClassVar[type[ExpectationTable]] = ExpectationTable
    _hooks: ClassVar[tuple[str, ...]] = (CANONICAL,)

    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        check_if_new(game)
        checked_level(game, settings.database or 0)  # It needs neither, but a slip is a slip.
        if settings.table is not None and not isinstance(settings.table, Table):
            parse_size(settings.table)
        self._threads = checked_threads(settings.threads)
        self._table: ExpectationTable | None = None

    def solve(self, root: Position, request: Request, watch: Watch) -> Result:
        if self._table and (known := self._table.answer(root, is_brief=request.is_brief)):
            return known
        found, counts = list[ExpectationTable](), [0]

        def job() -> None:
            space = StateSpace(self.game, watch, threads=self._threads)
            start = root.hidden_from or root
            if table := self.kind.bounded_from(start.state, space, on_found=counts.append):
                found.append(table)

        try:
            with contextlib.nullcontext() if request.is_hurried else advising(root, self._hooks):
                watch.run(job)
        except KeyboardInterrupt:
            raise Interrupted(self._result(root, request, found, counts[-1], watch)) from None
        if found and not watch.stopped:
            self._table = found[0]
        return self._result(root, request, found, counts[-1], watch)

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings | None:
        def job() -> Findings | None:
            space = StateSpace(self.game, watch, threads=self._threads)
            table = self.kind.bounded_from(batch.states, space)
            found = look_up(table, batch.states, watch) if table else None
            return found._replace(nodes=len(table)) if table and found else None

        return watch.run(job) if len(batch.states) else None

    def _result(
        self,
        root: Position,
        request: Request,
        found: list[ExpectationTable],
        positions: int,
        watch: Watch,
    ) -> Result:
        table = found[0] if found else None
        widest = in_points(self.game, self.game.max_score)
        result = table and (
            table.bounds_so_far(root)
            if watch.stopped
            else table.answer(root, is_brief=request.is_brief)
        )
        return dataclasses.replace(
            result
            or ExpectedResult(
                position=root, value=None, lower=-widest, upper=widest, exact=False, outcome=None
            ),
            nodes=positions,
            seconds=watch.spent.get(ANALYSING, 0.0),
            compile_seconds=watch.spent.get(COMPILING, 0.0),
        )


class Equilibria(Expectation):
    """The same, with a matrix game wherever both players choose at once."""

    needs, kind, _hooks = frozenset({base.SIMULTANEOUS}), EquilibriumTable, ()
