"""Solving a generated game in every way that the product can, beside the naive solver."""

import contextlib
import random
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from unittest import mock

import solver
from solver.db.certificates import trust

from builds import running_on
from certificates import Certificate
from generated.layouts import BITS
from generated.naive import Naive, Situation, cells_of
from generated.sources import source_of

POSITIONS = 72
POLICIES = ("always", "deepest", "two-tier", "largest-subtree")
_CHECKPOINTS = 3
_CERTIFICATES = 12
_MAX_WALKS = 2000


@contextlib.contextmanager
def eager_threads():
    """Let threads into the smallest search."""
    settings = {
        "solver.engine.threads._SOLO_NODES": 1,
        "solver.core.parallel._WORTH_SHARING": 1,
        "solver.core.nodes.NODES_A_POLL": 4,
    }
    with contextlib.ExitStack() as stack:
        for name, value in settings.items():
            stack.enter_context(mock.patch(name, value))
        yield


@dataclass(frozen=True)
class Case:
    """A position to solve: some ``moves`` on from ``cells``, which a variant's start leads to."""

    variant: int
    cells: tuple
    moves: tuple[str, ...]
    situation: Situation

    def __str__(self):
        position = " ".join(str(int(cell)) for cell in self.cells)
        return f'--position="{position}" --moves="{" ".join(self.moves)}"'


class Report(NamedTuple):
    positions: int
    differences: list[str]


def define(design):
    """The names that a generated game's source defines."""
    names = {"__name__": "generated_game"}
    exec(source_of(design), names)
    return names


