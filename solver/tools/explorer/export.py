"""``explore``: a page that needs no server. It holds the whole solution, a strategy, or a part."""

import contextlib
import math
import time
from collections import deque
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np

from games.base.contract import CHANCE, FIRST, SECOND, Game, State
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike
from games.base.reading import read_position
from games.base.text import AsJson
from solver.binding.chance import has_chance, restarting_for_chance
from solver.binding.scouting import BRIEF, is_ever_to_move
from solver.db.solution_files import table_for
from solver.engine.methods.base import Request, Settings
from solver.engine.methods.chooser import Chooser
from solver.graph.position_sets import PositionSet, breadth_first, is_vast
from solver.graph.solved import SolvedPositions
from solver.graph.state_space import StateSpace, rows_of
from solver.results import Result
from solver.support.files import PathLike, check_writable, writing
from solver.support.memory import format_size, parse_size
from solver.support.watch import Watch, checked_seconds, checked_threads
from solver.tools.explorer.archive import ABSENT, Archive, has_stores, heeds_history
from solver.tools.explorer.boards import Artist
from solver.tools.explorer.views import Worth, about, document, for_first, in_public

WHOLE, STRATEGY, PART = "whole", "strategy", "part"

_LEAST_BYTES = 8  # For each position, in practice. More positions than that allows are not tried.
_SHARING_STORES = 8  # About how many positions share an entry that leaves its stores out.
_POSITIONS_A_CALL = 1 << 12


@dataclass(frozen=True, kw_only=True)
class Page(AsJson):
    """An explorer in one file. A notebook shows it."""

    html: str = field(repr=False)
    game: str
    holds: str
    """``whole`` for every position, ``strategy`` for one against every reply, or else ``part``."""
    positions: int
    bytes: int

    def _json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "html"}

    def __str__(self) -> str:
        what = {WHOLE: "the whole solution", STRATEGY: "a strategy", PART: "a part of a strategy"}
        size = f"{self.positions:,} positions in {format_size(self.bytes)}"
        return f"The page holds {what[self.holds]} of {self.game}: {size}"

    def _repr_html_(self) -> str:
        """The frame keeps the page and the notebook from reaching each other."""
        look = 'title="Explorer" style="width: 100%; height: 640px; border: 0"'
        return f'<iframe sandbox="allow-scripts" {look} srcdoc="{escape(self.html)}"></iframe>'


@restarting_for_chance
def explore(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    output: PathLike | None = None,
    limit: int | str = "10MB",
    seconds: float | None = 60,
    threads: int | None = None,
    progress: bool = True,
) -> Page:
    """A page on which to play through a game from a position, for a notebook or an ``output`` file.

    It holds the whole solution if that fits in ``limit``. Otherwise it holds a strategy against
    every reply, or as much of one as fits and is proven within ``seconds``.

    >>> from solver import load
    >>> page = explore(load("tictactoe"))
    >>> page.holds, page.positions
    ('whole', 5478)
    """
    start, room = read_position(game, position, moves=moves), parse_size(limit)
    start = _timeless(in_public(start))
    budget, watch = checked_seconds(seconds), Watch(progress=progress)
    chooser, artist = Chooser(game, Settings(threads=threads)), Artist(game)
    if output is not None:
        check_writable(output)

    def page_of(archive: Archive, holds: str, trusted: tuple[str, ...], count: int) -> Page:
        facts = about(game, artist.look) | {"holds": holds, "positions": count, "trusted": trusted}
        html = document(facts, archive.written(count))
        return Page(
            html=html, game=game.name, holds=holds, positions=count, bytes=len(html.encode())
        )

    def job() -> Page:
        if (least := page_of(Archive(start, artist), PART, (), 1).bytes) > room:
            raise InputError(f"a page needs a limit of at least {format_size(2 * least)}")
        most = room // _LEAST_BYTES
        space = StateSpace(game, watch, threads=checked_threads(threads))
        if table := _solution(start, space, most * (_SHARING_STORES if has_stores(game) else 1)):
            archive, trusted = Archive(start, artist), table.trusted_from(start.state) or ()
            if _add_everything(archive, start, table, space, most):
                page = page_of(archive, WHOLE, trusted, len(archive))
                if page.bytes <= room:
                    return page
        walk = _Strategist(Archive(start, artist), chooser, watch, budget)
        holds = (WHOLE if game.is_simultaneous else STRATEGY) if walk.run(start, most) else PART
        page = page_of(walk.archive, holds, walk.trusted, len(walk.archive))
        while page.bytes > room and page.positions > 1:
            count = max(1, int(0.97 * page.positions * (room - least) / (page.bytes - least)))
            page = page_of(walk.archive, PART, walk.trusted, count)
        return page

    page = watch.run(job)
    if output is not None:
        with writing(output) as file:
            file.write(page.html.encode())
    return page


def _timeless(position: Position) -> Position:
    return position if heeds_history(position.game) else replace(position, history=())


def _report(watch: Watch, archive: Archive) -> None:
    watch.activity, watch.unit = "writing the page", "positions"
    watch.report = lambda: (len(archive), "")


# The whole solution.


def _solution(start: Position, space: StateSpace, most: int) -> SolvedPositions | None:
    """Of all that the start leads to, if those are few enough and their past does not matter."""
    game, kind = start.game, table_for(start.game)
    if heeds_history(game) or game.counters or game.is_simultaneous or is_vast(start):
        return None
    with contextlib.suppress(LimitError):
        found = PositionSet.of(space, start.state)
        if any(len(found) > most for layer in breadth_first(found) for _ in layer.batches):
            return None
        table = kind.solved_from(start, space, kind.folding_from(start, space))
        return table if table and table.trusted_from(start.state) is not None else None
    return None


