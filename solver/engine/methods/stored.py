"""Looking positions up in a solution that ``db build`` has stored."""

import dataclasses
from collections.abc import Iterable
from functools import partial

from games.base.contract import Game
from games.base.position import Position
from solver.binding.chance import ChanceFound
from solver.core.values import sign
from solver.db.replay import Contradicted, replay_line
from solver.db.solutions import StoredSolution
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request, Settings
from solver.graph.findings import Findings, look_up
from solver.graph.solved import SolvedPositions
from solver.results import ExpectedResult, Result
from solver.support.watch import Watch

_LINES_REPLAYED = 20  # Of a batch.


class Stored(Method):
    """The file is read when the first answer is wanted."""

    allows = frozenset({base.CHANCE, base.DRAWS_BY_REPETITION, base.OUTCOME})
    is_shortcut = True

    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        self._file: StoredSolution | None = None
        self._table: SolvedPositions | None = None

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        table = self._borne_out_by([root])
        known = table.answer(root, request.all_moves) if table else None
        if isinstance(known, ExpectedResult) and request.outcome_only:
            raise ChanceFound.of(self.game)  # Only the file has shown it.
        if known and request.outcome_only:
            signs = {move: sign(value) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs, move_plies={})
        return known

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings | None:
        if self.game.repetition or self.game.counters:  # Each has its own way to be drawn.
            return None
        table = self._borne_out_by(Position(self.game, s) for s in batch.states[:_LINES_REPLAYED])
        return watch.run(partial(look_up, table, batch.states, watch)) if table else None

    def _borne_out_by(self, roots: Iterable[Position]) -> SolvedPositions | None:
        """The table, unless a user's rules deny the best line from one of these."""
        if self._file is None:
            self._file, self._table, watch = StoredSolution(self.game), None, Watch()
            if self._file.may_exist():
                self._table = watch.run(partial(self._file.read_or_warn, watch))
        try:
            if self._table and self._file.is_users:
                for root in roots:
                    replay_line(self._table, root)
        except Contradicted as fault:
            self._file.warn(fault)
            self._table = None
        return self._table
