"""One solve from start to finish: the value, a best line, every move's value, and the result."""

from contextlib import AbstractContextManager
from typing import Protocol

from games.game import WIN, State, in_points
from games.position import Position
from solver.engine.results import Interrupted, Result, outcome_of, signed
from solver.steps.values import INFINITY, sign
from solver.watch import BUILDING, COMPILING, SEARCHING, Watch


class Prover(Protocol):
    """What closes a root's bounds: a team of threads, or a coordinator of jobs."""

    @property
    def nodes(self) -> int: ...

    @property
    def bounds(self) -> tuple[int, int]: ...

    def open(self, position: Position) -> None: ...

    def narrow(self, alpha: int, beta: int, watch: Watch) -> None: ...

    def follow(self, value: int, most_moves: int, watch: Watch) -> list[tuple[State, int]]: ...


class Proof:
    """One solve's findings. They are true at every moment, so any thread may report them."""

    def __init__(self, position: Position, team: Prover, watch: Watch) -> None:
        self._position, self._game, self._team, self._watch = position, position.game, team, watch
        most = WIN if self._game.is_win_loss else self._game.max_score
        self._bounds = -most, most
        self._line: tuple[str, ...] = ()
        self._moves: dict[str, float] = {}
        self._subject, self._is_narrowing = "", False
        self._nodes_before: int | None = None

    def run(
        self, context: AbstractContextManager[object], all_moves: bool, outcome_only: bool
    ) -> Result:
        """The proof's own thread enters ``context``, which must start the watch's clock."""

        def job() -> None:
            with context, self._watch.doing(SEARCHING):
                self._prove(all_moves, outcome_only)

        try:
            self._watch.run(job)
        except KeyboardInterrupt:
            raise Interrupted(self.result()) from None
        return self.result()

    def _prove(self, all_moves: bool, outcome_only: bool) -> None:
        self._nodes_before, self._watch.report = self._team.nodes, self._report
        self._team.open(self._position)
        self._is_narrowing = True
        lower, upper = self._bounds = self._narrow(outcome_only)
        self._is_narrowing = False
        if lower == upper or outcome_only or lower > -self._game.max_score:
            line = self._team.follow(
                lower, self._game.max_plies if lower == upper else 1, self._watch
            )
            self._line = tuple(Position(self._game, state).name_of(move) for state, move in line)
        if all_moves and not self._position.is_over:
            self._value_moves(outcome_only)

    def _value_moves(self, outcome_only: bool) -> None:
        for name, move in self._position.moves.items():
            child, self._subject = self._position.after(move), f"after {name}: "
            self._team.open(child)
            bounds = self._narrow(outcome_only or self._game.is_win_loss)
            lower, upper = map(sign if outcome_only else self._in_units, bounds)
            if lower == upper:
                self._moves[name] = lower if child.player == self._position.player else -lower

    def _narrow(self, outcome_only: bool) -> tuple[int, int]:
        # Where play can go round and round, the outcome is found by way of the distance.
        is_cyclic = self._game.is_win_loss and self._game.repetition is not None
        widest = 1 if outcome_only and not is_cyclic else INFINITY
        self._team.narrow(-widest, widest, self._watch)
        return self._team.bounds

    def _in_units(self, value: int) -> float:
        return sign(value) if self._game.is_win_loss else in_points(self._game, value)

    def _nodes(self) -> int:
        return 0 if self._nodes_before is None else self._team.nodes - self._nodes_before

    def _report(self) -> tuple[int, str]:
        lower, upper = (signed(self._in_units(bound)) for bound in self._team.bounds)
        return self._nodes(), f"{self._subject}{lower} <= value <= {upper}"

    def result(self) -> Result:
        bounds = self._team.bounds if self._is_narrowing else self._bounds
        lower, upper = map(self._in_units, bounds)
        is_timed = self._game.is_win_loss and bounds[0] == bounds[1] != 0
        spent = self._watch.spent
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
            plies=WIN - abs(bounds[0]) if is_timed else None,
            nodes=self._nodes(),
            seconds=spent.get(SEARCHING, 0.0),
            compile_seconds=spent.get(COMPILING, 0.0),
            database_seconds=spent.get(BUILDING, 0.0),
        )
