"""The game contract: a starting array and a few plain functions over it.

The solver compiles the functions with Numba, and runs as Python any that do not compile.
``docs/guide/own-games.md`` is the tutorial and the reference.
"""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from games.base.errors import RulesError
from games.base.listed_moves import adapters
from games.base.symmetry import declared
from games.base.text import quoted

State = NDArray[Any]
MoveList = NDArray[np.int64]
PartList = NDArray[np.integer[Any]]
"""A row for each of some states."""
Heuristic = Callable[[State], float]


class _Chance(int):
    """A type of its own, so that a rule which names it is told from one that uses the number."""

    def __reduce__(self) -> str:
        return "CHANCE"


FIRST, SECOND = 0, 1
CHANCE: int = _Chance(127)
"""What ``player`` returns where dice or cards make the move. It fits in any integer state."""
NO_KEY = -1

CELLS_LIMIT = 32_767
MOVES_LIMIT = 4096
PLIES_LIMIT = 10_000
SCORE_LIMIT = 100_000_000
SMALL_SCORE_LIMIT = 250_000
"""Up to this ``max_score``, a table entry takes half the room."""
STATE_BYTES_LIMIT = 4096
WEIGHT_LIMIT = 10**9

LOOKS = ("grid", "chequered", "hexagons", "lines", "holes", "edges", "pits")

# In a win/loss game a sooner win is a larger number.
WIN = 520_000
_NEARLY_ALL = 0.9999


def win_in(plies: int) -> int:
    """For ``Game.bounds`` in a win/loss game: the mover wins after this many plies."""
    return WIN - plies


def loss_in(plies: int) -> int:
    """For ``Game.bounds`` in a win/loss game: the mover loses after this many plies."""
    return plies - WIN


def share(own: float, other: float) -> float:
    """For a heuristic: the mover's lead as a share of what both have, strictly within -1 and 1."""
    return (
        max(-_NEARLY_ALL, min((own - other) / (own + other), _NEARLY_ALL)) if own + other else 0.0
    )


def valuing_ends(heuristic: Heuristic) -> Heuristic:
    """Mark a heuristic that values finished games too, so that a search plays for the margin."""
    vars(heuristic)["values_ends"] = True
    return heuristic


def values_ends(heuristic: Heuristic) -> bool:
    return hasattr(heuristic, "values_ends")


@dataclass(frozen=True, kw_only=True)
class Notation:
    """How people write a game. These functions are never compiled.

    ``parse`` raises ``InputError`` for an impossible position, and reads what ``format`` writes.
    """

    parse: Callable[[str], State] | None = None
    format: Callable[[State], str] | None = None
    draw: Callable[[State], str] | None = None
    board: Callable[[State], Any] | None = None
    """For the explorer: rows of cells, as ``docs/guide/explorer.md`` describes them."""
    look: str = "grid"
    """How the explorer draws those: one of ``LOOKS``."""
    move_name: Callable[[State, int], str] | None = None
    read_move: Callable[[State, str], int | None] | None = None
    """For other ways to write a move than its name. ``None`` if the text is no legal move."""
    are_valid: Callable[[State], NDArray[np.bool_]] | None = None
    """Which of an array of states are possible: quicker than reading each one back."""
    players: tuple[str, str] = ("the first player", "the second player")

    def __post_init__(self) -> None:
        if self.look not in LOOKS:
            raise RulesError(f"look must be one of {', '.join(LOOKS)}, not {quoted(self.look)}")


@dataclass(frozen=True, kw_only=True)
class Repetition:
    """What happens when a position comes round again."""

    rule: Literal["draw", "forbidden"] = "draw"
    """Its third appearance is a draw; or no move that changes the position may bring it back."""
    compared: int | None = None
    """How many of the state's first numbers must match. By default, all but its ``counters``."""
    reversible: Callable[[State], int] | None = None
    """How many of the last plies might yet be undone. By default, all of them."""


