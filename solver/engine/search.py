"""Estimating values by iterative deepening: ``search`` for one position, ``Searcher`` for many."""

import dataclasses
import threading
import time
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from games.base.contract import WIN, Game, Heuristic, in_points
from games.base.errors import InputError
from games.base.position import MovesLike, Position, PositionLike, checked_game, viewpoint
from games.base.reading import read_position
from games.base.text import quoted, whole_number
from solver.binding.binding import Binding, set_root
from solver.binding.chance import ChanceFound, has_chance, restarting_for_chance
from solver.binding.heuristics import Weights, choose_heuristic
from solver.core.nodes import NODES_A_POLL
from solver.core.table import Table, forget_game
from solver.core.values import CERTAIN, INFINITY, MAX_DEPTH, as_fraction, sign
from solver.core.workspace import NO_LIMIT, RUNNING, Workspace, reset
from solver.engine.algorithms import AlgorithmLike, Entry, choose_algorithm, usual_algorithm
from solver.engine.claims import claim_of_reversible
from solver.results import ExpectedResult, Interrupted, Result, outcome_of
from solver.support.watch import COMPILING, SEARCHING, Watch, checked_seconds

_GRACE_NODES = 20_000  # What the first depth may take even when time is up.
# The nodes worth spending on a win's true distance: up to mate in four, and then beyond.
_SHORT_WIN, _SHORT_WIN_NODES, _LONG_WIN_NODES = 8, 100_000_000, 3_000_000


class Iteration(NamedTuple):
    """What one finished depth found."""

    depth: int
    value: int
    line: list[int]
    is_estimate: bool
    is_quickest: bool
    """Whether a win or a loss is known to take exactly as long as ``value`` says."""

    @property
    def is_decisive(self) -> bool:
        return abs(self.value) > CERTAIN

    @property
    def is_exact(self) -> bool:
        return self.is_decisive or not self.is_estimate


class Scope(NamedTuple):
    """What a search may be confined to."""

    moves: tuple[int, ...] = ()
    """Legal moves of the root, or none for all. Only ``pvs`` and ``mtdf`` heed them."""
    nodes: int = NO_LIMIT


