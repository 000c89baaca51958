"""The names under which a game's solutions and checkpoints are stored."""

import contextlib
from typing import Any

from games.base.catalog import load_built_in
from games.base.contract import Game
from games.base.errors import RulesError, SolverError
from solver.support.digests import Opaque, digest

RULES_VERSION = 1  # Raise it if a built-in game's states or values ever change.
OWN_GAME = "#"
MAX_NAME = 80
_NAMING = 2  # The version of this naming scheme. Version 1 is in ``old_identity.py``.

# What a proof takes on trust, besides the rules. The other hooks only order moves or estimate.
TRUSTED_HOOKS = ("bounds", "candidates", "key", "canonical", "banked", "endgames")


class Nameless(RulesError):
    """An edit to these rules could go unnoticed, so no work can be stored for them."""


def rules_of(game: Game) -> str:
    """A built-in game's name. Any other's is followed by a digest, which every edit changes."""
    if _built_in_with_rules_of(game):
        return game.name
    return f"{game.name[:MAX_NAME]}{OWN_GAME}{_NAMING}-{_name(game, _rules(game))}"


def twins_of(game: Game) -> str:
    """What follows the rules in a solution's name, where a user's hooks say which twins merge."""
    hooks = game.canonical, game.swap_players
    is_as_built_in = not game.swap_players and "canonical" not in own_hooks(game)
    return "" if is_as_built_in else f"{OWN_GAME}twins-{_name(game, hooks)}"


def hooks_of(game: Game) -> dict[str, str]:
    """A digest of each of the ``own_hooks``."""
    return {name: _name(game, getattr(game, name)) for name in own_hooks(game)}


def own_hooks(game: Game) -> list[str]:
    """The hooks that proofs trust, but for those that are as in the built-in game, or absent."""
    built_in = _built_in_with_rules_of(game)
    return [
        name
        for name in TRUSTED_HOOKS
        if not _are_alike(getattr(game, name), getattr(built_in, name, None))
    ]


def _name(game: Game, part: Any) -> str:
    try:
        return digest(part)
    except Opaque as what:
        raise Nameless(
            f"{game.name}: work cannot be stored for rules that use {what}, since a change to it "
            "would go unnoticed; work out what they need first, and keep that in numbers or arrays"
        ) from None


def _built_in_with_rules_of(game: Game) -> Game | None:
    with contextlib.suppress(SolverError):
        if _are_alike(_rules(built_in := load_built_in(game.name)), _rules(game)):
            return built_in
    return None


def _are_alike(one: Any, other: Any) -> bool:
    if one is other or one is None or other is None:
        return one is other
    with contextlib.suppress(Opaque):
        return digest(one, is_lasting=False) == digest(other, is_lasting=False)
    return False


def _rules(game: Game) -> tuple[Any, ...]:
    """All that a stored value depends on. Not ``score_scale``, since values are stored unscaled."""
    functions = game.player, game.moves, game.play, game.score, game.is_drawn, game.weight
    repeats = game.repetition
    repetition = (repeats.rule, repeats.compared, repeats.reversible) if repeats else None
    states = game.initial.dtype, game.initial.shape, game.counters
    rounds = [(game.is_simultaneous, game.banked)] if game.is_simultaneous else []
    return functions, repetition, states, game.max_score, *rounds
