"""Finding the name of a smaller game of the same family."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from games.base.adapters import adapted
from games.base.catalog import is_built_in, load, read_name
from games.base.contract import Game
from games.base.position import Position
from solver.advice.trials import Trials

_GAMES, _PLIES_TRIED = 8, 20


def smaller_games(game: Game) -> Iterator[str]:
    """Names that load, each with one number cut by about a quarter: the largest first."""
    family, factory = _family(game)
    given = [part for part in game.name.partition(":")[2].split(",") if part]
    values = inspect.signature(factory).bind(
        *(part for part in given if "=" not in part),
        **dict(part.split("=", 1) for part in given if "=" in part),
    )
    parameters = values.signature.parameters.values()
    defaults = (each for each in parameters if each.name not in values.arguments)
    given += [f"{each.name}={each.default}" for each in defaults if type(each.default) is int]

    copy = load(f"{family}:{','.join(given)}")  # A job may be running the original.
    parts = [part.rpartition("=") for part in given]
    numbers = {place: int(text) for place, (*_, text) in enumerate(parts) if text.isdecimal()}
    for place in sorted(numbers, key=lambda place: -numbers[place]):
        cut = "".join(parts[place][:2]) + str(numbers[place] - max(1, numbers[place] // 4))
        name = f"{family}:{','.join([*given[:place], cut, *given[place + 1 :]])}"
        with contextlib.suppress(Exception):
            if _is_smaller(smaller := load(name), copy):
                yield smaller.name if is_built_in(smaller) else name


def _family(game: Game) -> tuple[str, Callable[..., Any]]:
    """What is typed before the parameters, and the function that takes them. Or it raises."""
    family = game.name.partition(":")[0]
    if is_built_in(game):
        module = read_name(game.name)[0].module
        return family, getattr(import_module(f"games.{module}"), module)
    for rule in (game.moves, game.play, game.score, game.player):
        function: Any = mark.rule if (mark := adapted(rule)) else rule
        outer, is_nested, _ = function.__qualname__.partition(".<locals>.")
        file = Path(function.__code__.co_filename)
        if is_nested and file.stem == family:  # Its name then holds its parameters.
            file = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
            return str(file), function.__globals__[outer]
    raise LookupError("it has no known factory")


def _is_smaller(game: Game, other: Game) -> bool:
    """It raises if the game cannot be played."""
    for _ in islice(Trials(Position(game, game.initial)).random_game(0), _PLIES_TRIED):
        pass
    own, others = ((each.initial.size, each.position_bound or 0) for each in (game, other))
    return own < others if own != others else _log_of_tree(game) < _log_of_tree(other)


def _log_of_tree(game: Game) -> float:
    """By Knuth's estimate, the product of the numbers of moves along a random game."""
    trials = Trials(Position(game, game.initial))
    counts = (moves for seed in range(_GAMES) for _, moves in trials.random_game(seed))
    return sum(math.log(moves) for moves in counts if moves) / _GAMES
