"""``solver.check``: the game's own functions first, and then what the engine makes of them."""

import dataclasses
import math
from collections.abc import Callable
from functools import partial
from statistics import fmean

import numpy as np

from games.base.contract import CHANCE, WIN, Game, in_points
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position, cells_of, checked_game, viewpoint
from games.base.text import whole_number
from solver.binding.chance import has_chance, restarting_for_chance
from solver.binding.check.checks import check_functions
from solver.binding.check.contract import value_in_words
from solver.binding.check.playtest import Playtest, Step
from solver.binding.faults import Check, Fault, Mistake
from solver.engine.methods.base import Request, Settings
from solver.engine.methods.nimbers import SumOfParts
from solver.graph.counters import CounterAudit
from solver.graph.expectation_table import margin_of_error
from solver.graph.matrices import mixes_of
from solver.graph.state_space import StateSpace
from solver.graph.twins import FalseTwin, confirmed_folding
from solver.solving import Solver
from solver.support.watch import Watch

MAX_EFFORT = 1_000_000
_SOLVE_SECONDS = 5


@restarting_for_chance
def check(game: Game, *, effort: int = 10_000, seed: int = 0, progress: bool = True) -> Check:
    """Play about ``effort`` moves of seeded random games, and report the first fault.

    The functions run as plain Python, and then beside their bounds-checked machine code. Last,
    the production search must agree with plain minimax on every position that minimax solved.
    With chance, each expected score must instead follow from those one move later.
    """
    checked_game(game)
    effort = whole_number(effort, "effort", 1, MAX_EFFORT)
    seed = whole_number(seed, "seed", 0, 2**63 - 1)
    found, playtest = check_functions(game, effort, seed, Watch(progress=progress))
    if found.fault:
        return found
    try:
        if has_chance(game):
            return _check_expectations(game, found, playtest, progress)
        tests = _twin_fault, _counter_fault, _search_fault, _parts_fault
        fault = next(filter(None, (test(game, playtest, progress) for test in tests)), None)
    except RulesError as error:
        fault = playtest.fault(Mistake("search", "solve", f"solve refuses the game: {error}"))
    return dataclasses.replace(found, fault=fault)


def _twin_fault(game: Game, playtest: Playtest, progress: bool) -> Fault | None:
    watch = Watch(progress=progress)
    try:
        if game.swap_players:
            watch.run(lambda: confirmed_folding(StateSpace(game, watch), game.initial))
    except FalseTwin as error:
        message = str(error).removeprefix(f"{game.name}: ")
        return playtest.fault(Mistake("swap_players", "swap_players", message))
    return None


def _counter_fault(game: Game, playtest: Playtest, progress: bool) -> Fault | None:
    if not game.counters:
        return None
    steps, watch = [*playtest.steps.values()], Watch(progress=progress)
    states = np.array([step.state for step in steps])
    if misuse := watch.run(lambda: CounterAudit(game, watch).misuse_among(states)):
        mistake = Mistake("counters", misuse.function, misuse.message)
        return playtest.fault(mistake, steps[misuse.row])
    return None


def _search_fault(game: Game, playtest: Playtest, progress: bool) -> Fault | None:
    searcher = Solver(game, database=0)  # With a size given, only the search answers.
    for step, expected in playtest.solved.values():
        try:
            result = searcher.solve(_position(game, step), progress=progress)
        except (LimitError, InputError):  # It outlasts max_plies, or is a twin that parse refuses.
            continue
        value = round(result.lower * game.score_scale)
        if result.plies is not None:
            value *= WIN - result.plies
        if value != expected:
            found, right = value_in_words(game, value), value_in_words(game, expected)
            message = f"solve finds {found} for the mover, but plain minimax finds {right}"
            return playtest.fault(Mistake("search", "solve", message), step)
    return None


def _parts_fault(game: Game, playtest: Playtest, progress: bool) -> Fault | None:
    try:
        if game.parts:
            watch = Watch(seconds=_SOLVE_SECONDS, progress=progress)
            SumOfParts(game, Settings()).solve(
                Position(game, game.initial.copy()), Request(), watch
            )
    except RulesError as error:
        return playtest.fault(Mistake("parts", "parts", str(error).removeprefix(f"{game.name}: ")))
    return None


class _ChanceCheck(Check):
    """It differs in its words, since plain minimax cannot solve a game whose play may cycle."""

    def __str__(self) -> str:
        if self.fault:
            return super().__str__()
        scores = f"At {self.solved:,} of them, solve's expected score follows from the next move's."
        if not self.solved:
            scores = f"No expected score was checked: solve, given {_SOLVE_SECONDS} s, proved none."
        tried = f"{self.positions:,} positions, plain or compiled"
        return f"{self.game}: no fault found in {tried}. {scores}"


def _check_expectations(game: Game, found: Check, playtest: Playtest, progress: bool) -> Check:
    """If the whole game is quick to solve, test the solution at each position that was tried."""
    searcher, checked, fault = Solver(game, database=0), 0, None
    try:
        is_solved = searcher.solve(seconds=_SOLVE_SECONDS, progress=progress).exact
    except LimitError:
        is_solved = False

    def value_for(player: int, position: Position) -> float:
        value = searcher.solve(position, progress=False).value
        side = 1 if viewpoint(position) == player else -1
        return math.nan if value is None else side * value

    for step in playtest.steps.values() if is_solved else ():
        if (position := _position(game, step)).hidden_from:
            continue
        value = value_for(viewpoint(position), position)
        right = _backed_up(position, partial(value_for, viewpoint(position)))
        checked += not math.isnan(value - right)
        if abs(value - right) > 2 * margin_of_error(game):
            message = (
                f"solve expects {value:.10g}, but one move of expectiminimax gives {right:.10g}"
            )
            fault = playtest.fault(Mistake("search", "solve", message), step)
            break
    return _ChanceCheck(game=found.game, fault=fault, positions=found.positions, solved=checked)


def _backed_up(position: Position, value_of: Callable[[Position], float]) -> float:
    """A position's expected score, from those of its children."""
    if position.score is not None:
        return in_points(position.game, position.score * (1 - 2 * viewpoint(position)))
    if position.is_simultaneous:
        cells = np.array([[*map(value_of, row)] for row in cells_of(position)])
        return math.nan if np.isnan(cells).any() else mixes_of(cells, cells).lower
    values = [value_of(position.after(move)) for move in position.moves.values()]
    if position.player == CHANCE:
        return fmean(values, [*position.weights.values()])
    return float(np.max(values))  # Unlike max, it passes on a value that is not a number.


def _position(game: Game, step: Step) -> Position:
    if game.is_simultaneous and step.parent and step.move is not None:
        return _position(game, step.parent).after(step.move)
    earlier = [each.state for each in step.line()][:0:-1] if game.repetition else []
    return Position(game, step.state, tuple(earlier))
