"""Choosing a heuristic: a function, or one of a game's by name, perhaps with other weights."""

import inspect
from collections.abc import Mapping
from numbers import Real

from games.errors import InputError
from games.game import Game, Heuristic
from games.text import quoted
from solver.steps import rules

Weights = Mapping[str, float]
_MOST_WEIGHT = 1e9


def choose_heuristic(
    game: Game, choice: str | Heuristic | None, weights: Weights | None = None
) -> Heuristic:
    """By default it is the game's first. A game with none guesses 0 everywhere."""
    if callable(choice):
        if weights:
            raise InputError("weights go with a heuristic's name, not with a function")
        return choice
    if choice is not None and (not isinstance(choice, str) or choice not in game.heuristics):
        known = ", ".join(game.heuristics) or "none"
        raise InputError(f"unknown heuristic {quoted(choice)}; {game.name} has {known}")
    name = choice or next(iter(game.heuristics), "")
    return _weighted(game, name, weights) if weights else game.heuristics.get(name, rules.heuristic)


def _weighted(game: Game, name: str, weights: Weights) -> Heuristic:
    known = inspect.signature(game.weighted[name]).parameters if name in game.weighted else {}
    if not isinstance(weights, Mapping):
        raise InputError(f"weights must map names to numbers, not be {quoted(weights)}")
    for weight, value in weights.items():
        if weight not in known:
            listed = ", ".join(known) or "none"
            raise InputError(f"unknown weight {quoted(weight)}; this heuristic has {listed}")
        if not isinstance(value, Real) or not abs(value) <= _MOST_WEIGHT:
            raise InputError(f"the weight {weight} must be a number, not {quoted(value)}")
    return game.weighted[name](**{weight: float(value) for weight, value in weights.items()})
