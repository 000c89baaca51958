"""From a name such as ``kalah:6,4`` or ``mygame.py`` to a game, importing only that game."""

import re
import weakref
from importlib import import_module
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from games.base.errors import InputError, LimitError
from games.base.text import quoted

if TYPE_CHECKING:
    from games.base.contract import Game


class Entry(NamedTuple):
    """A family of games. Its factory is the function ``games.MODULE.MODULE``."""

    module: str
    usage: str
    about: str
    numbers: tuple[str, ...] = ()
    """The parameters that may be given by position: all of them, or none."""
    options: tuple[str, ...] = ()


CATALOG = {
    "tictactoe": Entry(
        "mnk", "tictactoe[:misere=true]", "Three in a row on 3 by 3", (), ("misere",)
    ),
    "mnk": Entry(
        "mnk",
        "mnk:ROWS,COLUMNS,K[,misere=true]",
        "K in a row, on up to 63 cells",
        ("rows", "columns", "k"),
        ("misere",),
    ),
    "kalah": Entry(
        "kalah",
        "kalah:HOLES,SEEDS[,RULE=CHOICE...]",
        "Or mancala. Up to 8 holes; the rules are capture, sowing, leftovers, end and pie",
        ("holes", "seeds"),
        ("capture", "sowing", "leftovers", "end", "pie", "order"),
    ),
    "connect4": Entry(
        "connect4",
        "connect4[:COLUMNS,ROWS][,base=0]",
        "Connect Four, from 4 by 4 to 8 by 7 or 9 by 6",
        ("columns", "rows"),
        ("base",),
    ),
    "chess": Entry("chess", "chess", "Chess, with FEN or EPD positions"),
    "checkers": Entry("checkers", "checkers", "English checkers, with PDN FEN positions"),
    "go": Entry(
        "go",
        "go:ROWS,COLUMNS[,komi=K]",
        "Go under the Tromp-Taylor rules, on up to 63 points",
        ("rows", "columns"),
        ("komi",),
    ),
    "pig": Entry("pig", "pig[:GOAL]", "A race with one die, to 100 by default", ("goal",)),
    "goofspiel": Entry(
        "goofspiel",
        "goofspiel[:CARDS][,order=ascending]",
        "Both bid at once for prizes, with up to 13 cards",
        ("cards",),
        ("order",),
    ),
    "oshi-zumo": Entry(
        "oshi_zumo",
        "oshi-zumo[:COINS,STEPS]",
        "Both bid coins at once, to push a wrestler",
        ("coins", "steps"),
    ),
}

_ALIASES = {"mancala": "kalah", "oshizumo": "oshi-zumo"}
_VERBS = ("yahtzee", "blotto")  # Games that no minimax kernel solves.

_FILE = re.compile(r"(.+\.py)(?::([^/\\]*)|\((.*)\))?", re.IGNORECASE)
# Two whole numbers that make up one parameter, or one side of a board as in 2..4x5.
_RANGE = re.compile(
    r"(?:(?<=[\s:(\[,;=])|(?<=\dx))(-?\d{1,9})\s*(?:\.{2,3}|…)\s*(-?\d{1,9})(?=[\s)\],;]|x\d|$)"
)
MAX_ROWS = 10_000

_loaded: "weakref.WeakSet[Game]" = weakref.WeakSet()


def load(name: str) -> "Game":
    """A built-in game, or one in a file that was written for this solver."""
    if not (file := file_named(name)):
        return load_built_in(name)
    from games.base.game_files import game_in
    from games.base.user_files import run_file

    return game_in(run_file(file[0]), *file)


def games_in_range(name: str) -> dict[str, tuple[int, ...]]:
    """The names that one such as ``kalah:3,1..6`` stands for, with their numbers. Or else none."""
    start = found.end(1) if (found := _FILE.fullmatch(name := name.strip())) else 0
    pieces = _RANGE.split(name[start:])
    ends = [*zip(map(int, pieces[1::3]), map(int, pieces[2::3]), strict=True)]
    ranges = [range(first, last + 1) or range(first, last - 1, -1) for first, last in ends]
    if prod(map(len, ranges)) > MAX_ROWS:
        raise LimitError(f"the ranges in {quoted(name)} make over {MAX_ROWS:,} games")

    def named(values: tuple[int, ...]) -> str:
        filled = (text + str(value) for text, value in zip(pieces[:-1:3], values, strict=True))
        return name[:start] + "".join(filled) + pieces[-1]

    return {named(values): values for values in product(*ranges) if ranges}


def file_named(name: str) -> tuple[Path, list[str]] | None:
    """The file and the parameters in a name such as ``domineering.py:6,6``."""
    if not (found := _FILE.fullmatch(name.strip())):
        return None
    file = Path(found[1]).expanduser() if found[1].startswith("~/") else Path(found[1])
    return file, _parts(found[2] or found[3] or "")


def load_built_in(name: str) -> "Game":
    """Like ``load``, but never runs a file: for a name that the user did not type."""
    entry, parameters = read_name(name)
    factory = getattr(import_module(f"games.{entry.module}"), entry.module)
    game: Game = factory(**parameters)
    _loaded.add(game)
    return game


def is_built_in(game: "Game") -> bool:
    """Whether it came from the catalog just as it is."""
    return game in _loaded


def read_name(name: str) -> tuple[Entry, dict[str, str]]:
    """The family that a name belongs to, and its parameters as text."""
    if not isinstance(name, str):
        raise InputError(f"a game's name is text, such as 'kalah:6,4', not {quoted(name)}")
    family, *arguments = re.split(r"[:(]", name.strip().lower().removesuffix(")"), maxsplit=1)
    family = re.sub(r"[\s_,-]", "", family)
    entry = CATALOG.get(_ALIASES.get(family, family))
    if family in _VERBS:
        raise InputError(
            f"{family} has a solver of its own: run `solver {family}`, or import solver.{family}"
        )
    if entry is None:
        known = ", ".join([*CATALOG, "open_spiel:NAME"])
        raise InputError(f"unknown game {quoted(name)}; the games are {known}, or your FILE.py")
    return entry, _parameters(entry, "".join(arguments))


def _parts(text: str) -> list[str]:
    tight = "=".join(map(str.strip, text.split("=")))
    return re.findall(
        r"(?:\([^()]*\)|\[[^\[\]]*\]|[^\s,;])+", re.sub(r"(?<=\d)x(?=\d)", ",", tight)
    )


def _parameters(entry: Entry, text: str) -> dict[str, str]:
    parts = _parts(text)
    numbers = [part for part in parts if "=" not in part]
    named = [part.split("=", 1) for part in parts if "=" in part]
    parameters = dict(zip(entry.numbers, numbers, strict=False)) | dict(named)
    is_whole = len(numbers) in (0, len(entry.numbers)) and len(parameters) == len(parts)
    if not is_whole or not parameters.keys() <= {*entry.numbers, *entry.options}:
        unlisted = ", ".join(option for option in entry.options if option not in entry.usage)
        hint = f"; the options include {unlisted}" if unlisted else ""
        raise InputError(f"expected {entry.usage}, not the parameters {quoted(text)}{hint}")
    return parameters
