"""When a game is checked: at length on request, quickly when it is new, and after it fails."""

import time
from collections.abc import Mapping

import numpy as np

from games.base.contract import Game, Heuristic, State, compares_in_part
from games.base.errors import RulesError
from solver.binding.chance import has_chance
from solver.binding.check.callers import Compiled, Function, Plain, functions_of, has_users_rules
from solver.binding.check.contract import Contract
from solver.binding.check.playtest import Playtest, Step
from solver.binding.faults import Check, Fault, Mistake
from solver.binding.interpreting import contents_of
from solver.binding.referee import RuleFailure
from solver.core.probing import CrossedBounds
from solver.jit import cache
from solver.jit.snapshot import fingerprint
from solver.support.watch import Watch

_QUICK_EFFORT, _QUICK_SECONDS = 2000, 0.15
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
        if found.fault:
            return report(first, _overflow_behind(game, functions, first) or found.fault)
        if watch.stopped:
            return found, first
        return explore(Playtest(game, functions, Compiled(game, functions), is_strict=True))

    return watch.run(job)


def has_unproven_counters(game: Game) -> bool:
    """Whether a game has counters that a user's rules might misuse."""
    return game.counters > 0 and has_users_rules(game)


def counts_appearances(game: Game) -> bool:
    """Whether a search must play on to a position's third appearance. See ``repetition.py``."""
    draws = game.repetition is not None and game.repetition.rule == "draw"
    return draws and (compares_in_part(game) or has_unproven_counters(game))


def can_forget_history(game: Game) -> bool:
    """Whether a game with a repetition rule has proofs that need no path. See ``repetition.py``."""
    draws = game.repetition is not None and game.repetition.rule == "draw"
    return draws and game.is_win_loss and not counts_appearances(game)


def check_if_new(game: Game, heuristic: Heuristic | None = None) -> str | None:
    """Raise a ``RulesError`` if a brief look at a user's game finds a fault.

    A game that has passed is remembered in the compile cache, under the name that is returned.
    """
    with_chance = has_chance(game)
    if not functions_of(game, {}, only_users=True) and not with_chance:
        return None
    functions = functions_of(game, {"": heuristic} if heuristic else {})
    limits: tuple[int, ...] = (
        game.max_moves,
        game.max_plies,
        game.max_score,
        game.is_layered,
        not game.repetition,
    )
    limits += (game.counters, with_chance)
    name = fingerprint(
        (*functions.items(), game.initial, limits), lambda: contents_of(functions.values())
    )

    def check() -> None:
        if fault := _quick_fault(game, functions):
            raise RulesError(f"{game.name}: {fault}")

    cache.once(f"{name}.passed", check)
    return name


def _quick_fault(game: Game, functions: Mapping[str, Function]) -> Fault | None:
    deadline = time.perf_counter() + _QUICK_SECONDS
    plain = Playtest(game, functions, Plain(functions), is_strict=False)
    fault = plain.run(_QUICK_EFFORT, 0, lambda: time.perf_counter() > deadline)
    return fault and (_overflow_behind(game, functions, plain) or fault)


def _overflow_behind(
    game: Game, functions: Mapping[str, Function], plain: Playtest
) -> Fault | None:
    """The cause of a fault may be a small integer that wrapped, which only a guard can tell."""
    if game.initial.itemsize == 8 or (plain.mistake and plain.mistake.__cause__):
        return None
    again = Playtest(game, functions, Compiled(game, functions), is_strict=plain.is_strict)
    fault = again.run(plain.budget, plain.seed, lambda: again.moves_played > plain.moves_played)
    return fault if fault and fault.kind == "overflow" else None


# Saying in one line why a user's function failed inside a kernel.


def explain_failure(game: Game, heuristic: Heuristic | None, failure: RuleFailure) -> str:
    """The contract has the best words for most faults, so call the function again through that."""
    functions = functions_of(game, {"": heuristic} if heuristic else {})
    mistake = failure.mistake
    if mistake.kind not in ("arithmetic", "overflow"):
        mistake = _replay(game, functions, failure.state, mistake.function) or mistake
    return _in_words(game, functions, mistake, failure.state)


def explain_crossing(game: Game, crossed: CrossedBounds) -> str:
    functions = functions_of(game, {})
    suspects = [hook for hook in _TRUSTED_HOOKS if hook in functions] or ["play"]
    message = f"the proven bounds cross, so what {' or '.join(suspects)} says is false"
    return _in_words(game, functions, Mistake("bounds", suspects[0], message), crossed.state(game))


def _replay(
    game: Game, functions: Mapping[str, Function], state: State, name: str
) -> Mistake | None:
    contract, move = Contract(game, functions, Plain(functions), is_strict=False), None
    try:
        with np.errstate(all="ignore"):
            if name == "heuristic":
                contract.check_estimate(name, state)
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
