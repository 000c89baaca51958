"""Pickling a game, whose rules may be lambdas, closures or functions of a file that is gone."""

import functools
import io
from typing import Any

import cloudpickle


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def dumps(game: object) -> bytes:
    """Bytes for ``pickle.loads``. A function that cannot be imported travels as its code."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            # A game's own __reduce__ would come back here for ever, if a rule mentions the game.
            if isinstance(part, type(game)):
                return object.__new__, (type(part),), vars(part)
            if isinstance(part, functools._lru_cache_wrapper):  # It would travel by name.
                return _cached, (part.__wrapped__, part.cache_parameters())
            return super().reducer_override(part)

    buffer = io.BytesIO()
    Pickler(buffer).dump(game)
    return buffer.getvalue()
