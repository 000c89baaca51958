"""One position of a game, for people: read it, list its moves, play one, print it.

This runs the game's functions as plain Python, so it needs no compiling.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from games.base import grids
from games.base.contract import CHANCE, FIRST, NO_OUTCOME, Game, State, compared_size, weight_fault
from games.base.errors import InputError, RulesError, SolverError
from games.base.records import as_record, replay
from games.base.text import InWords, as_text, quoted, whole_number, words
from games.base.user_files import describe_error, file_behind

_MOVES_SHOWN = 20
# Under its board, a printed result has a paragraph that starts with this.
VERDICT = re.compile(
    r"(The game is over: |.*\. The value for .*, to move, |The expected score for ).*"
)
_BELOW_BOARD = re.compile(rf"\n{VERDICT.pattern}(\n.+)*\s*\Z")


@dataclass(frozen=True, eq=False)
class Position(InWords):
    """A game and a valid state of it. ``read_position`` makes one from outside input."""

    game: Game
    state: State
    history: tuple[State, ...] = ()
    """The earlier states that might yet be repeated, in a game where that matters."""

    @property
    def player(self) -> int:
        """Whose turn it is: 0, 1 or ``CHANCE``."""
        return int(self._asked(self.game.player, self.state))

    @cached_property
    def moves(self) -> dict[str, int]:
        """The legal moves: each one's name, and the integer that ``Game.play`` takes."""
        return {
            self.name_of(move): move for move in listed_moves(self) if not self._is_forbidden(move)
        }

    @cached_property
    def weights(self) -> dict[str, int]:
        """Where chance is to move: how likely each of the moves is beside the others."""
        if self.player != CHANCE:
            return {}
        weigh = self.game.weight or (lambda state, move: 1)
        weights = {name: self._asked(weigh, self.state, move) for name, move in self.moves.items()}
        for name, weight in weights.items():
            if fault := weight_fault(weight):
                raise self._fault(f"for the move {name}, {fault}")
        return {name: int(weight) for name, weight in weights.items()}

    def _asked(self, rule: Callable[..., Any], *arguments: Any, on_wrap: Any = None) -> Any:
        """A rule's answer. Whatever it raises is a fault of the game."""
        before = self.state.copy()
        try:
            with np.errstate(over="call" if on_wrap else "ignore", call=on_wrap):
                answer = rule(*arguments)
        except (SolverError, MemoryError):
            raise
        except Exception as error:
            raise self._fault(describe_error(error, file_behind(error))) from error
        if self.state.tobytes() != before.tobytes():
            self.state[...] = before
            raise self._fault(f"{getattr(rule, '__name__', 'a rule')} changes the state")
        return answer

    def _fault(self, what: str) -> RulesError:
        return RulesError(f'{self.game.name}: {what}. The position is "{self}"')

    @property
    def is_over(self) -> bool:
        """Whether there are no moves, or a rule has drawn the game although there are."""
        return not self.moves or self._is_drawn()

    @property
    def score(self) -> int | None:
        """The first player's result, once the game is over, in the units of ``Game.score``."""
        if self.moves:
            return 0 if self._is_drawn() else None
        return int(self._asked(self.game.score, self.state))

    def appearances(self, state: State) -> int:
        """How many times a state has come up before this position."""
        return self._seen[self._compared(state)]

    @cached_property
    def _seen(self) -> Counter[bytes]:
        return Counter(map(self._compared, self.history))

    def _compared(self, state: State) -> bytes:
        return state.ravel()[: compared_size(self.game)].tobytes()

    def _is_drawn(self) -> bool:
        repetition, is_drawn = self.game.repetition, self.game.is_drawn
        if repetition and repetition.rule == "draw" and self.appearances(self.state) >= 2:
            return True
        return bool(is_drawn and self._asked(is_drawn, self.state))

    def _is_forbidden(self, move: int) -> bool:
        if not self.game.repetition or self.game.repetition.rule != "forbidden":
            return False
        state = self.after(move).state
        return self.appearances(state) > 0 and self._compared(state) != self._compared(self.state)

    def name_of(self, move: int) -> str:
        """How people write one of this position's moves."""
        move_name = self.game.notation.move_name
        return move_name(self.state, int(move)) if move_name else str(move)

    def after(self, move: int) -> "Position":
        """The position after a move, given as its integer, that is known to be legal."""
        state = self._successor(move)
        if not (repetition := self.game.repetition):
            return Position(self.game, state)
        history = (*self.history, self.state)
        kept = int(repetition.reversible(state)) if repetition.reversible else len(history)
        child = Position(self.game, state, history[max(0, len(history) - kept) :])
        if kept >= len(history) and "_seen" in vars(self):
            # Copying the counts is far cheaper than counting a long history again at every move.
            vars(child)["_seen"] = seen = self._seen.copy()
            seen[self._compared(self.state)] += 1
        return child

    def _successor(self, move: int) -> State:
        """NumPy only warns when a small integer wraps. A search refuses that, and so does this."""
        state, wraps = self.state.copy(), list[bool]()
        self._asked(self.game.play, state, np.int64(move), on_wrap=lambda *_: wraps.append(True))
        if wraps and state.itemsize < 4:
            wide = self.state.astype(np.int64)
            self._asked(self.game.play, wide, np.int64(move))
            if not np.array_equal(state, wide):
                raise self._fault(
                    f"for the move {self.name_of(move)}, play overflows {state.dtype}"
                )
        return state

    def play(self, name: str | int) -> "Position":
        """The position after the move with this name."""
        return self.after(self.read_move(name))

    def read_move(self, name: str | int) -> int:
        """The integer of the legal move with this name."""
        text = as_text(name).strip()
        any_case = {legal.lower(): move for legal, move in self.moves.items()}
        move = self.moves.get(text)
        if move is None and self.game.notation.read_move:
            with np.errstate(over="ignore"):
                move = self.game.notation.read_move(self.state, text)
        if move is None:  # Case is ignored last, since in chess B2b4 need not be b2b4.
            move = any_case.get(text.lower())
        if move is not None and move in self.moves.values():
            return move
        for banned in filter(self._is_forbidden, listed_moves(self)):
            if banned == move or self.name_of(banned).lower() == text.lower():
                raise InputError(
                    f"{quoted(text)} is not legal: it would repeat an earlier position (ko)"
                )
        if not self.moves:
            raise InputError(f"{quoted(text)} cannot be played: the game is over")
        legal = [*self.moves][:_MOVES_SHOWN] + ["..."] * (len(self.moves) > _MOVES_SHOWN)
        raise InputError(f"{quoted(text)} is not legal; the legal moves are {' '.join(legal)}")

    def draw(self) -> str:
        """A picture of the board, in text, which ``read_position`` reads back."""
        draw = self.game.notation.draw
        return draw(self.state) if draw else np.array2string(self.state, threshold=sys.maxsize)

    def _shown(self) -> str:
        return self.draw()

    def __str__(self) -> str:
        write = self.game.notation.format
        return write(self.state) if write else " ".join(str(int(n)) for n in self.state.flat)

    def __repr__(self) -> str:
        return f"<Position {self} of {self.game.name}>"


