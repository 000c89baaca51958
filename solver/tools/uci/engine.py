"""A searcher that compiles in the background, and finds a legal move in time come what may."""

import math
import threading
import time
from collections.abc import Callable

import numpy as np

from games.base.contract import Game
from games.base.errors import SolverError
from games.base.position import Position
from solver.core.results import Result
from solver.engine.search import Searcher
from solver.support.memory import MB
from solver.tools.uci.info import info_line
from solver.tools.uci.limits import Limits
from solver.tools.uci.positions import unclaimed

NO_MOVE = "0000"
_TICK = 0.005


class Engine:
    """Chess with one heuristic and one table. ``send`` takes the lines for the GUI."""

    def __init__(
        self, game: Game, heuristic: str, megabytes: int, send: Callable[[str], None]
    ) -> None:
        self._searcher = Searcher(game, heuristic=heuristic, table=megabytes * MB)
        self._heuristic, self._send = heuristic, send
        self.ready = threading.Event()
        threading.Thread(target=self._warm_up, daemon=True).start()

    def _warm_up(self) -> None:
        try:
            self._searcher.search(None, depth=2, seconds=math.inf, progress=False)
        finally:
            self.ready.set()

    def best_move(self, position: Position, limits: Limits, stop: threading.Event) -> str:
        started, position = time.perf_counter(), unclaimed(position)
        if position.is_over:  # With too little material to mate, every move draws.
            self._send(f"info depth 0 score {'mate' if position.score else 'cp'} 0")
            return next(iter(position.moves), NO_MOVE)

        def is_late() -> bool:
            return stop.is_set() or time.perf_counter() - started >= limits.patience

        if not self.ready.is_set():
            stopgap = _at_a_glance(position, self._heuristic, is_late)
            while not self.ready.wait(_TICK):
                if is_late():
                    self._send("info string still compiling, so this move was not searched")
                    return stopgap
        seconds = min(limits.seconds, limits.patience - (time.perf_counter() - started))
        try:
            return self._search(position, limits, max(0.0, seconds), stop)
        except SolverError as error:
            self._send(f"info string {error}")
            return _at_a_glance(position, self._heuristic, is_late)

    def _search(
        self, position: Position, limits: Limits, seconds: float, stop: threading.Event
    ) -> str:
        def on_depth(result: Result) -> None:
            self._send(info_line(result, self._heuristic))
            if result.nodes >= limits.nodes:
                stop.set()

        # Without a clock the search is not selective, and so cannot overlook a mate.
        budget = None if limits.seeks_mate and seconds == math.inf else seconds
        result = self._searcher.search(
            position,
            depth=limits.depth,
            seconds=budget,
            on_depth=on_depth,
            stop=stop,
            progress=False,
        )
        self._send(info_line(result, self._heuristic))  # With the totals, and any shorter mate.
        return str(result.best_move)


@np.errstate(over="ignore")
def _at_a_glance(position: Position, heuristic: str, is_late: Callable[[], bool]) -> str:
    """The move that looks best one ply ahead. This needs no compiled code."""
    guess, values = position.game.heuristics[heuristic], {}
    for name, move in position.moves.items():
        child = position.after(move)
        values[name] = -guess(child.state) if child.score is None else abs(child.score)
        if is_late():
            break
    return max(values, key=values.__getitem__)