@dataclass(frozen=True, kw_only=True)
class Endgames:
    """How a game's positions are numbered in an endgame database.

    The database has a layer for each ``level``, which no move raises. The byte at a position's
    ``index`` in its layer is the mover's final margin, less what is ``banked``.
    """

    family: str
    parameters: Mapping[str, int | str]
    max_level: int
    layer_size: Callable[[int], int]
    level: Callable[[State], int]
    index: Callable[[State], int]
    covers: Callable[[State], bool] | None = None
    """Whether the database speaks for a position, if it does not for all."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Game:
    """A zero-sum game for one player or two, in which only simultaneous moves are hidden.

    ``score`` speaks for the first player. Every optional hook speaks for the player to move, or
    for the first where chance is to move.
    """

    initial: State
    """The starting position. Every position has its shape and type."""
    player: Callable[[State], int]
    """Whose turn it is: 0, 1 or ``CHANCE``. An extra turn is the same player again."""
    moves: Callable[..., Any]
    """Of a state: return or yield the legal moves. With none, the game is over.

    Or of a state and a ``MoveList``: write them there, as integers, and return how many. That is
    the form in which the game keeps it, and its other functions then take a move's number.
    """
    play: Callable[[State, Any], None]
    """Apply a move in place, to a copy that the kernel made."""
    score: Callable[[State], int]
    """The finished game's result for the first player."""

    name: str = "game"
    max_moves: int = 256
    """The most legal moves in any position."""
    max_plies: int = 1024
    """The longest line that a search may follow."""
    max_score: int = 1
    """The largest score either way. At 1 the game is win/loss, and sooner wins are better."""
    score_scale: int = 1
    """How many units of ``score`` make one point, such as 2 for half points. Results are points."""
    weight: Callable[[State, int], int] | None = None
    """How likely one of chance's moves is beside the others, as a whole number. By default, 1."""
    is_simultaneous: Callable[[State], bool] | None = None
    """Whether the mover and then the opponent each choose without seeing the other's choice."""

    repetition: Repetition | None = None
    is_drawn: Callable[[State], bool] | None = None
    """Whether a rule such as chess's fifty moves ends the game in a draw, though moves remain."""
    counters: int = 0
    """How many of the state's last numbers only count moves, and are no part of a position.

    With them at zero the game must play the same, except that ``is_drawn`` may then be false.
    """

    key: Callable[[State], int] | Callable[[State], tuple[int, int]] | None = None
    """One or two words, equal only where the values less ``banked`` are. Or ``NO_KEY``.

    The table then uses it in place of ``canonical``, so it should merge symmetric twins itself.
    """
    canonical: Callable[[State], None] | None = None
    """Turn a position, in place, into the one that stands for all its symmetric twins.

    It may clear a running score that is ``banked``.
    """
    swap_players: Callable[[State], None] | None = None
    """Turn a position, in place, into the same one with the players exchanged."""
    parts: Callable[[State, PartList], int] | None = None
    """In an impartial game: write each independent part to a row of zeros, and return how many."""
    banked: Callable[[State], int] | None = None
    """The lead that the mover already has, which ``key`` may then leave out."""
    bounds: Callable[[State], tuple[int, int]] | None = None
    """The least and most that the position, finished or not, can be worth."""
    candidates: Callable[[State, MoveList], int] | None = None
    """Like ``moves``, but free to leave out any move as long as a best one remains."""
    priority: Callable[[State, int], int] | Callable[[State, int, State], int] | None = None
    """Of a position, a move and, if it takes a third, the next position: higher is tried sooner."""
    blends_priority: bool = False
    """Whether proofs add ``priority`` to the order that they learn, or else go by it alone."""
    has_move: Callable[[State], bool] | None = None
    """A quick test that is never true without a legal move. It saves listing them at a horizon."""
    is_noisy: Callable[[State, int], bool] | None = None
    """Whether a move, such as a good capture, is worth following past a search's horizon."""
    is_forced: Callable[[State], bool] | None = None
    """Whether the mover must deal with something, such as check, before a heuristic is of use."""
    endgames: Endgames | None = None
    heuristics: Mapping[str, Heuristic] = field(default_factory=dict)
    """Named estimates of a position's worth, between -1 and 1. The first is the default."""
    weighted: Mapping[str, Callable[..., Heuristic]] = field(default_factory=dict)
    """For a heuristic with weights: a function that makes it from them, given as keywords."""

    notation: Notation = Notation()
    is_layered: bool = False
    """Whether a position always comes at the same ply. Counting then needs far less memory."""
    position_bound: int | None = None
    """A theoretical upper bound on the number of positions."""

    def __post_init__(self) -> None:
        try:
            initial = np.array(self.initial, order="C")
        except ValueError:
            message = "initial's rows differ in length; pad them, or use one flat array"
            raise RulesError(f"{self.name}: {message}") from None
        if initial.dtype.kind not in "iub" or initial.ndim == 0 or not initial.dtype.isnative:
            raise RulesError(f"{self.name}: initial must be an array of integers")
        if not 0 < initial.nbytes <= STATE_BYTES_LIMIT:
            raise RulesError(f"{self.name}: initial must hold 1 to {STATE_BYTES_LIMIT} bytes")
        initial.flags.writeable = False
        object.__setattr__(self, "initial", initial)

        limits = {"max_moves": MOVES_LIMIT, "max_plies": PLIES_LIMIT, "max_score": SCORE_LIMIT}
        limits["score_scale"] = self.max_score
        for name, most in limits.items():
            value = getattr(self, name)
            if not isinstance(value, int | np.integer) or not 1 <= value <= most:
                raise RulesError(f"{self.name}: {name} must be a whole number from 1 to {most}")
            object.__setattr__(self, name, int(value))
        for name in ("player", "moves", "play", "score"):
            if not callable(getattr(self, name)):
                raise RulesError(f"{self.name}: {name} must be a function")
        if self.weight is not None and not callable(self.weight):
            raise RulesError(f"{self.name}: weight must be a function of a state and a move")
        if self.parts is not None and not callable(self.parts):
            raise RulesError(f"{self.name}: parts must be a function of a state and rows to write")
        if self.is_simultaneous is not None and not callable(self.is_simultaneous):
            raise RulesError(f"{self.name}: is_simultaneous must be a function of a state")
        if not isinstance(self.counters, int) or not 0 <= self.counters < initial.size:
            raise RulesError(f"{self.name}: counters must be from 0 to {initial.size - 1}")
        if (group := declared(self.canonical)) and (why := group.misfit(initial, self.counters)):
            raise RulesError(f"{self.name}: in its symmetry, {why}")
        if self.repetition is not None:
            self._check_repetition(self.repetition)
        if self.is_win_loss and (self.banked or self.endgames):
            raise RulesError(f"{self.name}: banked and endgames need a max_score above 1")
        for name, adapter in adapters(self).items():
            object.__setattr__(self, name, adapter)

    def _check_repetition(self, repetition: Repetition) -> None:
        if not isinstance(repetition, Repetition) or repetition.rule not in ("draw", "forbidden"):
            raise RulesError(f"{self.name}: repetition must be a Repetition, draw or forbidden")
        most = self.initial.size - self.counters
        if repetition.compared not in (None, *range(1, most + 1)):
            raise RulesError(f"{self.name}: a repetition compares from 1 to {most} numbers")
        if self.banked or self.endgames:
            raise RulesError(f"{self.name}: banked and endgames cannot allow for repetition")

    def __repr__(self) -> str:
        return f"<Game {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from games.base.pickling import dumps

        return pickle.loads, (dumps(self),)

    def __copy__(self) -> "Game":
        return replace(self)

    def __deepcopy__(self, memo: object) -> "Game":
        return replace(self)  # Not by way of pickling, which would copy the functions too.

    @property
    def is_win_loss(self) -> bool:
        """Whether the only results are win, draw and loss."""
        return self.max_score == 1


