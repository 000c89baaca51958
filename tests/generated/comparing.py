"""Solving a generated game in every way that the product can, beside the naive solver."""

import contextlib
import inspect
import random
from dataclasses import dataclass
from functools import partial

from large import as_if_large

import solver
from games.base.user_files import run_file
from solver.certificates import trust

from certificates import Certificate
from generated.differences import Accepted, Wrong, expect, nature_of
from generated.layouts import BITS
from generated.naive import Naive, Situation, cells_of
from generated.sources import source_of
from generated.twisted_sources import save

POSITIONS = 72
POLICIES = ("always", "deepest", "two-tier", "largest-subtree")
CHECKPOINTS = 3
_CERTIFICATES = 12
_MAX_WALKS = 2000
# Older releases do not, and the generator must be able to show their faults.
_VERIFY_ASKS_FOR_TRUST = "trust" in inspect.signature(solver.verify).parameters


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

    def without_past(self):
        return Case(self.variant, self.situation.cells, (), Situation(self.situation.cells))


def define(design):
    """The names that a design's source defines, with no twist."""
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


class Comparison:
    """Saves a game in a folder, loads it as a user would, and notes every difference.

    A game that is not sound may be refused at any point, but what it is answered must be right.
    """

    def __init__(self, design, twist, folder):
        self.design, self.twist, self.folder = design, twist, folder
        self.differences = []
        self.load()

    def load(self, is_edited=False):
        """The naive solver runs the file again for itself, so it shares no function."""
        design, twist = self.design, self.twist
        path = save(design, twist, self.folder / "rules", is_edited=is_edited)
        self.game = solver.load(str(path))
        if twist.kind == "faulty":
            path = save(design, twist, self.folder / "mended", is_mended=True)
        self.names = run_file(path)
        listed = (self.names["moves"], self.names["play"]) if twist.lists_moves else None
        self.naive, self.start = Naive(self.names["game"], listed), self.names["start"]
        self.cases = choose_cases(design, self.naive, self.start)
        if twist.kind == "faulty":  # Moves through the faulty line would lead somewhere else.
            self.cases = [*dict.fromkeys(case.without_past() for case in self.cases)]
        self.variants = sorted({case.variant for case in self.cases})

    def run(self, certifies):
        self.solve()
        self.label()
        self.solve_all()
        self.resume()
        if certifies:
            self.certify()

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
        # Where a refusal is allowed, it should not hide what the other variants would be told.
        apart = [[case for case in self.cases if case.variant == each] for each in self.variants]
        for cases in [self.cases] if self.twist.is_sound else apart:
            rows = []
            with self._trying("label", f"{len(cases)} positions"):
                positions = [self._position(case) for case in cases]
                labels = solver.label(self.game, positions, table="4KB", threads=2, progress=False)
                rows = [*zip(cases, labels.as_dicts(), strict=True)]
            for case, row in rows:
                with self._trying("label", case):
                    self._check_row(row, case, _leaning(labels))

    def solve_all(self):
        design = self.design
        for variant in self.variants:
            solution = None
            with self._trying("solve_all", f"variant {variant}", may_refuse=self._needs_history):
                with as_if_large() if variant % 2 else contextlib.nullcontext():
                    solution = solver.solve_all(self.game, self.start(variant), progress=False)
                self._check_solution(solution, variant)
            for case in self.cases if solution is not None else ():
                if case.variant == variant:
                    may_refuse = bool(design.repetition or (design.counters and design.is_drawn))
                    with self._trying("solve_all", case, may_refuse=may_refuse):
                        self._check(solution.solve(self._position(case), all_moves=True), case)

    @property
    def _needs_history(self):
        """Only a history or a counter is a reason to refuse a solution, or one of its positions."""
        return self.design.repetition == "forbidden" or self.design.compared == "board"

    def resume(self):
        """A proof of the outcome leaves a checkpoint part done, and the whole proof goes on."""
        unfinished = [case for case in self.cases if self.naive.moves(case.situation)]
        for index, case in enumerate(unfinished[:CHECKPOINTS]):
            options = self._checkpointing(index)
            with self._trying("checkpoint", case):
                position = self._position(case)
                first = solver.solve(self.game, position, outcome_only=True, **options)
                expect("outcome", first.outcome, _name_of(self.naive.outcome(case.situation)))
                for _ in range(2):
                    self._check(solver.solve(self.game, position, all_moves=True, **options), case)

    def _checkpointing(self, index):
        options = {"checkpoint": self.folder / f"checkpoint-{index}", "job_nodes": 2 * 4**index}
        return options | {"table": "4KB", "threads": 1 + index % 2, "progress": False}

    def certify(self):
        """With nothing trusted the checker runs as plain Python, which saves compiling it."""
        if self.design.repetition == "forbidden":
            return
        game, path = self.game, self.folder / "certificate"
        hooks = trust.offered(game)
        certifier = solver.Solver(game, table="64KB", threads=1)
        for case in self.cases[:_CERTIFICATES]:
            state = self.naive.state(case.situation.cells)
            right = self.naive.outcome(Situation(case.situation.cells))
            if game.repetition and game.counters and not (game.is_win_loss and right.score):
                continue  # A strategy may go round, and a counter then keeps its states apart.
            with self._trying("certificate", case), self._allowing_a_repeat():
                certifier.solve(state, certificate=path, progress=False)
                expect("score", Certificate.read(path).proven(self.naive.game), right.score)
            if hooks:
                with self._trying(f"certificate with {hooks}", case), self._allowing_a_repeat():
                    certifier.solve(state, certificate=path, trust=hooks, progress=False)
                    self._verify(path, hooks, right)

    def _verify(self, path, hooks, right):
        verify = partial(solver.verify, self.game, path, progress=False)
        if _VERIFY_ASKS_FOR_TRUST:
            with contextlib.suppress(solver.InputError):
                if Certificate.read(path).claim["trusted"] and verify().passed:
                    raise Accepted("it passes, although its caller trusts nothing")
            verify = partial(verify, trust=hooks)
        if self.twist.kind != "claim":  # Whoever trusts a false hook may be told anything.
            expect("value", verify().value, self._points(right))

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
            is_allowed = (may_refuse and isinstance(error, solver.InputError)) or (
                not self.twist.is_sound and isinstance(error, solver.RulesError)
            )
            if not is_allowed:
                text = f"{way}, {case}: {type(error).__name__}: {error}"
                self.differences.append((nature_of(error), text))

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
        what = f"value{_leaning(result)}"
        expect(what, (result.value, result.exact), (self._points(right), True))
        expect("outcome", result.outcome, _name_of(right))
        expect("plies", result.plies, right.plies)
        expect("moves", dict(result.moves), self._move_values(case))
        expect("best move", result.best_move, result.line[0] if result.line else None)
        self._check_line(result.line, case.situation)

    def _check_row(self, row, case, leaning):
        right = self.naive.outcome(case.situation)
        expect(f"value{leaning}", row["value"], self._points(right))
        expect("moves", row["moves"], self._move_values(case))

    def _check_solution(self, solution, variant):
        """Every position, so that no line is too rare to be seen."""
        design, naive = self.design, self.naive
        if design.repetition or (design.counters and design.is_drawn):
            return
        naive.outcome(Situation(cells_of(self.start(variant))))
        # The naive solver also plays on from a drawn position, which a solution need not.
        if variant in self.names.get("REACHED", ()) and not design.is_drawn:
            raise Accepted("every position was solved, although one has a faulty line")
        for state, score in zip(solution.states, solution.scores.tolist(), strict=True):
            right = self._points(naive.outcome(Situation(cells_of(state))))
            side = -1 if naive.game.player(state) else 1
            expect(f"the value of {cells_of(state)}", side * score, right)

    def _check_line(self, line, situation):
        naive = self.naive
        # A drawn line may stop where it starts to go round.
        may_stop = bool(line and self.design.repetition) and naive.outcome(situation).score == 0
        for ply, name in enumerate(line):
            found = naive.move_outcomes(situation).get(name)
            expect(f"ply {ply} of the line {line}", found, naive.outcome(situation))
            situation = naive.moves(situation)[name]
        if not may_stop:
            expect(f"moves left after the line {line}", [*naive.moves(situation)], [])

    def _check_outcome(self, result, case):
        right = self.naive.outcome(case.situation)
        expect("outcome", result.outcome, _name_of(right))
        if not result.lower <= self._points(right) <= result.upper:
            raise Wrong(f"{result.lower} to {result.upper} leaves out {self._points(right)}")
        values = self._move_values(case)
        expect("moves", dict(result.moves), {m: (v > 0) - (v < 0) for m, v in values.items()})
        if result.best_move is not None and values[result.best_move] < result.lower:
            raise Wrong(f"the move {result.best_move} does not achieve {result.lower}")


def _leaning(answer):
    """What an answer says that it trusts. That is no excuse, since these games are tiny."""
    trusted = getattr(answer, "trusted", ())
    return f", trusting {' and '.join(trusted)}" if trusted else ""


def _name_of(outcome):
    return "win" if outcome.score > 0 else "loss" if outcome.score < 0 else "draw"
