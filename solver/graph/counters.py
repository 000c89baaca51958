"""Testing that a game's ``counters`` are no part of its positions.

Counting and retrograde analysis set them to zero. That is sound only if the game then plays the
same, except that ``is_drawn`` may end it sooner. An audit proves so for one root: it visits every
state that play can reach, with its true counters, and compares it with its zeroed twin.
"""

from typing import NamedTuple

import numba
import numpy as np

from games.base.contract import Game, State
from games.base.errors import RulesError
from games.base.position import Position
from solver.binding.binding import Binding
from solver.core import rules
from solver.core.nodes import finish
from solver.core.workspace import Workspace
from solver.graph.packing import Packing
from solver.graph.position_sets import PositionSet, breadth_first
from solver.graph.state_space import Rows, StateSpace, rows_of
from solver.jit.intrinsics import copy_state
from solver.jit.records import Words
from solver.support.watch import COMPILING, Watch

_SAME, _DRAWN, _PLAYER, _MOVES, _SCORE, _PLAY, _IS_DRAWN = range(7)
_CULPRITS = {
    _PLAYER: "player",
    _MOVES: "moves",
    _SCORE: "score",
    _PLAY: "play",
    _IS_DRAWN: "is_drawn",
}


class Misuse(NamedTuple):
    """The function that behaves differently once the counters are zeroed, and at which row."""

    row: int
    function: str

    @property
    def message(self) -> str:
        if self.function == "is_drawn":
            cause = "is_drawn is true with the counters at 0 but not here, so they do not count up"
        else:
            cause = f"{self.function} depends on the counters, which only is_drawn may do"
        return f"{cause}; set counters=0 to make them part of the position"


class CounterAudit:
    """One game's compiled comparison, and the states that have passed it."""

    def __init__(self, game: Game, watch: Watch) -> None:
        with watch.doing(COMPILING):
            self._space = space = StateSpace(game, watch, keeps_counters=True)
            self._compare = Binding(game).compile(_compare, space.rows_type, numba.int64[::1])
        self._game = game
        self._passed: PositionSet | None = None
        self._has_met_a_draw = False

    def obey(self, watch: Watch) -> None:
        self._space.watch = watch

    def require_sound(self, root: State, depth: int | None = None) -> PositionSet:
        """Raise a ``RulesError`` at any misuse within reach. Returns the states that passed."""
        seen, self._passed = self._passed or self._new_set(root), None
        is_whole, has_draw = self._walk(
            root, self._game.max_plies if depth is None else depth, seen
        )
        self._has_met_a_draw |= has_draw
        if is_whole:  # All that these lead to has passed too, so a later root may stop at them.
            self._passed = seen
        return seen

    def can_draw_within(self, root: State, plies: int | None) -> bool:
        """Whether counters draw any line from a sound root within ``plies``, or else ever."""
        if not self._has_met_a_draw:
            return False
        depth = self._game.max_plies if plies is None else plies
        return self._walk(root, depth, self._new_set(root))[1]

    def misuse_among(self, states: State) -> Misuse | None:
        return _first_misuse(self._verdicts(rows_of(self._game, states)))

    def _new_set(self, root: State) -> PositionSet:
        return PositionSet(self._space, Packing.of(self._game, root))

    def _walk(self, root: State, depth: int, seen: PositionSet) -> tuple[bool, bool]:
        """Audit all in reach. Returns whether it ran out of states, and whether any is drawn."""
        first, plies, has_draw = len(seen), 0, False
        seen.add_states(root)
        for layer in breadth_first(seen, depth, first=first):
            plies += 1
            for batch in layer.batches:
                has_draw |= self._has_draw(seen.rows(batch.rows))
        return plies <= depth and not self._space.watch.stopped, has_draw

    def _has_draw(self, rows: Rows) -> bool:
        verdicts = self._verdicts(rows)
        if misuse := _first_misuse(verdicts):
            position = Position(self._game, rows["state"][misuse.row])
            raise RulesError(f'{self._game.name}: {misuse.message}. The position is "{position}"')
        return _DRAWN in verdicts

    def _verdicts(self, rows: Rows) -> Words:
        verdicts = np.empty(len(rows), np.int64)
        with self._space.workspace() as work:
            self._compare(work, rows, verdicts)
        return verdicts


def _first_misuse(verdicts: Words) -> Misuse | None:
    rows = np.flatnonzero(verdicts > _DRAWN)
    return Misuse(int(rows[0]), _CULPRITS[verdicts[rows[0]]]) if len(rows) else None


def _compare(work: Workspace, rows: Rows, verdicts: Words) -> None:
    state, twin = work.tree[0, 0].state, work.scratch.state
    for row in range(len(rows)):
        copy_state(state, rows[row].state, rules.STATE_WORDS)
        copy_state(twin, state, rules.STATE_WORDS)
        rules.zero_counters(twin)
        verdicts[row] = _verdict(work, state, twin)
    finish(work, 0)


def _verdict(work: Workspace, state: State, twin: State) -> int:
    if rules.player(state) != rules.player(twin):
        return _PLAYER
    moves, twins_moves = work.moves[0], work.moves[1]
    count = rules.moves(state, moves)
    if count != rules.moves(twin, twins_moves):
        return _MOVES
    if count == 0:
        return _SAME if rules.score(state) == rules.score(twin) else _SCORE
    if rules.is_drawn(state):
        return _SAME if rules.is_drawn(twin) else _DRAWN
    if rules.is_drawn(twin):
        return _IS_DRAWN

    child, twins_child = work.tree[1, 0].state, work.tree[2, 0].state
    for slot in range(min(count, rules.MAX_MOVES)):
        if moves[slot] != twins_moves[slot]:
            return _MOVES
        rules.successor(state, moves[slot], child)
        rules.successor(twin, moves[slot], twins_child)
        if not rules.is_same_position(child, twins_child):
            return _PLAY
    return _SAME
