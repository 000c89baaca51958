"""Reading a position as people give it: as text, a board or an array, and moves after that."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from games.base import grids
from games.base.contract import Game, State
from games.base.errors import InputError
from games.base.foreign import ForeignNotation
from games.base.position import MovesLike, Position, PositionLike, checked_game
from games.base.records import as_record, replay
from games.base.text import WORD, quoted, whole_number, words

# Under its board, a printed result has a paragraph that starts with this.
VERDICT = re.compile(
    r"(The game is over: |.*\. The value for .*, to move, |The expected score for ).*"
)
_BELOW_BOARD = re.compile(rf"\n{VERDICT.pattern}(\n.+)*\s*\Z")
_MORE = re.compile(r"[\s,;]*[^\s,;]")
_GAPS = [*map(re.compile, (r"\s*(;|\Z)", r"\s", r"[,|(\[]"))]  # The widest first.
_GROUP = re.compile(r"[\s,;]*([^\s,;()]*\([^()]*\))")  # To quote an illegal move whole.


def read_position(game: Game, position: PositionLike = None, *, moves: MovesLike = ()) -> Position:
    """Check a position given as text or an array (the start by default), then play ``moves``."""
    notation = checked_game(game).notation
    foreign = notation if isinstance(notation, ForeignNotation) else None
    if position is None:
        current = Position(game, game.initial.copy())
    elif isinstance(position, str):
        current = Position(game, _parse(game, _BELOW_BOARD.sub("", position)))
    elif isinstance(position, Position):
        start = read_position(game, position.hidden_from) if position.hidden_from else None
        start = start if start and start.is_simultaneous else None
        current = Position(game, _checked(game, position.state), _history(game, position), start)
    elif foreign and (state := foreign.state_of(position)) is not None:
        current = Position(game, state)
    elif not foreign and notation.parse and _is_board(game, position):
        current = Position(game, _parse(game, grids.written(position)))
    else:
        current = Position(game, _checked(game, position))
    if not np.iterable(moves):
        raise InputError(f"moves must be text or a list of moves, not {quoted(moves)}")
    current = play_text(current, moves) if isinstance(moves, str) else _play_each(current, moves)
    if foreign:
        foreign.note_root(current.state)
    return current


def play_text(start: Position, text: str) -> Position:
    """A plain list of moves comes first, since a game may give its moves any names."""
    if text.lstrip().startswith("1)"):
        raise InputError("1) could be a move or its number; number the moves like 1. and 2.")
    try:
        return _play_list(start, text)
    except InputError:
        if not (record := as_record(start.game, text)):
            raise
    return replay(record, start, partial(read_position, start.game))


def _play_list(current: Position, text: str) -> Position:
    place, number = 0, 1
    while found := _next_name(current, text, place):
        name, place = found
        current, number = _play_each(current, [name], number), number + 1
    return current


def _next_name(position: Position, text: str, place: int) -> tuple[str, int] | None:
    """The next move in a list, and where it ends. A name such as ``(1, 2)`` is several words."""
    if not _MORE.match(text, place):
        return None
    word = WORD.search(text, place)
    first = (word[0], word.end()) if word else None
    if all(map(WORD.fullmatch, position.moves)):
        return first
    # Take names as they are spelt, or else by their words. If several fit, what follows decides.
    for pattern in (_as_spelt, _by_words):
        fits = ((name, re.compile(pattern(name)).match(text, place)) for name in position.moves)
        ends = {name: found.end() for name, found in fits if found}
        for gap in _GAPS if ends else ():
            names = [name for name, end in ends.items() if gap.match(text, end)]
            if len(names) == 1:
                return names[0], ends[names[0]]
            if names:
                either = " or ".join(map(quoted, names))
                raise InputError(f"the next move could be {either}; put ; between the moves")
    group = _GROUP.match(text, place)
    return (group[1], group.end()) if group else first


def _as_spelt(name: str) -> str:
    return rf"[\s,;|]*?{re.escape(name)}"


def _by_words(name: str) -> str:
    stops = ";" if re.search(r"[)\]].*\w", name) else r";)\]"  # A move ends with its bracket.
    between = rf"(?:(?!{WORD.pattern})[^{stops}])+"
    spelt = between.join(map(re.escape, words(name))) or "(?!)"
    return rf"(?i)(?:(?!{WORD.pattern})[\s\S])*{spelt}(?!{WORD.pattern})[)\]}}>'\"]*"


def _play_each(current: Position, names: Iterable[Any], first: int = 1) -> Position:
    for number, name in enumerate(names, start=first):
        try:
            current = current.play(name)
        except InputError as error:
            raise InputError(f"move {number}: {error}") from None
    return current


def _history(game: Game, position: Position) -> tuple[State, ...]:
    """Earlier states are only ever compared, so the right shape and type make them safe."""
    like, history = game.initial, position.history
    if not isinstance(history, tuple | list) or not all(
        isinstance(state, np.ndarray) and (state.shape, state.dtype) == (like.shape, like.dtype)
        for state in history
    ):
        raise InputError(f"the position's history is not a tuple of states of {game.name}")
    return tuple(history) if game.repetition else ()


def _parse(game: Game, text: str) -> State:
    if game.notation.parse:
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(game.notation.parse(text), game.initial.dtype)
    return _parse_numbers(game, text)


def _parse_numbers(game: Game, text: str) -> State:
    """For a game with no ``parse``: the state's numbers in order, or as NumPy prints them."""
    like, cells = game.initial, words(grids.without_numpy(text))
    if len(cells) != like.size:
        raise InputError(f"a position of {game.name} has {like.size} numbers, not {len(cells)}")
    if like.dtype.kind == "b":
        cells, span = [{"False": "0", "True": "1"}.get(cell, cell) for cell in cells], (0, 1)
    else:
        span = np.iinfo(like.dtype).min, np.iinfo(like.dtype).max
    numbers = [whole_number(cell, "each number of a position", *span) for cell in cells]
    state = np.array(numbers, like.dtype).reshape(like.shape)

    widths = [len(words(row)) for row in grids.row_texts(text, like.size)]
    is_oblong = like.ndim == 2 and 1 < min(like.shape) < max(like.shape)
    if is_oblong and widths == [len(like)] * like.shape[1]:
        raise grids.BoardError(
            f"a position of {game.name} has {len(like)} rows of {len(widths)}, not the reverse"
        )
    if game.notation.draw and len(widths) > 1 and "[" not in text:
        drawn = words(game.notation.draw(state))
        if drawn != cells and sorted(drawn) == sorted(cells):
            raise grids.BoardError(
                f"{game.name} draws its numbers in another order than its state's; write those "
                "on one line, or give its Notation a parse"
            )
    return state


def _is_board(game: Game, given: object) -> bool:
    """Whether these are cells for the game's notation to read, and not its own kind of state."""
    try:
        array = np.asarray(given)
    except ValueError:  # Its rows differ in length.
        return True
    is_state = array.shape == game.initial.shape and array.dtype.kind in "iubf"
    return isinstance(given, dict) or (array.ndim > 0 and not is_state)


def _checked(game: Game, given: object) -> State:
    """A private copy of an array that survives being written and read back."""
    like = game.initial
    try:
        array = np.asarray(given)
    except ValueError:
        array = np.empty(0)
    if array.shape != like.shape or array.dtype.kind not in "iub":
        is_foreign = isinstance(game.notation, ForeignNotation)
        other = (
            "its own kind of object"
            if is_foreign
            else f"an array of integers of shape {like.shape}"
        )
        raise InputError(f"a position of {game.name} is text, or {other}")
    state = array.astype(like.dtype, order="C")
    if game.notation.format and game.notation.parse:
        state = _parse(game, game.notation.format(state))
    if not np.array_equal(state, array):
        raise InputError(f"the array is not a possible position of {game.name}")
    return state
