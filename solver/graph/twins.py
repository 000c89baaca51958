"""Confirming ``canonical`` and ``swap_players``, since merging twins believes them.

A position must *play like* its normal form. If the game is over, both give the mover the same
score. Otherwise their moves lead to the same normal forms, and pass the turn alike. Where that
holds of every reachable position, merging is a *bisimulation*, and so changes no value.
"""

import dataclasses
import warnings
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from games.base.catalog import is_built_in
from games.base.contract import Game, State, compares_in_part, may_drop_lead
from games.base.errors import RulesError
from games.base.position import Position
from solver.graph.packing import CANONICAL, SWAP_PLAYERS, SYMMETRIES, Packing, Symmetries
from solver.graph.position_sets import Batch, PositionSet, breadth_first
from solver.graph.state_space import Expansion, Rows, StateSpace, rows_of
from solver.jit.records import Words

_FEW_MOVES = 400_000  # A game with no more is tested at every position.
_TESTED_SHARE = 1 / 2048  # Of the positions that a larger one expands, which costs about 2%.
_TESTED_AT_ONCE, _NEAREST_BATCHES = 256, 16


class FalseTwin(RulesError):
    """A position does not play like its normal form."""


class Folding(NamedTuple):
    """How a job is to merge twins."""

    packing: Packing
    """The one to start with. If every position was tested, it was with this, and all fit."""
    trusted: Symmetries
    """The symmetries that were only tested on samples."""


class Refold(Exception):
    """A ``canonical`` has failed during a job, which is to start again with this folding."""

    def __init__(self, folding: Folding) -> None:
        self.folding = folding


def symmetries_of(game: Game) -> Symmetries:
    return tuple(name for name in SYMMETRIES if getattr(game, name))


def confirmed_folding(
    space: StateSpace, roots: State, wanted: Symmetries = SYMMETRIES, calls_canonical: bool = False
) -> Folding:
    """Those of the ``wanted`` symmetries that the game has and that hold."""
    game, names = space.game, [name for name in symmetries_of(space.game) if name in wanted]
    if compares_in_part(game):  # Whether a win may repeat is then decided from whole states.
        names = []
    if may_drop_lead(game) and not space.has_rounds:
        names = [name for name in names if name != CANONICAL]
    if not names or is_built_in(game):
        return Folding(Packing.of(game, space.random_play(roots), (*names,), calls_canonical), ())

    rows, is_all = TwinAudit(space).new_positions(roots)
    met = np.concatenate([rows["state"], rows_of(game, roots)["state"]])
    folding = Folding(
        Packing.of(game, met, (*names,), calls_canonical), () if is_all else (*names,)
    )
    try:
        return folding._replace(packing=_tested(space, folding, rows))
    except Refold as instead:
        return instead.folding._replace(packing=_tested(space, instead.folding, rows))


def _tested(space: StateSpace, folding: Folding, rows: Rows) -> Packing:
    """The packing, widened to hold these and their children. It raises if any fails the test.

    A ``canonical`` need only keep values, so it is not refused but left out.
    """
    state, packing = _first_false(space, folding.packing, rows)
    if state is None:
        return packing
    alone = dataclasses.replace(packing, symmetries=(CANONICAL,))
    if CANONICAL in packing.symmetries and (own := _first_false(space, alone, rows)[0]) is not None:
        notice = f"{_in_words(space.game, CANONICAL, own)}. Solving without it"
        warnings.warn(notice, RuntimeWarning, stacklevel=1)
        rest = tuple(name for name in packing.symmetries if name != CANONICAL)
        bare = dataclasses.replace(packing, symmetries=rest, twins=packing.twins[:1])
        raise Refold(Folding(bare, rest if folding.trusted else ()))
    if space.watch.stopped:  # Which of the two is false is not known.
        return packing
    raise FalseTwin(_in_words(space.game, SWAP_PLAYERS, state))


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
        met = [rows_of(space.game, roots)["state"][:0]]
        for layer in breadth_first(found, first=first):
            for batch in layer.batches:
                if (moves := moves + len(batch.children)) > _FEW_MOVES:
                    sample = np.concatenate([*met[:_NEAREST_BATCHES], space.random_play(roots)])
                    return rows_of(space.game, sample), False
                met.append(found.rows(batch.rows)["state"])
        self._passed = None if space.watch.stopped else found
        return rows_of(space.game, np.concatenate(met)), not space.watch.stopped

    def trusted_from(self, roots: State, packings: Collection[Packing]) -> Symmetries | None:
        """What values from these roots would rest on, or ``None`` if that is false."""
        rows, is_all = self.new_positions(roots)
        for packing in packings:
            state, tested = _first_false(self._space, packing, rows)
            is_all &= tested == packing  # Under another, some other twin may be the normal form.
            if state is not None or not is_all:
                self._passed = None
            if state is not None:
                return None
        return () if is_all else max((each.symmetries for each in packings), key=len)


class Spotter:
    """Tests a sample of the twins that a job really merges, as it goes on."""

    def __init__(self, trusted: Symmetries) -> None:
        self._trusted, self._due = trusted, 0.0

    def watch_over(self, positions: PositionSet, batch: Batch) -> None:
        """It may raise ``Refold``."""
        self._due += len(batch.rows) * _TESTED_SHARE
        if not self._trusted or self._due < _TESTED_AT_ONCE:
            return
        space, keys = positions.space, positions.members.keys(batch.rows)
        parents = space.unpack(positions.packing, keys[:: max(1, len(keys) // int(self._due))])
        self._due, folding = 0, Folding(positions.packing, self._trusted)
        _tested(space, folding, space.successors(parents).children)


def _in_words(game: Game, hook: str, state: State) -> str:
    return (
        f"{game.name}: what {hook} says is false: a position and its twin do not play alike. "
        f'The position is "{Position(game, state)}"'
    )


def _first_false(space: StateSpace, packing: Packing, rows: Rows) -> tuple[State | None, Packing]:
    """Any state that does not play like its normal form, and the packing that it took to tell."""
    while len(rows) and packing.symmetries and not space.watch.stopped:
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
            return rows["state"][min(first[at, 0], second[at, 0])], packing
    return None, packing


def _facts(moves: Expansion) -> Words:
    """Sorted rows that say how some positions play, each starting with its position's number."""
    count, has_dice = len(moves.degrees), len(moves.weights) > 0
    parents = np.repeat(np.arange(count), moves.degrees)
    weights = moves.weights if has_dice else np.zeros_like(parents)
    by_move = np.column_stack([parents, moves.passes, weights, moves.children])
    if len(moves.gains):  # A matrix is more than the set of its cells, so the order counts too.
        slots = np.arange(len(parents)) - (np.cumsum(moves.degrees) - moves.degrees)[parents]
        by_move = np.column_stack([by_move, moves.gains, slots])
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
