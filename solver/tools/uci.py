"""The Universal Chess Interface, through which a chess GUI uses the search.

A ``Session`` reads the GUI's commands. For each ``go`` it works out the ``Limits``, and asks its
``ChessEngine`` for a move on another thread, so that commands are heard during a search.
"""

import contextlib
import math
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from games.base.catalog import load
from games.base.contract import FIRST, Game
from games.base.errors import InputError, SolverError
from games.base.position import Position, read_position
from games.base.text import quoted, whole_number
from games.chess.heuristics import HALF_WAY
from solver.core.results import Result
from solver.core.values import MAX_DEPTH
from solver.engine.search import Searcher
from solver.support.memory import MB

_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "movetime", "depth", "mate", "nodes")
_MOVES_PLANNED = 30
_MAX_SHARE_OF_CLOCK = 0.5
_SHARE_FOR_COMPILING = 0.25

NO_MOVE = "0000"
_TICK = 0.005

_CENTIPAWNS = {"q": 900, "r": 500, "b": 300, "n": 300, "p": 100}
_PROVEN = 20_000  # A win whose length is not known. No evaluation comes near it.

Tokens = Sequence[str]

_HASH_MB, _MAX_HASH_MB = 64, 1 << 16
_OVERHEAD_MS, _MAX_OVERHEAD_MS = 20, 5000
# Enough to load compiled code, and less than the ten seconds after which clients give up.
_HANDSHAKE_SECONDS = 6.0


# Reading ``go``, and sharing out the clock.


@dataclass(frozen=True)
class Limits:
    """When one search must end."""

    seconds: float
    max_wait: float
    """How long the move can wait for an engine that is still compiling."""
    depth: int | None
    nodes: float
    seeks_mate: bool
    waits_for_stop: bool

    @property
    def is_endless(self) -> bool:
        """Whether nothing but ``stop`` is sure to bring a move."""
        is_unbounded = self.depth is None and self.seconds == self.nodes == math.inf
        return self.waits_for_stop or is_unbounded


def read_limits(
    words: Sequence[str], mover: int, overhead: float, complain: Callable[[str], None]
) -> Limits:
    """The limits in the words after ``go``. ``overhead`` is the seconds that each move loses."""
    given: dict[str, int] = {}
    for name, text in zip(words, [*words, ""][1:], strict=True):
        if name in _NUMBERS and (number := re.fullmatch(r"([+-]?[0-9]{1,18})(\.[0-9]*)?", text)):
            given[name] = max(0, int(number[1]))
        elif name in _NUMBERS:
            complain(f"{name} must be a whole number, not {quoted(text)}")
            given[name] = 0  # The GUI expects an answer, so a quick one is better than none.

    seconds = max_wait = max(0.0, given.get("movetime", math.inf) / 1000 - overhead)
    clock, increment = ("wtime", "winc") if mover == FIRST else ("btime", "binc")
    if clock in given:
        left = given[clock] / 1000
        share = share_of(left, given.get(increment, 0) / 1000, given.get("movestogo", 0), overhead)
        seconds = min(seconds, share)
        spare = left - _MOVES_PLANNED * overhead
        max_wait = min(max_wait, max(share, spare * _SHARE_FOR_COMPILING))

    depth = 2 * given["mate"] - 1 if "mate" in given else given.get("depth")
    waits_for_stop = "infinite" in words or "ponder" in words
    return Limits(
        seconds=seconds,
        max_wait=max_wait,
        depth=None if depth is None else max(1, min(depth, MAX_DEPTH)),
        nodes=math.inf if waits_for_stop else given.get("nodes", math.inf),
        seeks_mate="mate" in given,
        waits_for_stop=waits_for_stop,
    )


