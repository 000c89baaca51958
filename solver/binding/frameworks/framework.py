"""What the solver asks of another framework's game, in that framework's own positions and moves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from games.base.errors import RulesError

Choose = Callable[[Any], Any]


def beyond(what: str) -> RulesError:
    return RulesError(
        f"it has {what}; a game must have perfect information, and one player, or two with "
        "a zero sum"
    )


class Framework(ABC):
    """One game. ``moves`` is asked about a position first, and may leave notes in it."""

    title: str
    start: Any
    rule: Any
    """A function of the user's, for messages to point at."""
    players = ("the first player", "the second player")
    has_chance = has_rounds = False
    names_moves = True
    """If not, a move's name is its number, which gives each its own column in labels."""
    # Where these are not known, scouting chooses them.
    max_moves: int | None = None
    max_plies: int | None = None
    max_score: float | None = None

    @abstractmethod
    def setting(self) -> Any:
        """All the code and data that decide the game. It names stored work."""

    @abstractmethod
    def keep(self, position: Any) -> tuple[bytes, Any]:
        """Bytes that are equal only for positions that play alike, and what ``copy`` takes."""

    @abstractmethod
    def copy(self, kept: Any, *, is_for_rules: bool = True) -> Any:
        """A position that shares nothing with any other."""

    @abstractmethod
    def player(self, position: Any) -> int:
        """0, 1 or ``CHANCE``."""

    @abstractmethod
    def moves(self, position: Any) -> Sequence[Any]:
        """None if the game is over."""

    @abstractmethod
    def play(self, position: Any, move: Any) -> Any:
        """The next position, which may be this one, changed."""

    @abstractmethod
    def children(self, position: Any, moves: Sequence[Any]) -> Callable[[int], Any]:
        """A function from a move's place in the list to a new position."""

    @abstractmethod
    def score(self, position: Any) -> Any:
        """The first player's result in a finished game."""

    @abstractmethod
    def number(self, move: Any) -> int:
        """The same in every position and every process."""

    @abstractmethod
    def draw(self, position: Any) -> str: ...

    @abstractmethod
    def admit(self, given: Any) -> Any:
        """A copy of a position that the user has handed in, or ``None`` if it is not one."""

    def fresh_start(self) -> Any:
        """The start as the framework itself would play from it."""
        return self.admit(self.start)

    def name(self, position: Any, move: Any) -> str:
        return str(move)

    def is_simultaneous(self, position: Any) -> bool:
        """Asked only of a game that ``has_rounds``."""
        return False

    def weights(self, position: Any) -> Sequence[int]:
        """For each of chance's moves."""
        raise NotImplementedError

    def history(self, position: Any) -> Sequence[int]:
        """The numbers of the moves from the start, if a position records them."""
        return ()

    def check(self) -> None:  # noqa: B027
        """After any call of the rules: refuse if it has shown that merging is not sound."""

    def merge_less(self) -> bool:
        """After a fault in scouting: whether it was ours, and has been mended."""
        return False

    def agent(self, choose: Choose) -> Any:
        """A player for the framework. ``choose`` takes its positions, and gives its moves."""
        return choose
