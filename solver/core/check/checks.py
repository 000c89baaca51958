"""When a game is checked: at length on request, quickly when it is new, and after it fails."""

import contextlib
import time
from collections.abc import Mapping

import numpy as np

from games.base.contract import Game, Heuristic, State, compares_in_part
from games.base.errors import RulesError
from solver.core.chance import has_chance
from solver.core.check.callers import Both, Caller, Compiled, Function, Plain, functions_of
from solver.core.check.contract import Contract
from solver.core.check.faults import Check, Fault, Mistake
from solver.core.check.playtest import Playtest, Step
from solver.core.guards import CrossedBounds, RuleFailure, with_checked_answer
from solver.jit import cache
from solver.jit.compiler import fingerprint
from solver.support.watch import Watch

_QUICK_EFFORT, _QUICK_SECONDS = 2000, 0.15
_RULES = ("player", "moves", "play", "score", "is_drawn")
_TRUSTED_HOOKS = ("bounds", "key", "canonical", "banked", "candidates")


def check_functions(game: Game, effort: int, seed: int, watch: Watch) -> tuple[Check, Playtest]:
    """Run the functions as plain Python, and then beside their bounds-checked machine code."""
    functions = functions_of(game, game.heuristics)
    plain = Plain(functions)

    def explore(playtest: Playtest) -> tuple[Check, Playtest]:
        watch.activity, watch.unit = "checking", "moves"
        watch.report = lambda: (playtest.moves_played, "")
        return report(playtest, playtest.run(effort, seed, lambda: watch.stopped))

    def report(playtest: Playtest, fault: Fault | None) -> tuple[Check, Playtest]:
        tried = len(playtest.facts)
        solved = len({step.state.tobytes() for step, _ in playtest.solved.values()})
        return Check(game=game.name, fault=fault, positions=tried, solved=solved), playtest

    def job() -> tuple[Check, Playtest]:
        first = Playtest(game, functions, plain, is_strict=True)
        found, _ = explore(first)
        # With narrower integers the cause may be a sum that wrapped, which only a comparison shows.
        if watch.stopped or (found.fault and game.initial.dtype == np.int64):
            return found, first
        try:
            both = Both(plain, Compiled(game, functions))
        except Mistake as mistake:
            return report(first, found.fault or first.fault(mistake))
        return explore(Playtest(game, functions, both, is_strict=True))

    return watch.run(job)


def has_unproven_counters(game: Game) -> bool:
    """Whether a game has counters that a user's rules might misuse."""
    users = functions_of(game, {}, only_users=True)
    return game.counters > 0 and not users.keys().isdisjoint(_RULES)


def counts_appearances(game: Game) -> bool:
    """Whether a search must play on to a position's third appearance. See ``repetition.py``."""
    draws = game.repetition is not None and game.repetition.rule == "draw"
    return draws and (compares_in_part(game) or has_unproven_counters(game))


def check_if_new(game: Game, heuristic: Heuristic | None = None) -> None:
    """Raise a ``RulesError`` if a brief look at a user's game finds a fault.

    A game that has passed is remembered in the compile cache, and is not looked at again.
    """
    if not functions_of(game, {}, only_users=True) and not has_chance(game):
        return
    functions = functions_of(game, {"": heuristic} if heuristic else {})
    limits: tuple[int, ...] = (
        game.max_moves,
        game.max_plies,
        game.max_score,
        game.is_layered,
        not game.repetition,
    )
    limits += (game.counters, has_chance(game))
    passed = cache.directory() / f"{fingerprint((*functions.items(), game.initial, limits))}.passed"
    with contextlib.suppress(OSError):
        if passed.exists():
            return
    if fault := _quick_fault(game, functions):
        raise RulesError(f"{game.name}: {fault}")
    with contextlib.suppress(OSError):
        passed.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        passed.touch()


def _quick_fault(game: Game, functions: Mapping[str, Function]) -> Fault | None:
    deadline = time.perf_counter() + _QUICK_SECONDS
    plain = Playtest(game, functions, Plain(functions), is_strict=False)
    fault = plain.run(_QUICK_EFFORT, 0, lambda: time.perf_counter() > deadline)
    if fault is None or (plain.mistake and plain.mistake.needs_no_confirming):
        return fault
    # Python's arithmetic is not quite the kernels', so only a fault that they share is raised.
    try:
        compiled = Playtest(game, functions, Compiled(game, functions), is_strict=False)
    except Mistake:
        return fault
    confirmed = compiled.run(_QUICK_EFFORT, 0, lambda: compiled.moves_played > plain.moves_played)
    if confirmed and (confirmed.function, confirmed.position) == (fault.function, fault.position):
        return fault  # Python knows the very line.
    return confirmed


# Saying in one line why a user's function did not compile, or failed inside a kernel.


def explain_refusal(game: Game, functions: Mapping[str, Function]) -> str | None:
    """Compile the functions one at a time, to find the culprit. ``None`` if there is none."""
    try:
        Compiled(game, functions)
    except Mistake as mistake:
        return _in_words(game, functions, mistake)
    for name in (
        "score",
        "weight",
        "heuristic",
    ):  # The quick check has seen the others' answers.
        try:
            if name in functions:
                Compiled(game, {name: with_checked_answer(game, name, functions[name])})
        except Mistake:
            return _in_words(game, functions, Mistake("type", name, f"{name} must return a number"))
    return None


def explain_failure(game: Game, heuristic: Heuristic | None, failure: RuleFailure) -> str:
    """Call the functions again on the position: as Python, which knows the line, then compiled."""
    functions = functions_of(game, {"": heuristic} if heuristic else {})
    state, name = failure.state(game), failure.function.replace("successor", "play")
    if isinstance(failure, CrossedBounds):
        suspects = [hook for hook in _TRUSTED_HOOKS if hook in functions] or ["play"]
        message = f"the proven bounds cross, so what {' or '.join(suspects)} says is false"
        mistake = Mistake("bounds", suspects[0], message)
    else:
        mistake = (
            _replay(game, functions, Plain(functions), state, name)
            or _replay(game, functions, Compiled(game, functions), state, name)
            or Mistake("type", name, f"{name} gives an answer that it may not")
        )
    return _in_words(game, functions, mistake, state)


def _replay(
    game: Game, functions: Mapping[str, Function], call: Caller, state: State, name: str
) -> Mistake | None:
    contract, move = Contract(game, functions, call, is_strict=False), None
    try:
        with np.errstate(all="ignore"):
            for move in contract.facts(state).moves:
                contract.after(state, move)
    except Mistake as mistake:
        if move is not None:
            mistake.message = f"for the move {move}, {mistake.message}"
        return mistake if mistake.function == name else None
    return None


def _in_words(
    game: Game, functions: Mapping[str, Function], mistake: Mistake, state: State | None = None
) -> str:
    playtest = Playtest(game, functions, Plain(functions), is_strict=False)
    words = str(playtest.fault(mistake))
    return words if state is None else f'{words}. The position is "{playtest.text(Step(state))}"'
