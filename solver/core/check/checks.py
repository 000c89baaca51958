"""Checking a game's functions: at length if its author asks, and quickly whenever it is new."""

import contextlib
import time
from collections.abc import Mapping

import numpy as np

from games.base.contract import Game, Heuristic, compares_in_part
from games.base.errors import RulesError
from solver.core.check.callers import Both, Compiled, Function, Mistake, Plain, functions_of
from solver.core.check.explorer import Explorer
from solver.core.check.places import definition, is_authors
from solver.core.check.results import Check, Fault
from solver.jit import cache, fingerprint
from solver.support.watch import Watch

_QUICK_EFFORT, _QUICK_SECONDS = 2000, 0.15


def check_functions(game: Game, effort: int, seed: int, watch: Watch) -> tuple[Check, Explorer]:
    """Run the functions as plain Python, and then beside their bounds-checked machine code."""
    functions = functions_of(game, game.heuristics)
    plain = Plain(functions)

    def explore(explorer: Explorer) -> tuple[Check, Explorer]:
        watch.activity, watch.unit = "checking", "moves"
        watch.report = lambda: (explorer.moves_played, "")
        return report(explorer, explorer.run(effort, seed, lambda: watch.stopped))

    def report(explorer: Explorer, fault: Fault | None) -> tuple[Check, Explorer]:
        tried = len(explorer.facts)
        solved = len({step.state.tobytes() for step, _ in explorer.solved.values()})
        return Check(game=game.name, fault=fault, positions=tried, solved=solved), explorer

    def job() -> tuple[Check, Explorer]:
        first = Explorer(game, functions, plain, is_strict=True)
        found, _ = explore(first)
        # With narrower integers the cause may be a sum that wrapped, which only a comparison shows.
        if watch.stopped or (found.fault and game.initial.dtype == np.int64):
            return found, first
        try:
            both = Both(plain, Compiled(game, functions))
        except Mistake as mistake:
            return report(first, found.fault or first.fault(mistake))
        return explore(Explorer(game, functions, both, is_strict=True))

    return watch.run(job)


def has_unproven_counters(game: Game) -> bool:
    """Whether a game has counters that an author's rules might misuse."""
    rules = filter(None, (game.player, game.moves, game.play, game.score, game.is_drawn))
    files = (definition(function).file for function in rules)
    return game.counters > 0 and any(file is None or is_authors(file) for file in files)


def counts_appearances(game: Game) -> bool:
    """Whether a search must play on to a position's third appearance. See ``steps/history.py``."""
    draws = game.repetition is not None and game.repetition.rule == "draw"
    return draws and (compares_in_part(game) or has_unproven_counters(game))


def check_if_new(game: Game, heuristic: Heuristic | None = None) -> None:
    """Raise a ``RulesError`` if a brief look at an author's game finds a fault."""
    files = (definition(function).file for function in functions_of(game, {}).values())
    if not any(file is None or is_authors(file) for file in files):
        return
    functions = functions_of(game, {"": heuristic} if heuristic else {})
    limits = (game.max_moves, game.max_plies, game.max_score, game.is_layered, not game.repetition)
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
    plain = Explorer(game, functions, Plain(functions), is_strict=False)
    fault = plain.run(_QUICK_EFFORT, 0, lambda: time.perf_counter() > deadline)
    if fault is None or (plain.mistake and plain.mistake.needs_no_confirming):
        return fault
    # Python's arithmetic is not quite the kernels', so only a fault that they share is raised.
    try:
        compiled = Explorer(game, functions, Compiled(game, functions), is_strict=False)
    except Mistake:
        return fault
    confirmed = compiled.run(_QUICK_EFFORT, 0, lambda: compiled.moves_played > plain.moves_played)
    if confirmed and (confirmed.function, confirmed.position) == (fault.function, fault.position):
        return fault  # Python knows the very line.
    return confirmed
