"""Three ways to call a game's functions: as Python, compiled with bounds checks, or both."""

import contextlib
import inspect
import math
import random
import re
from collections.abc import Callable, Mapping
from typing import Any

import numba
import numpy as np

from games.base.bits import word
from games.base.contract import MOVES_LIMIT, Game, Heuristic, MoveList, State
from games.base.errors import RulesError
from games.base.symmetry import declared
from solver.core.check.faults import AS_A_MOVE, Mistake, SourceLine, raised_at, refusal, shorten
from solver.jit.compiler import CompilerError, compile_function
from solver.jit.snapshot import is_ours, things_read

Function = Callable[..., Any]
Caller = Callable[..., Any]  # Takes a function's name, then its arguments.

UNWRITTEN = word(0x8BAD_F00D_DEAD_BEEF)  # No game is likely to have this move.
IN_PLACE = ("play", "canonical")
_TAKE_A_LIST, _TAKE_A_MOVE = ("moves", "candidates"), ("play", "weight", "priority", "is_noisy")
_OF_A_STATE = (
    *("player", "score", "is_drawn", "key", "canonical", "banked", "bounds"),
    *("has_move", "is_forced"),
)


def too_many_moves(name: str, count: int | str, limit: int) -> Mistake:
    message = f"{name} finds too many moves: {count}, where max_moves is {limit}"
    return Mistake("max_moves", name, message)


def functions_of(
    game: Game, heuristics: Mapping[str, Heuristic], *, only_users: bool = False
) -> dict[str, Function]:
    """Those of a game's functions that get compiled, by the names that messages use."""
    found = {name: getattr(game, name) for name in _TAKE_A_LIST + _TAKE_A_MOVE + _OF_A_STATE}
    found["reversible"] = game.repetition and game.repetition.reversible
    found |= {f"heuristic {name}".strip(): estimate for name, estimate in heuristics.items()}
    return {
        name: function
        for name, function in found.items()
        if function is not None and (not only_users or _is_users(function))
    }


def _is_users(function: Function) -> bool:
    """A declared symmetry is our code, but the user's claim."""
    return not is_ours(getattr(function, "__module__", None)) or declared(function) is not None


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


def sees_child(priority: Function) -> bool:
    return callable(priority) and len(inspect.signature(priority).parameters) > 2


class Plain:
    """Calls the functions as Python: NumPy checks every index, and nothing is compiled."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        # Skip a user's own @njit, whose machine code checks no index.
        self._functions = {name: getattr(f, "py_func", f) for name, f in functions.items()}

    def __call__(self, name: str, *arguments: Any) -> Any:
        try:
            return self._functions[name](*arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, IndexError) and name in _TAKE_A_LIST:
                self._try_with_more_room(name, *arguments)
            raise _raised(name, error, raised_at(error)) from error

    def _try_with_more_room(self, name: str, state: State, out: MoveList) -> None:
        """Tell a list that is too short from any other index out of range."""
        count, roomy = 0, np.full(16 * MOVES_LIMIT, UNWRITTEN)
        with contextlib.suppress(Exception):
            count = int(self._functions[name](state, roomy))
        if count > len(out):
            raise too_many_moves(name, count, len(out))
        if UNWRITTEN not in roomy:
            raise too_many_moves(name, f"over {len(roomy):,}", len(out))


class Compiled:
    """Calls their machine code. Arguments come from a record, so their types are a kernel's."""

    def __init__(self, game: Game, functions: Mapping[str, Function]) -> None:
        state = game.initial.dtype, game.initial.shape
        fields: list[Any] = [("move", np.int64), ("out", np.int64, (game.max_moves,))]
        layout = np.dtype([*fields, ("state", *state), ("child", *state)], align=True)
        self._frame = np.zeros(1, (np.record, layout))[0]
        self._entries = {}
        for name, function in functions.items():
            try:
                entry, types = _entry(name, function), [numba.from_dtype(layout)]
                self._entries[name] = compile_function(entry, types)
            except CompilerError:
                raise
            except RulesError as error:
                raise Mistake("compile", name, f"Numba cannot compile {name}: {error}") from error
            except Exception as error:  # Not all of Numba's refusals are NumbaErrors.
                source, reason = refusal(error)
                message = f"in {name}, Numba cannot compile {reason}"
                raise Mistake("compile", name, message, source) from error

    def __call__(self, name: str, *arguments: Any) -> Any:
        fields = ("state", "out") if name in _TAKE_A_LIST else ("state", "move", "child")
        for field, argument in zip(fields, arguments, strict=False):
            self._frame[field] = argument
        try:
            answer = self._entries[name](self._frame)
        except Exception as error:
            raise _raised(name, error, None) from error
        for field, argument in zip(fields, arguments, strict=False):
            if isinstance(argument, np.ndarray):
                argument[...] = self._frame[field]
        return answer


