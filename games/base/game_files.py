"""From a name such as ``domineering.py:6,6`` to the game that a user's file defines."""

import ast
import contextlib
import dataclasses
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any

from games.base.contract import Game
from games.base.errors import InputError
from games.base.text import quoted
from games.base.user_files import describe_error

_WANTED = "`game = solver.Game(...)`, or one function that returns a solver.Game"
_OTHERS = "a game for easyAI, alpha-zero-general, AIMA or CS50"


def has_game(defined: dict[str, Any]) -> bool:
    """Whether a file that has been run was written for this solver."""
    knows_us = any(
        each is Game or each is sys.modules.get("solver", Game) for each in defined.values()
    )
    return isinstance(defined.get("game"), Game) or (knows_us and bool(_factories(defined)))


def game_in(defined: dict[str, Any], file: Path, parameters: list[str]) -> Game:
    """Each parameter is ``VALUE`` or ``NAME=VALUE``, for the file's factory."""
    game = defined.get("game")
    if parameters or not isinstance(game, Game):
        game = call(factory := _factory(defined, file), parameters, file)
        if not isinstance(game, Game):
            made = type(game).__name__
            raise InputError(
                f"{file.name}: {factory.__name__} must return a solver.Game, not {made}"
            )
    return (
        game
        if game.name != Game.name
        else dataclasses.replace(game, name=name_for(file, parameters))
    )


def name_for(file: Path, parameters: list[str]) -> str:
    return ":".join(filter(None, [file.stem, ",".join(parameters)]))


def _factories(defined: dict[str, Any]) -> list[FunctionType]:
    """The function called ``game``, or else those that mention ``Game``."""
    if isinstance(game := defined.get("game"), FunctionType):
        return [game]
    found = {
        value: None
        for value in defined.values()
        if isinstance(value, FunctionType)
        and value.__module__ == defined["__name__"]
        and "Game" in value.__code__.co_names
    }
    return [*found]


def _factory(defined: dict[str, Any], file: Path) -> Callable[..., object]:
    game, found = defined.get("game"), _factories(defined)
    if len(found) > 1:
        names = ", ".join(function.__name__ for function in found)
        raise InputError(f"{file.name} has several factories ({names}); choose with `game = NAME`")
    if found:
        return found[0]
    if isinstance(game, Game):
        raise InputError(f"{file.name} defines one fixed game, which takes no parameters")
    other = f"; its `game` is of type {type(game).__name__}" if "game" in defined else ""
    raise InputError(f"{file.name} must define {_WANTED}, or {_OTHERS}{other}")


def call(
    factory: Callable[..., object],
    parameters: list[str],
    file: Path,
    *,
    given: Sequence[object] = (),
    prefix: str = "",
) -> object:
    """``given`` goes before the user's parameters, and ``prefix`` before them in a message."""
    values = [*given, *(_value(part) for part in parameters if "=" not in part)]
    pairs = [part.split("=", 1) for part in parameters if "=" in part]
    named = {name: _value(text) for name, text in pairs}
    if len(named) < len(pairs):
        raise InputError(f"a parameter is given twice in {quoted(','.join(parameters))}")
    signature = inspect.signature(factory)
    try:
        signature.bind(*values, **named)
    except TypeError as error:
        names = ",".join([*signature.parameters][len(given) :])
        usage = f"{file.name}:{prefix}{names.upper()}".rstrip(":,")
        raise InputError(f"expected {usage}: {error}") from None
    try:
        return factory(*values, **named)
    except (Exception, SystemExit) as error:
        raise InputError(describe_error(error, file.absolute())) from error


def _value(text: str) -> object:
    if re.fullmatch(r"[+-]?[0-9]{1,100}", text):
        return int(text)
    if re.fullmatch(r"[+-]?[0-9]*\.[0-9]+", text):
        return float(text)
    if text.startswith(("(", "[")):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(text)
    return {"true": True, "false": False}.get(text.lower(), text)
