"""The conversation with a GUI.

A ``Session`` reads the GUI's commands. For each ``go`` it works out the ``Limits``, and asks its
``ChessEngine`` for a move on another thread, so that commands are heard during a search.
Importing the engine takes a second, so that waits until ``uci`` has been answered.
"""

import contextlib
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from games.base.errors import InputError, SolverError
from games.base.text import quoted, whole_number
from solver.tools.uci.limits import read_limits

if TYPE_CHECKING:
    from solver.tools.uci.engine import ChessEngine, PositionReader

Tokens = Sequence[str]

_HASH_MB, _MAX_HASH_MB = 64, 1 << 16
_OVERHEAD_MS, _MAX_OVERHEAD_MS = 20, 5000
HEURISTICS = ("positional", "material")


class Session:
    """Answers UCI commands. ``write`` is given each line of the answers, one at a time."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._writing = write, threading.Lock()
        self._heuristic, self._megabytes, self._overhead = HEURISTICS[0], _HASH_MB, _OVERHEAD_MS
        self._engine: ChessEngine | None = None
        self._warm_ups: list[threading.Event] = []
        self._search_thread: threading.Thread | None = None
        self._stopped, self._is_endless = threading.Event(), False
        self._commands: dict[str, Callable[[Tokens], None]] = {
            "uci": self._introduce,
            "isready": self._confirm,
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": lambda words: self._positions.read(words),
            "go": self._go,
            "stop": self._stop,
            "ponderhit": self._stop,
            "quit": self._stop,
            "debug": lambda _: None,
            "register": lambda _: None,
        }

    @cached_property
    def _positions(self) -> "PositionReader":
        from solver.tools.uci.engine import PositionReader

        return PositionReader()

    def _started_engine(self) -> "ChessEngine":
        return self._engine or self._start_engine(self._heuristic, self._megabytes)

    def _start_engine(self, heuristic: str, megabytes: int) -> "ChessEngine":
        from solver.tools.uci.engine import ChessEngine

        self._engine = ChessEngine(self._positions.game, heuristic, megabytes, self._send)
        self._heuristic, self._megabytes = heuristic, megabytes
        self._warm_ups.append(self._engine.ready)
        return self._engine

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
            self._started_engine().ready.wait()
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
        choices = " ".join(f"var {name}" for name in HEURISTICS)
        for line in (
            "id name Exact game solver",
            "id author the exact-game-solver project",
            f"option name Hash type spin default {_HASH_MB} min 1 max {_MAX_HASH_MB}",
            f"option name Heuristic type combo default {HEURISTICS[0]} {choices}",
            f"option name Move Overhead type spin default {_OVERHEAD_MS} "
            f"min 0 max {_MAX_OVERHEAD_MS}",
        ):
            self._send(line)
        self._send("uciok")
        self._started_engine()  # It compiles while the GUI is getting ready.

    def _confirm(self, _: Tokens) -> None:
        if not (self._search_thread and self._search_thread.is_alive()):
            self._started_engine().ready.wait()
        self._send("readyok")

    def _new_game(self, _: Tokens) -> None:
        self._stop()
        self._positions.read(["startpos"])
        self._started_engine().new_game()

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
            self._start_engine(heuristic, megabytes)

    def _go(self, words: Tokens) -> None:
        self._stop()
        engine, position, stopped = (
            self._started_engine(),
            self._positions.current,
            threading.Event(),
        )
        mover = position.player if position else 0
        limits = read_limits(words, mover, self._overhead / 1000, self._complain)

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
