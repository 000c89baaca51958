"""Saying in one line why a user's function did not compile, or failed inside a kernel."""

from collections.abc import Mapping

import numpy as np

from games.base.contract import Game, Heuristic, State
from solver.core.check.callers import Caller, Compiled, Function, Mistake, Plain, functions_of
from solver.core.check.contract import Contract
from solver.core.check.explorer import Explorer, Step
from solver.core.guards import CrossedBounds, RuleFailure, with_checked_answer

_CLAIMS = ("bounds", "key", "canonical", "banked", "candidates")


def explain_refusal(game: Game, functions: Mapping[str, Function]) -> str | None:
    """Compile the functions one at a time, to find the culprit. ``None`` if there is none."""
    try:
        Compiled(game, functions)
    except Mistake as mistake:
        return _in_words(game, functions, mistake)
    for name in ("score", "heuristic"):  # The quick check has seen what the others return.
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
        suspects = [hook for hook in _CLAIMS if hook in functions] or ["moves", "play", "score"]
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
    explorer = Explorer(game, functions, Plain(functions), is_strict=False)
    words = str(explorer.fault(mistake))
    return words if state is None else f'{words}. The position is "{explorer.text(Step(state))}"'