def share_of(left: float, increment: float, moves_to_go: int, overhead: float) -> float:
    """The seconds for this move: an even share of all that the coming moves can spend."""
    moves = min(moves_to_go or _MOVES_PLANNED, _MOVES_PLANNED)
    spendable = left + increment * (moves - 1) - overhead * (moves + 2)
    return max(0.0, min(spendable / moves, (left - overhead) * _MAX_SHARE_OF_CLOCK))


# Reading ``position``.


class PositionReader:
    """Reads the words after ``position``. ``current`` is the last that made sense.

    A GUI sends the whole game before every move. Replaying it would cost more than a fast game's
    move is worth, so only the new moves are played.
    """

    def __init__(self, game: Game) -> None:
        self.current = read_position(game)
        self._start: Sequence[str] = ["startpos"]
        self._moves: Sequence[str] = []

    def read(self, words: Sequence[str]) -> None:
        split = words.index("moves") if "moves" in words else len(words)
        start, moves = words[:split], words[split + 1 :]
        if start == self._start and moves[: len(self._moves)] == self._moves:
            position, played = self.current, len(self._moves)
        elif start == ["startpos"] or start[:1] == ["fen"]:
            position, played = read_position(self.current.game, " ".join(start)), 0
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
        started, position = time.perf_counter(), _without_draw_claims(position)
        if position.is_over:  # With too little material to mate, every move draws.
            self._send(f"info depth 0 score {'mate' if position.score else 'cp'} 0")
            return next(iter(position.moves), NO_MOVE)

        def is_late() -> bool:
            return stop.is_set() or time.perf_counter() - started >= limits.max_wait

        if not self.ready.is_set():
            stopgap = _best_at_one_ply(position, self._heuristic, is_late)
            while not self.ready.wait(_TICK):
                if is_late():
                    self._send("info string still compiling, so this move was not searched")
                    return stopgap
        seconds = min(limits.seconds, limits.max_wait - (time.perf_counter() - started))
        try:
            return self._search(position, limits, max(0.0, seconds), stop)
        except SolverError as error:
            self._send(f"info string {error}")
            return _best_at_one_ply(position, self._heuristic, is_late)

    def _search(
        self, position: Position, limits: Limits, seconds: float, stop: threading.Event
    ) -> str:
        def on_depth(result: Result) -> None:
            self._send(_info_line(result, self._heuristic))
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
        self._send(_info_line(result, self._heuristic))  # With the totals, and any shorter mate.
        return str(result.best_move)


@np.errstate(over="ignore")
def _best_at_one_ply(position: Position, heuristic: str, is_late: Callable[[], bool]) -> str:
    """The move that looks best one ply ahead. This needs no compiled code."""
    evaluate, values = position.game.heuristics[heuristic], {}
    for name, move in position.moves.items():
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


# The conversation.


