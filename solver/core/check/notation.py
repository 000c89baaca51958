"""Checking that people can read and write a game's positions and moves."""

from typing import Any

import numpy as np

from games.base.contract import Game, State
from games.base.text import quoted
from solver.core.check.callers import Mistake, Plain
from solver.core.check.places import definition


def check_notation(game: Game, state: State, moves: list[int]) -> None:
    notation = game.notation
    if len(set(moves)) < len(moves):
        raise Mistake("duplicate", "moves", "moves lists the same move twice")
    if notation.move_name:
        names = [_text(game, "move_name", state.copy(), move) for move in moves]
        if len(set(names)) < len(names):
            twice = quoted(max(names, key=names.count))
            raise _mistake(game, "move_name", f"move_name calls two moves {twice}")
    if notation.draw:
        _text(game, "draw", state.copy())
    if notation.format:
        text = _text(game, "format", state.copy())
        if notation.parse and not np.array_equal(_call(game, "parse", text), state):
            raise _mistake(game, "parse", "parse does not read back what format writes")


def _call(game: Game, name: str, *arguments: Any) -> Any:
    return Plain({name: getattr(game.notation, name)})(name, *arguments)


def _text(game: Game, name: str, *arguments: Any) -> str:
    if not isinstance(text := _call(game, name, *arguments), str):
        raise _mistake(game, name, f"{name} must return text, not {type(text).__name__}")
    return text


def _mistake(game: Game, name: str, message: str) -> Mistake:
    return Mistake("notation", name, message, definition(getattr(game.notation, name)))
