"""Timing one search, for ``sweep`` and ``time_against_theory``.

Each runs on one thread, with an empty table and no endgame database. Neither compiling nor
clearing the table is timed, or comes out of the budget.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from games.base.contract import Heuristic, in_points
from games.base.errors import InputError, LimitError
from games.base.position import Position
from games.base.text import quoted
from solver.binding.binding import Binding, set_root
from solver.binding.chance import has_chance
from solver.core.table import Table
from solver.core.values import INFINITY, TO_THE_END, sign
from solver.core.workspace import NO_LIMIT, TOO_LONG, equip, reset
from solver.engine.algorithms import SOLVE, Algorithm
from solver.engine.claims import Confirmer, Names
from solver.engine.methods.base import Request, Settings
from solver.engine.methods.expectation import Expectation
from solver.engine.search import IterativeDeepening
from solver.support.files import PathLike, check_writable
from solver.support.plots import check_plottable
from solver.support.watch import Answer, Watch, checked_seconds

_NOISY_SECONDS, _REPEATS = 0.02, 3


@dataclass(frozen=True, kw_only=True)
class Run:
    """One search. ``None`` does not apply, as a policy to an algorithm with no table."""

    algorithm: str
    reuse: str | None
    policy: str | None
    table_bytes: int | None
    finished: bool
    """If it was cut off, it has no value, and the other figures are those so far."""
    nodes: int
    seconds: float
    hit_rate: float | None
    evictions: int | None
    fill: float | None
    value: float | None


class Stopwatch(Watch):
    """A watch that times each task, and allows each the whole of its seconds."""

    def __init__(self, activity: str, seconds: float, progress: bool) -> None:
        super().__init__(seconds=seconds, progress=progress)
        self.activity = activity
        self.is_timed = False  # A search that is cut off needs no move to fall back on.

    def measure(self, task: Callable[[], Answer]) -> tuple[Answer, float]:
        """The task's answer and its seconds."""
        self._made = start = time.perf_counter()
        self.start_clock()
        answer = task()
        self._deadline = math.inf
        return answer, time.perf_counter() - start


class SearchTimer:
    """Times searches of one position. Those that stop at a depth need a ``heuristic``."""

    def __init__(self, root: Position, heuristic: Heuristic | None, progress: bool) -> None:
        self._root, self._progress = root, progress
        self._binding = Binding(root.game, heuristic, is_timed=True)
        self._work = self._binding.workspace()
        self._entries: dict[Algorithm, Callable[..., Any]] = {}
        self._solved: Run | None = None

    def confirm(self) -> Names:
        """The user's claims that the values of the runs so far still rest on."""
        if (run := self._solved) is None or run.value is None:
            return ()
        return Confirmer(Binding(self._root.game)).confirm_value(self._root, run.value, run.nodes)

    def run(
        self,
        algorithm: Algorithm,
        table: Table,
        *,
        seconds: float,
        depth: int | None = None,
        reuse: str | None = None,
        max_nodes: int = NO_LIMIT,
    ) -> Run:
        """Search to ``depth``, or else to the end of the game or for ``max_nodes``."""
        if algorithm is SOLVE and has_chance(self._root.game):
            return self._visit_every_position(seconds)
        work, has_table = self._work, algorithm.uses_table
        task = self._root.game.name + (f" depth {depth}" if depth else "")
        method = algorithm.name + (f" with {table}" if has_table else "")
        watch = Stopwatch(f"{task}: {method}", seconds, self._progress)
        watch.report = lambda: (int(work["nodes"]), "")

        def once() -> Run:
            table.clear()  # This also touches its pages, which would slow a short search.
            reset(work)
            work.node_limit, work.reuses_deeper = max_nodes, reuse == "deeper"
            read_value, spent = watch.measure(partial(self._search, algorithm, depth, watch))
            value = read_value()
            return Run(
                algorithm=algorithm.name,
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

        def job() -> Run:
            equip(work, table, ())
            # A kernel's first call is slow even if it is cached, so make a tiny search first.
            work.node_limit = 0
            self._search(algorithm, depth and 1, watch)
            return _quickest(once)

        run = watch.run(job)
        if depth is None and run.finished and has_table and not algorithm.own:
            self._solved = run
        return run

    def _visit_every_position(self, seconds: float) -> Run:
        """As ``solve`` does where there is chance. Its nodes are the positions."""

        def once() -> Run:
            method = Expectation(self._root.game, Settings(threads=1))
            found = method.solve(self._root, Request(is_brief=True), Watch(seconds=seconds))
            no_table: Any = dict.fromkeys(
                ("policy", "table_bytes", "hit_rate", "evictions", "fill")
            )
            facts: Any = {name: getattr(found, name) for name in ("nodes", "seconds", "value")}
            return Run(algorithm=SOLVE.name, reuse=None, finished=found.exact, **no_table, **facts)

        once()  # It loads its kernels as it goes.
        return _quickest(once)

    def _search(
        self, algorithm: Algorithm, depth: int | None, watch: Stopwatch
    ) -> Callable[[], float | None]:
        """Returns a function that gives the root's value, if any, to call off the clock."""
        work, root, entry = self._work, self._root, self._entry(algorithm, depth)
        work.stop = watch.stop_address
        if depth is None:
            set_root(work, root)
            try:
                value = entry(work, TO_THE_END, -INFINITY, INFINITY)
            except LimitError as error:  # Dice may go on for ever, and then the tree has no end.
                if has_chance(root.game) and str(error) == TOO_LONG:
                    return lambda: None
                raise
            if not has_chance(root.game):
                value = sign(value) if root.game.is_win_loss else round(value)
            return lambda: None if work.halted else in_points(root.game, value)
        deepening, depths = IterativeDeepening(root, watch), algorithm.depths(depth, False)
        deepening.run(work, entry, depths, None)

        def read_value() -> float | None:
            found = deepening.result()
            return found.value if found.exact or found.depth == depths[-1] else None

        return read_value

    def _entry(self, algorithm: Algorithm, depth: int | None) -> Callable[..., Any]:
        if algorithm not in self._entries:
            build = algorithm.unrounded if depth is None else algorithm.compile
            self._entries[algorithm] = build(self._binding)
        return self._entries[algorithm]


def _quickest(once: Callable[[], Run]) -> Run:
    """One run, or the quickest of a few if they are too short to time well."""
    runs = [once()]
    while len(runs) < _REPEATS and runs[-1].finished and runs[-1].seconds < _NOISY_SECONDS:
        runs.append(once())
    return min(runs, key=lambda run: (not run.finished, run.seconds))


def check_algorithms(algorithms: list[Algorithm], has_depth: bool) -> None:
    """They must all be able to do the one task, and be told apart in the results."""
    for algorithm in algorithms:
        needs_depth = algorithm.only_estimates or algorithm.rounds_means
        if algorithm.only_solves if has_depth else needs_depth:
            task = "takes no depth, reuse or heuristic" if has_depth else "cannot solve a game"
            raise InputError(f"{algorithm.name} {task}")
        if sum(other.name == algorithm.name for other in algorithms) > 1:
            raise InputError(f"two of the searches are named {algorithm.name}; rename one")


def checked_budget(seconds: float) -> float:
    """The seconds that each run is allowed."""
    if not (budget := checked_seconds(seconds)):
        raise InputError(f"seconds must be more than 0, not {quoted(seconds)}")
    return budget


def check_outputs(csv: PathLike | None, plot: PathLike | None) -> None:
    """Call this before the runs, so that they are not lost for want of a way to save them."""
    if csv is not None:
        check_writable(csv)
    if plot is not None:
        check_plottable(plot)
