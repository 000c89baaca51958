"""One position of a game, for people: list its moves, play one, print it.

This runs the game's functions as plain Python, so it needs no compiling.
"""

import contextlib
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from games.base.contract import (
    CELLS_LIMIT,
    CHANCE,
    FIRST,
    NO_OUTCOME,
    Game,
    State,
    compared_size,
    weight_fault,
)
from games.base.errors import InputError, RulesError, SolverError
from games.base.foreign import ForeignNotation
from games.base.text import InWords, as_text, quoted, words
from games.base.user_files import describe_error, file_behind

_MOVES_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Position(InWords):
    """A game and a valid state of it. ``read_position`` makes one from outside input."""

    game: Game
    state: State
    history: tuple[State, ...] = ()
    """The earlier states that might yet be repeated, in a game where that matters."""
    hidden_from: "Position | None" = None
    """After the first of two simultaneous moves: the position in which both are chosen."""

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

    @cached_property
    def is_simultaneous(self) -> bool:
        """Whether the mover is to choose, and then the opponent without seeing that."""
        hook = self.game.is_simultaneous
        if hook is None or self.hidden_from or self.player == CHANCE or self.is_over:
            return False
        return bool(self._asked(hook, self.state))

    @property
    def native(self) -> Any:
        """A copy of the position as its own framework has it. For any other game, of the state."""
        if isinstance(notation := self.game.notation, ForeignNotation):
            return notation.native(self.state)
        return self.state.copy()

    @property
    def native_moves(self) -> dict[str, Any]:
        """The legal moves: each one's name, and the move as its own framework has it."""
        if not isinstance(notation := self.game.notation, ForeignNotation):
            return {**self.moves}
        natives = notation.native_moves(self.state)
        return {name: natives[move] for name, move in self.moves.items()}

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
            return Position(self.game, state, (), self if self.is_simultaneous else None)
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

    def play(self, name: Any) -> "Position":
        """The position after the move with this name."""
        return self.after(self.read_move(name))

    def read_move(self, name: Any) -> int:
        """The integer of the legal move with this name, or of another framework's own move."""
        if isinstance(self.game.notation, ForeignNotation) and not isinstance(name, str):
            alike = (text for text, move in self.native_moves.items() if _are_equal(move, name))
            name = next(alike, name)
        text = as_text(name).strip()
        any_case = {legal.lower(): move for legal, move in self.moves.items()}
        move = self.moves.get(text)
        if move is None and self.game.notation.read_move:
            with np.errstate(over="ignore"):
                move = self.game.notation.read_move(self.state, text)
        if move is None:  # Case is ignored last, since in chess B2b4 need not be b2b4.
            move = any_case.get(text.lower())
        if move is None and words(text):  # Brackets and commas, as in (1, 2), are up to the typist.
            close = [each for legal, each in self.moves.items() if words(legal) == words(text)]
            move = close[0] if len(close) == 1 else None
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
MovesLike = Iterable[Any] | str


def _are_equal(move: Any, other: Any) -> bool:
    """A move may be an array, or hold one."""
    with contextlib.suppress(ValueError):
        return bool(move == other)
    return as_text(move) == as_text(other)


def listed_moves(position: Position) -> list[int]:
    """The game's own list of moves, with any that its repetition rule forbids."""
    game, out = position.game, np.zeros(position.game.max_moves, np.int64)
    count = position._asked(game.moves, position.state, out)
    if not isinstance(count, int | np.integer) or not 0 <= count <= len(out):
        raise RulesError(f"{game.name}: moves must return a count from 0 to max_moves")
    if count == 0 and position.player == CHANCE:
        raise position._fault(NO_OUTCOME)
    return [*out[:count]]


def replies_to(position: Position) -> dict[str, int]:
    """In a simultaneous position: the opponent's moves, which may not depend on the mover's."""
    halves = {name: position.after(move) for name, move in position.moves.items()}
    (first, model), fault = next(iter(halves.items())), None
    for name, half in halves.items():
        if half.player != 1 - position.player or half.is_over:
            fault = f"after the move {name} the opponent is not to move"
        elif sorted(listed_moves(half)) != sorted(listed_moves(model)):
            fault = f"the opponent has other moves after {name} than after {first}"
        elif len(listed_moves(position)) * len(listed_moves(half)) > CELLS_LIMIT:
            fault = f"there are over {CELLS_LIMIT:,} pairs of moves, which is the limit"
        if fault:
            raise position._fault(f"is_simultaneous is true, but {fault}")
    return model.moves


def cells_of(position: Position) -> list[list[Position]]:
    """In a simultaneous position: for each of the mover's moves, the position after each reply."""
    replies, halves = replies_to(position).values(), map(position.after, position.moves.values())
    return [[*map(half.after, replies)] for half in halves]


def as_seen(position: Position) -> Position:
    """A copy for its mover. Whatever the opponent has chosen unseen, it shows their first move."""
    if start := position.hidden_from:
        return as_seen(start).after(listed_moves(start)[0])
    history = tuple(state.copy() for state in position.history)
    return Position(position.game, position.state.copy(), history)


def viewpoint(position: Position) -> int:
    """The player whose values a position's are: the mover, or the first if chance is to move."""
    return FIRST if (player := position.player) == CHANCE else player


def checked_game(game: object) -> Game:
    if not isinstance(game, Game):
        raise InputError(f"expected a Game, such as solver.load('tictactoe'), not {quoted(game)}")
    return game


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
