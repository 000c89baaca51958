"""``Solver``: proving values on this machine, one position after another."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator

from games.game import Game
from games.position import MovesLike, Position, PositionLike, read_position
from solver.engine.binding import Binding
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.results import Result
from solver.engine.team import Team
from solver.solutions.solution import Solution
from solver.solutions.stored import StoredSolution, may_be_stored
from solver.table import Table
from solver.threads import checked_threads
from solver.watch import COMPILING, Watch


class Solver:
    """Solves positions of one game, and keeps its table and database from one to the next.

    ``table`` is a ``Table`` or a size, and ``database`` a number of seeds (0 for none). Left
    out, each grows with the job. ``threads`` is all cores by default.
    """

    def __init__(
        self,
        game: Game,
        *,
        table: Table | int | str | None = None,
        database: int | None = None,
        threads: int | None = None,
    ) -> None:
        binding, threads = Binding(game), checked_threads(threads)
        self._game = game
        self._resources = Resources(binding, table, database, threads)
        self._team = Team(binding, self._resources, threads)
        self._busy = threading.Lock()
        self._may_be_stored = database is None and may_be_stored(game)
        self._solution: Solution | None = None

    def solve(
        self,
        position: PositionLike = None,
        *,
        moves: MovesLike = (),
        all_moves: bool = False,
        outcome_only: bool = False,
        seconds: float | None = None,
        progress: bool = True,
    ) -> Result:
        """Prove the value of a position. The options are those of ``solver.solve``."""
        watch = Watch(seconds=seconds, progress=progress)
        root = read_position(self._game, position, moves=moves)
        if known := self._look_up(root, all_moves):
            signs = {move: (value > 0) - (value < 0) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs) if outcome_only else known
        return Proof(root, self._team, watch).run(self._ready(watch), all_moves, outcome_only)

    @contextlib.contextmanager
    def _ready(self, watch: Watch) -> Iterator[None]:
        with self._busy:
            with watch.doing(COMPILING):
                self._team.compile()
            watch.start_clock()
            self._resources.prepare(watch)
            yield

    def _look_up(self, root: Position, all_moves: bool = False) -> Result | None:
        """The answer of a stored solution, if there is one."""
        if self._may_be_stored:
            self._solution = StoredSolution(self._game).read_or_warn(Watch())
            self._may_be_stored = False
        return self._solution._answer(root, all_moves) if self._solution else None
