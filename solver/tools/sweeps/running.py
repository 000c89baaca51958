"""A sweep's searches: each on one thread, with an empty table and no endgame database."""

from collections.abc import Callable
from functools import partial

import numba

from games.base.contract import Heuristic, in_points
from games.base.position import Position
from solver.core.binding import Binding, past_of
from solver.core.table import Table
from solver.core.workspace import NO_LIMIT, equip, reset, set_past
from solver.engine import entries
from solver.engine.algorithms import ALGORITHMS
from solver.engine.search import IterativeDeepening
from solver.tools.sweeps.results import Run
from solver.tools.theory.trials import Budget, best_of

SOLVE = "solve"


def uses_table(algorithm: str) -> bool:
    return algorithm == SOLVE or ALGORITHMS[algorithm].uses_table


class Runner:
    """Solves one position or, given a ``heuristic``, searches it to a depth."""

    def __init__(self, root: Position, heuristic: Heuristic | None, progress: bool) -> None:
        self._root, self._progress = root, progress
        self._binding = Binding(root.game, heuristic)
        self._work = self._binding.workspace()
        self._compiled: dict[str, Callable[..., int]] = {}

    def run(
        self,
        algorithm: str,
        table: Table,
        *,
        seconds: float,
        depth: int | None = None,
        reuse: str | None = None,
        max_nodes: int = NO_LIMIT,
    ) -> Run:
        """Neither compiling nor clearing is timed. ``max_nodes`` limits only a solve."""
        work, has_table = self._work, uses_table(algorithm)
        watch = Budget(
            f"{algorithm} with {table}" if has_table else algorithm, seconds, self._progress
        )

        def once() -> Run:
            table.clear()  # This also touches its pages, which would slow a short search.
            reset(work)
            work.stop, work.node_limit = watch.stop_address, max_nodes
            work.reuses_deeper = reuse == "deeper"
            read_value, spent = watch.spend_on(partial(self._search, algorithm, depth, watch))
            value = read_value()
            return Run(
                algorithm=algorithm,
                reuse=reuse,
                policy=table.policy if has_table else None,
                table_bytes=table.size if has_table else None,
                finished=value is not None,
                nodes=int(work.nodes),
                seconds=spent,
                hit_rate=table.hits / max(1, table.probes) if has_table else None,
                evictions=table.evictions if has_table else None,
                fill=table.fill if has_table else None,
                value=value,
            )

        def quickest() -> Run:
            # A kernel compiles on its first call, which is slow even if it is cached.
            equip(work, table, ())
            work.stop, work.node_limit = watch.stop_address, 0
            self._search(algorithm, depth and 1, watch)
            return best_of(once)

        watch.report = lambda: (int(work["nodes"]), "")
        return watch.run(quickest)

    def _entry(self, algorithm: str) -> Callable[..., int]:
        if algorithm not in self._compiled:
            bind = self._binding.compile
            self._compiled[algorithm] = (
                bind(entries.solve, self._binding.state_type)
                if algorithm == SOLVE
                else bind(ALGORITHMS[algorithm].entry, *[numba.int64] * 3)
            )
        return self._compiled[algorithm]

    def _search(
        self, algorithm: str, depth: int | None, watch: Budget
    ) -> Callable[[], float | None]:
        """Returns a reader of the root's value, if there is one, to call off the clock."""
        work, root, entry = self._work, self._root, self._entry(algorithm)
        if depth is None:
            set_past(work, past_of(root))
            value = entry(work, root.state)
            return lambda: None if work.halted else in_points(root.game, int(value))
        deepening = IterativeDeepening(root, watch)
        first = 1 if ALGORITHMS[algorithm].orders_moves else depth
        deepening.run(work, entry, range(first, depth + 1), None)

        def read_value() -> float | None:
            found = deepening.result()
            return found.value if found.exact or found.depth == depth else None

        return read_value
