"""From a name such as ``domineering.py:6,6`` to the game that a user's file defines."""

import dataclasses
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

from games.base.contract import Game
from games.base.errors import InputError
from games.base.text import quoted
from games.base.user_files import describe_error, run_file

_WANTED = "`game = solver.Game(...)`, or one function that returns a solver.Game"


def load_file(path: str, parameters: list[str]) -> Game:
    """Run the file afresh. Each parameter is ``VALUE`` or ``NAME=VALUE``, for its factory."""
    file = Path(path).expanduser() if path.startswith("~/") else Path(path)
    defined = run_file(file)
    game = defined.get("game")
    if parameters or not isinstance(game, Game):
        game = _make(_factory(defined, file), parameters, file)
    if game.name != Game.name:
        return game
    return dataclasses.replace(game, name=":".join(filter(None, [file.stem, ",".join(parameters)])))


def _factory(defined: dict[str, Any], file: Path) -> Callable[..., object]:
    """The function called ``game``, or else the only one that mentions ``Game``."""
    game = defined.get("game")
    if isinstance(game, FunctionType):
        return game
    found = {
        value: None
        for value in defined.values()
        if isinstance(value, FunctionType)
        and value.__module__ == defined["__name__"]
        and "Game" in value.__code__.co_names
    }
    if len(found) > 1:
        names = ", ".join(function.__name__ for function in found)
        raise InputError(f"{file.name} has several factories ({names}); choose with `game = NAME`")
    if found:
        return next(iter(found))
    if isinstance(game, Game):
        raise InputError(f"{file.name} defines one fixed game, which takes no parameters")
    other = f"; its `game` is of type {type(game).__name__}" if "game" in defined else ""
    raise InputError(f"{file.name} must define {_WANTED}{other}")


def _make(factory: Callable[..., object], parameters: list[str], file: Path) -> Game:
    values = [_value(part) for part in parameters if "=" not in part]
    pairs = [part.split("=", 1) for part in parameters if "=" in part]
    named = {name: _value(text) for name, text in pairs}
    if len(named) < len(pairs):
        raise InputError(f"a parameter is given twice in {quoted(','.join(parameters))}")
    signature = inspect.signature(factory)
    try:
        signature.bind(*values, **named)
    except TypeError as error:
        usage = f"{file.name}:{','.join(signature.parameters).upper()}".removesuffix(":")
        raise InputError(f"expected {usage}: {error}") from None
    try:
        game = factory(*values, **named)
    except (Exception, SystemExit) as error:
        raise InputError(describe_error(error, file.absolute())) from error
    if not isinstance(game, Game):
        made = type(game).__name__
        raise InputError(f"{file.name}: {factory.__name__} must return a solver.Game, not {made}")
    return game


def _value(text: str) -> object:
    if re.fullmatch(r"[+-]?[0-9]{1,100}", text):
        return int(text)
    if re.fullmatch(r"[+-]?[0-9]*\.[0-9]+", text):
        return float(text)
    return {"true": True, "false": False}.get(text.lower(), text)
