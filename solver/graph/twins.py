"""Confirming ``canonical`` and ``swap_players``, since merging twins believes them.

A position must *play like* its normal form. If the game is over, both give the mover the same
score. Otherwise their moves lead to the same normal forms, and pass the turn alike. Where that
holds of every reachable position, merging is a *bisimulation*, and so changes no value.
"""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from games.base.catalog import is_built_in
from games.base.contract import Game, State, compares_in_part
from games.base.errors import RulesError
from games.base.position import Position
from games.base.symmetry import declared
from solver.graph.packing import CANONICAL, SWAP_PLAYERS, SYMMETRIES, Packing, Symmetries
from solver.graph.position_sets import Batch, PositionSet, breadth_first
from solver.graph.state_space import Expansion, Rows, StateSpace, rows_of
from solver.jit.records import Words

_FEW_MOVES = 400_000  # A game with no more is tested at every position.
_TESTED_SHARE = 1 / 2048  # Of the positions that a larger one expands, which costs about 2%.


class FalseTwin(RulesError):
    """A position does not play like its normal form."""


class Folding(NamedTuple):
    """The symmetries to merge twins by, and those of them that were only tested on samples."""

    symmetries: Symmetries
    trusted: Symmetries


def symmetries_of(space: StateSpace) -> Symmetries:
    """Expected scores are the first player's, so with chance the players are not exchanged."""
    names = [CANONICAL] if space.has_chance else SYMMETRIES
    return tuple(name for name in names if getattr(space.game, name))


def confirmed_folding(space: StateSpace, roots: State) -> Folding:
    """A ``canonical`` need only keep values, so one that fails the test is left out."""
    game, names = space.game, [*symmetries_of(space)]
    if compares_in_part(game):  # Whether a win may repeat is then decided from whole states.
        return Folding((), ())
    if game.banked and not declared(game.canonical):  # It may leave out what is banked.
        names = [name for name in names if name != CANONICAL]
    if not names or is_built_in(game):
        return Folding((*names,), ())

    rows, is_all = TwinAudit(space).new_positions(roots)

    def first_false(*symmetries: str) -> State | None:
        packing = Packing.of(game, rows["state"], symmetries, space.has_chance)
        return _first_false(space, packing, rows)

    if CANONICAL in names and (state := first_false(CANONICAL)) is not None:
        names.remove(CANONICAL)
        notice = f"{_in_words(game, [CANONICAL], state)}. Solving without it"
        warnings.warn(notice, RuntimeWarning, stacklevel=1)
    if SWAP_PLAYERS in names and (state := first_false(*names)) is not None:
        raise FalseTwin(_in_words(game, [SWAP_PLAYERS], state))
    return Folding((*names,), () if is_all else (*names,))


class TwinAudit:
    """Tests a small game at every position. It keeps those that have passed."""

    def __init__(self, space: StateSpace) -> None:
        self._space = space
        self._passed: PositionSet | None = None

    def new_positions(self, roots: State) -> tuple[Rows, bool]:
        """All that these lead to, or else the nearest and those of random play. It says which."""
        space, first, moves = self._space, len(self._passed or ()), 0
        found, self._passed = self._passed or PositionSet.of(space, roots), None
        found.add_states(roots)
        rows = [rows_of(space.game, roots)[:0]]
        for batch in (
            batch for each in breadth_first(found, first=first) for batch in each.batches
        ):
            if (moves := moves + len(batch.children)) > _FEW_MOVES:
                return np.concatenate([*rows[:16], *space.random_play(roots)]), False
            rows.append(found.rows(batch.rows))
        self._passed = None if space.watch.stopped else found
        return np.concatenate(rows), not space.watch.stopped

    def trusted_from(self, roots: State, packings: Iterable[Packing]) -> Symmetries | None:
        """What values from these roots would rest on, or ``None`` if that is false."""
        rows, is_all = self.new_positions(roots)
        if len(rows) and any(
            _first_false(self._space, each, rows) is not None for each in packings
        ):
            self._passed = None
            return None
        return () if is_all else symmetries_of(self._space)


class Spotter:
    """Tests a sample of the twins that a job really merges, as it goes on."""

    def __init__(self, folding: Folding) -> None:
        self._trusted, self._due = folding.trusted, 0.0

    def watch_over(self, positions: PositionSet, batch: Batch) -> None:
        self._due += len(batch.moves.degrees) * _TESTED_SHARE
        if not self._trusted or self._due < 256:
            return
        space, keys = positions.space, positions.members.keys(batch.rows)
        parents = space.unpack(positions.packing, keys[:: max(1, len(keys) // int(self._due))])
        self._due, children = 0, space.successors(parents).children
        if (state := _first_false(space, positions.packing, children)) is not None:
            raise FalseTwin(_in_words(space.game, self._trusted, state))


def _in_words(game: Game, hooks: Symmetries | list[str], state: State) -> str:
    return (
        f"{game.name}: what {' or '.join(hooks)} says is false: a position and its twin do not "
        f'play alike. The position is "{Position(game, state)}"'
    )


def _first_false(space: StateSpace, packing: Packing, rows: Rows) -> State | None:
    """A state that does not play like its normal form."""
    while not space.watch.stopped:
        packed = space.pack(packing, rows)
        if not packed.fits.all():
            packing = packing.covering(packed.forms["state"])
            continue
        own, twins = space.expand(packing, rows), space.expand(packing, packed.keys)
        if len(misfits := np.concatenate([own.misfits, twins.misfits])):
            packing = packing.covering(misfits["state"])
        elif not space.watch.stopped:
            first, second = _facts(own), _facts(twins)
            size = min(len(first), len(second))
            wrong = np.flatnonzero((first[:size] != second[:size]).any(axis=1))
            if not len(wrong) and len(first) == len(second):
                break
            at = wrong[0] if len(wrong) else size - 1
            state: State = rows["state"][min(first[at, 0], second[at, 0])]
            return state
    return None


def _facts(moves: Expansion) -> Words:
    """Sorted rows that say how some positions play, each starting with its position's number."""
    count, has_dice = len(moves.degrees), len(moves.weights) > 0
    parents = np.repeat(np.arange(count), moves.degrees)
    weights = moves.weights if has_dice else np.zeros_like(parents)
    by_move = np.column_stack([parents, moves.passes, weights, moves.children])
    by_position = np.zeros((count, by_move.shape[1]), np.int64)
    # Expected scores are the first player's, so there a twin must keep the mover.
    kinds = -1 - moves.movers.astype(np.int64) * has_dice
    by_position[:, :3] = np.column_stack([np.arange(count), kinds, moves.scores])
    facts = np.vstack([by_position, by_move])
    facts = facts[np.lexsort(facts.T[::-1])]
    # Two moves to one position are as good as one, but two outcomes of chance are not.
    is_repeat = np.r_[False, (facts[1:] == facts[:-1]).all(axis=1)][: len(facts)]
    distinct: Words = facts[~is_repeat | (facts[:, 2] != 0)]
    return distinct
