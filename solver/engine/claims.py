"""Confirming what a user's hooks claim, since a proof believes them.

The bare rules get a moment to prove the same result. If that is too short, they solve some small
positions that the search has met, to test the claims there, and the result names what it rests on.
"""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from games.base.catalog import is_built_in
from games.base.contract import Game, State
from games.base.errors import LimitError, RulesError
from games.base.position import Position
from solver.binding.binding import Binding
from solver.binding.check.callers import functions_of, has_users_rules
from solver.binding.check.checks import can_forget_history
from solver.binding.check.contract import one_ply_earlier, value_in_words
from solver.core.values import INFINITY
from solver.db.identity import own_hooks
from solver.engine.labeller import Labeller
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.graph.findings import Findings
from solver.results import Interrupted, Result, outcome_of
from solver.support.watch import SEARCHING, Watch

Names = tuple[str, ...]
Attempt = Callable[[Binding, Watch], bool]
"""Does a job again with fewer claims, and says if it finished. It raises ``Contradicted``."""

CONFIRMING = "confirming"  # A watch's activity.
MAX_SCORE = "max_score"
_HOOKS = ["key", "canonical", "bounds", "candidates", "banked", "endgames"]

# Seconds of the processor. One solver's attempts share a fund, so that a batch is not slowed.
_MOMENT, _TESTING, _FUND, _SHARE = 0.3, 0.03, 2.0, 0.01
_MAX_SCORE_MOMENT = 10.0  # Refuting a higher score is all that any lower value would have cost.
_SMALL_NODES, _GLANCE_NODES, _HOPELESS_NODES = 2000, 10_000, 500_000


class Contradicted(Exception):
    """A position has one value with the claims, and another without."""

    def __init__(self, position: Position, claimed: str, true: str) -> None:
        super().__init__(
            f"the mover's value comes out as {claimed}, but by the rules alone it is {true}. "
            f'The position is "{position}"'
        )


def hooks_claimed(game: Game, *, by_jobs: bool = False) -> Names:
    """Those of the hooks that a proof believes which are a user's, or meet a user's rules."""
    if is_built_in(game):
        return ()
    if game.repetition:
        used, shares_twins = ["canonical", "bounds"], can_forget_history(game)
    else:
        used, shares_twins = _HOOKS, by_jobs or not game.key  # Twins share a job.
    names = [name for name in used if getattr(game, name) and (shares_twins or name != "canonical")]
    if not has_users_rules(game):
        own = own_hooks(game)
        names = [name for name in names if name in own]
    return (*names, *claim_of_reversible(game))


def claim_of_reversible(game: Game) -> Names:
    """It is the one claim that a depth-limited search believes too."""
    functions = functions_of(game, {}, only_users=not has_users_rules(game))
    return ("reversible",) if "reversible" in functions else ()