class IterativeDeepening:
    """One search of one position, at each depth in turn.

    Each depth fills the table with the moves that the next should try first, and leaves an answer
    in case time runs out. ``result`` is the last finished depth's, so any thread may ask for it.
    Unless the kernel ``is_trusted``, as a user's is not, no result is called proven.
    """

    def __init__(self, position: Position, watch: Watch, is_trusted: bool = True) -> None:
        self._position, self._watch, self._is_trusted = position, watch, is_trusted
        self.scope = Scope()
        self._best: Iteration | None = None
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
            if self._position.is_over or self.is_settled:
                return
            found = None
            if depth == 1 and self._watch.is_timed:
                found = self._attempt(work, entry, depth, _GRACE_NODES, heeds_watch=False)
            if not (found := found or self._attempt(work, entry, depth, NO_LIMIT // 2)):
                return
            self._best = found
            if on_depth:
                on_depth(self.result())

    @property
    def is_settled(self) -> bool:
        """Whether, by the kernel's own account, no greater depth could change the value."""
        return self._best is not None and self._best.is_exact and self._best.depth > 0

    def is_distance_in_doubt(self) -> bool:
        best = self._best
        is_won = best is not None and best.is_decisive and not best.is_quickest
        return is_won and self._is_trusted and self._position.game.is_win_loss

    def settle_distance(self, work: Workspace, entry: Entry) -> None:
        """Look for the quickest win with a plain search, if that does not take too long."""
        assert self._best is not None
        best, plies = self._best, WIN - abs(self._best.value)
        window = (CERTAIN, INFINITY) if best.value > 0 else (-INFINITY, -CERTAIN)
        self._enlist(work)
        for depth in range(1, min(plies, MAX_DEPTH) + 1):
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
        reset(work)
        work.root_move_count = count = len(self.scope.moves)
        work.root_moves[:count] = self.scope.moves
        self._workspaces.append(work)

    def _stand_still(self, work: Workspace, entry: Entry, needs_move: bool) -> Iteration | None:
        """The heuristic's own value, and if need be any legal move."""
        is_selective, work.is_selective = work.is_selective, False
        found = self._attempt(work, entry, 0, _GRACE_NODES, heeds_watch=False)
        work.is_selective = is_selective
        if found and needs_move and not self._position.is_over:
            return found._replace(line=[*(self.scope.moves or self._position.moves.values())][:1])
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
    ) -> Iteration | None:
        if heeds_watch and self._watch.stopped:
            return None
        work.stop = self._watch.stop_address if heeds_watch else work.base.stop.ctypes.data
        work.halted, work.evaluations, work.depth = RUNNING, 0, depth
        if depth and (left := self.scope.nodes - self._nodes()) < nodes:
            if left <= 0:
                return None
            nodes, work.next_poll = left, work.nodes + left % NODES_A_POLL  # A poll on the limit.
        work.node_limit = work.nodes + nodes
        value = entry(work, depth, *window)
        if work.halted:
            return None
        is_plain = not (work.is_selective or work.reuses_deeper or work.counts_turns)
        line = work.lines[0, : work.line_lengths[0]].tolist()
        is_quickest = is_plain or value == WIN - 1
        return Iteration(depth, int(value), line, bool(work.evaluations), is_quickest)

    def _nodes(self) -> int:
        return sum(int(work["nodes"]) for work in self._workspaces)

    def _report(self) -> tuple[int, str]:
        best = self._best
        return self._nodes(), f"depth {best.depth}: {as_fraction(best.value):+.4f}" if best else ""

    def result(self) -> Result:
        best, position, line = self._best, self._position, []
        for move in best.line if best else ():
            if not self._is_trusted and move not in position.moves.values():
                break
            line.append(position.name_of(move))
            position = position.after(move)
        exact = best is not None and best.is_exact and self._is_trusted
        kind = Result
        if has_chance(position.game):  # Its means are rounded.
            kind, exact = ExpectedResult, exact and self._position.is_over
        value = None if best is None else sign(best.value) if exact else as_fraction(best.value)
        lower, upper = (value, value) if exact and value is not None else (-1, 1)
        is_timed = best and best.is_decisive and best.is_quickest and position.game.is_win_loss
        return kind(
            position=self._position,
            value=value,
            lower=lower,
            upper=upper,
            exact=exact,
            outcome=outcome_of(lower, upper),
            best_move=line[0] if line else None,
            line=tuple(line),
            plies=WIN - abs(best.value) if best and exact and is_timed else None,
            trusted=claim_of_reversible(position.game) if exact else (),
            depth=best.depth if best else 0,
            lead=_lead(position, viewpoint(self._position)) if best else None,
            nodes=self._nodes(),
            seconds=time.perf_counter() - self._started if self._started else 0.0,
            compile_seconds=self._watch.spent.get(COMPILING, 0.0),
        )


def _lead(position: Position, player: int) -> float | None:
    """In a game that banks points: how far a player is ahead, or at the end by how much."""
    if (banked := position.game.banked) is None:
        return None
    lead = position.score
    if lead is None:
        lead = int(banked(position.state)) * (1 - 2 * viewpoint(position))
    return in_points(position.game, lead * (1 - 2 * player))


REUSES = ("same", "deeper")
_TABLE, _DISTANCE_TABLE = "64MB", "16MB"


class Searcher:
    """Searches positions of one game, and keeps its table from one to the next.

    ``heuristic`` is a function or a name, and ``weights`` changes a named one. ``algorithm`` is a
    name or a kernel of your own: by default ``pvs``, or with chance ``star1``. ``selective`` varies
    the depth from line to line, and by default is on with a clock. ``reuse`` says which table
    entries serve a search: those of the ``same`` depth, or ``deeper`` ones too. It is ``deeper`` by
    default if the search is selective. ``table`` is a ``Table`` or a size. With ``turns``, a chain
    of moves by one player is one step of depth.
    """

    def __init__(
        self,
        game: Game,
        *,
        heuristic: str | Heuristic | None = None,
        weights: Weights | None = None,
        algorithm: AlgorithmLike | None = None,
        selective: bool | None = None,
        reuse: str | None = None,
        turns: bool = False,
        table: Table | int | str | None = None,
    ) -> None:
        self._game, self._choice = checked_game(game), algorithm
        self._evaluate, self._turns = choose_heuristic(game, heuristic, weights, turns), bool(turns)
        self._is_users_table = isinstance(table, Table)
        size = _TABLE if table is None else table
        self._table = size if isinstance(size, Table) else Table(size)
        self._selective, self._reuse = selective, reuse
        self._bind()
        if reuse is not None and reuse not in REUSES:
            raise InputError(f"reuse must be same or deeper, not {quoted(reuse)}")
        self._busy, self._scope = threading.Lock(), Scope()

    @restarting_for_chance
    def _bind(self) -> None:
        game, choice = self._game, self._choice
        chosen = usual_algorithm(game) if choice is None else choose_algorithm(choice)
        chosen.require_suited(game, turns=self._turns, rounds=True)
        if self._selective and not chosen.can_be_selective:
            raise InputError(f"only pvs and mtdf can be selective, and {chosen.name} cannot")
        self._algorithm = chosen
        self._binding = Binding(game, None if chosen.only_solves else self._evaluate)
        self._work = self._binding.workspace(self._table)
        self._work.counts_turns = self._turns
        self._was_selective: bool | None = None

    def _bind_with_chance(self) -> None:
        """Values then have another scale, so nothing that was compiled or stored will do."""
        vars(self).pop("_entry", None)
        forget_game(self._table)
        self._bind()

    @restarting_for_chance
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
        if self._algorithm.objection(self._game):  # Some other job has come upon chance.
            self._bind_with_chance()
        algorithm = self._algorithm
        if depth is None and seconds is None and algorithm.takes_depth:
            raise InputError("a search needs a depth, a number of seconds, or both")
        last = MAX_DEPTH if depth is None else whole_number(depth, "depth", 0, MAX_DEPTH)
        depths = algorithm.depths(last, watch.is_timed)
        root = read_position(self._binding.game, position, moves=moves)
        deepening = IterativeDeepening(root, watch, algorithm.own is None)
        deepening.scope = self._scope

        def job() -> None:
            with self._busy:
                with watch.doing(COMPILING):
                    entry = self._entry
                    self._configure(on_a_clock=seconds is not None)
                watch.start_clock()
                with watch.doing(SEARCHING):
                    deepening.run(self._work, entry, depths, on_depth)
                    if algorithm.orders_moves and deepening.is_distance_in_doubt():
                        deepening.settle_distance(self._plain_work, entry)

        try:
            watch.run(job)
        except KeyboardInterrupt:
            raise Interrupted(deepening.result()) from None
        except ChanceFound:
            self._bind_with_chance()
            raise
        result = deepening.result()
        # What is proven at one depth holds at every greater one.
        is_fixed = algorithm.takes_depth and not watch.is_timed
        return dataclasses.replace(result, depth=last) if is_fixed else result

    @cached_property
    def _entry(self) -> Entry:
        return self._algorithm.compile(self._binding, as_estimate=True)

    @cached_property
    def _plain_work(self) -> Workspace:
        return self._binding.workspace(Table(_DISTANCE_TABLE))

    def _configure(self, on_a_clock: bool) -> None:
        """Entries of a selective search mean less than a plain one's, so the two never mix."""
        by_default = on_a_clock and self._algorithm.can_be_selective
        selective = by_default if self._selective is None else bool(self._selective)
        deeper = selective if self._reuse is None else self._reuse == "deeper"
        if selective != self._was_selective:
            if self._is_users_table:
                self._algorithm.reserve(self._binding, self._table, selective, deeper, self._turns)
            elif self._was_selective is not None:
                self._table.clear()
        self._was_selective = self._work.is_selective = selective
        self._work.reuses_deeper = deeper


class ScopedSearcher(Searcher):
    """A searcher for one long conversation, with the controls that UCI asks for."""

    def confine(self, scope: Scope) -> None:
        """Set the scope of the searches to come."""
        if scope.moves != self._scope.moves:
            self.clear()  # A value among some of the moves is not the position's value.
        self._scope = scope

    def clear(self) -> None:
        """Forget every earlier search."""
        with self._busy:
            self._table.clear()
            vars(self).pop("_plain_work", None)


def search(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    seconds: float | None = None,
    heuristic: str | Heuristic | None = None,
    weights: Weights | None = None,
    algorithm: AlgorithmLike | None = None,
    selective: bool | None = None,
    reuse: str | None = None,
    turns: bool = False,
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
        turns=turns,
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
