"""Two ways to call a game's functions: as Python, or compiled and compared with that."""

import contextlib
import copy
import inspect
import random
import re
from collections.abc import Callable, Mapping
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from games.base.bits import word
from games.base.contract import MOVES_LIMIT, Game, Heuristic, MoveList, State
from games.base.symmetry import declared
from solver.binding.faults import TAKE_A_LIST, Mistake, raised_at, raised_by
from solver.binding.guards import FORMS, guarded, key_as_pair, on_zeros, with_child
from solver.binding.interpreting import note_obstacles, review
from solver.binding.obstacles import obstacles_in
from solver.binding.referee import MOVE, RuleFailure, array_for, referees_errors
from solver.jit.compiler import CompilerError, compile_function
from solver.jit.origins import is_ours, things_read
from solver.jit.refereeing import sampling_every_call

Function = Callable[..., Any]
Caller = Callable[..., Any]  # Takes a function's name, then its arguments.

_RULES = ("player", "moves", "play", "score", "is_drawn", "is_simultaneous")
UNWRITTEN = word(0x8BAD_F00D_DEAD_BEEF)  # No game is likely to have this move.


def too_many_moves(name: str, count: int | str, limit: int) -> Mistake:
    message = f"{name} finds too many moves: {count}, where max_moves is {limit}"
    return Mistake("max_moves", name, message)


def functions_of(
    game: Game, heuristics: Mapping[str, Heuristic], *, only_users: bool = False
) -> dict[str, Function]:
    """Those of a game's functions that get compiled, by the names that messages use."""
    found = {name: getattr(game, name, None) for name in FORMS}
    found["reversible"] = game.repetition and game.repetition.reversible
    found |= {f"heuristic {name}".strip(): estimate for name, estimate in heuristics.items()}
    return {
        name: function
        for name, function in found.items()
        if function is not None and (not only_users or _is_users(function))
    }


def has_users_rules(game: Game) -> bool:
    """Whether any function that defines the game is a user's."""
    return not functions_of(game, {}, only_users=True).keys().isdisjoint(_RULES)


def _is_users(function: Function) -> bool:
    """A declared symmetry is our code, but the user's claim."""
    return not is_ours(function) or declared(function) is not None


def refuse_randomness(functions: Mapping[str, Function]) -> None:
    """A search would take one random outcome for the only one. Ordering and heuristics may vary."""
    for name, function in functions.items():
        if name != "priority" and not name.startswith("heuristic"):
            for source, value in things_read(function):
                if _is_random(value):
                    message = (
                        f"{name} uses randomness ({source}), but rules must be deterministic; for "
                        "dice, let player return solver.CHANCE and moves list the outcomes"
                    )
                    raise Mistake("random", name, message)


def _is_random(value: object) -> bool:
    """Whether it is one of the random modules, a generator of theirs, or a function of either."""
    owner = getattr(value, "__self__", value)
    if isinstance(owner, random.Random | np.random.RandomState | np.random.Generator):
        return True
    home = getattr(value, "__name__" if inspect.ismodule(value) else "__module__", None)
    return re.match(r"(random|secrets|numpy\.random)(\.|$)", str(home)) is not None


class Plain:
    """Calls the functions as Python: NumPy checks every index, and nothing is compiled."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._functions = {name: _with_checked_indices(f) for name, f in functions.items()}

    def __call__(self, name: str, *arguments: Any) -> Any:
        try:
            return self._functions[name](*arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, IndexError) and name in TAKE_A_LIST:
                self._try_with_more_room(name, *arguments)
            raise raised_by(name, error, raised_at(error)) from error

    def _try_with_more_room(self, name: str, state: State, out: MoveList) -> None:
        """Tell a list that is too short from any other index out of range."""
        count, roomy = 0, np.full(16 * MOVES_LIMIT, UNWRITTEN)
        with contextlib.suppress(Exception):
            count = int(self._functions[name](state, roomy))
        if count > len(out):
            raise too_many_moves(name, count, len(out))
        if UNWRITTEN not in roomy:
            raise too_many_moves(name, f"over {len(roomy):,}", len(out))


def _with_checked_indices(function: Any) -> Function:
    """A user's own ``@njit`` function checks none, so its Python goes first, to look for that."""

    def call(*arguments: Any) -> Any:
        try:
            function.py_func(*map(copy.copy, arguments))
        except (IndexError, RecursionError):
            raise
        except Exception:  # It is the machine code that the user has asked for.
            pass
        return function(*arguments)

    return call if is_jitted(function) else function


class Compiled:
    """Calls their guarded machine code, and has its referee compare every answer with Python's.

    Each is compiled by itself, which is how any that must run as Python are found.
    """

    def __init__(self, game: Game, functions: Mapping[str, Function]) -> None:
        self._entries = {}
        review(game, functions)
        for name, function in functions.items():
            guard = guarded_alone(game, form := name.partition(" ")[0], function)
            signature = [
                numba.int64 if kind == MOVE else numba.typeof(array_for(game, kind))
                for kind in FORMS[form].parameters
            ]
            try:
                self._entries[name] = compile_function(guard, signature)
            except (CompilerError, MemoryError):
                raise
            except Exception as error:  # Not all of Numba's refusals are NumbaErrors.
                note_obstacles(game, name, function, obstacles_in(function, error))
                self._entries[name] = compile_function(guard, signature)

    def __call__(self, name: str, *arguments: Any) -> Any:
        count = len(FORMS[name.partition(" ")[0]].parameters)
        child = arguments[:1] * (count - len(arguments))  # For a priority that does not see it.
        try:
            with referees_errors(), sampling_every_call():
                return self._entries[name](*arguments, *child)
        except RuleFailure as failure:
            failure.mistake.function = name
            raise failure.mistake from failure


def guarded_alone(game: Game, name: str, function: Function) -> Function:
    """A guard for code that is no kernel: ``play`` and ``canonical`` work in place."""
    if name == "key":
        return guarded(game, name, function, key_as_pair(game))
    adapt = {"priority": with_child, "parts": on_zeros}.get(name)
    return guarded(game, name, function, adapt(function) if adapt else None)
