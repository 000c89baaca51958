"""Proving values: ``solve`` for one position, and ``Solver`` for many."""

import dataclasses
import threading

from games.game import WIN, Game, in_points
from games.position import MovesLike, Position, PositionLike, read_position
from solver.databases.solutions import Solution
from solver.databases.stored_solutions import StoredSolution, may_be_stored
from solver.engine.binding import Binding
from solver.engine.resources import Resources, checked_threads
from solver.engine.results import Interrupted, Result, outcome_of, signed
from solver.engine.team import Team
from solver.steps.values import INFINITY, sign
from solver.table import Table
from solver.watch import BUILDING, COMPILING, SEARCHING, Watch


class Solver:
    """Solves positions of one game, and keeps its table and database from one to the next.

    ``table`` is a ``Table`` or a size, and ``database`` a number of seeds (0 for none). Left
    out, each grows with the job. ``threads`` is all cores by default.
    """

    def __init__(
        self,
        game: Game,
        *,
        table: Table | int | str | None = None,
        database: int | None = None,
        threads: int | None = None,
    ) -> None:
        binding, threads = Binding(game), checked_threads(threads)
        self._game = game
        self._resources = Resources(binding, table, database, threads)
        self._team = Team(binding, self._resources, threads)
        self._busy = threading.Lock()
        self._may_be_stored = database is None and may_be_stored(game)
        self._solution: Solution | None = None

    def solve(
        self,
        position: PositionLike = None,
        *,
        moves: MovesLike = (),
        all_moves: bool = False,
        outcome_only: bool = False,
        seconds: float | None = None,
        progress: bool = True,
    ) -> Result:
        """Prove the value of a position. The options are those of ``solver.solve``."""
        watch = Watch(seconds=seconds, progress=progress)
        root = read_position(self._game, position, moves=moves)
        if known := self._look_up(root, all_moves):
            signs = {move: (value > 0) - (value < 0) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs) if outcome_only else known
        proof = _Proof(root, self._team, watch)

        def job() -> None:
            with self._busy:
                with watch.doing(COMPILING):
                    self._team.compile()
                watch.start_clock()
                self._resources.prepare(watch)
                with watch.doing(SEARCHING):
                    proof.run(all_moves, outcome_only)

        try:
            watch.run(job)
        except KeyboardInterrupt:
            raise Interrupted(proof.result()) from None
        return proof.result()

    def _look_up(self, root: Position, all_moves: bool = False) -> Result | None:
        """The answer of a stored solution, if there is one."""
        if self._may_be_stored:
            self._solution = StoredSolution(self._game).read_or_warn(Watch())
            self._may_be_stored = False
        return self._solution._answer(root, all_moves) if self._solution else None


def solve(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    all_moves: bool = False,
    outcome_only: bool = False,
    seconds: float | None = None,
    table: Table | int | str | None = None,
    database: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Result:
    """Prove the value of a position (the start by default), after any ``moves``.

    ``all_moves`` values every move too. ``outcome_only`` stops at who wins, which is quicker.
    After ``seconds`` the result holds the bounds proven so far, and so does the ``Interrupted``
    that Ctrl-C raises. ``progress`` shows a bar if standard error is a terminal. ``Solver``
    describes the other options.

    >>> from solver import load
    >>> solve(load("tictactoe"), "XO.......").outcome
    'win'
    """
    return Solver(game, table=table, database=database, threads=threads).solve(
        position,
        moves=moves,
        all_moves=all_moves,
        outcome_only=outcome_only,
        seconds=seconds,
        progress=progress,
    )


class _Proof:
    """One solve's findings. They are true at every moment, so any thread may report them."""

    def __init__(self, position: Position, team: Team, watch: Watch) -> None:
        self._position, self._game, self._team, self._watch = position, position.game, team, watch
        most = WIN if self._game.is_win_loss else self._game.max_score
        self._bounds = -most, most
        self._line: tuple[str, ...] = ()
        self._moves: dict[str, float] = {}
        self._subject, self._is_narrowing = "", False
        self._nodes_before: int | None = None

    def run(self, all_moves: bool, outcome_only: bool) -> None:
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
        return self._root_bounds()

    def _root_bounds(self) -> tuple[int, int]:
        return int(self._team.root["lower"]), int(self._team.root["upper"])

    def _in_units(self, value: int) -> float:
        return sign(value) if self._game.is_win_loss else in_points(self._game, value)

    def _nodes(self) -> int:
        return 0 if self._nodes_before is None else self._team.nodes - self._nodes_before

    def _report(self) -> tuple[int, str]:
        lower, upper = (signed(self._in_units(bound)) for bound in self._root_bounds())
        return self._nodes(), f"{self._subject}{lower} <= value <= {upper}"

    def result(self) -> Result:
        bounds = self._root_bounds() if self._is_narrowing else self._bounds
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
