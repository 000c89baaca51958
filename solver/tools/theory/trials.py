"""One search or one count from a game's start, on one thread and against the clock.

Neither compiling nor clearing the table is timed, or comes out of the budget.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

import numba

from games.base.contract import Game
from games.base.errors import LimitError
from games.base.position import read_position
from solver.core.binding import Binding, choose_heuristic
from solver.core.position_sets import StateSpace
from solver.core.table import Table
from solver.core.workspace import Workspace, reset
from solver.engine import entries
from solver.engine.algorithms import ALGORITHMS
from solver.engine.search import IterativeDeepening
from solver.support.watch import Answer, Watch
from solver.tools.counting.exact import count_positions

SEARCHES = {  # Each one's kernel that goes to the end, and its algorithm that goes to a depth.
    "minimax": (entries.minimax, "minimax"),
    "table": (entries.table_minimax, "table-minimax"),
    "alpha-beta": (entries.alpha_beta, "alpha-beta"),
    "production": (entries.solve, "pvs"),
}
_NOISY_SECONDS, _REPEATS = 0.02, 3


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The work of one search. If it was cut off, the whole search would take more."""

    nodes: int
    seconds: float
    finished: bool


class Budget(Watch):
    """A watch that allows all of its seconds to the work itself."""

    def __init__(self, activity: str, seconds: float, progress: bool) -> None:
        super().__init__(seconds=seconds, progress=progress)
        self.activity = activity
        self.is_timed = False  # A search that is cut off needs no move to fall back on.

    def spend_on(self, task: Callable[[], Answer]) -> tuple[Answer, float]:
        """The task's answer and its seconds. Each task has the whole budget."""
        self._made = start = time.perf_counter()
        self.start_clock()
        answer = task()
        self._deadline = math.inf
        return answer, time.perf_counter() - start


class _Timed(Protocol):
    @property
    def seconds(self) -> float: ...

    @property
    def finished(self) -> bool: ...


Timed = TypeVar("Timed", bound=_Timed)


def best_of(once: Callable[[], Timed]) -> Timed:
    """One run, or the quickest of a few if they are too short to time well."""
    runs = [once()]
    while len(runs) < _REPEATS and runs[-1].finished and runs[-1].seconds < _NOISY_SECONDS:
        runs.append(once())
    return min(runs, key=lambda run: (not run.finished, run.seconds))


def time_search(game: Game, depth: int | None, search: str, table: Table, watch: Budget) -> Trial:
    """Run one of the ``SEARCHES`` to the end, or to a depth, until the watch stops it."""
    binding = Binding(game, None if depth is None else choose_heuristic(game, None))
    work = binding.workspace(table)
    work.stop, watch.report = watch.stop_address, lambda: (int(work["nodes"]), "")

    def once(run: Callable[[], object]) -> Trial:
        table.clear()  # This also touches its pages, which would otherwise slow a short search.
        reset(work)
        _, seconds = watch.spend_on(run)
        return Trial(nodes=int(work.nodes), seconds=seconds, finished=not watch.stopped)

    def job() -> Trial:
        return best_of(partial(once, _compiled(binding, work, depth, search, watch)))

    return watch.run(job)


def _compiled(
    binding: Binding, work: Workspace, depth: int | None, search: str, watch: Budget
) -> Callable[[], object]:
    (to_the_end, name), root = SEARCHES[search], read_position(binding.game)
    if depth is None:
        return partial(binding.compile(to_the_end, binding.state_type), work, root.state)
    algorithm = ALGORITHMS[name]
    entry = binding.compile(algorithm.entry, *[numba.int64] * 3)
    depths = range(1 if algorithm.orders_moves else depth, depth + 1)
    return lambda: IterativeDeepening(root, watch).run(work, entry, depths, None)


def count_reachable(game: Game, depth: int | None, watch: Budget) -> int | None:
    """The distinct positions within ``depth`` plies, unless time or memory runs out."""

    def job() -> int | None:
        counting = partial(count_positions, StateSpace(game), game.initial, depth, watch)
        tally, _ = watch.spend_on(counting)
        return None if watch.stopped else tally.total

    watch.unit = "positions"
    try:
        return watch.run(job)
    except LimitError:
        return None
