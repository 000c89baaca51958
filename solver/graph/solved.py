"""What every table of solved positions has: parts that hold keys and values, and a look-up."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from games.base.catalog import is_built_in
from games.base.contract import Game, State
from games.base.position import Position
from solver.graph.key_tables import KeyTable
from solver.graph.packing import Keys, Packing, Symmetries
from solver.graph.position_sets import batches
from solver.graph.state_space import Rows, StateSpace, Successors, rows_of
from solver.graph.twins import Folding, TwinAudit
from solver.jit.records import Words
from solver.results import Result


@dataclass(frozen=True, kw_only=True)
class Part:
    """Positions that were solved together. Their children are in it, or in the parts before it."""

    packing: Packing
    table: KeyTable
    trusted: Symmetries = ()
    palette: Words = field(default_factory=lambda: np.zeros(0, np.int64))
    """Unless it is empty, the table has only a value's place in this."""
    tally: tuple[int, ...] = ()
    """The first player's wins, the second's, the draws, and the most plies. Empty with chance."""
    layer: tuple[Any, ...] = ()
    """If it is one ply of a larger solve: a name for the root, and the ply."""

    def values(self, rows: Sequence[int] | Words) -> NDArray[Any]:
        stored = self.table.values(rows)
        return self.palette[stored] if len(self.palette) else stored


class Found(NamedTuple):
    parts: Words
    """Which has each position, or -1 if none does."""
    values: NDArray[Any]
    movers: NDArray[np.int8]

    @property
    def is_whole(self) -> bool:
        return bool((self.parts >= 0).all())


class SolvedPositions:
    """A subclass says what its values are, how they are found, and what they mean."""

    KIND: ClassVar[str]
    """Its name in a file's header."""
    VALUE: ClassVar[np.dtype[Any]]

    def __init__(self, game: Game, parts: Sequence[Part], space: StateSpace | None = None) -> None:
        self.game, self.parts, self._space = game, [*parts], space
        self._likeliest = len(parts) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game, self.parts)

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __len__(self) -> int:
        return sum(len(part.table) for part in self.parts)

    @cached_property
    def space(self) -> StateSpace:
        return self._space or StateSpace(self.game)

    @property
    def trusted(self) -> Symmetries:
        return (*dict.fromkeys(name for part in self.parts for name in part.trusted),)

    def trusted_from(self, states: State) -> Symmetries | None:
        """What these positions' values rest on, or ``None`` if they are not their twins' values.

        Confirming a symmetry from one root says nothing of the twins that it does not lead to.
        """
        packings = {part.packing for part in self.parts if part.packing.symmetries}
        if self.trusted or not packings or self._audit_of_twins is None:
            return self.trusted
        return self._audit_of_twins.trusted_from(states, packings)

    @cached_property
    def _audit_of_twins(self) -> TwinAudit | None:
        return None if is_built_in(self.game) else TwinAudit(self.space)

    def pieces(self, most: int | None = None) -> Iterator[tuple[Part, range]]:
        """Every row of every part, or else about so many. Being hashed, those are a fair sample."""
        stride = 1 if most is None else max(1, -(-len(self) // most))
        for part in self.parts:
            for rows in batches(0, -(-len(part.table) // stride)):
                yield part, range(rows.start * stride, rows.stop * stride, stride)

    def states(self) -> State:
        """Of twins, only the normal form."""
        return np.concatenate([self.states_at(*piece) for piece in self.pieces()])

    def states_at(self, part: Part, rows: Sequence[int]) -> State:
        states: State = self.space.unpack(part.packing, part.table.keys(rows))["state"]
        return states

    def has(self, position: Position) -> bool:
        return self.look_up(position.state).is_whole

    def look_up(self, states: State) -> Found:
        """One state, or an array of them. Their counters are ignored."""
        rows = rows_of(self.game, states)
        return self._look_up(len(rows), lambda left: rows[left])

    def look_up_keys(self, packing: Packing, keys: Keys) -> Found:
        """The ``movers`` are not found."""
        return self._look_up(
            len(keys), lambda left: self.space.unpack(packing, keys[left]), {packing: keys}
        )

    def _look_up(
        self,
        count: int,
        rows_at: Callable[[Words], Rows],
        packed: dict[Packing, Keys] | None = None,
    ) -> Found:
        found = Found(np.full(count, -1), np.zeros(count, self.VALUE), np.zeros(count, np.int8))
        # Play goes from one layer to the next, so start beside the part that last answered.
        order = sorted(range(len(self.parts)), key=lambda index: abs(index - self._likeliest + 0.1))
        left = np.arange(count)
        for index in order:
            if not len(left):
                break
            part = self.parts[index]
            if (keys := (packed or {}).get(part.packing)) is not None:
                rows = part.table.find(keys if len(left) == count else keys[left])
            else:
                keys, fits, found.movers[left], _ = self.space.pack(part.packing, rows_at(left))
                rows = np.where(fits, part.table.find(keys), -1)
            is_here = rows >= 0
            here = slice(None) if len(left) == count and is_here.all() else left[is_here]
            found.parts[here], found.values[here] = index, part.values(rows[is_here])
            left, self._likeliest = left[~is_here], index if is_here.any() else self._likeliest
        return found

    def move_scores(self, parents: Rows, moves: Successors) -> NDArray[Any] | None:
        """As ``scores_of``, for each move of some positions. ``None`` if a child is absent."""
        children = self.look_up(moves.children["state"])
        return self.scores_of(children) if children.is_whole else None

    # What a subclass provides.

    @classmethod
    def folding_from(cls, root: Position, space: StateSpace) -> Folding:
        """How twins may be merged from a root. It raises if the root cannot be solved at all."""
        raise NotImplementedError

    @classmethod
    def solved_from(
        cls,
        root: Position,
        space: StateSpace,
        folding: Folding,
        old: Self | None = None,
    ) -> Self | None:
        """All that a root leads to, in one more part than ``old`` has. ``None`` after a stop."""
        raise NotImplementedError

    @classmethod
    def part_of_columns(cls, space: StateSpace, rows: Rows, columns: Sequence[Any]) -> Part:
        """From a file in format 1."""
        raise NotImplementedError

    def confirm(self, space: StateSpace, most: int | None) -> int | None:
        """Check up to so many entries, and count them. ``None`` if any is wrong."""
        raise NotImplementedError

    def answer(self, root: Position, all_moves: bool, is_brief: bool = False) -> Result | None:
        """``None`` if it cannot value the root. If it ``is_brief``, its line may be one move."""
        raise NotImplementedError

    def scores_of(self, found: Found) -> NDArray[Any]:
        """The first player's, in the units of ``Game.score``."""
        raise NotImplementedError

    def follows(self, position: Position, children: list[Position]) -> tuple[bool, int | None]:
        """Whether its entry follows from its children's, and which is best if a player moves."""
        raise NotImplementedError

    def points_of(self, found: Found) -> NDArray[Any]:
        """As ``Solution.scores``."""
        raise NotImplementedError

    def plies_of(self, found: Found) -> NDArray[np.int32]:
        """As ``Solution.plies``."""
        raise NotImplementedError


def states_of(*positions: Position) -> State:
    return np.array([position.state for position in positions])


def is_new(old: SolvedPositions | None, packing: Packing, keys: Keys) -> Any:
    """An index that selects the keys which an old table lacks, or has without the same twins."""
    if not old:
        return slice(None)
    alike = [part for part in old.parts if part.packing.symmetries == packing.symmetries]
    return type(old)(old.game, alike, old.space).look_up_keys(packing, keys).parts < 0
