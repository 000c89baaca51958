"""Telling a game with chance from one without, by running its rules.

The rules are compiled one way or the other, so a first answer comes from a brief look at them. If
chance turns up after all, that is remembered, and the job starts again.
"""

import functools
import weakref
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from games.base.contract import CHANCE, Game
from games.base.errors import InputError, RulesError
from solver.binding.scouting import BRIEF, is_ever_to_move

Given = ParamSpec("Given")
Answer = TypeVar("Answer")

SIMULTANEOUS = "simultaneous moves"

_known = weakref.WeakKeyDictionary[Game, bool]()


class ChanceFound(RulesError):
    """``player`` has returned ``CHANCE`` in a game that was taken to have none."""

    @classmethod
    def of(cls, game: Game) -> "ChanceFound":
        note_chance(game)
        return cls(
            f"{game.name}: player returns CHANCE, but only after the rules were compiled without "
            "it; declare it with a weight, such as weight=lambda state, move: 1"
        )


def has_chance(game: Game) -> bool:
    """Whether values are expected scores, as far as is known.

    They are if chance can be to move, which a ``weight`` declares, or if strategies are mixed.
    """
    if game not in _known:
        is_declared = game.weight or game.is_simultaneous
        _known[game] = bool(is_declared or is_ever_to_move(game, CHANCE, game.initial, BRIEF))
    return _known[game]


def note_chance(game: Game) -> None:
    _known[game] = True


def restarting_for_chance(verb: Callable[Given, Answer]) -> Callable[Given, Answer]:
    """For whatever may be the first to run a game's rules, and can safely be done twice."""

    @functools.wraps(verb)
    def restarting(*arguments: Given.args, **options: Given.kwargs) -> Answer:
        try:
            return verb(*arguments, **options)
        except ChanceFound:
            pass
        return verb(*arguments, **options)

    return restarting


def cannot_serve(game: Game, what: str, instead: str = "") -> InputError:
    """``what`` names something that needs a game without chance."""
    advice = f"; use {instead}" if instead and not game.is_simultaneous else ""
    return InputError(f"{what} cannot serve {game.name}, which has {trait_of(game)}{advice}")


def trait_of(game: Game) -> str:
    """Of a game that ``has_chance``, as it reads in a refusal."""
    return SIMULTANEOUS if game.is_simultaneous else "chance"
