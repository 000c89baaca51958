"""A board's mirrors and rotations, declared by name, as a game's ``canonical``."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.errors import RulesError
from games.base.text import quoted

Cells = NDArray[Any]
Permutation = tuple[int, ...]

# Each acts on the last two axes, so the planes of a board with three move together.
_OF_ANY_BOARD: dict[str, Callable[[Cells], Cells]] = {
    "left-right": lambda board: board[..., ::-1],
    "top-bottom": lambda board: board[..., ::-1, :],
    "half-turn": lambda board: board[..., ::-1, ::-1],
}
_OF_A_SQUARE: dict[str, Callable[[Cells], Cells]] = {
    "quarter-turn": lambda board: np.rot90(board, axes=(-2, -1)),
    "diagonal": lambda board: board.swapaxes(-2, -1),
    "anti-diagonal": lambda board: board.swapaxes(-2, -1)[..., ::-1, ::-1],
}
_MAX_CELLS = 4096  # No state has more bytes than this, so no board has more cells.


def symmetry(shape: int | tuple[int, ...], *names: str) -> Callable[[Cells], None]:
    """A ``canonical`` for a board of this shape, which is the first numbers of the state.

    Whatever follows the board, such as a row for the turn, stays where it is. The names are
    ``left-right``, ``top-bottom`` and ``half-turn``; for a square, ``quarter-turn``, ``diagonal``
    and ``anti-diagonal``; or ``all`` that the shape has. Their combinations are implied.

    >>> board = np.array([[1, 2, 0], [1, 0, 0]])  # One row of cells, then whose turn it is.
    >>> symmetry((1, 3), "left-right")(board)
    >>> board.tolist()
    [[0, 2, 1], [1, 0, 0]]
    """
    shape = _checked_shape(shape)
    cells = np.arange(math.prod(shape)).reshape(shape)
    generators = [tuple(turn(cells).ravel().tolist()) for turn in _named(shape, names)]
    return Symmetry(shape, _group(generators)).canonical


class Symmetry:
    """A group of permutations of a board's cells. A position's *twins* are its images."""

    def __init__(self, shape: tuple[int, ...], group: Iterable[Permutation]) -> None:
        self.shape = shape
        self.sources = np.array(sorted(group), np.uint16)
        """For each twin, where each of its cells comes from. The first is the position itself."""
        self.swaps = np.array([_as_swaps(row) for row in self.sources.tolist()], np.uint16)

    def canonical(self, state: Cells) -> None:
        """Become the twin that comes first in dictionary order.

        Stored checkpoints rely on that choice: ``db/identity.py`` names this by its group alone.
        """
        twins, cells = self.sources.shape
        least = 0
        for twin in range(1, twins):
            for cell in range(cells):
                own = state.flat[self.sources[twin, cell]]
                other = state.flat[self.sources[least, cell]]
                if own != other:
                    least = twin if own < other else least
                    break
        if least:
            for cell in range(cells):
                partner = self.swaps[least, cell]
                state.flat[cell], state.flat[partner] = state.flat[partner], state.flat[cell]

    def misfit(self, state: Cells, counters: int) -> str | None:
        """Why the board cannot be the start of such a state. Compiled, it checks no index."""
        cells, room = math.prod(self.shape), state.size - counters
        if cells > room:
            return f"a board of {cells} cells needs a number for each, but the state has {room}"
        is_first_rows = state.shape[1:] == self.shape[1:] or state.shape[1:] == self.shape
        if state.ndim > 1 and not is_first_rows:
            return f"a board of shape {self.shape} is not the first rows of a {state.shape} state"
        return None


def declared(canonical: object) -> Symmetry | None:
    """The group behind a function that ``symmetry`` made, or ``None`` for anything else."""
    owner = getattr(canonical, "__self__", None)
    return owner if isinstance(owner, Symmetry) else None


def _checked_shape(shape: Any) -> tuple[int, ...]:
    sides = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    are_lengths = all(isinstance(side, int | np.integer) and side > 0 for side in sides)
    if not (are_lengths and 1 <= len(sides) <= 3 and math.prod(map(int, sides)) <= _MAX_CELLS):
        raise RulesError(
            "symmetry first takes the board's shape: a length, (rows, columns) or "
            f"(planes, rows, columns), of 1 to {_MAX_CELLS:,} cells"
        )
    return tuple(map(int, sides))


def turns_of(shape: tuple[int, ...]) -> dict[str, Callable[[Cells], Cells]]:
    """The mirrors and rotations that a board of this shape has, by name."""
    if len(shape) == 1:
        return {"left-right": _OF_ANY_BOARD["left-right"]}
    return _OF_ANY_BOARD | (_OF_A_SQUARE if shape[-2] == shape[-1] else {})


def _named(shape: tuple[int, ...], names: tuple[str, ...]) -> list[Callable[[Cells], Cells]]:
    possible = turns_of(shape)
    choices = [*possible, "all"]
    wrong = [name for name in names if not isinstance(name, str) or name not in choices]
    if wrong or not names:
        problem = f"has no symmetry {quoted(wrong[0])}" if wrong else "needs its symmetries named"
        raise RulesError(f"a board of shape {shape} {problem}; choose from {', '.join(choices)}")
    return [turn for name, turn in possible.items() if name in names or "all" in names]


def _group(generators: list[Permutation]) -> list[Permutation]:
    """Every permutation that these combine to make."""
    found = [tuple(range(len(generators[0])))]
    for known in found:  # The list grows as it is read.
        for generator in generators:
            if (product := tuple(known[cell] for cell in generator)) not in found:
                found.append(product)
    return found


def _as_swaps(sources: list[int]) -> list[int]:
    """What to swap each cell with, in order, to permute a board with no second copy."""
    partners: list[int] = []
    for cell, source in enumerate(sources):
        while source < cell:  # An earlier swap has moved it on.
            source = partners[source]
        partners.append(source)
    return partners