def choose_cases(design, naive, start):
    """Distinct situations along random games, about half of them with moves behind them."""
    rng, cases = random.Random(f"cases {design.seed}"), {}
    for walk in range(_MAX_WALKS):
        # The other variants come in if the chosen ones end too soon to have enough positions.
        variant = walk % (design.variants if walk < _MAX_WALKS // 2 else 1 << BITS["variant"])
        situation = Situation(cells_of(start(variant)))
        cells, moves = situation.cells, ()
        for _ in range(rng.randrange(design.stages + 8 * bool(design.repetition))):
            if not (children := naive.moves(situation)):
                break
            # Most of the games that are over are left out, since they ask for no search.
            going_on = [name for name, child in children.items() if naive.moves(child)]
            if not going_on and rng.random() < 0.8:
                break
            name = rng.choice(going_on or [*children])
            situation, moves = children[name], (*moves, name)
        if rng.random() < 0.4:
            situation, cells, moves = Situation(situation.cells), situation.cells, ()
        cases.setdefault(situation, Case(variant, cells, moves, situation))
        if len(cases) == POSITIONS:
            break
    return [*cases.values()]


def compare(design, folder, build):
    """Save the game in ``folder``, load it as a user would, and note every difference."""
    path = folder / f"generated_{design.seed}.py"
    path.write_text(source_of(design))
    comparison = _Comparison(design, solver.load(str(path)))
    with eager_threads(), running_on(build):
        comparison.solve()
        comparison.label()
        comparison.solve_all()
        comparison.resume(folder)
        comparison.certify(folder / "certificate")
    return Report(len(comparison.cases), comparison.differences)


class _Comparison:
    def __init__(self, design, game):
        names = define(design)
        self.design, self.game, self.start = design, game, names["start"]
        self.naive = Naive(names["game"])
        self.cases = choose_cases(design, self.naive, self.start)
        self.differences = []

    def solve(self):
        # With a database size, retrograde analysis never answers for the search.
        searcher = partial(solver.Solver, self.game, database=0 if self.game.repetition else None)
        solvers = {"solve": searcher(threads=1), "threads": searcher(table="64KB", threads=3)}
        for index, policy in enumerate(POLICIES):
            turn = self.design.seed + index
            table = solver.Table(64 << turn % 4, policy=policy)
            solvers[repr(table)] = searcher(table=table, threads=1 + turn % 2)
        for way, each in solvers.items():
            for case in self.cases:
                with self._trying(way, case):
                    self._check(self._ask(each.solve, case), case)

        hasty = searcher(table="64KB", threads=2)
        for case in self.cases:
            with self._trying("outcome_only", case):
                self._check_outcome(self._ask(hasty.solve, case, outcome_only=True), case)

    def label(self):
        rows = []
        with self._trying("label", "every position"):
            positions = [self._position(case) for case in self.cases]
            labels = solver.label(self.game, positions, table="4KB", threads=2, progress=False)
            rows = [*zip(self.cases, labels.as_dicts(), strict=True)]
        for case, row in rows:
            with self._trying("label", case):
                _expect("value", row["value"], self._points(self.naive.outcome(case.situation)))
                _expect("moves", row["moves"], self._move_values(case))

    def solve_all(self):
        design = self.design
        # Only a history or a counter is a reason to refuse a game, or one of its positions.
        needs_history = design.repetition == "forbidden" or design.compared == "board"
        for variant in sorted({case.variant for case in self.cases}):
            solution = None
            with self._trying("solve_all", f"variant {variant}", may_refuse=needs_history):
                solution = solver.solve_all(self.game, self.start(variant), progress=False)
            for case in self.cases if solution is not None else ():
                if case.variant == variant:
                    may_refuse = bool(design.repetition or (design.counters and design.is_drawn))
                    with self._trying("solve_all", case, may_refuse=may_refuse):
                        self._check(solution.solve(self._position(case), all_moves=True), case)

    def resume(self, folder):
        """A proof of the outcome leaves a checkpoint part done, and the whole proof goes on."""
        unfinished = [case for case in self.cases if self.naive.moves(case.situation)]
        for index, case in enumerate(unfinished[:_CHECKPOINTS]):
            options = {"checkpoint": folder / f"checkpoint-{index}", "job_nodes": 2 * 4**index}
            options |= {"table": "4KB", "threads": 1 + index % 2, "progress": False}
            with self._trying("checkpoint", case):
                position = self._position(case)
                first = solver.solve(self.game, position, outcome_only=True, **options)
                _expect("outcome", first.outcome, _name_of(self.naive.outcome(case.situation)))
                for _ in range(2):
                    self._check(solver.solve(self.game, position, all_moves=True, **options), case)

    def certify(self, path):
        """With nothing trusted the checker runs as plain Python, which saves compiling it."""
        if self.design.repetition == "forbidden":
            return
        game, hooks = self.game, trust.offered(self.game)
        certifier = solver.Solver(game, table="64KB", threads=1)
        for case in self.cases[:_CERTIFICATES]:
            state = self.naive.state(case.situation.cells)
            right = self.naive.outcome(Situation(case.situation.cells))
            if game.repetition and game.counters and not (game.is_win_loss and right.score):
                continue  # A strategy may go round, and a counter then keeps its states apart.
            with self._trying("certificate", case), self._allowing_a_repeat():
                certifier.solve(state, certificate=path, progress=False)
                _expect("score", Certificate.read(path).proven(game), right.score)
            if hooks:
                with self._trying(f"certificate with {hooks}", case), self._allowing_a_repeat():
                    certifier.solve(state, certificate=path, trust=hooks, progress=False)
                    verdict = solver.verify(game, path, trust=hooks, progress=False)
                    _expect("value", verdict.value, self._points(right))

    @contextlib.contextmanager
    def _allowing_a_repeat(self):
        """Where only boards are compared, a win may need to meet one twice. That is refused."""
        try:
            yield
        except solver.LimitError as error:
            if self.design.compared != "board" or "meets a position twice" not in str(error):
                raise

    @contextlib.contextmanager
    def _trying(self, way, case, may_refuse=False):
        try:
            yield
        except Exception as error:
            if not (may_refuse and isinstance(error, solver.InputError)):
                self.differences.append(f"{way}, {case}: {type(error).__name__}: {error}")

    def _position(self, case):
        return solver.read_position(self.game, self.naive.state(case.cells), moves=case.moves)

    def _ask(self, solve, case, **options):
        state = self.naive.state(case.cells)
        return solve(state, moves=case.moves, all_moves=True, progress=False, **options)

    def _points(self, outcome):
        return outcome.score / self.design.score_scale

    def _move_values(self, case):
        outcomes = self.naive.move_outcomes(case.situation)
        return {name: self._points(outcome) for name, outcome in outcomes.items()}

    def _check(self, result, case):
        right = self.naive.outcome(case.situation)
        _expect("value", (result.value, result.exact), (self._points(right), True))
        _expect("outcome", result.outcome, _name_of(right))
        _expect("plies", result.plies, right.plies)
        _expect("moves", dict(result.moves), self._move_values(case))
        _expect("best move", result.best_move, result.line[0] if result.line else None)
        self._check_line(result.line, case.situation)

    def _check_line(self, line, situation):
        naive = self.naive
        # A drawn line may stop where it starts to go round.
        may_stop = bool(line and self.design.repetition) and naive.outcome(situation).score == 0
        for ply, name in enumerate(line):
            found = naive.move_outcomes(situation).get(name)
            _expect(f"ply {ply} of the line {line}", found, naive.outcome(situation))
            situation = naive.moves(situation)[name]
        if not may_stop:
            _expect(f"moves left after the line {line}", [*naive.moves(situation)], [])

    def _check_outcome(self, result, case):
        right = self.naive.outcome(case.situation)
        _expect("outcome", result.outcome, _name_of(right))
        if not result.lower <= self._points(right) <= result.upper:
            raise Difference(f"{result.lower} to {result.upper} leaves out {self._points(right)}")
        values = self._move_values(case)
        _expect("moves", dict(result.moves), {m: (v > 0) - (v < 0) for m, v in values.items()})
        if result.best_move is not None and values[result.best_move] < result.lower:
            raise Difference(f"the move {result.best_move} does not achieve {result.lower}")


class Difference(Exception):
    pass


def _expect(what, found, right):
    if found != right:
        raise Difference(f"{what}: {found}, but the naive solver has {right}")


def _name_of(outcome):
    return "win" if outcome.score > 0 else "loss" if outcome.score < 0 else "draw"
