"""Looking positions up in a solution that ``db build`` has stored."""

import dataclasses
from functools import cached_property, partial

from games.base.contract import compares_in_part
from games.base.position import Position
from solver.binding.chance import ChanceFound
from solver.core.values import sign
from solver.db.solution_files import StoredSolution
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request
from solver.graph.findings import Findings, look_up
from solver.results import ExpectedResult, Result
from solver.support.watch import Watch

_LINES_REPLAYED = 20  # Of a batch.


class Stored(Method):
    """The files are opened when the first answer is wanted."""

    allows = frozenset({*base.TRAITS, base.OUTCOME})
    is_shortcut = True

    @cached_property
    def _files(self) -> StoredSolution:
        return StoredSolution(self.game)

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        moves, is_brief = request.all_moves, request.is_brief
        known = self._files.ask([root], lambda each: each.answer(root, moves, is_brief), is_brief)
        if isinstance(known, ExpectedResult) and request.outcome_only:
            raise ChanceFound.of(self.game)  # Only the file has shown it.
        if known and request.outcome_only:
            signs = {move: sign(value) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs, move_plies={})
        return known

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings | None:
        game, states = self.game, batch.states
        if batch.histories or game.counters or compares_in_part(game):
            return None  # Each has its own way to be drawn.
        roots = (Position(game, state) for state in states[:_LINES_REPLAYED])
        return self._files.ask(roots, lambda each: watch.run(partial(look_up, each, states, watch)))
