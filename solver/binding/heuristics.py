"""From a user's choice of heuristic, and any weights, to the function that a search calls."""

import inspect
from collections.abc import Mapping
from numbers import Real

from games.base.contract import Game, Heuristic, values_ends
from games.base.errors import InputError
from games.base.text import quoted
from solver.core import rules

Weights = Mapping[str, float]
_MAX_WEIGHT = 1e9


def choose_heuristic(
    game: Game, choice: str | Heuristic | None, weights: Weights | None = None, turns: bool = False
) -> Heuristic:
    """A function, or one of the game's by name: by default its first, or else 0 everywhere.

    Courses that count depth in ``turns`` also play for the margin, so then that is the default.
    """
    if turns and choice is None:
        choice = next((name for name, each in game.heuristics.items() if values_ends(each)), None)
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
        if not isinstance(value, Real) or not abs(value) <= _MAX_WEIGHT:
            raise InputError(f"the weight {weight} must be a number, not {quoted(value)}")
    return game.weighted[name](**{weight: float(value) for weight, value in weights.items()})
