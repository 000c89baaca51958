"""The solution table of a game with simultaneous moves, and its mixed strategies.

It holds no position half-way through a round, and no mix: a round's matrix is solved again when it
is asked for. A stored value leaves out what is ``banked``, so ``canonical`` may leave that out too.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.contract import SECOND, State
from games.base.position import Position, cells_of, replies_to
from games.base.symmetry import declared
from solver.graph.components import EPSILON, Floats
from solver.graph.expectation import TOLERANCE
from solver.graph.expectation_table import ExpectationTable, value_between
from solver.graph.matrices import Mixes, mixes_of
from solver.graph.packing import CANONICAL, Packing
from solver.graph.solved import Found, states_of
from solver.graph.state_space import Rows, StateSpace, Successors, rows_of
from solver.graph.twins import Folding, confirmed_folding
from solver.jit.records import Words
from solver.results import Result


class Choice(NamedTuple):
    """One player's side of a round. Values are theirs, in the units of ``Game.score``."""

    moves: Words
    mix: Floats
    lower: float
    upper: float
    by_move: Floats
    """Two rows: bounds on what each move gets against the opponent's mix."""


class EquilibriumTable(ExpectationTable):
    @classmethod
    def _folding(cls, space: StateSpace, roots: State) -> Folding:
        """Twins must list their moves alike, which those of a board's symmetry do not."""
        wanted = () if declared(space.game.canonical) else (CANONICAL,)
        return confirmed_folding(space, roots, wanted, calls_canonical=True)

    def look_up(self, states: State) -> Found:
        """With what is banked added back."""
        found, most = super().look_up(states), self.game.max_score
        leads = self.space.leads(rows_of(self.game, states))
        for name, outwards in (("lower", -np.inf), ("upper", np.inf)):
            stored, total = found.values[name], found.values[name] + leads
            is_exact = (total - leads == stored) & (total - stored == leads)
            found.values[name] = np.where(is_exact, total, np.nextafter(total, outwards))
            found.values[name] = found.values[name].clip(-most, most)
        return found

    def _slot_in(self, position: Position, packing: Packing, slot: int) -> int | None:
        return slot

    # Rounds.

    def _rounds(self, states: State) -> Iterator[tuple[Choice, Choice] | None]:
        """For each simultaneous position, the mover's side and the opponent's, if it is held."""
        first = self.space.all_successors(rows_of(self.game, states))
        second = self.space.all_successors(first.children)
        found, ends = self.look_up(second.children["state"]), np.r_[0, np.cumsum(second.degrees)]
        rows = np.r_[0, np.cumsum(first.degrees)]
        for state, start, stop in zip(states, rows, rows[1:], strict=False):
            cells: Words = np.arange(ends[start], ends[stop])
            if (found.parts[cells] < 0).any():
                yield None
                continue
            # Each row may list the replies in its own order.
            cells = cells.reshape(stop - start, -1)
            cells = np.take_along_axis(cells, second.moves[cells].argsort(axis=1), axis=1)
            bounds = _seen_by(Position(self.game, state).player, found.values[cells])
            mixes = mixes_of(*bounds)
            yield _sides(mixes, bounds, first.moves[start:stop], second.moves[cells[0]])

    def bounds_so_far(self, root: Position) -> Result | None:
        """Half-way through a round, the answer makes no use of what the mover has chosen."""
        if not (start := root.hidden_from or root).is_simultaneous:
            return super().bounds_so_far(root)
        trusted = self.trusted_from(start.state) if self.has(start) else None
        if trusted is None or not (sides := next(self._rounds(states_of(start)))):
            return None
        names = start.moves, replies_to(start)
        mixes = [_by_name(*pair, pair[1].mix) for pair in zip(names, sides, strict=True)]
        own, scale = int(start is not root), self.game.score_scale
        lower, upper = sides[own].lower / scale, sides[own].upper / scale
        sure = [name for name, chance in mixes[own].items() if chance == 1]
        by_move = _by_name(names[own], sides[own], self._values_of(sides[own]) / scale)
        return self._result(
            root,
            lower,
            upper,
            (*sure,),
            moves={name: worth for name, worth in by_move.items() if not np.isnan(worth)},
            strategies=(mixes[start.player], mixes[1 - start.player]),
            trusted=trusted,
        )

    def _values_of(self, choice: Choice) -> Floats:
        """Each move's, or not a number where its bounds have not met."""
        scale = self.game.score_scale
        points = [value_between(self.game, *each) for each in (choice.by_move.T / scale).tolist()]
        return np.array(points, np.float64) * scale

    def move_scores(self, parents: Rows, moves: Successors) -> NDArray[Any] | None:
        states, is_round = parents["state"], np.zeros(len(parents), bool)
        is_round[:] = [Position(self.game, state).is_simultaneous for state in states]
        in_round, scores = np.repeat(is_round, moves.degrees), np.empty(len(moves.moves))
        others = super().move_scores(parents, moves._replace(children=moves.children[~in_round]))
        rounds = [*self._rounds(states[is_round])]
        if others is None or not all(rounds):
            return None
        sides = (1 - 2 * Position(self.game, state).player for state in states[is_round])
        mixed = [side * self._values_of(each[0]) for side, each in zip(sides, rounds) if each]  # noqa: B905
        scores[~in_round], scores[in_round] = others, np.concatenate([*mixed, []])
        return scores

    def follows(self, position: Position, children: list[Position]) -> tuple[bool, int | None]:
        if not children or not position.is_simultaneous:
            return super().follows(position, children)
        cells = chain.from_iterable(cells_of(position))
        found, side = self.look_up(states_of(position, *cells)), position.player
        lower, upper = _seen_by(side, found.values[0])
        mixes = mixes_of(*_seen_by(side, found.values[1:].reshape(len(children), -1)))
        error = TOLERANCE * self.game.max_score
        return (
            found.is_whole and lower <= mixes.lower + error and upper >= mixes.upper - error,
            None,
        )


def _seen_by(player: int, entries: Any) -> tuple[Any, Any]:
    lower, upper = entries["lower"], entries["upper"]
    return (0 - upper, 0 - lower) if player == SECOND else (lower, upper)


def _sides(mixes: Mixes, bounds: Any, moves: Words, replies: Words) -> tuple[Choice, Choice]:
    cells = np.array(bounds)
    error = (sum(cells.shape) + 1) * EPSILON * abs(cells).max() * np.array([[-1], [1]])
    by_move, by_reply = cells @ mixes.columns + error, (0 - mixes.rows @ cells)[::-1] + error
    return (
        Choice(moves, mixes.rows, mixes.lower, mixes.upper, by_move),
        Choice(replies, mixes.columns, 0 - mixes.upper, 0 - mixes.lower, by_reply),
    )


def _by_name(names: dict[str, int], choice: Choice, numbers: Floats) -> dict[str, float]:
    by_move = dict(zip(choice.moves.tolist(), numbers.tolist(), strict=True))
    return {name: by_move[move] for name, move in names.items()}
