"""Binding the kernels to one game: its functions and constants take the places in ``rules``."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numba
import numpy as np

from games.base.contract import NO_KEY, Game, Heuristic, Repetition, State, compared_size
from games.base.errors import InputError, RulesError, SolverError
from games.base.position import Position, checked_game
from games.base.text import quoted
from solver.core import rules
from solver.core.check.callers import functions_of, sees_child
from solver.core.check.checks import (
    check_if_new,
    counts_appearances,
    explain_failure,
    explain_refusal,
)
from solver.core.guards import RuleFailure, guarded
from solver.core.table import Table, reserve
from solver.core.workspace import (
    Workspace,
    layout,
    needs_horizon,
    new_workspace,
    set_past,
    state_words,
)
from solver.jit import CompilerError, compile_function, fingerprint, self_contained
from solver.jit.intrinsics import copy_state, exact_word
from solver.jit.numba_internals import JIT_IS_OFF

Weights = Mapping[str, float]
_MAX_WEIGHT = 1e9


class Binding:
    """A game as the kernels will see it. With a ``heuristic`` it serves depth-limited searches."""

    def __init__(self, game: Game, heuristic: Heuristic | None = None) -> None:
        self.game, self._heuristic = checked_game(game), heuristic
        check_if_new(game, heuristic)
        self.layout = layout(game, is_compiled=not JIT_IS_OFF)
        self._role = "heuristics or settings" if heuristic else "rules"
        special = _estimating(game, heuristic) if heuristic else _proving(game)
        self._names = _required(game) | special
        self._users = functions_of(game, {"": heuristic} if heuristic else {}, only_users=True)
        for name in self._guarded_names():
            self._names[name] = guarded(game, name, self._names[name])
        self._names["IS_GUARDED"] = bool(self._users)
        self._names.setdefault("candidates", self._names["moves"])
        self.key_words: int = self._names["KEY_WORDS"]

    def _guarded_names(self) -> list[str]:
        names = ("successor" if name == "play" else name for name in self._users)
        return [name for name in names if name in self._names]

    def compile(self, entry: Callable[..., Any], *argument_types: Any) -> Callable[..., Any]:
        """Compile an entry point that takes a workspace and then these types."""
        machine_code = self.machine_code(entry, *argument_types)
        return self.explaining()(machine_code) if self._users else machine_code

    def machine_code(self, entry: Callable[..., Any], *argument_types: Any) -> Callable[..., Any]:
        """Like ``compile``, for compiled callers. It leaves a ``RuleFailure`` unexplained."""
        signature = (numba.from_dtype(self.layout), *argument_types)
        try:
            return compile_function(entry, signature, substitutes={rules: self._names})
        except (SolverError, MemoryError):
            raise
        except Exception as error:  # Not all of Numba's refusals are NumbaErrors.
            if reason := explain_refusal(self.game, self._users):
                raise RulesError(f"{self.game.name}: {reason}") from error
            raise CompilerError.of(error) from error

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the failure of a guard into a line that names the function and the position."""
        try:
            yield
        except RuleFailure as failure:
            reason = explain_failure(self.game, self._heuristic, failure)
            raise RulesError(f"{self.game.name}: {reason}") from None

    def interpret(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function bound to the game, but left as plain Python."""
        return self_contained(function, {rules: self._names})

    def digest(self, *settings: object) -> str:
        """Of all that the kernels see."""
        return fingerprint((*sorted(self._names.items()), settings))

    @property
    def state_type(self) -> Any:
        """The Numba type of a position that a kernel only reads."""
        like = self.game.initial
        return numba.types.Array(numba.from_dtype(like.dtype), like.ndim, "A", readonly=True)

    def reserve(self, table: Table, *settings: object) -> None:
        """Make sure that a user's table holds nothing from other rules or settings."""
        reserve(table, self._role, self.digest(*settings))

    def workspace(self, table: Table | None = None) -> Workspace:
        """A new workspace that uses this table, or else the smallest that there can be."""
        return new_workspace(self.layout, table)


def set_root(work: Workspace, position: Position) -> None:
    """Put a position, with its past, at the top of a workspace's tree."""
    work["tree"]["state"][0, 0] = position.state
    set_past(work, past_of(position))


def past_of(position: Position) -> Sequence[State]:
    """The earlier states that a search must know of, as ``repetition.py`` describes."""
    if not position.history or not (repetition := position.game.repetition):
        return ()
    if counts_appearances(position.game):
        return position.history
    enough = 2 if repetition.rule == "draw" else 1
    distinct = {state.tobytes(): state for state in position.history}.values()
    return [state for state in distinct if position.appearances(state) >= enough]


def _required(game: Game) -> dict[str, Any]:
    most, words, play, canonical = game.max_score, state_words(game), game.play, game.canonical

    def successor(state: State, move: int, child: State) -> None:
        copy_state(child, state, words)
        play(child, move)

    def itself(state: State, twin: State) -> None:
        copy_state(twin, state, words)

    def least_twin(state: State, twin: State) -> None:
        copy_state(twin, state, words)
        canonical(twin)  # type: ignore[misc]

    def any_score(state: State) -> tuple[int, int]:
        return -most, most

    return {
        "MAX_MOVES": game.max_moves,
        "MAX_PLIES": game.max_plies,
        "MAX_SCORE": game.max_score,
        "STATE_WORDS": words,
        "KEY_WORDS": min(2, words),
        "player": game.player,
        "moves": game.moves,
        "successor": successor,
        "score": game.score,
        "bounds": game.bounds or any_score,
        "is_drawn": game.is_drawn or rules.is_drawn,
        "canonical": least_twin if canonical else itself,
        "COUNTERS": game.counters,
        "HAS_BOUNDS": game.bounds is not None,
        "IS_WIN_LOSS": game.is_win_loss,
        **(_priority(game.priority) if game.priority else {}),
        **(_repetition(game, game.repetition) if game.repetition else {}),
    }


def _priority(priority: Callable[..., int]) -> dict[str, Any]:
    def without_child(state: State, move: int, child: State) -> int:
        return priority(state, move)

    hook = priority if sees_child(priority) else without_child
    return {"HAS_PRIORITY": True, "PRIORITY_SEES_CHILD": hook is priority, "priority": hook}


def _repetition(game: Game, repetition: Repetition) -> dict[str, Any]:
    return {
        "REPETITION_DRAWS": repetition.rule == "draw",
        "REPETITION_IS_FORBIDDEN": repetition.rule == "forbidden",
        "NEEDS_HORIZON": needs_horizon(game),
        "COMPARED": compared_size(game),
        "KEY_WORDS": 2,
        "reversible": repetition.reversible or rules.reversible,
        **({"COUNTS_APPEARANCES": True} if counts_appearances(game) else {}),
    }


def _hooks(game: Game, *names: str) -> dict[str, Any]:
    return {name: getattr(game, name) for name in names if getattr(game, name)}


def _proving(game: Game) -> dict[str, Any]:
    if game.repetition:
        return {}  # Twins with different histories differ, and a candidate may be a repetition.
    names = _hooks(game, "banked", "candidates")
    if game.key:
        names |= _key(game.key, game.initial)
    elif game.canonical:
        names |= {"HAS_SYMMETRY": True}
    if game.endgames:
        level, index = game.endgames.level, game.endgames.index
        names |= {"HAS_ENDGAMES": True, "endgame_level": level, "endgame_index": index}
    return names


def _estimating(game: Game, heuristic: Heuristic) -> dict[str, Any]:
    """A heuristic need not respect a game's key or symmetry, so only whole states are compared."""
    return {
        "IS_ESTIMATING": True,
        "heuristic": heuristic,
        **_hooks(game, "has_move", "is_noisy", "is_forced"),
    }


def _key(key: Callable[[State], Any], example: State) -> dict[str, Any]:
    def one_word(state: State) -> tuple[Any, Any]:
        return exact_word(key(state)), 0

    def two_words(state: State) -> tuple[Any, Any]:
        first, second = key(state)
        first_word, second_word = exact_word(first), exact_word(second)
        # The table leaves out the one key whose hash is NO_HASH, which is (NO_KEY, 0).
        return first_word, 0 if first_word == second_word == NO_KEY else second_word

    with np.errstate(over="ignore"):
        is_wide = isinstance(key(example.copy()), tuple)
    return {"HAS_KEY": True, "KEY_WORDS": 1 + is_wide, "key": two_words if is_wide else one_word}


def choose_heuristic(
    game: Game, choice: str | Heuristic | None, weights: Weights | None = None
) -> Heuristic:
    """A function, or one of the game's by name: by default its first, or else 0 everywhere."""
    if callable(choice):
        if weights:
            raise InputError("weights go with a heuristic's name, not with a function")
        return choice
    if choice is not None and (not isinstance(choice, str) or choice not in game.heuristics):
        known = ", ".join(game.heuristics) or "none"
        raise InputError(f"unknown heuristic {quoted(choice)}; {game.name} has {known}")
    name = choice or next(iter(game.heuristics), "")
    return _weighted(game, name, weights) if weights else game.heuristics.get(name, rules.heuristic)


def _weighted(game: Game, name: str, weights: Weights) -> Heuristic:
    known = inspect.signature(game.weighted[name]).parameters if name in game.weighted else {}
    if not isinstance(weights, Mapping):
        raise InputError(f"weights must map names to numbers, not be {quoted(weights)}")
    for weight, value in weights.items():
        if weight not in known:
            listed = ", ".join(known) or "none"
            raise InputError(f"unknown weight {quoted(weight)}; this heuristic has {listed}")
        if not isinstance(value, Real) or not abs(value) <= _MAX_WEIGHT:
            raise InputError(f"the weight {weight} must be a number, not {quoted(value)}")
    return game.weighted[name](**{weight: float(value) for weight, value in weights.items()})
