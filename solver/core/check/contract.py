"""What can be checked of one position without knowing its value."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from games.base.bits import word
from games.base.contract import NO_KEY, Game, State
from games.base.text import quoted
from solver.core.check.callers import (
    UNWRITTEN,
    Caller,
    Function,
    Mistake,
    sees_child,
    too_many_moves,
)

_NUMBER = Real | np.bool_


@dataclass
class Facts:
    """What a game's functions say of one position."""

    player: int
    moves: list[int]
    """None are left once a rule has drawn the game."""
    score: int = 0
    banked: int = 0
    key: tuple[int, ...] | None = None
    twin: State | None = None
    bounds: tuple[int, ...] | None = None
    candidates: list[int] | None = None


class Contract:
    """Calls a game's functions, and raises a ``Mistake`` at an answer of the wrong form.

    ``is_strict`` adds faults that the kernels would survive.
    """

    def __init__(
        self, game: Game, functions: Mapping[str, Function], call: Caller, is_strict: bool
    ) -> None:
        self._game, self._functions, self._call, self._is_strict = game, functions, call, is_strict
        self._sees_child = "priority" in functions and sees_child(functions["priority"])

    def facts(self, state: State) -> Facts:
        game, player = self._game, self._ask("player", state)
        if not isinstance(player, _NUMBER) or player not in (0, 1):
            raise Mistake("player", "player", f"player must return 0 or 1, not {quoted(player)}")
        facts = Facts(1 if player else 0, self._listed("moves", state))
        if game.candidates and not game.repetition:
            facts.candidates = self._candidates(state, facts.moves)
        if game.has_move and self._ask("has_move", state) and not facts.moves:
            raise Mistake("has_move", "has_move", "has_move is true, but there is no legal move")
        if not facts.moves:
            facts.score = self.score(state)
        elif game.is_drawn and self._ask("is_drawn", state):
            facts.moves = []
        else:
            self._try_the_rest(state)
        if game.banked:
            facts.banked = _whole("banked", self._ask("banked", state))
        if game.bounds:
            facts.bounds = self._bounds(state)
        if game.key:
            facts.key = self._key(state)
        if game.canonical:
            facts.twin = self._changed("canonical", state)
        return facts

    def after(self, state: State, move: int) -> State:
        child = self._changed("play", state, np.int64(move))
        if self._game.priority:
            extra = [child] * self._sees_child
            priority = self._ask("priority", state, np.int64(move), *extra)
            if not isinstance(priority, int | np.integer | np.bool_):
                message = f"priority must return an integer, not {quoted(priority)}"
                raise Mistake("type", "priority", message)
        if self._game.is_noisy:
            self._ask("is_noisy", state, np.int64(move))
        return child

    def _ask(self, name: str, state: State, *others: Any) -> Any:
        """Call a function that may only read its states."""
        states = [state, *others[1:]]
        copies = [given.copy() for given in states]
        answer = self._call(name, copies[0], *others[:1], *copies[1:])
        if any(a.tobytes() != b.tobytes() for a, b in zip(states, copies, strict=True)):
            message = f"{name} changes the state, which only play and canonical may do"
            raise Mistake("modifies", name, message)
        return answer

    def _changed(self, name: str, state: State, *others: Any) -> State:
        """Call a function that works in place."""
        copy = state.copy()
        returned = self._call(name, copy, *others)
        is_state = isinstance(returned, np.ndarray | list | tuple)
        if is_state and np.array_equal(copy, state) and not np.array_equal(returned, state):
            message = f"{name} returns a new state; it must change the one it is given, in place"
            raise Mistake("in_place", name, message)
        return copy

    def _listed(self, name: str, state: State) -> list[int]:
        most = self._game.max_moves
        out = np.full(most, UNWRITTEN)
        count = self._ask(name, state, out)
        if not isinstance(count, int | np.integer) or count < 0:
            message = f"{name} must fill `out` and return how many it wrote, not {quoted(count)}"
            raise Mistake("type", name, message)
        if count > most:
            raise too_many_moves(name, int(count), most)
        listed: list[int] = out[:count].tolist()
        if UNWRITTEN in listed:
            message = f"{name} returns {count}, but never writes out[{listed.index(UNWRITTEN)}]"
            raise Mistake("type", name, message)
        return listed

    def _candidates(self, state: State, moves: list[int]) -> list[int]:
        candidates = self._listed("candidates", state)
        if illegal := set(candidates) - set(moves):
            message = f"candidates lists {min(illegal)}, which is not a legal move"
            raise Mistake("candidates", "candidates", message)
        if moves and not candidates:
            message = "candidates lists nothing, which would end a game that is not over"
            raise Mistake("candidates", "candidates", message)
        return candidates

    def score(self, state: State) -> int:
        score, most = _whole("score", self._ask("score", state)), self._game.max_score
        if abs(score) > most:
            raise Mistake("max_score", "score", f"score is {score}, but max_score is {most}")
        return score

    def _bounds(self, state: State) -> tuple[int, ...]:
        bounds = self._ask("bounds", state)
        if not isinstance(bounds, tuple) or len(bounds) != 2:
            message = f"bounds must return a tuple (least, most), not {quoted(bounds)}"
            raise Mistake("type", "bounds", message)
        return tuple(_whole("bounds", bound) for bound in bounds)

    def _key(self, state: State) -> tuple[int, ...] | None:
        key = self._ask("key", state)
        parts = key if isinstance(key, tuple) and len(key) == 2 else (key,)
        words = tuple(word(_whole("key", part)) for part in parts)
        return None if words in ((NO_KEY,), (NO_KEY, NO_KEY), (NO_KEY, 0)) else words

    def _try_the_rest(self, state: State) -> None:
        """The hooks whose answers cannot make a proof wrong, or cannot be tested here."""
        for name in self._functions:
            if name in ("is_forced", "reversible"):
                self._ask(name, state)
            elif name.startswith("heuristic"):
                guess = self._ask(name, state)
                if self._is_strict and not (isinstance(guess, _NUMBER) and abs(float(guess)) <= 1):
                    message = f"{name} must return a number from -1 to 1, not {quoted(guess)}"
                    raise Mistake("heuristic", name, message)


def _whole(name: str, number: Any) -> int:
    if isinstance(number, int | np.integer | np.bool_):
        return int(number)
    if isinstance(number, float | np.floating) and number.is_integer():
        return int(number)
    advice = "; for half points, set score_scale=2" * (name == "score" and number is not None)
    raise Mistake("type", name, f"{name} must return an integer, not {quoted(number)}{advice}")
