"""Estimating values: ``search`` for one position, and ``Searcher`` for many."""

import dataclasses
import threading
import time
from collections.abc import Callable
from functools import cached_property

import numba

from games.errors import InputError
from games.game import Game, Heuristic
from games.position import MovesLike, PositionLike, checked_game, read_position
from games.text import quoted, whole_number
from solver.engine.algorithms import choose_algorithm
from solver.engine.binding import Binding
from solver.engine.deepening import Deepening, Entry
from solver.engine.heuristics import Weights, choose_heuristic
from solver.engine.results import Interrupted, Result
from solver.steps.values import MOST_DEPTH
from solver.steps.workspace import Workspace
from solver.table import Table
from solver.watch import COMPILING, SEARCHING, Watch, checked_seconds

REUSES = ("same", "deeper")
_TABLE, _DISTANCE_TABLE = "64MB", "16MB"


class Searcher:
    """Searches positions of one game, and keeps its table from one to the next.

    ``heuristic`` is a function or a name, and ``weights`` changes a named one. ``selective``
    varies the depth from line to line, and by default is on with a clock. ``reuse`` says which
    table entries serve a search: those of the ``same`` depth, or ``deeper`` ones too. It is
    ``deeper`` by default if the search is selective. ``table`` is a ``Table`` or a size.
    """

    def __init__(
        self,
        game: Game,
        *,
        heuristic: str | Heuristic | None = None,
        weights: Weights | None = None,
        algorithm: str = "pvs",
        selective: bool | None = None,
        reuse: str | None = None,
        table: Table | int | str | None = None,
    ) -> None:
        self._binding = Binding(game, choose_heuristic(checked_game(game), heuristic, weights))
        self._algorithm = choose_algorithm(algorithm)
        if selective and not self._algorithm.orders_moves:
            raise InputError(f"only pvs and mtdf can be selective, and {algorithm} cannot")
        if reuse is not None and reuse not in REUSES:
            raise InputError(f"reuse must be same or deeper, not {quoted(reuse)}")
        self._selective, self._reuse = selective, reuse
        self._is_users_table = isinstance(table, Table)
        size = _TABLE if table is None else table
        self._table = size if isinstance(size, Table) else Table(size)
        self._work = self._binding.workspace(self._table)
        self._was_selective: bool | None = None
        self._busy = threading.Lock()

    def search(
        self,
        position: PositionLike = None,
        *,
        moves: MovesLike = (),
        depth: int | None = None,
        seconds: float | None = None,
        on_depth: Callable[[Result], object] | None = None,
        stop: threading.Event | None = None,
        progress: bool = True,
    ) -> Result:
        """Estimate the value of a position. The options are those of ``solver.search``."""
        watch = Watch(seconds=seconds, progress=progress, stop=stop)
        if on_depth is not None and not callable(on_depth):
            raise InputError(f"on_depth must be a function of a result, not {quoted(on_depth)}")
        if depth is None and seconds is None:
            raise InputError("a search needs a depth, a number of seconds, or both")
        last = MOST_DEPTH if depth is None else whole_number(depth, "depth", 0, MOST_DEPTH)
        first = 1 if watch.is_timed or self._algorithm.orders_moves else max(1, last)
        deepening = Deepening(read_position(self._binding.game, position, moves=moves), watch)

        def job() -> None:
            with self._busy:
                with watch.doing(COMPILING):
                    entry = self._entry
                    self._configure(on_a_clock=seconds is not None)
                watch.start_clock()
                with watch.doing(SEARCHING):
                    deepening.run(self._work, entry, range(first, last + 1), on_depth)
                    if self._algorithm.orders_moves and deepening.is_distance_in_doubt():
                        deepening.settle_distance(self._plain_work, entry)

        try:
            watch.run(job)
        except KeyboardInterrupt:
            raise Interrupted(deepening.result()) from None
        result = deepening.result()
        # What is proven at one depth holds at every greater one.
        return dataclasses.replace(result, depth=last) if not watch.is_timed else result

    @cached_property
    def _entry(self) -> Entry:
        return self._binding.compile(self._algorithm.entry, *[numba.int64] * 3)

    @cached_property
    def _plain_work(self) -> Workspace:
        return self._binding.workspace(Table(_DISTANCE_TABLE))

    def _configure(self, on_a_clock: bool) -> None:
        """Entries of a selective search mean less than a plain one's, so the two never mix."""
        by_default = on_a_clock and self._algorithm.orders_moves
        selective = by_default if self._selective is None else bool(self._selective)
        deeper = selective if self._reuse is None else self._reuse == "deeper"
        if selective != self._was_selective:
            if self._is_users_table:
                self._binding.claim(self._table, selective, deeper)
            elif self._was_selective is not None:
                self._table.clear()
        self._was_selective = self._work.is_selective = selective
        self._work.reuses_deeper = deeper


def search(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    seconds: float | None = None,
    heuristic: str | Heuristic | None = None,
    weights: Weights | None = None,
    algorithm: str = "pvs",
    selective: bool | None = None,
    reuse: str | None = None,
    table: Table | int | str | None = None,
    on_depth: Callable[[Result], object] | None = None,
    stop: threading.Event | None = None,
    progress: bool = True,
) -> Result:
    """Estimate the value of a position, from -1 to 1, by looking ``depth`` moves ahead.

    With ``seconds`` it goes a depth further at a time, until time is up, ``stop`` is set or the
    value is proven, and returns the last depth that it finished. Another thread calls
    ``on_depth`` with the result of each. ``Searcher`` describes the other options.

    >>> from solver import load
    >>> result = search(load("connect4"), "4455", depth=3)
    >>> result.value, result.exact, result.plies
    (1, True, 3)
    """
    started = time.perf_counter()
    searcher = Searcher(
        game,
        heuristic=heuristic,
        weights=weights,
        algorithm=algorithm,
        selective=selective,
        reuse=reuse,
        table=table,
    )
    if seconds is not None:
        seconds = max(0, checked_seconds(seconds) - (time.perf_counter() - started))
    return searcher.search(
        position,
        moves=moves,
        depth=depth,
        seconds=seconds,
        on_depth=on_depth,
        stop=stop,
        progress=progress,
    )