def _add_everything(
    archive: Archive, start: Position, table: SolvedPositions, space: StateSpace, most: int
) -> bool:
    """Whether there was room. Entries are made in the order in which they are then filled in."""
    game, done, waiting = start.game, 0, deque([(start.state, archive.place(start)[1])])
    _report(space.watch, archive)
    while waiting and len(archive) <= most and not space.watch.stopped:
        states = np.array([waiting[n][0] for n in range(min(len(waiting), _POSITIONS_A_CALL))])
        degrees, moves, children = space.successors(rows_of(game, states))
        edges = zip(moves.tolist(), children["state"].copy(), strict=True)
        for degree, worth in zip(degrees.tolist(), _worths(table, states), strict=False):
            (state, frame), entry, done = waiting.popleft(), archive.entries[done], done + 1
            position, entry.worth = Position(game, state), worth
            entry.mover = position.player if degree else None
            weights = position.weights if entry.mover == CHANCE else {}
            for _, (move, child) in zip(range(degree), edges, strict=False):
                known, name = len(archive), position.name_of(move)
                index, after = archive.place(Position(game, child))
                kind = archive.kind_of(name, weights.get(name, 0), frame, after)
                entry.moves.append((kind, index))
                if index == known:
                    waiting.append((child, after))
    return not waiting


def _worths(table: SolvedPositions, states: State) -> list[Worth | None]:
    game, found = table.game, table.look_up(states)
    scores = table.scores_of(found)
    points = (scores if game.score_scale == 1 else scores / game.score_scale).tolist()
    # A margin needs its distance only where best play could otherwise go round for ever.
    has_plies = not has_chance(game) and (game.is_win_loss or game.repetition)
    plies = table.plies_of(found).tolist() if has_plies else [0] * len(points)
    return [
        None
        if math.isnan(value)
        else Worth(value, value, distance if value and has_plies else None)
        for value, distance in zip(points, plies, strict=True)
    ]


# A strategy.


def _round_in(result: Result) -> dict[str, Any] | None:
    if not result.strategies:
        return None
    position = result.position
    return {
        "mix": {name: round(p, 6) for name, p in result.strategies[position.player].items()},
        "worths": {name: for_first(position, value) for name, value in result.moves.items()},
        "isHalfWay": position.hidden_from is not None,
    }


class _Strategist:
    """Follows one best move for a player, and every move for the other, nearest the start first.

    A winner alone has a strategy. Otherwise each player has one, that holds the other to the value.
    With simultaneous moves, every move of both is followed.
    """

    def __init__(self, archive: Archive, chooser: Chooser, watch: Watch, seconds: float) -> None:
        self.archive, self._chooser, self._watch, self._left = archive, chooser, watch, seconds
        self.trusted: tuple[str, ...] = ()

    def run(self, start: Position, most: int) -> bool:
        """Whether the strategy is complete."""
        _report(self._watch, self.archive)
        is_proven = self._value(0, start)
        waiting = deque((0, start, player) for player in self._players(start))
        seen = {(0, player, start.player) for *_, player in waiting}
        while waiting:
            index, position, player = waiting.popleft()
            for target, child in self._expand(index, position, player if is_proven else None):
                is_proven = self._value(target, child) and is_proven
                if (visit := (target, player, child.player)) not in seen:
                    seen.add(visit)
                    waiting.append((target, child, player))
            if not is_proven or len(self.archive) > most:
                return False
        return True

    def _players(self, start: Position) -> tuple[int | None, ...]:
        game, worth = start.game, self.archive.entries[0].worth
        if game.is_simultaneous:
            return (None,)
        if has_chance(game):
            return (
                (FIRST, SECOND) if is_ever_to_move(game, SECOND, start.state, BRIEF) else (FIRST,)
            )
        if game.is_win_loss and worth and worth.lower == worth.upper != 0:
            return (FIRST,) if worth.lower > 0 else (SECOND,)
        return FIRST, SECOND

    def _expand(self, index: int, position: Position, player: int | None) -> list[Any]:
        """List an entry's moves, and return the children that this player's strategy meets."""
        archive, met = self.archive, []
        if (entry := archive.entries[index]).mover is None:
            return []
        frame, weights = archive.place(position)[1], position.weights
        kinds = (archive.kind_of(n, weights.get(n, 0), frame, frame) for n in position.moves)
        entry.moves = entry.moves or [(kind, ABSENT) for kind in kinds]
        for slot, (name, move) in enumerate(position.moves.items()):
            if position.player != player or name == entry.best:
                target, after = archive.place(child := _timeless(position.after(move)))
                kind = archive.kind_of(name, weights.get(name, 0), frame, after)
                entry.moves[slot] = kind, target
                met.append((target, child))
        return met

    def _value(self, index: int, position: Position) -> bool:
        """Whether the entry's value is proven."""
        entry = self.archive.entries[index]
        if entry.worth is None:
            entry.worth = Worth.before_search(position)
            entry.mover = None if position.is_over else position.player
            if entry.mover is not None and self._left > 0 and not self._watch.stopped:
                watch, began = Watch(seconds=min(self._left, 1e9)), time.perf_counter()
                watch.stop_if(lambda: self._watch.stopped)
                result = self._chooser.solve(position, Request(is_brief=True), watch)
                assert result is not None
                self._left -= time.perf_counter() - began - result.compile_seconds
                entry.worth, entry.best = Worth.of(result), result.best_move
                entry.round = _round_in(result)
                self.trusted = (*dict.fromkeys(self.trusted + result.trusted),)
                return not watch.stopped
            return entry.mover is None
        return True
