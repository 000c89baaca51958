"""The optional hooks of checkers: its move order, forced positions and heuristics."""

from games.base.bits import popcount
from games.base.contract import Heuristic, State, share
from games.checkers.rules import KINGS, OTHER, OWN, captures, crowned, jumpers


def priority(state: State, move: int) -> int:
    """Longer jumps first, then crownings. A quiet move is 0."""
    return 2 * popcount(captures(state, move)) + popcount(crowned(state, move))


def is_forced(state: State) -> bool:
    return jumpers(state) != 0


def make_material(*, king: float = 2, man: float = 1) -> Heuristic:
    def worth(pieces: int, kings: int) -> float:
        return king * popcount(pieces & kings) + man * popcount(pieces & ~kings)

    def material(state: State) -> float:
        """The mover's lead, as a share of all the material."""
        return share(worth(state[OWN], state[KINGS]), worth(state[OTHER], state[KINGS]))

    return material


def pieces(state: State) -> float:
    """The mover's lead, as a share of all the pieces."""
    return share(popcount(state[OWN]), popcount(state[OTHER]))
