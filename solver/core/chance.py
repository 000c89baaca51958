"""Telling a game with chance from one without, and refusing it where it cannot be served."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from games.base.contract import CHANCE, FIRST, SECOND, Game
from games.base.errors import InputError
from solver.jit.snapshot import things_read

UNDECLARED = "player returns CHANCE, but no rule names solver.CHANCE; name it, or give a weight"


@functools.lru_cache(maxsize=64)
def has_chance(game: Game) -> bool:
    """Whether the rules name ``CHANCE``. It must be known before they are compiled."""
    rules: tuple[Callable[..., Any], ...] = game.player, game.play
    return game.weight is not None or any(map(_names_chance, rules)) or _starts_by_chance(game)


def _names_chance(rule: Callable[..., Any]) -> bool:
    is_named_here = getattr(rule, "__globals__", {}).get("CHANCE") is CHANCE
    if is_named_here and "CHANCE" in rule.__code__.co_names:  # For ours, which are not searched.
        return True
    return any(_holds_chance(value) for _, value in things_read(rule))


def _holds_chance(value: object) -> bool:
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":  # It keeps only the number.
        is_chance, is_player = value == CHANCE, (value == FIRST) | (value == SECOND)
        return bool(is_chance.any() and is_player.any() and (is_chance | is_player).all())
    if isinstance(value, dict | tuple | list):
        parts = value.values() if isinstance(value, dict) else value
        return any(map(_holds_chance, parts))
    return value is CHANCE


def _starts_by_chance(game: Game) -> bool:
    try:
        with np.errstate(all="ignore"):
            return CHANCE in game.initial and bool(game.player(game.initial.copy()) == CHANCE)
    except Exception:  # The check of the rules will say what is wrong.
        return False


def refuse_chance(game: Game, what: str, instead: str = "") -> None:
    """``what`` names something that needs a game without chance."""
    if has_chance(game):
        advice = f"; use {instead}" if instead else ""
        raise InputError(f"{what} cannot serve {game.name}, which has chance{advice}")
