"""The driver of one solve: it proves the value, finds a best line, and values every move."""

import time
from contextlib import AbstractContextManager
from functools import partial
from typing import Protocol

from games.base.contract import WIN, State, in_points
from games.base.position import Position
from solver.core.values import INFINITY, sign
from solver.results import Interrupted, Result, outcome_of, signed
from solver.support.watch import ANALYSING, BUILDING, COMPILING, SEARCHING, Watch

_NEWS_SECONDS = 2.0  # A proof this short gives only its result.


class Prover(Protocol):
    """What runs the kernels for a proof: a ``Team`` of threads, or a ``Coordinator`` of jobs."""

    @property
    def nodes(self) -> int: ...

    @property
    def bounds(self) -> tuple[int, int]:
        """The root's, on the kernels' scale."""

    def ready(self, watch: Watch) -> AbstractContextManager[object]:
        """Compile, and start the watch's clock. The block has the prover to itself."""

    def open(self, position: Position) -> None:
        """Make a position the root."""

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        """Close the root's bounds, as far as they lie between ``alpha`` and ``beta``."""

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        """The positions and moves of a line that keeps ``value``, cut short if time is."""


class Proof:
    """One solve's findings. They are true at every moment, so any thread may report them."""

    def __init__(self, position: Position, prover: Prover, watch: Watch) -> None:
        self._position, self._game = position, position.game
        self._prover, self.watch = prover, watch
        most = WIN if self._game.is_win_loss else self._game.max_score
        self._bounds = -most, most
        self._line: tuple[str, ...] = ()
        self._moves: dict[str, float] = {}
        self._move_plies: dict[str, int | None] = {}
        self._subject, self._is_closing = "", False
        self._nodes_before: int | None = None

    def run(self, all_moves: bool, outcome_only: bool) -> Result:
        try:
            self.watch.run(partial(self.find, all_moves, outcome_only))
        except KeyboardInterrupt:
            raise Interrupted(self.result()) from None
        return self.result()

    def find(self, all_moves: bool, outcome_only: bool) -> None:
        """For a caller that the watch is running already."""
        with self._prover.ready(self.watch), self.watch.doing(SEARCHING):
            self._prove(all_moves, outcome_only)

    def _prove(self, all_moves: bool, outcome_only: bool) -> None:
        self._nodes_before, self.watch.report = self._prover.nodes, self._report
        self._prover.open(self._position)
        self._is_closing = True
        if not outcome_only:
            self.watch.news = partial(self._outcome_so_far, time.perf_counter() + _NEWS_SECONDS)
        lower, upper = self._bounds = self._close_bounds(outcome_only)
        self._is_closing = False
        if lower == upper or outcome_only or lower > -self._game.max_score:
            line = self._prover.principal_variation(
                lower, self._game.max_plies if lower == upper else 1, self.watch
            )
            self._line = tuple(Position(self._game, state).name_of(move) for state, move in line)
        if all_moves and not self._position.is_over:
            self._value_moves(outcome_only)

    def _value_moves(self, outcome_only: bool) -> None:
        has_distances = self._game.is_win_loss and not outcome_only
        for name in self._position.moves:
            self._value_move(name, outcome_only or self._game.is_win_loss, has_distances)
        # Distances cost far more than outcomes, so they come last in case time runs out.
        for name in [*self._moves] if has_distances else ():
            if name not in self._move_plies:
                self._value_move(name, outcome_only=False, keeps_distance=True)

    def _value_move(self, name: str, outcome_only: bool, keeps_distance: bool) -> None:
        child, self._subject = self._position.after(self._position.moves[name]), f"after {name}: "
        self._prover.open(child)
        bounds = self._close_bounds(outcome_only)
        lower, upper = map(sign if outcome_only else self._in_units, bounds)
        if lower == upper:
            self._moves[name] = lower if child.player == self._position.player else -lower
        if keeps_distance and bounds[0] == bounds[1]:
            self._move_plies[name] = 1 + WIN - abs(bounds[0]) if lower else None

    def _close_bounds(self, outcome_only: bool) -> tuple[int, int]:
        # Where play can go round and round, the outcome is found by way of the distance.
        is_cyclic = self._game.is_win_loss and self._game.repetition is not None
        widest = 1 if outcome_only and not is_cyclic else INFINITY
        self._prover.close_bounds(-widest, widest, self.watch)
        return self._prover.bounds

    def _in_units(self, value: int) -> float:
        return sign(value) if self._game.is_win_loss else in_points(self._game, value)

    def _nodes(self) -> int:
        return 0 if self._nodes_before is None else self._prover.nodes - self._nodes_before

    def _report(self) -> tuple[int, str]:
        lower, upper = (signed(self._in_units(bound)) for bound in self._prover.bounds)
        return self._nodes(), f"{self._subject}{lower} <= value <= {upper}"

    def _outcome_so_far(self, earliest: float) -> str:
        """How soon, or by how much, can cost several times as much as who wins."""
        lower, upper = self._prover.bounds
        is_decided = self._is_closing and lower < upper and (lower > 0 or upper < 0)
        if not is_decided or time.perf_counter() < earliest:
            return ""
        outcome = outcome_of(lower, upper)
        rest = "distance" if self._game.is_win_loss else "margin"
        return f"Proven: a {outcome} for the player to move. Finding its {rest}; Ctrl-C keeps this."

    def result(self) -> Result:
        bounds = self._prover.bounds if self._is_closing else self._bounds
        lower, upper = map(self._in_units, bounds)
        has_distance = self._game.is_win_loss and bounds[0] == bounds[1] != 0
        spent = self.watch.spent
        known = dict(self._move_plies)
        return Result(
            position=self._position,
            value=lower if lower == upper else None,
            lower=lower,
            upper=upper,
            exact=lower == upper,
            outcome=outcome_of(lower, upper),
            best_move=self._line[0] if self._line else None,
            line=self._line,
            moves=dict(self._moves),
            move_plies={name: known[name] for name in self._position.moves if name in known},
            plies=WIN - abs(bounds[0]) if has_distance else None,
            nodes=self._nodes(),
            seconds=spent.get(SEARCHING, 0.0) + spent.get(ANALYSING, 0.0),
            compile_seconds=spent.get(COMPILING, 0.0),
            database_seconds=spent.get(BUILDING, 0.0),
        )