PositionLike = Position | State | Sequence[Any] | str | None
MovesLike = Iterable[str | int] | str


def listed_moves(position: Position) -> list[int]:
    """The game's own list of moves, with any that its repetition rule forbids."""
    game, out = position.game, np.zeros(position.game.max_moves, np.int64)
    count = position._asked(game.moves, position.state, out)
    if not isinstance(count, int | np.integer) or not 0 <= count <= len(out):
        raise RulesError(f"{game.name}: moves must return a count from 0 to max_moves")
    if count == 0 and position.player == CHANCE:
        raise position._fault(NO_OUTCOME)
    return [*out[:count]]


def viewpoint(position: Position) -> int:
    """The player whose values a position's are: the mover, or the first if chance is to move."""
    return FIRST if (player := position.player) == CHANCE else player


def checked_game(game: object) -> Game:
    if not isinstance(game, Game):
        raise InputError(f"expected a Game, such as solver.load('tictactoe'), not {quoted(game)}")
    return game


def read_position(game: Game, position: PositionLike = None, *, moves: MovesLike = ()) -> Position:
    """Check a position given as text or an array (the start by default), then play ``moves``."""
    checked_game(game)
    if position is None:
        current = Position(game, game.initial.copy())
    elif isinstance(position, str):
        current = Position(game, _parse(game, _BELOW_BOARD.sub("", position)))
    elif isinstance(position, Position):
        current = Position(game, _checked(game, position.state), _history(game, position))
    elif game.notation.parse and _is_board(game, position):
        current = Position(game, _parse(game, grids.written(position)))
    else:
        current = Position(game, _checked(game, position))
    if not np.iterable(moves):
        raise InputError(f"moves must be text or a list of moves, not {quoted(moves)}")
    return _play_text(current, moves) if isinstance(moves, str) else _play_each(current, moves)


def _play_text(start: Position, text: str) -> Position:
    """A plain list of moves comes first, since a game may give its moves any names."""
    if text.lstrip().startswith("1)"):
        raise InputError("1) could be a move or its number; number the moves like 1. and 2.")
    try:
        return _play_each(start, words(text))
    except InputError:
        if not (record := as_record(start.game, text)):
            raise
    return replay(record, start, partial(read_position, start.game))


def _play_each(current: Position, names: Iterable[str | int]) -> Position:
    for number, name in enumerate(names, start=1):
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
        raise InputError(
            f"a position of {game.name} is text, or an array of integers of shape {like.shape}"
        )
    state = array.astype(like.dtype, order="C")
    if game.notation.format and game.notation.parse:
        state = _parse(game, game.notation.format(state))
    if not np.array_equal(state, array):
        raise InputError(f"the array is not a possible position of {game.name}")
    return state


def roll(position: Position, dice: random.Random) -> str:
    """The name of one of chance's moves, each as likely as its weight says."""
    return dice.choices([*position.weights], [*position.weights.values()])[0]


def random_moves(position: Position, chance: random.Random) -> Iterator[tuple[str, Position]]:
    """A random game: each move's name and the position after it. With repetition it may not end."""
    while not position.is_over:
        is_chance = position.player == CHANCE
        name = roll(position, chance) if is_chance else chance.choice([*position.moves])
        position = position.after(position.moves[name])
        yield name, position