class Both:
    """People see the plain functions and the kernels use the compiled, so they must agree."""

    def __init__(self, plain: Plain, compiled: Compiled) -> None:
        self._plain, self._compiled = plain, compiled

    def __call__(self, name: str, *arguments: Any) -> Any:
        copies = [given.copy() if isinstance(given, np.ndarray) else given for given in arguments]
        answer = self._plain(name, *arguments)
        plain = _effect(name, answer, arguments)
        compiled = _effect(name, self._compiled(name, *copies), copies)
        if plain != compiled and not _are_close(name, plain, compiled):
            raise Mistake(
                "arithmetic",
                name,
                f"{name} gives {plain} as Python but {compiled} compiled. Small integers such as "
                "int8 wrap only in Python, and Python's own never do: use np.int64(...) for both",
            )
        return answer


def _effect(name: str, answer: Any, arguments: Any) -> Any:
    """What a call did, in plain numbers."""
    if name in IN_PLACE:
        return arguments[0].tolist()
    if name in _TAKE_A_LIST and isinstance(answer, int | np.integer):
        return arguments[1][:answer].tolist()
    if isinstance(answer, tuple):
        return tuple(_effect(name, part, ()) for part in answer)
    number = answer.tolist() if isinstance(answer, np.generic | np.ndarray) else answer
    return word(number) if name == "key" and isinstance(number, int) else number


def _are_close(name: str, plain: Any, compiled: Any) -> bool:
    """Rounding may differ in a heuristic. One that is not a number gets its own message."""
    is_estimate = name.startswith("heuristic") and isinstance(plain, float)
    return is_estimate and (math.isnan(plain) or math.isclose(plain, compiled, abs_tol=1e-6))


def _raised(name: str, error: BaseException, source: SourceLine | None) -> Mistake:
    said = shorten(str(error))
    if name in _TAKE_A_LIST and re.search("with a sequence|not '(tuple|list)'", said):
        return Mistake("type", name, f"{name} lists a sequence, but {AS_A_MOVE}", source)
    if isinstance(error, IndexError):
        return Mistake("index", name, f"{name} uses an index out of range ({said})", source)
    if isinstance(error, OverflowError):
        return Mistake(
            "overflow", name, f"{name} overflows a type that is too small ({said})", source
        )
    return Mistake("exception", name, f"{name} raises {type(error).__name__} ({said})", source)


def _entry(name: str, function: Function) -> Function:
    def play(frame: Any) -> None:
        function(frame.state, frame.move)

    def canonical(frame: Any) -> None:
        function(frame.state)

    if name in IN_PLACE:
        return play if name == "play" else canonical
    if name in _TAKE_A_LIST:
        return lambda frame: function(frame.state, frame.out)
    if name == "priority" and sees_child(function):
        return lambda frame: function(frame.state, frame.move, frame.child)
    if name in _TAKE_A_MOVE:
        return lambda frame: function(frame.state, frame.move)
    return lambda frame: function(frame.state)
