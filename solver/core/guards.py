"""What stands between the kernels and a user's functions. Built-in games have none of it.

A guard gives the kernels whole 64-bit numbers in the ranges that they rely on, whatever types the
function uses. If the function raises, or its answer is out of range, the guard raises a
``RuleFailure``. Compiled code cannot write a message, so Python then finds out what went wrong.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from games.base.contract import CHANCE, SCORE_LIMIT, WEIGHT_LIMIT, WIN, Game, MoveList, State
from games.base.errors import RulesError
from solver.core.chance import has_chance
from solver.core.values import SLOWEST_WIN, sign
from solver.jit.intrinsics import FAULTY_STATE, exact_word, note_faulty_state

Rule = Callable[..., Any]


class RuleFailure(RulesError):
    """A function failed in the position that this thread last passed to ``note_faulty_state``."""

    def __init__(self, function: str) -> None:
        super().__init__(f"the game's {function} failed; call the kernel from Python to see why")
        self.function, self._address = function, FAULTY_STATE.get()

    def state(self, game: Game) -> State:
        """The position. The memory that the kernel worked in must not have been used since."""
        content = ctypes.string_at(self._address, game.initial.nbytes)
        return np.frombuffer(content, game.initial.dtype).reshape(game.initial.shape).copy()


class CrossedBounds(RuleFailure):
    """A position was proven to be worth both more and less than some value."""

    def __init__(self) -> None:
        super().__init__("bounds")


def guarded(game: Game, name: str, rule: Rule) -> Rule:
    """``rule`` is the function with this name in ``rules``, whose first argument it only reads."""
    checked = with_checked_answer(game, name, rule)

    def guard(*arguments: Any) -> Any:
        try:
            return checked(*arguments)
        except Exception:
            note_faulty_state(arguments[0])
        raise RuleFailure(name)

    return guard


def with_checked_answer(game: Game, name: str, rule: Rule) -> Rule:
    """The function, raising where its answer is out of range."""
    least, most = {
        "player": (0, 1),
        "moves": (0, game.max_moves),
        "candidates": (0, game.max_moves),
        "score": (-game.max_score, game.max_score),
        "banked": (-SCORE_LIMIT, SCORE_LIMIT),
        "weight": (1, WEIGHT_LIMIT),
    }.get(name, (-(2**63), 2**63 - 1))
    player = game.player

    def number(*arguments: Any) -> int:
        answer = exact_word(rule(*arguments))
        if not least <= answer <= most:
            raise ValueError
        return answer

    def player_or_chance(state: State) -> int:
        return CHANCE if rule(state) == CHANCE else number(state)

    def moves_or_outcomes(state: State, out: MoveList) -> int:
        count = number(state, out)
        if count == 0 and player(state) == CHANCE:
            raise ValueError
        return count

    def truth(*arguments: Any) -> bool:
        return bool(rule(*arguments))

    def fraction(state: State) -> float:
        return float(rule(state))

    def margins(state: State) -> tuple[int, int]:
        lower, upper = rule(state)
        return exact_word(lower), exact_word(upper)

    def outcomes(state: State) -> tuple[int, int]:
        lower, upper = rule(state)
        return _outcome(exact_word(lower)), _outcome(exact_word(upper))

    special: dict[str, Rule] = {
        "heuristic": fraction,
        "bounds": outcomes if game.is_win_loss else margins,
    }
    if has_chance(game):
        special |= {"player": player_or_chance, "moves": moves_or_outcomes}
    if name in ("successor", "canonical", "key"):
        return rule
    is_truth = name in ("is_drawn", "has_move", "is_noisy", "is_forced")
    return special.get(name, truth if is_truth else number)


def _outcome(bound: int) -> int:
    """In a win/loss game, only a bound from ``win_in`` or ``loss_in`` says more than its sign."""
    return bound if SLOWEST_WIN <= abs(bound) <= WIN else sign(bound)
