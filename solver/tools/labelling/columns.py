"""Giving each legal move of many positions a column, by the name that it has in its own row."""

import dis
from types import FunctionType

import numpy as np

from games.base.contract import Game, State
from games.base.position import Position
from solver.jit.records import Words


def move_columns(
    game: Game, states: State, rows: Words, moves: Words
) -> tuple[tuple[str, ...], Words]:
    """The columns' names, and the column of each of ``moves``, which is played in ``states[rows]``.

    Where moves are numbered from 0 and keep their names, a move's number is its column.
    """
    if _names_ignore_state(game):
        numbers, kinds = np.unique(moves, return_inverse=True)
        name_of = Position(game, game.initial).name_of
        named = [(number, name_of(number)) for number in numbers.tolist()]
    else:
        seen: dict[tuple[int, str], int] = {}
        each_move = (
            (int(move), Position(game, states[row]).name_of(move))
            for row, move in zip(rows, moves, strict=True)
        )
        kinds = np.fromiter((seen.setdefault(pair, len(seen)) for pair in each_move), np.int64)
        named = [*seen]
    usual = _names_by_number(game, moves)
    if usual and all(usual[number] == name for number, name in named):
        return usual, moves
    names, columns = np.unique(np.array([name for _, name in named], str), return_inverse=True)
    return tuple(names.tolist()), columns[kinds]


def _names_ignore_state(game: Game) -> bool:
    """Whether ``move_name`` never mentions its first argument, so one call serves every row."""
    move_name = game.notation.move_name
    if not isinstance(move_name, FunctionType) or not move_name.__code__.co_argcount:
        return move_name is None
    state = move_name.__code__.co_varnames[0]
    operands = (step.argval for step in dis.get_instructions(move_name))
    return not any(state in (each if isinstance(each, tuple) else [each]) for each in operands)


def _names_by_number(game: Game, moves: Words) -> tuple[str, ...]:
    """What the start calls the numbers from 0, if they cover ``moves`` and no two names match."""
    if not len(moves) or moves.min() < 0 or moves.max() >= game.max_moves:
        return ()
    width = game.max_moves if game.max_moves != Game.max_moves else moves.max() + 1
    try:
        names = tuple(map(Position(game, game.initial).name_of, range(width)))
    except Exception:  # A game need not be able to name a move where it is illegal.
        return ()
    return names if len({*names}) == len(names) else ()
