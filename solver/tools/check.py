"""``solver.check``: the game's own functions first, and then what the engine makes of them."""

import dataclasses

import numpy as np

from games.base.contract import WIN, Game
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position, checked_game
from games.base.text import whole_number
from solver.core.check.checks import check_functions
from solver.core.check.contract import value_in_words
from solver.core.check.faults import Check, Fault, Mistake
from solver.core.check.playtest import Playtest, Step
from solver.core.counters import CounterAudit
from solver.engine.solve import Solver
from solver.support.watch import Watch

MAX_EFFORT = 1_000_000


def check(game: Game, *, effort: int = 10_000, seed: int = 0, progress: bool = True) -> Check:
    """Play about ``effort`` moves of seeded random games, and report the first fault.

    The functions run as plain Python, and then beside their bounds-checked machine code. Last,
    the production search must agree with plain minimax on every position that minimax solved.
    """
    checked_game(game)
    effort = whole_number(effort, "effort", 1, MAX_EFFORT)
    seed = whole_number(seed, "seed", 0, 2**63 - 1)
    found, playtest = check_functions(game, effort, seed, Watch(progress=progress))
    if found.fault:
        return found
    try:
        fault = _counter_fault(game, playtest, progress) or _search_fault(game, playtest, progress)
    except RulesError as error:
        fault = playtest.fault(Mistake("search", "solve", f"solve refuses the game: {error}"))
    return dataclasses.replace(found, fault=fault)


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


def _position(game: Game, step: Step) -> Position:
    earlier = [each.state for each in step.line()][:0:-1] if game.repetition else []
    return Position(game, step.state, tuple(earlier))
