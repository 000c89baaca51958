"""The notation of a game from another framework, which has positions and moves of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from games.base.contract import Notation, State


@dataclass(frozen=True, kw_only=True)
class ForeignNotation(Notation):
    state_of: Callable[[Any], State | None]
    """``None`` for anything but one of the framework's positions."""
    native: Callable[[State], Any]
    native_moves: Callable[[State], Mapping[int, Any]]
    """The framework's moves, by their numbers here."""
    agent: Callable[[Callable[[Any], Any]], Any]
    """Makes one of the framework's players from a function of its positions."""
    note_root: Callable[[State], None]
    """Told of each position that is read, since the states that come next lie near it."""
