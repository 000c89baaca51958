"""The table that retrograde analysis fills, and probing it for a result."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from games.base.bits import shift_right, word
from games.base.contract import SECOND, Game, State, compared_size, compares_in_part, in_points
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position
from games.base.text import big_number
from solver.binding.check.checks import has_unproven_counters
from solver.core import rules
from solver.core.repetition import are_identical
from solver.core.values import SPREAD
from solver.graph.counters import CounterAudit
from solver.graph.position_sets import Rows, is_vast, row_type
from solver.graph.retrograde import ENDLESS, Analysis, Integers, analyse
from solver.graph.solved import SolvedPositions
from solver.jit.intrinsics import exact_word, state_word
from solver.jit.records import Words
from solver.results import Result, outcome_of
from solver.support.watch import ANALYSING, Watch

_TOP_BIT = word(1 << 63)

Outcome = tuple[int, int]
"""A value for the player to move, and its distance."""


class Outcomes(NamedTuple):
    """A solution table as compiled code probes it."""

    hashes: Words
    """With the top bit flipped, so that they are in order as signed words."""
    rows: Rows
    scores: Integers
    plies: Integers


class SolutionTable(SolvedPositions):
    """Positions with their values. A ``Solution`` shows one to users, and a file can hold one.

    The values were found with no history and with the move counters at 0. So most of this class
    decides whether a draw rule could change the value of the position that is asked about.
    """

    KIND, COLUMNS, TYPES = "solution", Analysis, (np.int32, np.int32)
    analysis: Analysis

    @classmethod
    def solved_from(cls, root: Position, watch: Watch) -> Self | None:
        """It is refused where it is hopeless, or would be unsound."""
        game = root.game
        if is_vast(root):
            bound = big_number(game.position_bound or 0)
            raise LimitError(f"{game.name} may have {bound} positions; start from a later one")
        with watch.doing(ANALYSING):
            if has_unproven_counters(game):
                CounterAudit(game, watch).require_sound(root.state)
            analysis = analyse(game, root.state, watch)
        if analysis and _wins_may_repeat(game, analysis):
            raise InputError(
                f"{game.name}: three won positions match in the numbers that its repetition has "
                "compared, so their values may depend on history; use solve"
            )
        return cls.of(game, analysis) if analysis else None

    def is_right(self, watch: Watch) -> bool:
        again = analyse(self.game, self.analysis.rows["state"], watch)
        return again is None or all(map(np.array_equal, again, self.analysis))

    def follows(self, row: int, position: Position, children: list[int]) -> tuple[bool, int | None]:
        """The best score comes first. Then the winner hurries, and the loser delays."""
        scores, plies = self.analysis.scores, self.analysis.plies
        if not children:
            score = position.score
            return scores[row] == score and plies[row] == (0 if score else ENDLESS), None

        def merit(child: int) -> tuple[int, int]:
            value = int(scores[child]) * (-1 if position.player == SECOND else 1)
            return value, -np.sign(value) * plies[child]

        best = max(children, key=merit)
        distance = plies[best] + 1 if scores[best] else ENDLESS
        return scores[row] == scores[best] and plies[row] == distance, best

    def scores_at(self, rows: Words) -> NDArray[Any]:
        return self.analysis.scores[rows]

    def scores(self) -> NDArray[Any]:
        scores, scale = self.analysis.scores, self.game.score_scale
        return scores if scale == 1 else scores / scale

    def plies(self) -> Integers:
        return self.analysis.plies

    def outcomes(self) -> Outcomes:
        return Outcomes(self.hashes.view(np.int64) ^ _TOP_BIT, *self.analysis)

    def answer(self, root: Position, all_moves: bool) -> Result | None:
        """``None`` if the root is absent, or its history or counters might change its value."""
        start = time.perf_counter()
        if (found := self.outcome(root, Watch())) is None:
            return None
        (value, plies), names = found, [] if root.is_over or not all_moves else [*root.moves]
        outcomes = {name: _after(root, name, self._value) for name in names}
        if None in outcomes.values():
            return None
        line, points = self.principal_variation(root), in_points(self.game, value)
        ends = {name: end for name, end in outcomes.items() if end}
        distances = {name: 1 + end[1] if end[0] else None for name, end in ends.items()}
        return Result(
            position=root,
            value=points,
            lower=points,
            upper=points,
            exact=True,
            outcome=outcome_of(value, value),
            best_move=line[0] if line else None,
            line=line,
            moves={name: in_points(self.game, end[0]) for name, end in ends.items()},
            move_plies=distances if self.game.is_win_loss else {},
            plies=plies if value and self.game.is_win_loss else None,
            seconds=time.perf_counter() - start,
        )

    def outcome(self, root: Position, watch: Watch) -> Outcome | None:
        """As ``answer``, without the moves. ``None`` too if the watch stops a test of counters."""
        if self.row_of(root) is None:
            return None
        if self._audit:
            self._audit.watch = watch
        found = self._value(root) if self._has_sound_counters(root) else None
        return None if watch.stopped else found

    def principal_variation(self, position: Position) -> tuple[str, ...]:
        """Best play, to the end or until a draw starts going round.

        The caller has shown that no draw rule changes the root's value, so none cuts a win short.
        """
        line, seen = [], set[int | None]()
        while not position.is_over and (row := self.row_of(position)) not in seen:
            seen.add(row)
            value, plies = self._stored(position) or (0, ENDLESS)
            wanted = value, plies - 1 if value else ENDLESS
            line.append(
                next(n for n in position.moves if _after(position, n, self._stored) == wanted)
            )
            position = position.play(line[-1])
        return tuple(line)

    def _stored(self, position: Position) -> Outcome | None:
        """As the analysis found it, with no counters and no history."""
        if (row := self.row_of(position)) is None:
            return None
        score, plies = int(self.analysis.scores[row]), int(self.analysis.plies[row])
        return score * (1 - 2 * position.player), plies

    def _value(self, position: Position) -> Outcome | None:
        """The stored outcome, unless a draw rule might get in the way."""
        if (found := self._stored(position)) is None:
            return None
        if position.moves and position.is_over:
            return 0, ENDLESS
        value, plies = found
        if value and plies:  # A draw rule only ever brings a value nearer to 0.
            score = value * (1 - 2 * position.player)
            if self._could_run_out(position, plies) or self._could_repeat(position, score, plies):
                return None
        return found

    @cached_property
    def _audit(self) -> CounterAudit | None:
        return CounterAudit(self.game, Watch()) if has_unproven_counters(self.game) else None

    def _has_sound_counters(self, position: Position) -> bool:
        """Audit the counters from this root, since the analysis may never have met their values."""
        try:
            if self._audit:
                self._audit.require_sound(position.state)
        except (RulesError, LimitError):
            return False
        return True

    def _could_run_out(self, position: Position, plies: int) -> bool:
        """Whether the counters might draw a win before it ends."""
        game = self.game
        if self._audit and plies > game.max_plies:  # The audit goes no further.
            return True
        if not game.is_drawn or not game.counters:
            return False
        # With margins, the loser may prefer a longer line and a worse score.
        if self._audit:
            last_ply = plies - 1 if game.is_win_loss else None
            return self._audit.can_draw_within(position.state, last_ply)
        if not game.is_win_loss:
            return True
        latest = position.state.astype(np.int64)
        latest.reshape(-1)[-game.counters :] += plies - 1  # A built-in game's rise by one at most.
        state = latest.astype(position.state.dtype)
        with np.errstate(over="ignore"):
            return not np.array_equal(state, latest) or game.is_drawn(state)

    def _could_repeat(self, position: Position, score: int, plies: int) -> bool:
        """Whether a win might meet a third appearance.

        Whatever the loser does, each move leads to a larger win or to an equal and nearer one. So
        only such rows lie ahead, and none comes twice.
        """
        if self._is_ambiguous:
            return True
        size = compared_size(self.game)
        for state in position.history:
            rows = self._rows_like(state)
            gains = (self.analysis.scores[rows] - score) * np.sign(score)
            distances = self.analysis.plies[rows]
            is_ahead = (gains > 0) | (gains == 0) & (distances < plies)
            is_here = np.array_equal(state.flat[:size], position.state.flat[:size])
            if position.appearances(state) + is_here + is_ahead.sum() >= 3:
                return True
        return False

    @cached_property
    def _is_ambiguous(self) -> bool:
        return _wins_may_repeat(self.game, self.analysis)

    def _rows_like(self, state: State) -> Words:
        """The rows that would count as a repetition of a state."""
        if compares_in_part(self.game):
            wanted = state.ravel()[: compared_size(self.game)]
            return np.flatnonzero((_compared(self.game, self.analysis) == wanted).all(axis=1))
        row = self.row_of(Position(self.game, state))
        return np.array([] if row is None else [row], np.int64)


def _after(
    position: Position, name: str, probe: Callable[[Position], Outcome | None]
) -> Outcome | None:
    """A move's outcome for the player who makes it."""
    child = position.after(position.moves[name])
    if (found := probe(child)) is None or child.player == position.player:
        return found
    return -found[0], found[1]


