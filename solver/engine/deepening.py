"""Iterative deepening: one search of one position, a depth at a time."""

import time
from collections.abc import Callable
from typing import NamedTuple

from games.game import WIN
from games.position import Position
from solver.engine.binding import NO_LIMIT, set_root
from solver.engine.results import Result, outcome_of
from solver.steps.halts import RUNNING
from solver.steps.values import CERTAIN, INFINITY, MOST_DEPTH, as_fraction, sign
from solver.steps.workspace import Workspace
from solver.watch import COMPILING, Watch

Entry = Callable[[Workspace, int, int, int], int]

_GRACE_NODES = 20_000  # What the first depth may take even when time is up.
# The nodes worth spending on a win's true distance: up to mate in four, and then beyond.
_SHORT_WIN, _SHORT_WIN_NODES, _LONG_WIN_NODES = 8, 100_000_000, 3_000_000


class Finding(NamedTuple):
    """What one finished depth found."""

    depth: int
    value: int
    line: list[int]
    is_guess: bool
    is_quickest: bool
    """Whether a win or a loss is known to take exactly as long as ``value`` says."""

    @property
    def is_decisive(self) -> bool:
        return abs(self.value) > CERTAIN

    @property
    def is_exact(self) -> bool:
        return self.is_decisive or not self.is_guess


class Deepening:
    """``result`` is the last finished depth's at every moment, so any thread may ask for it."""

    def __init__(self, position: Position, watch: Watch) -> None:
        self._position, self._watch = position, watch
        self._best: Finding | None = None
        self._workspaces: list[Workspace] = []
        self._started = 0.0

    def run(
        self,
        work: Workspace,
        entry: Entry,
        depths: range,
        on_depth: Callable[[Result], object] | None,
    ) -> None:
        """Search each depth in turn, until the value is proven or the watch stops."""
        self._started, self._watch.report = time.perf_counter(), self._report
        self._enlist(work)
        if not depths or self._watch.is_timed or self._position.is_over:
            self._best = self._stand_still(work, entry, bool(depths))
        for depth in depths:
            if self._position.is_over or (self._best and self._best.is_exact and self._best.depth):
                return
            found = None
            if depth == 1 and self._watch.is_timed:
                found = self._attempt(work, entry, depth, _GRACE_NODES, heeds_watch=False)
            if not (found := found or self._attempt(work, entry, depth, NO_LIMIT // 2)):
                return
            self._best = found
            if on_depth:
                on_depth(self.result())

    def is_distance_in_doubt(self) -> bool:
        best = self._best
        is_won = best is not None and best.is_decisive and not best.is_quickest
        return is_won and self._position.game.is_win_loss

    def settle_distance(self, work: Workspace, entry: Entry) -> None:
        """Look for the quickest win with a plain search, if that does not take too long."""
        assert self._best is not None
        best, plies = self._best, WIN - abs(self._best.value)
        window = (CERTAIN, INFINITY) if best.value > 0 else (-INFINITY, -CERTAIN)
        self._enlist(work)
        for depth in range(1, min(plies, MOST_DEPTH) + 1):
            allowance = _SHORT_WIN_NODES if depth <= _SHORT_WIN else _LONG_WIN_NODES
            found = self._attempt(work, entry, depth, allowance - work.nodes, window=window)
            if found is None:
                return
            if found.is_decisive and sign(found.value) == sign(best.value):
                self._best = found._replace(depth=best.depth)
                return

    def _enlist(self, work: Workspace) -> None:
        """Start afresh, so that earlier searches count only through the table."""
        set_root(work, self._position)
        work.nodes = work.next_poll = work.guess = work.merit[:] = work.killers[:] = 0
        self._workspaces.append(work)

    def _stand_still(self, work: Workspace, entry: Entry, needs_move: bool) -> Finding | None:
        """The heuristic's own value, and if need be any legal move."""
        is_selective, work.is_selective = work.is_selective, False
        found = self._attempt(work, entry, 0, _GRACE_NODES, heeds_watch=False)
        work.is_selective = is_selective
        if found and needs_move and not self._position.is_over:
            return found._replace(line=[*self._position.moves.values()][:1])
        return found

    def _attempt(
        self,
        work: Workspace,
        entry: Entry,
        depth: int,
        nodes: int,
        *,
        heeds_watch: bool = True,
        window: tuple[int, int] = (-INFINITY, INFINITY),
    ) -> Finding | None:
        if heeds_watch and self._watch.stopped:
            return None
        work.stop = self._watch.stop_address if heeds_watch else work.base.stop.ctypes.data
        work.halted, work.guesses, work.depth = RUNNING, 0, depth
        work.node_limit = work.nodes + nodes
        value = entry(work, depth, *window)
        if work.halted:
            return None
        is_plain = not (work.is_selective or work.reuses_deeper)
        line = work.lines[0, : work.line_lengths[0]].tolist()
        is_quickest = is_plain or value == WIN - 1
        return Finding(depth, int(value), line, bool(work.guesses), is_quickest)

    def _nodes(self) -> int:
        return sum(int(work["nodes"]) for work in self._workspaces)

    def _report(self) -> tuple[int, str]:
        best = self._best
        return self._nodes(), f"depth {best.depth}: {as_fraction(best.value):+.4f}" if best else ""

    def result(self) -> Result:
        best, position, line = self._best, self._position, []
        for move in best.line if best else ():
            line.append(position.name_of(move))
            position = position.after(move)
        exact = best is not None and best.is_exact
        value = None if best is None else sign(best.value) if exact else as_fraction(best.value)
        lower, upper = (value, value) if exact and value is not None else (-1, 1)
        is_timed = best and best.is_decisive and best.is_quickest and position.game.is_win_loss
        return Result(
            position=self._position,
            value=value,
            lower=lower,
            upper=upper,
            exact=exact,
            outcome=outcome_of(lower, upper),
            best_move=line[0] if line else None,
            line=tuple(line),
            plies=WIN - abs(best.value) if best and is_timed else None,
            depth=best.depth if best else 0,
            nodes=self._nodes(),
            seconds=time.perf_counter() - self._started if self._started else 0.0,
            compile_seconds=self._watch.spent.get(COMPILING, 0.0),
        )