class Confirmer:
    """It keeps its tables from one result to the next."""

    def __init__(self, binding: Binding, *, by_jobs: bool = False) -> None:
        self._binding, self._game = binding, binding.game
        self._hooks = hooks_claimed(binding.game, by_jobs=by_jobs)
        self._teams: dict[Binding, Team] = {}
        self._fund, self._funded_at = _FUND, time.perf_counter()

    def prove(
        self, proof: Proof, all_moves: bool, outcome_only: bool, team: Team | None = None
    ) -> Result:
        """Run a proof and confirm its result. ``team`` is the one that it searches with."""
        result = None
        try:
            result = proof.run(all_moves, outcome_only)
            values = [result.lower, result.upper] if result.outcome else []
            values += [] if outcome_only else result.moves.values()
            again = partial(self._prove_again, result, all_moves, outcome_only)
            trusted = self._confirm(again, values, result.position, result.nodes, proof.watch, team)
            self._glance_past_a_win(result, proof.watch)
        except KeyboardInterrupt as interruption:
            so_far = interruption.result if result is None else result  # type: ignore[attr-defined]
            raise Interrupted(dataclasses.replace(so_far, trusted=self._hooks)) from None
        return dataclasses.replace(result, trusted=trusted)

    def confirm_value(self, root: Position, value: float, nodes: int) -> Names:
        """For a tool that has run a kernel itself."""
        outcome = outcome_of(value, value)
        found = Result(
            position=root, value=value, lower=value, upper=value, exact=True, outcome=outcome
        )
        again = partial(self._has_same_values, found, False, self._game.is_win_loss)
        return self._confirm(again, [value], root, nodes, Watch())

    def confirm_many(
        self, states: State, found: Findings, all_moves: bool, watch: Watch
    ) -> Findings:
        """The findings for a batch, with what they still rest on."""

        def label_again(binding: Binding, watch: Watch) -> bool:
            true = Labeller(binding, Resources(binding, None, 0, 1), 1).label(
                states, all_moves, watch
            )
            for state, *both in zip(states, found.by_state(), true.by_state(), strict=False):
                if both[1] and both[0] != both[1]:
                    raise Contradicted(Position(self._game, state), *map(in_words, both))
            return not watch.stopped

        def in_words(values: list[int]) -> str:
            return f"{values[0]:+}" + f", with {values[1:]} for its moves" * all_moves

        if not len(states):
            return found
        values = np.concatenate([found.values, found.move_values]) / self._game.score_scale
        with watch.doing(CONFIRMING):
            root = Position(self._game, states[0])
            return found._replace(
                trusted=self._confirm(label_again, values, root, found.nodes, watch)
            )

    def _confirm(
        self,
        attempt: Attempt,
        values: object,
        root: Position,
        nodes: int,
        watch: Watch,
        team: Team | None = None,
    ) -> Names:
        """What some values still rest on, given that finding them took so many ``nodes``."""
        trusted = self._hooks
        if trusted:
            with self._blaming(trusted):
                bare = partial(attempt, self._bare)
                if nodes < _HOPELESS_NODES and self._within(_MOMENT, watch, bare):
                    trusted = ()
                else:
                    test = partial(self._test_small_positions, root, team)
                    self._within(_TESTING + _SHARE / 2 * watch.spent.get(SEARCHING, 0), watch, test)
        if self._reaches_max_score(values):
            with self._blaming([MAX_SCORE]):
                unbounded = partial(attempt, self._unbounded if trusted else self._bare_unbounded)
                if not self._within(_MAX_SCORE_MOMENT, watch, unbounded):
                    trusted += (MAX_SCORE,)
        return trusted

    @cached_property
    def _bare(self) -> Binding:
        return self._binding.without(self._hooks)

    @cached_property
    def _unbounded(self) -> Binding:
        return self._binding.without([MAX_SCORE])

    @cached_property
    def _bare_unbounded(self) -> Binding:
        return self._binding.without([*self._hooks, MAX_SCORE])

    def _team(self, binding: Binding) -> Team:
        if binding not in self._teams:
            self._teams[binding] = Team(binding, Resources(binding, None, 0, 1), 1)
        return self._teams[binding]

    @contextlib.contextmanager
    def _blaming(self, suspects: Sequence[str]) -> Iterator[None]:
        try:
            yield
        except Contradicted as evidence:
            hooks = " or ".join(suspects)
            raise RulesError(f"{self._game.name}: what {hooks} says is false: {evidence}") from None

    def _within(self, seconds: float, outer: Watch, job: Callable[[Watch], bool]) -> bool:
        """Run a job for so long, as far as the fund and the caller's own time allow."""
        now = time.perf_counter()
        self._fund = min(_FUND, self._fund + _SHARE * (now - self._funded_at))
        self._funded_at, watch = now, outer.rest()
        if self._fund <= 0 or outer.stopped:
            return False
        watch.limit_processor(seconds)
        try:
            return watch.run(partial(job, watch))
        except LimitError:  # Without the hooks, a line may outlast max_plies.
            return False
        finally:
            self._fund -= watch.processor_seconds

    # The same result again.

    def _prove_again(
        self, result: Result, all_moves: bool, outcome_only: bool, binding: Binding, watch: Watch
    ) -> bool:
        check_moves = self._keeps_its_bounds if outcome_only else self._keeps_its_value
        is_finished = self._has_same_values(result, all_moves, outcome_only, binding, watch)
        return is_finished and check_moves(result, self._team(binding), watch)

    def _has_same_values(
        self, result: Result, all_moves: bool, outcome_only: bool, binding: Binding, watch: Watch
    ) -> bool:
        root = result.position
        again = Proof(root, self._team(binding), watch)
        again.find(all_moves, outcome_only)
        if watch.stopped:
            return False
        true = again.result()
        if true.upper < result.lower or result.upper < true.lower or true.outcome != result.outcome:
            raise Contradicted(root, _in_words(result), _in_words(true))
        if None not in (result.plies, true.plies) and result.plies != true.plies:
            raise Contradicted(root, _in_words(result), _in_words(true))
        for name, value in result.moves.items():
            claimed, found = (each.move_plies.get(name) for each in (result, true))
            if (value, claimed) != (true.moves[name], found):
                raise Contradicted(
                    root, _of_move(name, value, claimed), _of_move(name, true.moves[name], found)
                )
        return True

    def _keeps_its_bounds(self, result: Result, team: Team, watch: Watch) -> bool:
        """Whether an outcome's bounds are seen to hold, and its move to achieve the lower."""
        game, root = self._game, result.position
        lower, upper = (round(each * game.score_scale) for each in (result.lower, result.upper))
        # Each is a position, whose value it is, and the least that this must be.
        tests = [] if game.is_win_loss else [(root, 1, lower), (root, -1, -upper)]
        if result.best_move is not None and not (game.is_win_loss and lower < 0):
            child = root.play(result.best_move)
            tests.append((child, 1 if child.player == root.player else -1, lower))
        for position, side, least in tests:
            team.open(position)
            beta = least if side > 0 else 1 - least
            team.close_bounds(beta - 1, beta, watch)
            if watch.stopped:
                return False
            if max(side * bound for bound in team.bounds) < least:
                claimed = (
                    f"{result.lower:+.10g} to {result.upper:+.10g}, by the move {result.best_move}"
                )
                raise Contradicted(root, claimed, "not")
        return True

    def _keeps_its_value(self, result: Result, team: Team, watch: Watch) -> bool:
        """Whether each move of the best line is seen to be a best one."""
        position, value = result.position, _value(team, result.position, watch)
        for name in result.line:
            parent, position = position, position.play(name)
            if value is None or (after := _value(team, position, watch)) is None:
                return False
            after_for_mover = after if position.player == parent.player else -after
            worth = one_ply_earlier(self._game, after_for_mover)
            if worth != value:
                claimed, true = (value_in_words(self._game, each) for each in (worth, value))
                raise Contradicted(parent, f"{claimed}, by the move {name}", true)
            value = after
        goes_round = self._game.repetition and result.line and result.value == 0
        if result.exact and not position.is_over and not goes_round:
            raise Contradicted(
                position, "one that no move keeps", value_in_words(self._game, value or 0)
            )
        return True

    # Positions that the search has met.

    def _test_small_positions(self, root: Position, searcher: Team | None, watch: Watch) -> bool:
        """What is stored of each, and what a new search with the hooks finds, must be true."""
        hooked, bare = self._team(self._binding), self._team(self._bare)
        with hooked.ready(watch), bare.ready(watch):
            if searcher is None:
                _value(hooked, root, watch, _GLANCE_NODES)
            for state in (searcher or hooked).positions_met():
                if watch.is_spent():
                    break
                position = Position(self._game, state)
                if (value := _value(bare, position, watch, _SMALL_NODES)) is None:
                    continue
                _value(hooked, position, watch, _SMALL_NODES)
                for lower, upper in (hooked.bounds, (searcher or hooked).known_of(position)):
                    if not lower <= value <= upper:
                        bound = f"at least {value_in_words(self._game, lower)}"
                        if value > upper:
                            bound = f"at most {value_in_words(self._game, upper)}"
                        raise Contradicted(position, bound, value_in_words(self._game, value))
        return True

    # A search stops at ``max_score``, and so never sees a higher one.

    def _reaches_max_score(self, values: object) -> bool:
        game = self._game
        most = np.abs(np.array(values, float)) * game.score_scale > game.max_score - 0.5
        return not game.is_win_loss and not is_built_in(game) and bool(most.any())

    def _glance_past_a_win(self, result: Result, outer: Watch) -> None:
        """A win/loss game asks only who wins. A larger score shows that it was not meant as one."""
        game = self._game
        is_small_win = game.is_win_loss and result.value and result.nodes < _GLANCE_NODES
        if is_small_win and not game.repetition and has_users_rules(game):
            team, beta = self._team(self._bare_unbounded), 2 if result.lower > 0 else -1

            def glance(watch: Watch) -> bool:
                with team.ready(watch):
                    team.open(result.position)
                    team.close_bounds(beta - 1, beta, watch, _GLANCE_NODES)
                return True

            self._within(_MOMENT, outer, glance)


def _value(team: Team, position: Position, watch: Watch, nodes: int = 1 << 40) -> int | None:
    """On the kernels' scale, if it is found in time."""
    team.open(position)
    team.close_bounds(-INFINITY, INFINITY, watch, nodes)
    lower, upper = team.bounds
    return lower if lower == upper else None


def _in_words(result: Result) -> str:
    value = f"{result.lower:+.10g}" if result.exact else f"a {result.outcome}"
    is_told = result.plies and result.plies <= result.position.game.max_plies
    return f"{value} in {result.plies} plies" if is_told else value


def _of_move(name: str, value: float, plies: int | None) -> str:
    return f"{value:+.10g}{f' in {plies} plies' if plies else ''} for the move {name}"
