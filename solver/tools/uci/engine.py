"""The chess behind a UCI session: reading its positions, searching, and writing ``info`` lines."""

import math
import threading
import time
from collections.abc import Callable, Sequence

import numpy as np

from games.base.catalog import load_built_in
from games.base.contract import Game
from games.base.errors import InputError, SolverError
from games.base.position import Position
from games.base.reading import read_position
from games.chess.heuristics import HALF_WAY
from solver.core.values import MAX_DEPTH
from solver.core.workspace import NO_LIMIT
from solver.engine.search import Scope, ScopedSearcher
from solver.results import Result
from solver.support.memory import MB
from solver.tools.uci.limits import Limits

NO_MOVE = "0000"
_TICK = 0.005

_CENTIPAWNS = {"q": 900, "r": 500, "b": 300, "n": 300, "p": 100}
_PROVEN = 20_000  # A win whose length is not known. No evaluation comes near it.


# Reading ``position``.


class PositionReader:
    """Reads the words after ``position``. ``current`` is ``None`` if they were refused.

    A GUI sends the whole game before every move. Replaying it would cost more than a fast game's
    move is worth, so only the new moves are played.
    """

    def __init__(
        self,
    ) -> None:
        self.game = load_built_in("chess")
        self.current: Position | None = read_position(self.game)
        self._start: Sequence[str] = ["startpos"]
        self._moves: Sequence[str] = []

    def read(self, words: Sequence[str]) -> None:
        split = words.index("moves") if "moves" in words else len(words)
        start, moves = words[:split], words[split + 1 :]
        last, self.current = self.current, None
        if last and start == self._start and moves[: len(self._moves)] == self._moves:
            position, played = last, len(self._moves)
        elif start == ["startpos"] or start[:1] == ["fen"]:
            position, played = read_position(self.game, " ".join(start)), 0
        else:
            raise InputError("expected position startpos or position fen FEN, then any moves")
        for move in moves[played:]:
            position = position.play(move)
        self.current, self._start, self._moves = position, start, moves


def _without_draw_claims(position: Position) -> Position:
    """The position without any draw by repetition or by fifty moves, which nobody has claimed."""
    if not position.is_over:
        return position
    *fields, _clock, move_number = str(position).split()
    return read_position(position.game, " ".join([*fields, "0", move_number]))


# Searching, and reporting in ``info`` lines.


class ChessEngine:
    """A searcher that compiles in the background, and has a legal move in time even before then.

    It has one heuristic and one table. ``send`` takes the lines for the GUI.
    """

    def __init__(
        self, game: Game, heuristic: str, megabytes: int, send: Callable[[str], None]
    ) -> None:
        self._searcher = ScopedSearcher(game, heuristic=heuristic, table=megabytes * MB)
        self._heuristic, self._send = heuristic, send
        self.ready = threading.Event()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def _warm_up(self) -> None:
        try:
            self._searcher.search(None, depth=2, seconds=math.inf, progress=False)
            self._searcher.clear()
        finally:
            self.ready.set()

    def new_game(self) -> None:
        if self.ready.is_set():  # Or else the table is about to be cleared anyway.
            self._searcher.clear()

    def best_move(self, position: Position | None, limits: Limits, stop: threading.Event) -> str:
        if position is None:
            self._send("info string the last position was refused, so there is none to search")
            return NO_MOVE
        started, position = time.perf_counter(), _without_draw_claims(position)
        moves = self._chosen_moves(position, limits.moves)
        if limits.moves and not moves:
            return NO_MOVE
        if position.is_over:  # With too little material to mate, every move draws.
            self._send(f"info depth 0 score {'mate' if position.score else 'cp'} 0")
            return next(iter(moves), NO_MOVE)

        def is_late() -> bool:
            return stop.is_set() or time.perf_counter() - started >= limits.max_wait

        if not self.ready.is_set():
            stopgap = _best_at_one_ply(position, moves, self._heuristic, is_late)
            while not self.ready.wait(_TICK):
                if is_late():
                    self._send("info string still compiling, so this move was not searched")
                    return stopgap
        confined = (*moves.values(),) if limits.moves else ()
        self._searcher.confine(Scope(confined, int(min(limits.nodes, NO_LIMIT))))
        seconds = min(limits.seconds, limits.max_wait - (time.perf_counter() - started))
        try:
            return self._search(position, limits, max(0.0, seconds), stop)
        except SolverError as error:
            self._send(f"info string {error}")
            return _best_at_one_ply(position, moves, self._heuristic, is_late)

    def _chosen_moves(self, position: Position, names: Sequence[str]) -> dict[str, int]:
        """The legal moves that are named, or all of them if there are no names."""
        chosen = set[int]()
        for name in names:
            try:
                chosen.add(position.read_move(name))
            except InputError as error:
                self._send(f"info string searchmoves: {error}")
        return {name: move for name, move in position.moves.items() if move in chosen or not names}

    def _search(
        self, position: Position, limits: Limits, seconds: float, stop: threading.Event
    ) -> str:
        def on_depth(result: Result) -> None:
            self._send(_info_line(result, self._heuristic))

        # Without a clock the search is not selective, and so cannot overlook a mate.
        is_unbounded = seconds == limits.nodes == math.inf
        budget = None if limits.seeks_mate and is_unbounded else seconds
        result = self._searcher.search(
            position,
            depth=limits.depth and min(limits.depth, MAX_DEPTH),
            seconds=budget,
            on_depth=on_depth,
            stop=stop,
            progress=False,
        )
        self._send(_info_line(result, self._heuristic))  # With the totals, and any shorter mate.
        return str(result.best_move)


@np.errstate(over="ignore")
def _best_at_one_ply(
    position: Position, moves: dict[str, int], heuristic: str, is_late: Callable[[], bool]
) -> str:
    """The move that looks best one ply ahead. This needs no compiled code."""
    evaluate, values = position.game.heuristics[heuristic], {}
    for name, move in moves.items():
        child = position.after(move)
        values[name] = -evaluate(child.state) if child.score is None else abs(child.score)
        if is_late():
            break
    return max(values, key=values.__getitem__)


def _info_line(result: Result, heuristic: str) -> str:
    rate = round(result.nodes / result.seconds) if result.seconds else 0
    return (
        f"info depth {result.depth} score {_score(result, heuristic)} nodes {result.nodes} "
        f"nps {rate} time {round(1000 * result.seconds)} pv {' '.join(result.line)}"
    )


def _score(result: Result, heuristic: str) -> str:
    """Moves to mate, or else centipawns, by undoing the heuristic's scaling to -1..1."""
    value = result.value or 0
    if result.plies:
        return f"mate {round(value) * ((result.plies + 1) // 2)}"
    if result.exact:
        return f"cp {round(value * _PROVEN)}"
    if heuristic == "material":
        placement = str(result.position).split()[0].lower()
        return f"cp {round(value * sum(_CENTIPAWNS.get(letter, 0) for letter in placement))}"
    return f"cp {round(HALF_WAY * value / (1 - abs(value)))}"
