"""Random openings that all reach different, unfinished positions."""

import random
from typing import NamedTuple

from games.base.contract import compared_size
from games.base.errors import InputError
from games.base.position import Position

MAX_OPENING_PLIES = 200
_LONGEST_CHOSEN = 8
_PATIENCE = 200  # After this many fruitless tries in a row, there are few openings left, if any.


class Opening(NamedTuple):
    moves: tuple[str, ...]
    position: Position


def draw_openings(
    start: Position, wanted: int, plies: int | None, chance: random.Random
) -> list[Opening]:
    """From one opening to ``wanted``. By default they are as short as that many can be."""
    most: list[Opening] = []
    for length in range(_LONGEST_CHOSEN + 1) if plies is None else [plies]:
        most = max(most, _distinct(start, wanted, length, chance), key=len)
        if len(most) == wanted:
            break
    if not most:
        raise InputError(
            f"{_PATIENCE} random games of {start.game.name} were all over within {plies} plies;"
            " give fewer opening plies"
        )
    return most


def _distinct(start: Position, wanted: int, plies: int, chance: random.Random) -> list[Opening]:
    found: dict[bytes, Opening] = {}
    misses, size = 0, compared_size(start.game)
    while len(found) < wanted and misses < _PATIENCE:
        opening = _walk(start, plies, chance)
        key = opening.position.state.ravel()[:size].tobytes()
        if key in found or opening.position.is_over:
            misses += 1
        else:
            found[key], misses = opening, 0
    return [*found.values()]


def _walk(position: Position, plies: int, chance: random.Random) -> Opening:
    moves: list[str] = []
    while len(moves) < plies and not position.is_over:
        moves.append(chance.choice([*position.moves]))
        position = position.play(moves[-1])
    return Opening(tuple(moves), position)