class Session:
    """Answers UCI commands. ``write`` is given each line of the answers, one at a time."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._writing = write, threading.Lock()
        self._game = load("chess")
        self._heuristic = self._default_heuristic = next(iter(self._game.heuristics))
        self._megabytes, self._overhead = _HASH_MB, _OVERHEAD_MS
        self._engine = ChessEngine(self._game, self._heuristic, self._megabytes, self._send)
        self._warm_ups = [self._engine.ready]
        self._handshake_ends = time.perf_counter() + _HANDSHAKE_SECONDS
        self._positions = PositionReader(self._game)
        self._search_thread: threading.Thread | None = None
        self._stopped, self._is_endless = threading.Event(), False
        self._commands: dict[str, Callable[[Tokens], None]] = {
            "uci": self._introduce,
            "isready": self._confirm,
            "setoption": self._set_option,
            "ucinewgame": lambda _: self._positions.read(["startpos"]),
            "position": self._positions.read,
            "go": self._go,
            "stop": self._stop,
            "ponderhit": self._stop,
            "quit": self._stop,
            "debug": lambda _: None,
            "register": lambda _: None,
        }

    @property
    def is_compiling(self) -> bool:
        return not all(ready.is_set() for ready in self._warm_ups)

    def run(self, lines: Iterable[str]) -> None:
        """Obey until ``quit``. If the lines run out first, finish any work that has an end."""
        try:
            for line in lines:
                if self._obey(line.lstrip("\ufeff").split()) == "quit":
                    return
            if self._search_thread and not self._is_endless:
                self._search_thread.join()
            self._stop()
            self._engine.ready.wait()
        finally:
            self._stopped.set()

    def _obey(self, words: Tokens) -> str | None:
        """Run a line's command and return its name. The protocol skips any words before it."""
        for index, word in enumerate(words):
            if word in self._commands:
                try:
                    self._commands[word](words[index + 1 :])
                except SolverError as error:
                    self._complain(f"{word} ignored: {error}")
                return word
        if words:
            self._complain(f"unknown command {quoted(words[0])}")
        return None

    def _send(self, line: str) -> None:
        # A GUI that has stopped listening is about to close the input too.
        with self._writing, contextlib.suppress(OSError):  # On Windows, not a BrokenPipeError.
            self._write(line)

    def _complain(self, message: str) -> None:
        self._send(f"info string {message}")

    def _introduce(self, _: Tokens) -> None:
        choices = " ".join(f"var {name}" for name in self._game.heuristics)
        for line in (
            "id name Exact game solver",
            "id author the exact-game-solver project",
            f"option name Hash type spin default {_HASH_MB} min 1 max {_MAX_HASH_MB}",
            f"option name Heuristic type combo default {self._default_heuristic} {choices}",
            f"option name Move Overhead type spin default {_OVERHEAD_MS} "
            f"min 0 max {_MAX_OVERHEAD_MS}",
        ):
            self._send(line)
        self._await_engine()
        self._send("uciok")

    def _confirm(self, _: Tokens) -> None:
        if not (self._search_thread and self._search_thread.is_alive()):
            self._await_engine()
        self._send("readyok")

    def _await_engine(self) -> None:
        """Wait for compiled code while no clock runs, for as long as a GUI will allow."""
        self._engine.ready.wait(self._handshake_ends - time.perf_counter())

    def _set_option(self, words: Tokens) -> None:
        if not (option := re.fullmatch("name (.+?)(?: value (.*))?", " ".join(words).lower())):
            raise InputError("expected setoption name NAME value VALUE")
        match option.groups(""):
            case "hash", value:
                self._rebuild(self._heuristic, whole_number(value, "Hash", 1, _MAX_HASH_MB))
            case "heuristic", value:
                self._rebuild(value, self._megabytes)
            case "move overhead", value:
                self._overhead = whole_number(value, "Move Overhead", 0, _MAX_OVERHEAD_MS)
            case _:
                raise InputError(f"there is no option {quoted(option[1])}")

    def _rebuild(self, heuristic: str, megabytes: int) -> None:
        if (heuristic, megabytes) != (self._heuristic, self._megabytes):
            if not self.is_compiling:
                self._handshake_ends = time.perf_counter() + _HANDSHAKE_SECONDS
            self._engine = ChessEngine(self._game, heuristic, megabytes, self._send)
            self._heuristic, self._megabytes = heuristic, megabytes
            self._warm_ups.append(self._engine.ready)

    def _go(self, words: Tokens) -> None:
        self._stop()
        engine, position, stopped = self._engine, self._positions.current, threading.Event()
        limits = read_limits(words, position.player, self._overhead / 1000, self._complain)

        def think() -> None:
            move = engine.best_move(position, limits, stopped)
            if limits.waits_for_stop:
                stopped.wait()
            self._send(f"bestmove {move}")

        self._stopped, self._is_endless = stopped, limits.is_endless
        self._search_thread = threading.Thread(target=think, daemon=True)
        self._search_thread.start()

    def _stop(self, _: Tokens = ()) -> None:
        self._stopped.set()
        if self._search_thread:
            self._search_thread.join()
