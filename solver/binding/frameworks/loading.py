"""``solver.load``: a game from its name, its file, or another framework's object."""

import contextlib
import inspect
import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from games.base import catalog, game_files
from games.base.contract import Game
from games.base.errors import InputError, LimitError, RulesError, SolverError
from games.base.text import quoted
from games.base.user_files import describe_error, file_behind, run_file
from solver.binding.frameworks.adapting import as_game
from solver.binding.frameworks.open_spiel import game_named, is_from_open_spiel
from solver.binding.frameworks.python_games import Cs50, EasyAI, Seat, framework_of
from solver.binding.frameworks.simultaneous import adapter_for

_OPEN_SPIEL = re.compile(r"\s*open_?spiel\s*:(.*)", re.IGNORECASE | re.DOTALL)
_KINDS = "easyAI, alpha-zero-general, AIMA or CS50"


def load(name: Any) -> Game:
    """The game with this name, or in this Python file. ``solver games`` lists the forms.

    It may also be an object, class or module written for easyAI, alpha-zero-general, AIMA or CS50,
    or a game or state of OpenSpiel's.

    >>> load("Kalah(6, 4)")
    <Game kalah:6,4>
    """
    if isinstance(name, Game):
        return name
    if not isinstance(name, str | os.PathLike):
        return _from_object(name)
    text = os.fsdecode(name)
    if games := catalog.games_in_range(text):
        raise InputError(
            f"a range names several games, which only `solver solve` and `solver count` take; "
            f"name one, such as {quoted(next(iter(games)))}"
        )
    if found := _OPEN_SPIEL.fullmatch(text):
        return _from_object(game_named(found[1]))
    if file := catalog.file_named(text):
        return _from_file(*file)
    return catalog.load_built_in(text)


def _from_object(given: Any, name: str = "") -> Game:
    if is_from_open_spiel(given):
        game = given.get_game() if hasattr(given, "get_game") else given
        with _about(name := f"open_spiel:{game}".removesuffix("()")):
            return as_game(adapter_for(given), name)
    if not (framework := framework_of(given)):
        raise InputError(
            f"a game is a name such as 'kalah:6,4', a file, or an object written for OpenSpiel, "
            f"{_KINDS}; not {quoted(given)}"
        )
    with _about(name := name or getattr(given, "__name__", type(given).__name__)):
        if isinstance(given, type):
            given = given(*_players_for(given))
        return as_game(framework(given), name)


def _from_file(file: Path, parameters: list[str]) -> Game:
    defined = run_file(file)
    name = game_files.name_for(file, parameters)
    if parameters and framework_of(kind := defined.get(parameters[0])):
        return _from_object(_made(kind, parameters[1:], file, f"{parameters[0]},"), name)
    if game_files.has_game(defined):
        return game_files.game_in(defined, file, parameters)
    # One that easyAI has played, while the file ran, is no longer at its start.
    if framework_of(game := defined.get("game")) and not (parameters or hasattr(game, "nmove")):
        return _from_object(game, name)
    classes = _classes_in(defined)
    if len(classes) > 1:
        names, first = ", ".join(kind.__name__ for kind in classes), classes[0].__name__
        raise InputError(
            f"{file.name} has several games ({names}); choose as in {file.name}:{first}"
        )
    if classes:
        return _from_object(_made(classes[0], parameters, file), name)
    vars(module := ModuleType(file.stem)).update(defined)
    if not Cs50.fits(module):
        return game_files.game_in(defined, file, parameters)
    if parameters:
        raise InputError(f"{file.name} defines one fixed game, which takes no parameters")
    return _from_object(module, name)


def _classes_in(defined: dict[str, Any]) -> list[type]:
    """Those of the file's own that are games, and not the framework's abstract ones."""
    found = {
        kind: None
        for kind in defined.values()
        if isinstance(kind, type) and kind.__module__ == defined["__name__"] and framework_of(kind)
    }
    bases = {base for kind in found for base in kind.__mro__[1:]}
    abstract = {kind for kind in bases if kind.__name__ in ("Game", "StochasticGame")}
    return [kind for kind in found if kind not in abstract and not inspect.isabstract(kind)]


def _made(kind: Any, parameters: list[str], file: Path, prefix: str = "") -> Any:
    if not isinstance(kind, type):
        return kind
    return game_files.call(kind, parameters, file, given=_players_for(kind), prefix=prefix)


def _players_for(kind: type) -> list[Any]:
    """The first argument of an easyAI game."""
    takes_players = EasyAI.fits(kind) and [*inspect.signature(kind).parameters][:1] == ["players"]
    return [[Seat(), Seat()]] if takes_players else []


@contextlib.contextmanager
def _about(name: str) -> Iterator[None]:
    """Whatever goes wrong is told in one line, which names the game."""
    try:
        yield
    except (LimitError, MemoryError):
        raise
    except SolverError as error:
        raise type(error)(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:
        raise RulesError(f"{name}: {describe_error(error, file_behind(error))}") from error
