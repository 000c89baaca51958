"""One conversation with a GUI. Searches run in a thread, so commands are always heard."""

import contextlib
import re
import threading
import time
from collections.abc import Callable, Iterable, Sequence

from games.base.catalog import load
from games.base.errors import InputError, SolverError
from games.base.text import quoted, whole_number
from solver.tools.uci.engine import Engine
from solver.tools.uci.limits import read_limits
from solver.tools.uci.positions import PositionReader

Words = Sequence[str]

_HASH_MB, _MAX_HASH_MB = 64, 1 << 16
_OVERHEAD_MS, _MAX_OVERHEAD_MS = 20, 5000
# Enough to load compiled code, and less than the ten seconds after which clients give up.
_HANDSHAKE_SECONDS = 6.0


class Session:
    """Answers UCI commands. ``write`` is given each line of the answers, one at a time."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._writing = write, threading.Lock()
        self._game = load("chess")
        self._heuristic = self._default_heuristic = next(iter(self._game.heuristics))
        self._megabytes, self._overhead = _HASH_MB, _OVERHEAD_MS
        self._engine = Engine(self._game, self._heuristic, self._megabytes, self._send)
        self._warm_ups = [self._engine.ready]
        self._handshake_ends = time.perf_counter() + _HANDSHAKE_SECONDS
        self._positions = PositionReader(self._game)
        self._thinker: threading.Thread | None = None
        self._stopped, self._is_endless = threading.Event(), False
        self._commands: dict[str, Callable[[Words], None]] = {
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
            if self._thinker and not self._is_endless:
                self._thinker.join()
            self._stop()
            self._engine.ready.wait()
        finally:
            self._stopped.set()

    def _obey(self, words: Words) -> str | None:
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
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._write(line)

    def _complain(self, message: str) -> None:
        self._send(f"info string {message}")

    def _introduce(self, _: Words) -> None:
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

    def _confirm(self, _: Words) -> None:
        if not (self._thinker and self._thinker.is_alive()):
            self._await_engine()
        self._send("readyok")

    def _await_engine(self) -> None:
        """Wait for compiled code while no clock runs, for as long as a GUI will allow."""
        self._engine.ready.wait(self._handshake_ends - time.perf_counter())

    def _set_option(self, words: Words) -> None:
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
            self._engine = Engine(self._game, heuristic, megabytes, self._send)
            self._heuristic, self._megabytes = heuristic, megabytes
            self._warm_ups.append(self._engine.ready)

    def _go(self, words: Words) -> None:
        self._stop()
        engine, position, stopped = self._engine, self._positions.current, threading.Event()
        limits = read_limits(words, position.player, self._overhead / 1000, self._complain)

        def think() -> None:
            move = engine.best_move(position, limits, stopped)
            if limits.waits_for_stop:
                stopped.wait()
            self._send(f"bestmove {move}")

        self._stopped, self._is_endless = stopped, limits.is_endless
        self._thinker = threading.Thread(target=think, daemon=True)
        self._thinker.start()

    def _stop(self, _: Words = ()) -> None:
        self._stopped.set()
        if self._thinker:
            self._thinker.join()