def _compared(game: Game, analysis: Analysis) -> NDArray[Any]:
    """Each row's numbers that a repetition must match."""
    return analysis.rows["state"].reshape(len(analysis.rows), -1)[:, : compared_size(game)]


def _wins_may_repeat(game: Game, analysis: Analysis) -> bool:
    """Whether one winning line might pass through three rows that count as the same position."""
    if not compares_in_part(game):
        return False
    _, likeness = np.unique(_compared(game, analysis), axis=0, return_inverse=True)
    columns = likeness.ravel(), np.sign(analysis.scores), analysis.scores, analysis.plies
    # A line never has two rows of the same score and distance, and its last is no repetition.
    stages = np.unique(np.column_stack(columns)[analysis.plies > 0], axis=0)
    _, counts = np.unique(stages[:, :2], axis=0, return_counts=True)
    return bool((counts >= 3).any())


def no_outcomes(game: Game) -> Outcomes:
    none = np.zeros(0, np.int32)
    return Outcomes(np.zeros(0, np.int64), np.zeros(0, row_type(game)), none, none)


def outcome_in(outcomes: Outcomes, state: State) -> tuple[int, int]:
    """For compiled code: the first player's score and its distance. It zeroes the counters."""
    rules.zero_counters(state)
    hashed = 0
    for index in range(rules.STATE_WORDS):
        hashed = (hashed ^ state_word(state, index)) * SPREAD
        hashed ^= shift_right(hashed, 32)
    for row in range(np.searchsorted(outcomes.hashes, hashed ^ _TOP_BIT), len(outcomes.hashes)):
        if are_identical(outcomes.rows[row].state, state):
            return exact_word(outcomes.scores[row]), exact_word(outcomes.plies[row])
    return 0, ENDLESS
