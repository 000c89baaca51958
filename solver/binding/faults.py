"""What a check reports: a fault, and the line of the user's own code that is to blame."""

import inspect
import linecache
import os
import re
import sysconfig
import textwrap
import traceback
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

import games
import solver
from games.base.adapters import adapted
from games.base.text import AsJson, InWords
from solver.jit.origins import undecorated
from solver.jit.refereeing import StateChanged

_LIBRARY_FOLDERS = tuple(f"{package.__path__[0]}{os.sep}" for package in (solver, games, numba, np))
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SOURCE_LINE = re.compile(r'File "([^"]+)", line (\d+)|Raised from (.+) \((\d+)\)')
_PREAMBLE = re.compile(r"Failed in \w+ mode|During:|File \"")
_MAX_REASON, _MOVES_SHOWN = 160, 30

TAKE_A_LIST = "moves", "candidates"
MOST_ESTIMATE = 1 + 1e-9  # A heuristic may be out by its rounding.
AS_A_MOVE = "`out` holds integers; for tuples, let moves(state) return or yield them"
# Numba's commonest refusals, each by a sign in its message or the line, and what to write instead.
_ADVICE = (
    (r"yield in a closure", "it cannot keep a generator, so put [ ] round the expression"),
    (r"setitem\(array\(int64, 1d, C\), [^,]*, (Uni)?Tuple", AS_A_MOVE),
    (
        r"Cannot unify (reflected )?list|BoundFunction\(list\.(append|extend|insert)",
        "a list's items must all be of one type, so use a separate list for each kind of item",
    ),
    (
        r"imprecise type: list\(undefined\)",
        "it cannot tell what an empty list will hold, so start it as `[0][:0]` or append to it",
    ),
    (
        r"Cannot unify (.*?) and (.*?) for '",
        "a variable must keep one type, so use another name for the other kind of value",
    ),
    (
        r"setitem\((dict\(|(Uni)?Tuple|readonly)"
        r"|'(append|add|pop|update)' of type (dict\(|(Uni)?Tuple)",
        "tuples, and all from outside the function, are read-only; keep what changes in the state",
    ),
    (
        r"Unknown attribute '\w+' of type Module\(<module 'frozen|non-precise type pyobject",
        "it cannot use that object; keep what the rules need in numbers, tuples and arrays",
    ),
    (r"IMPORT_NAME", "import at the top of the file"),
)


class SourceLine(NamedTuple):
    file: str | None = None
    line: int | None = None

    @property
    def prefix(self) -> str:
        """How a message about this line starts."""
        return f"{Path(self.file).name}, line {self.line}: " if self.file else ""


def definition(function: object) -> SourceLine:
    original = adapted(function)
    code = getattr(undecorated(original.rule if original else function), "__code__", None)
    return (
        SourceLine(code.co_filename, code.co_firstlineno) if inspect.iscode(code) else SourceLine()
    )


def _is_users_file(file: str) -> bool:
    """A traceback names files, and passes through NumPy and Numba, so ``is_ours`` cannot tell."""
    path = os.path.abspath(file)
    return not path.startswith(_LIBRARY_FOLDERS) and Path(path).parent != _STANDARD_LIBRARY


def raised_at(error: BaseException) -> SourceLine | None:
    """The last of the user's lines that an exception passed through."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return _first_of_users(SourceLine(frame.filename, frame.lineno) for frame in frames)


def refusal(error: Exception) -> tuple[SourceLine | None, str]:
    """Of the pages that Numba writes when it cannot compile: the line, and a short reason."""
    text = _COLOUR.sub("", str(error))
    found = (SourceLine(a or c, int(b or d)) for a, b, c, d in _SOURCE_LINE.findall(text))
    source = _first_of_users(found)
    lines = [line for line in text.splitlines() if line.strip() and not _PREAMBLE.match(line)]
    reason = " ".join((lines or [type(error).__name__])[0].split())
    if call := re.search(r">{3} (.+)", text) if reason.startswith("No implementation") else None:
        reason = f"it has no {call[1].strip()}"
    reason = shorten(reason.partition(" Raised from")[0].rstrip(".:"))
    code = linecache.getline(source.file or "", source.line or 0).strip() if source else ""
    reason = next(
        (advice for sign, advice in _ADVICE if re.search(sign, f"{text} {code}", re.DOTALL)), reason
    )
    return source, f"`{shorten(code)}`: {reason}" if code else f"it: {reason}"


def shorten(text: str) -> str:
    """On one line, and if it is long, cut short between words."""
    return textwrap.shorten(text, _MAX_REASON, placeholder=" ...", break_on_hyphens=False)


def _first_of_users(lines: Iterable[SourceLine]) -> SourceLine | None:
    return next((source for source in lines if source.file and _is_users_file(source.file)), None)


class Mistake(Exception):
    """A fault on its way up from where it was noticed. ``source`` defaults to the function's."""

    def __init__(
        self, kind: str, function: str, message: str, source: SourceLine | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.function, self.message, self.source = kind, function, message, source


class WrongAnswer(Exception):
    """A function's answer is out of its range."""


class UnforeseenChance(Exception):
    """``player`` has returned ``CHANCE`` to code that was compiled without it."""


UNFORESEEN = "unforeseen chance"


def raised_by(name: str, error: BaseException, source: SourceLine | None) -> Mistake:
    said = shorten(str(error))
    if isinstance(error, WrongAnswer):
        return Mistake("type", name, f"{name} gives an answer that it may not")
    if isinstance(error, UnforeseenChance):
        return Mistake(UNFORESEEN, name, "player returns CHANCE")
    if isinstance(error, StateChanged):
        message = f"{name} changes the state, which only play and canonical may do"
        return Mistake("modifies", name, message)
    if name in TAKE_A_LIST and re.search("with a sequence|not '(tuple|list)'", said):
        return Mistake("type", name, f"{name} lists a sequence, but {AS_A_MOVE}", source)
    if isinstance(error, IndexError):
        return Mistake("index", name, f"{name} uses an index out of range ({said})", source)
    if isinstance(error, OverflowError):
        message = f"{name} overflows a type that is too small ({said})"
        return Mistake("overflow", name, message, source)
    return Mistake("exception", name, f"{name} raises {type(error).__name__} ({said})", source)


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One mistake, the function that makes it, and the way to a position that shows it."""

    kind: str
    function: str | None
    file: str | None
    line: int | None
    message: str
    position: str | None = None
    moves: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = SourceLine(self.file, self.line).prefix
        if self.position is None:
            return f"{where}{self.message}"
        route = route_in_words(self.moves)
        return f'{where}{self.message}. The position is "{self.position}", {route}'


@dataclass(frozen=True, kw_only=True)
class Check(InWords, AsJson):
    """The first fault found, if any, and how many distinct positions were tried and solved."""

    game: str
    fault: Fault | None
    positions: int
    solved: int

    @property
    def passed(self) -> bool:
        return self.fault is None

    def _json(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}

    def __str__(self) -> str:
        if self.fault:
            return f"{self.game} has a fault.\n{self.fault}"
        return (
            f"{self.game}: no fault found in {self.positions:,} positions, plain or compiled. "
            f"{self.solved:,} of them were solved, to test what the hooks say of values."
        )


def route_in_words(moves: tuple[str, ...]) -> str:
    shown = " ".join(moves[:_MOVES_SHOWN]) + " ..." * (len(moves) > _MOVES_SHOWN)
    return f'after the moves "{shown}"' if moves else "at the start"