NO_OUTCOME = "chance is to move, but moves lists no outcome; in a finished game player is 0 or 1"


def weight_fault(weight: object) -> str | None:
    """What is wrong with the weight of an outcome, if anything."""
    if isinstance(weight, int | np.integer | np.bool_) and 1 <= weight <= WEIGHT_LIMIT:
        return None
    shown = weight if isinstance(weight, int | float | np.number) else quoted(weight)
    advice = "; leave an impossible outcome out of moves" if shown == 0 else ""
    return f"weight must be a whole number from 1 to {WEIGHT_LIMIT:,}, not {shown}{advice}"


def in_points(game: Game, score: float) -> float:
    """A score as people count it."""
    return score if game.score_scale == 1 else score / game.score_scale


def most_parts(game: Game) -> int:
    """The rows that ``parts`` is given."""
    return max(64, min(game.initial.size, 256))


def may_drop_lead(game: Game) -> bool:
    """Whether a position's twin by ``canonical`` has its value only apart from ``banked``."""
    return game.banked is not None and not declared(game.canonical)


def compared_size(game: Game) -> int:
    """How many of a state's first numbers decide whether it repeats another."""
    chosen = game.repetition.compared if game.repetition else None
    return chosen or game.initial.size - game.counters


def compares_in_part(game: Game) -> bool:
    """Whether different positions can count as repetitions of each other."""
    return compared_size(game) < game.initial.size - game.counters
