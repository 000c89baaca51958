"""Telling a game with chance from one without, and refusing it where it cannot be served."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from games.base.contract import CHANCE, FIRST, SECOND, Game
from games.base.errors import InputError
from solver.binding.scouting import BRIEF, THOROUGH, is_ever_to_move
from solver.jit.snapshot import things_read

UNDECLARED = (
    "player returns CHANCE, but the game was not seen to have chance; "
    "declare it with a weight, such as weight=lambda state, move: 1"
)


@functools.lru_cache(maxsize=64)
def has_chance(game: Game) -> bool:
    """Whether chance can be to move. It must be known before the rules are compiled.

    A ``weight`` declares it. Otherwise the rules are run, and if that does not settle it, naming
    ``solver.CHANCE`` declares it too. The number in an array only says how long to look, since it
    may mean anything. If chance does turn up after a no, the guards refuse the game.
    """
    if game.weight is not None:
        return True
    values = [game.initial, *_values_read(game.player), *_values_read(game.play)]
    is_named = any(value is CHANCE for value in values)
    tables = [each for each in values if isinstance(each, np.ndarray) and _holds_its_number(each)]
    if not is_named and not tables:
        return False
    is_likely = is_named or any(np.isin(each, (FIRST, SECOND, CHANCE)).all() for each in tables)
    found = is_ever_to_move(game, CHANCE, game.initial, THOROUGH if is_likely else BRIEF)
    return is_named if found is None else found


def _values_read(rule: Callable[..., Any]) -> Iterator[object]:
    values = [value for _, value in things_read(rule)]
    if "CHANCE" in getattr(getattr(rule, "__code__", None), "co_names", ()):
        values.append(rule.__globals__.get("CHANCE"))  # For ours, which are not searched.
    for value in values:  # It grows.
        if isinstance(value, dict | tuple | list):
            values += value.values() if isinstance(value, dict) else value
        yield value


def _holds_its_number(table: np.ndarray[Any, Any]) -> bool:
    return table.dtype.kind in "iu" and CHANCE in table


def refuse_chance(game: Game, what: str, instead: str = "") -> None:
    """``what`` names something that needs a game without chance."""
    if has_chance(game):
        advice = f"; use {instead}" if instead else ""
        raise InputError(f"{what} cannot serve {game.name}, which has chance{advice}")
