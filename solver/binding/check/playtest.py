"""Playing random games, and solving the end of each by plain minimax to test the hooks."""

import contextlib
import dataclasses
import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from games.base.contract import Game, State, compared_size
from games.base.position import Position
from solver.binding.check.callers import Caller, Function, refuse_randomness
from solver.binding.check.contract import (
    Contract,
    Facts,
    check_bounds,
    check_candidates,
    check_notation,
    false_merger,
    final_value,
    one_ply_earlier,
)
from solver.binding.faults import Fault, Mistake, definition, route_in_words

_MAX_RANDOM_PLIES = 200  # Plies. With a repetition rule or chance, a random game need not end.
_MAX_SOLVE_DEPTH = 100
_SOLVING_SHARE = 10  # Each game's end gets a tenth of the budget, so that many are played.


class Step(NamedTuple):
    """A position, and the way to it."""

    state: State
    parent: "Step | None" = None
    move: int | None = None
    """``None`` for the start, and for the twin that ``canonical`` makes of the parent."""
    ply: int = 0

    def line(self) -> Iterator["Step"]:
        """This step and those before it, back to the start."""
        step: Step | None = self
        while step is not None:
            yield step
            step = step.parent


class _OutOfBudget(Exception):
    pass


class Playtest:
    """Seeded random games in search of a fault.

    ``is_strict`` also reports those that the kernels would survive, such as a broken notation.
    """

    def __init__(
        self, game: Game, functions: Mapping[str, Function], call: Caller, *, is_strict: bool
    ) -> None:
        self._game, self._functions, self.is_strict = game, functions, is_strict
        self._call, self._contract = call, Contract(game, functions, call, is_strict)
        self._at, self._limit = Step(game.initial), 0
        self._should_stop: Callable[[], bool] = lambda: False
        self._plies: dict[bytes, int] = {}
        self._merged: dict[object, tuple[Step, int]] = {}
        self.facts: dict[bytes, Facts] = {}
        self.steps: dict[bytes, Step] = {}
        # The mover's values: by state, or where history matters by the moves from the start.
        self.solved: dict[Hashable, tuple[Step, int]] = {}
        self.moves_played = self.budget = self.seed = 0
        self.mistake: Mistake | None = None

    def run(self, budget: int, seed: int, should_stop: Callable[[], bool]) -> Fault | None:
        """Play about ``budget`` moves in all, and return the first fault."""
        rng, self._should_stop = random.Random(seed), should_stop
        self.budget, self.seed = budget, seed
        with np.errstate(all="ignore"):
            try:
                refuse_randomness(self._functions)
                self._contract.check_history()
                while self.moves_played < budget and not should_stop():
                    end = self._play_at_random(rng)
                    self._limit = self.moves_played + budget // _SOLVING_SHARE
                    with contextlib.suppress(_OutOfBudget):
                        self._solve_backwards(end)
                    if end.ply == 0:
                        break
            except Mistake as mistake:
                self.mistake = mistake
                return self.fault(
                    mistake, None if mistake.kind in ("random", "history") else self._at
                )
        return None

    def _play_at_random(self, rng: random.Random) -> Step:
        game, step, seen = self._game, Step(self._game.initial), Counter[bytes]()
        may_cycle = game.repetition is not None or self._contract.has_chance
        while (moves := self._facts(step).moves) and not self._should_stop():
            if self.is_strict:
                check_notation(game, step.state, moves)
            if may_cycle and (step.ply >= _MAX_RANDOM_PLIES or self._is_third(step, seen)):
                break
            if not may_cycle and step.ply >= game.max_plies:
                if not self.is_strict:
                    break
                message = f"the game goes on past max_plies, {game.max_plies}; is it endless?"
                raise Mistake("max_plies", "play", message)
            seen[self._compared(step)] += 1
            child = self._after(step, rng.choice(moves))
            if seen[self._compared(child)] and not may_cycle:
                raise self._endless(child)
            if not self._is_allowed(step, child, seen):
                break
            step = child
        return step

    def _compared(self, step: Step) -> bytes:
        size = compared_size(self._game) if self._game.repetition else None
        return step.state.ravel()[:size].tobytes()

    def _is_third(self, step: Step, seen: Counter[bytes]) -> bool:
        repetition = self._game.repetition
        return bool(repetition and repetition.rule == "draw" and seen[self._compared(step)] >= 2)

    def _is_allowed(self, step: Step, child: Step, seen: Counter[bytes]) -> bool:
        """Whether the repetition rule allows a move. ``seen`` counts the line up to ``step``."""
        repetition = self._game.repetition
        if not repetition or not seen[self._compared(child)]:
            return True
        is_forbidden = repetition.rule == "forbidden"
        if is_forbidden and self._compared(child) == self._compared(step):
            return True  # A pass is no repetition.
        if repetition.reversible:
            self._check_reversible(child, is_forbidden)
        return not is_forbidden

    def _check_reversible(self, repeat: Step, is_forbidden: bool) -> None:
        """No position since a repeated one appeared may have ruled out its return."""
        line, compared = [*repeat.line()], self._compared(repeat)
        # A draw counts every appearance, but the latest is enough to forbid a move.
        appearances = [step.ply for step in line[1:] if self._compared(step) == compared]
        first = max(appearances) if is_forbidden else min(appearances)
        for step in line[: repeat.ply - first]:
            self._at = step
            if (plies := self._call("reversible", step.state.copy())) < step.ply - first:
                message = (
                    f"reversible says that {plies} plies might be undone, "
                    f"but play can return to the position {step.ply - first} before"
                )
                raise Mistake("reversible", "reversible", message)

    def _solve_backwards(self, end: Step) -> None:
        """Solve a game's positions from its last to its first, until the budget runs out."""
        if self._contract.has_chance:
            return  # No hook is trusted there, so none needs a value to be tested against.
        if not self._game.repetition:
            for step in end.line():
                self._solve(step, set())
                self._solve_twin(step)
        elif self.is_strict:
            for step in end.line():
                _, *earlier = step.line()
                self._solve_with_history(step, Counter(map(self._compared, earlier)), 0)
        elif not (facts := self._facts(end)).moves:  # Any other value depends on history.
            check_bounds(self._game, facts, final_value(self._game, facts))

    def _solve_with_history(self, step: Step, seen: Counter[bytes], depth: int) -> int:
        """Minimax under the repetition rule as it is written, with no short cut."""
        game, facts, route = self._game, self._facts(step), tuple(s.move for s in step.line())
        if route in self.solved:
            return self.solved[route][1]
        moves, results = [] if self._is_third(step, seen) else facts.moves, []
        seen[self._compared(step)] += 1
        for move in moves:
            self._require_budget(depth)
            if self._is_allowed(step, child := self._after(step, move), seen):
                value = self._solve_with_history(child, seen, depth + 1)
                results.append(self._for_parent(facts, child, value))
        seen[self._compared(step)] -= 1

        self._at = step
        if moves and not results:  # Every move is forbidden, which ends the game.
            facts = dataclasses.replace(facts, score=self._contract.score(step.state))
        value = max(results, default=final_value(game, facts))
        self.solved[route] = step, value
        check_bounds(game, facts, value)
        return value

    def _require_budget(self, depth: int) -> None:
        if self.moves_played >= self._limit or depth >= _MAX_SOLVE_DEPTH or self._should_stop():
            raise _OutOfBudget

    def _for_parent(self, parent: Facts, child: Step, value: int) -> int:
        value = one_ply_earlier(self._game, value)
        return value if self._facts(child).player == parent.player else -value

    def _solve(self, step: Step, open_states: set[bytes]) -> int:
        """Minimax where history does not matter. ``open_states`` is the line that led here."""
        game, state, facts = self._game, step.state.tobytes(), self._facts(step)
        if state in self.solved:
            return self.solved[state][1]
        if state in open_states:
            raise self._endless(step)
        results = {}
        for move in facts.moves:
            self._require_budget(len(open_states))
            child = self._after(step, move)
            value = self._solve(child, open_states | {state})
            results[move] = self._for_parent(facts, child, value)

        self._at = step
        value = max(results.values(), default=final_value(game, facts))
        self.solved[state] = step, value
        check_bounds(game, facts, value)
        if results:
            check_candidates(game, facts, results, lambda move: self._name(step, move))
        self._merge("key", facts.key, step, value - facts.banked)
        twin = None if facts.twin is None else facts.twin.tobytes()
        self._merge("canonical", twin, step, value - facts.banked)
        return value

    def _solve_twin(self, step: Step) -> None:
        """Random play may never meet a position's twin, so go and look at it."""
        facts = self._facts(step)
        if facts.twin is None:
            return
        twin = Step(facts.twin, step, None, step.ply)
        other = self._solve(twin, set()) - self._facts(twin).banked
        self._at, value = step, self.solved[step.state.tobytes()][1] - facts.banked
        if value != other:
            named = f'its twin "{self.text(twin)}"'
            raise false_merger(self._game, "canonical", value, named, other)

    def _merge(self, hook: str, identity: object, step: Step, value: int) -> None:
        """Positions with one key, or one canonical twin, must have one value."""
        if identity is not None:
            first, expected = self._merged.setdefault(identity, (step, value))
            if value != expected:
                named = f'"{self.text(first)}", {route_in_words(self._route(first))},'
                raise false_merger(self._game, hook, value, named, expected)

    def _facts(self, step: Step) -> Facts:
        self._at, state = step, step.state.tobytes()
        if state not in self.facts:
            self.facts[state], self.steps[state] = self._contract.facts(step.state), step
        if self._game.is_layered and (ply := self._plies.setdefault(state, step.ply)) != step.ply:
            message = f"is_layered is false: a position comes at ply {ply} and at ply {step.ply}"
            raise Mistake("is_layered", "play", message)
        return self.facts[state]

    def _after(self, step: Step, move: int) -> Step:
        self._at = step
        self.moves_played += 1
        try:
            return Step(self._contract.after(step.state, move), step, move, step.ply + 1)
        except Mistake as mistake:
            mistake.message = f"for the move {self._name(step, move)}, {mistake.message}"
            raise

    def _endless(self, step: Step) -> Mistake:
        self._at = step
        if step.parent and np.array_equal(step.parent.state, step.state):
            return Mistake("endless", "play", "the game is endless: play left the state unchanged")
        message = "the game is endless: a position comes round again. If it may, set repetition"
        return Mistake("endless", "play", message)

    def fault(self, mistake: Mistake, step: Step | None = None) -> Fault:
        """A mistake as it is reported, with the position that shows it."""
        twins = [s for s in step.line() if s.parent and s.move is None] if step else []
        if twins and mistake.function != "canonical":
            made = f'canonical makes "{self.text(twins[-1])}", from which {mistake.message}'
            mistake, step = Mistake("canonical", "canonical", made), twins[-1].parent
        file, line = mistake.source or definition(self._functions.get(mistake.function))
        return Fault(
            kind=mistake.kind,
            function=mistake.function,
            file=file,
            line=line,
            message=mistake.message,
            position=self.text(step) if step else None,
            moves=self._route(step) if step else (),
        )

    def _route(self, step: Step) -> tuple[str, ...]:
        line = reversed([*step.line()])
        return tuple(
            "(canonical)" if s.move is None else self._name(s.parent, s.move)
            for s in line
            if s.parent
        )

    # The notation may be broken too, and that must not hide the fault at hand.

    def _name(self, step: Step, move: int) -> str:
        with contextlib.suppress(Exception):
            return str(Position(self._game, step.state.copy()).name_of(move))
        return str(move)

    def text(self, step: Step) -> str:
        with contextlib.suppress(Exception):
            return str(Position(self._game, step.state.copy()))
        return " ".join(str(int(number)) for number in step.state.flat)
