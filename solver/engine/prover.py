"""Proving values by search on this machine, one position after another."""

import contextlib
import threading
from collections.abc import Iterator

from games.game import Game
from games.position import Position
from solver.engine.binding import Binding
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.results import Result
from solver.engine.team import Team
from solver.table import Table
from solver.threads import checked_threads
from solver.watch import COMPILING, Watch


class Prover:
    """Keeps a table, a database and a team of threads from one proof to the next."""

    def __init__(
        self,
        game: Game,
        *,
        table: Table | int | str | None = None,
        database: int | None = None,
        threads: int | None = None,
    ) -> None:
        binding, threads = Binding(game), checked_threads(threads)
        self._resources = Resources(binding, table, database, threads)
        self._team = Team(binding, self._resources, threads)
        self._busy = threading.Lock()

    def prove(
        self, root: Position, watch: Watch, *, all_moves: bool = False, outcome_only: bool = False
    ) -> Result:
        return Proof(root, self._team, watch).run(self._ready(watch), all_moves, outcome_only)

    @contextlib.contextmanager
    def _ready(self, watch: Watch) -> Iterator[None]:
        with self._busy:
            with watch.doing(COMPILING):
                self._team.compile()
            watch.start_clock()
            self._resources.prepare(watch)
            yield
