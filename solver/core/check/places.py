"""Finding the author's own line behind a function, an exception or a compiler's error."""

import inspect
import linecache
import os
import re
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

import games
import solver

_NOT_THE_AUTHORS = tuple(f"{package.__path__[0]}{os.sep}" for package in (solver, games, numba, np))
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "([^"]+)", line (\d+)|Raised from (.+) \((\d+)\)')
_PREAMBLE = re.compile(r"Failed in \w+ mode|During:|File \"")
_MAX_REASON = 160


class Place(NamedTuple):
    file: str | None = None
    line: int | None = None

    @property
    def prefix(self) -> str:
        """How a message about this place starts."""
        return f"{Path(self.file).name}, line {self.line}: " if self.file else ""


def definition(function: object) -> Place:
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if inspect.iscode(code) else Place()


def is_authors(file: str) -> bool:
    path = os.path.abspath(file)
    return not path.startswith(_NOT_THE_AUTHORS) and Path(path).parent != _STANDARD_LIBRARY


def raised_at(error: BaseException) -> Place | None:
    """The last of the author's lines that an exception passed through."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return _first_of_authors(Place(frame.filename, frame.lineno) for frame in frames)


def refusal(error: Exception) -> tuple[Place | None, str]:
    """Of the pages that Numba writes when it cannot compile: the line, and a short reason."""
    text = _COLOUR.sub("", str(error))
    found = (Place(a or c, int(b or d)) for a, b, c, d in _PLACE.findall(text))
    place = _first_of_authors(found)
    lines = [line for line in text.splitlines() if line.strip() and not _PREAMBLE.match(line)]
    reason = " ".join((lines or [type(error).__name__])[0].split())
    if call := re.search(r">{3} (.+)", text) if reason.startswith("No implementation") else None:
        reason = f"it has no {call[1].strip()}"
    reason = reason.partition(" Raised from")[0].rstrip(".:")[:_MAX_REASON]
    source = linecache.getline(place.file or "", place.line or 0).strip() if place else ""
    if ":=" in source and reason.startswith("Type of variable"):
        reason = "it fails on :=, so assign in a separate statement"
    return place, f"`{source[:_MAX_REASON]}`: {reason}" if source else f"it: {reason}"


def _first_of_authors(places: Iterable[Place]) -> Place | None:
    return next((place for place in places if place.file and is_authors(place.file)), None)
