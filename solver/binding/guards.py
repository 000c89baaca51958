"""What stands between the kernels and a user's functions. Built-in games have none of it.

A guard gives the kernels whole 64-bit numbers in the ranges that they rely on, whatever types the
function uses. Compiled code cannot write a message, nor do all that Python can. So if the function
raises, or its answer is out of range, the guard hands the call to a ``Referee``. It hands over
every call to a function that does not compile: see ``interpreting.py``.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from games.base.contract import (
    CHANCE,
    NO_KEY,
    SCORE_LIMIT,
    WEIGHT_LIMIT,
    WIN,
    Game,
    PartList,
    State,
    most_parts,
)
from solver.binding.chance import has_chance
from solver.binding.faults import MOST_ESTIMATE, UnforeseenChance, WrongAnswer
from solver.binding.interpreting import Fallback
from solver.binding.referee import MOVE, MOVE_LIST, NEW_STATE, PART_LIST, STATE, Referee
from solver.core.values import SLOWEST_WIN, sign
from solver.jit.intrinsics import exact_word
from solver.jit.snapshot import Dialect, Refereed

Rule = Callable[..., Any]


class Form(NamedTuple):
    """How a rule is called."""

    parameters: tuple[str, ...]
    answer: type | None
    is_advice: bool = False
    """Then no proof rests on it, and it may be random."""


FORMS = {
    **dict.fromkeys(("player", "score", "banked", "reversible"), Form((STATE,), int)),
    **dict.fromkeys(("moves", "candidates"), Form((STATE, MOVE_LIST), int)),
    **dict.fromkeys(("key", "bounds"), Form((STATE,), tuple)),
    **dict.fromkeys(("is_drawn", "has_move", "is_forced"), Form((STATE,), bool)),
    "is_simultaneous": Form((STATE,), bool),
    "weight": Form((STATE, MOVE), int),
    "is_noisy": Form((STATE, MOVE), bool),
    "priority": Form((STATE, MOVE, STATE), int, is_advice=True),
    "heuristic": Form((STATE,), float, is_advice=True),
    "play": Form((STATE, MOVE), None),
    **dict.fromkeys(("canonical", "swap_players"), Form((STATE,), None)),
    "parts": Form((STATE, PART_LIST), int),
}


def guarded(
    game: Game,
    name: str,
    function: Rule,
    rule: Rule | None = None,
    *,
    copies: bool = False,
    is_cut_short: bool = False,
    allows_any_score: bool = False,
) -> Rule:
    """``rule`` calls the user's ``function``, if that lacks the form of this name.

    If it ``copies``, it writes to one more argument. If it ``is_cut_short``, its machine code may
    return early, so only whether its answer is 0 counts.
    """
    parameters, answer, is_advice = FORMS[name]
    parameters, is_in_place = parameters + (NEW_STATE,) * copies, answer is None and not copies
    most_score = SCORE_LIMIT if allows_any_score else game.max_score
    checked = with_checked_answer(game, name, rule or function, most_score)
    referee = Referee(game, name, checked, parameters, answer, is_in_place, is_advice, is_cut_short)
    moves_listed = game.max_moves if MOVE_LIST in parameters else 0
    refereed = Refereed(
        function=checked,
        referee=referee,
        fallback=Fallback(
            game, function, referee, (copies, is_cut_short, most_score, has_chance(game))
        ),
        arity=len(parameters),
        answer=answer,
        states=() if copies else tuple(n for n, kind in enumerate(parameters) if kind == STATE),
        state_bytes=game.initial.nbytes,
        is_in_place=is_in_place,
        is_cut_short=is_cut_short,
        dialect=Dialect.ADVICE if is_advice else Dialect.PYTHON,
        is_sampled=not is_advice,
        place=[*FORMS].index(name),
        setting=f"{game.initial.dtype} {game.initial.shape} {moves_listed}",
    )

    def guard(*arguments: Any) -> Any:
        return refereed(*arguments)

    return guard


def with_checked_answer(game: Game, name: str, rule: Rule, most_score: int) -> Rule:
    """The function, raising where its answer is out of range."""
    least, most = {
        "player": (0, 1),
        "moves": (0, game.max_moves),
        "candidates": (0, game.max_moves),
        "parts": (0, most_parts(game)),
        "score": (-most_score, most_score),
        "banked": (-SCORE_LIMIT, SCORE_LIMIT),
        "weight": (1, WEIGHT_LIMIT),
    }.get(name, (-(2**63), 2**63 - 1))
    player, allows_chance = game.player, has_chance(game)

    def number(*arguments: Any) -> int:
        answer = exact_word(rule(*arguments))
        if not least <= answer <= most:
            raise WrongAnswer
        return answer

    def mover(*arguments: Any) -> int:
        answer = exact_word(rule(*arguments))
        if answer == CHANCE and not allows_chance:
            raise UnforeseenChance
        if not (least <= answer <= most or answer == CHANCE):
            raise WrongAnswer
        return answer

    def moves_or_outcomes(*arguments: Any) -> int:
        count = number(*arguments)
        if count == 0 and player(arguments[0]) == CHANCE:
            raise WrongAnswer
        return count

    def truth(*arguments: Any) -> bool:
        return bool(rule(*arguments))

    def fraction(*arguments: Any) -> float:
        estimate = float(rule(*arguments))
        if abs(estimate) > MOST_ESTIMATE:
            raise WrongAnswer
        return estimate

    def pair(*arguments: Any) -> tuple[int, int]:
        first, second = rule(*arguments)
        return exact_word(first), exact_word(second)

    def outcomes(*arguments: Any) -> tuple[int, int]:
        lower, upper = pair(*arguments)
        return _outcome(lower), _outcome(upper)

    def nothing(*arguments: Any) -> None:
        rule(*arguments)

    special: dict[str, Rule] = {"bounds": outcomes} if game.is_win_loss else {}
    special |= {"player": mover, "moves": moves_or_outcomes if allows_chance else number}
    usual: dict[type | None, Rule] = {int: number, bool: truth, float: fraction, tuple: pair}
    return special.get(name) or usual.get(FORMS[name].answer, nothing)


def _outcome(bound: int) -> int:
    """In a win/loss game, only a bound from ``win_in`` or ``loss_in`` says more than its sign."""
    return bound if SLOWEST_WIN <= abs(bound) <= WIN else sign(bound)


# Hooks that can be written in two ways, in the one form that the kernels call.


def sees_child(priority: Rule) -> bool:
    return callable(priority) and len(inspect.signature(priority).parameters) > 2


def with_child(priority: Rule) -> Rule:
    def without_child(state: State, move: int, child: State) -> Any:
        return priority(state, move)

    return priority if sees_child(priority) else without_child


def on_zeros(parts: Rule) -> Rule:
    def write_parts(state: State, out: PartList) -> Any:
        out.fill(0)
        return parts(state, out)

    return write_parts


def is_wide_key(game: Game) -> bool:
    with np.errstate(over="ignore"):
        return game.key is not None and isinstance(game.key(game.initial.copy()), tuple)


def key_as_pair(game: Game) -> Rule:
    key: Any = game.key

    def one_word(state: State) -> tuple[int, int]:
        return exact_word(key(state)), 0

    def two_words(state: State) -> tuple[int, int]:
        first, second = key(state)
        first_word, second_word = exact_word(first), exact_word(second)
        # The table leaves out the one key whose hash is NO_HASH, which is (NO_KEY, 0).
        return first_word, 0 if first_word == second_word == NO_KEY else second_word

    return two_words if is_wide_key(game) else one_word
