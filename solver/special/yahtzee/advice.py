"""``solver.yahtzee.solve``: it solves the later turns, and then values each choice in this one."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from games import yahtzee
from games.base.errors import InputError
from games.base.text import AsJson, InWords, whole_number
from games.yahtzee import BOXES, DICE, OPEN_SHIFT, ROLLS, ROLLS_A_TURN, Rules, Scorecard
from solver.special.yahtzee.induction import EndValue, solve_duel, solve_solitaire
from solver.special.yahtzee.turn import FIRST_ROLL, KEEPS, NOTHING_KEPT, ROW_OF, Rows, value_keeps
from solver.support.watch import COMPILING, Watch, checked_threads

MAX_LEAD = 100_000
_TIE_DIGITS = 12  # Choices this close differ only by rounding, and stay in their listed order.


@dataclass(frozen=True)
class Choice:
    """Either fill ``box`` with ``points``, or ``keep`` these dice and roll the others."""

    value: float
    keep: tuple[int, ...] | None = None
    box: str | None = None
    points: int | None = None

    def __str__(self) -> str:
        if self.keep is None:
            return f"score {self.points} in {self.box}"
        return f"keep {' '.join(map(str, self.keep)) or 'nothing'}"


@dataclass(frozen=True)
class Solution(InWords, AsJson):
    """``value`` is in the ``objective``'s unit: ``score`` still to come, or the chance to ``win``.

    With a roll, ``choices`` holds all that the player may do, the best first.
    """

    value: float
    objective: str
    choices: tuple[Choice, ...]
    seconds: float
    compile_seconds: float

    def __str__(self) -> str:
        if self.objective == "win":
            form, meaning = ".4%", "The player to move wins {} of games, counting a tie as half."
        else:
            form, meaning = ".4f", "Perfect play expects {} more points."
        lines = [f"{choice.value:>10{form}}  {choice}" for choice in self.choices]
        return "\n".join([meaning.format(format(self.value, form)), *lines])


def solve(
    scorecard: Scorecard | None = None,
    *,
    roll: str | Iterable[int] | None = None,
    rolls_left: int | None = None,
    opponent: Scorecard | None = None,
    lead: int = 0,
    joker: str = "forced",
    yahtzee_bonus: int = 100,
    upper_bonus: int = 35,
    threads: int | None = None,
    progress: bool = True,
) -> Solution:
    """The exact value of a scorecard, by default an empty one, for the player about to move.

    Alone, the player seeks the most points. Against an ``opponent``, whom the player is ``lead``
    points ahead of, both seek to win. With a ``roll``, each keep and box is valued as well.
    """
    rules = yahtzee.checked_rules(joker, yahtzee_bonus, upper_bonus)
    card = yahtzee.packed(rules, Scorecard() if scorecard is None else scorecard)
    other = None if opponent is None else yahtzee.packed(rules, opponent)
    lead = whole_number(lead, "the lead", -MAX_LEAD, MAX_LEAD)
    dice = None if roll is None else yahtzee.read_roll(roll)
    rerolls = ROLLS_A_TURN - 1
    if rolls_left is not None:
        rerolls = whole_number(rolls_left, "the rolls left", 0, rerolls)
    if lead and other is None:
        raise InputError("a lead needs an opponent's scorecard")
    if rolls_left is not None and dice is None:
        raise InputError("the rolls left need a roll")
    if dice is not None and not card >> OPEN_SHIFT:
        raise InputError("the scorecard is full, so there is no box for the roll")
    workers, watch, start = checked_threads(threads), Watch(progress=progress), time.perf_counter()

    end_value = watch.run(
        lambda: (
            solve_solitaire(rules, card, workers, watch)
            if other is None
            else solve_duel(rules, card, other, lead, workers, watch)
        )
    )
    choices = () if dice is None else _choices(rules, card, end_value, dice, rerolls)
    value = choices[0].value if choices else _turn_value(rules, card, end_value)
    compiling = watch.spent[COMPILING]
    seconds = time.perf_counter() - start - compiling
    return Solution(value, "score" if other is None else "win", choices, seconds, compiling)


def _turn_value(rules: Rules, card: int, end_value: EndValue) -> float:
    if not card >> OPEN_SHIFT:
        return end_value(card, 0)
    return float(_keep_values(rules, card, end_value, ROLLS_A_TURN)[NOTHING_KEPT])


def _choices(
    rules: Rules, card: int, end_value: EndValue, roll: int, rerolls: int
) -> tuple[Choice, ...]:
    choices = [*_boxes(rules, card, end_value, roll)]
    if rerolls:
        values = _keep_values(rules, card, end_value, rerolls)
        keeps = {keep for size in range(DICE) for keep in combinations(ROLLS[roll], size)}
        choices += [Choice(float(values[ROW_OF[keep]]), keep=keep) for keep in sorted(keeps)]
    return tuple(sorted(choices, key=lambda choice: -round(choice.value, _TIE_DIGITS)))


def _boxes(rules: Rules, card: int, end_value: EndValue, roll: int) -> Iterator[Choice]:
    allowed, bonus = yahtzee.allowed_boxes(rules, card, roll), yahtzee.roll_bonus(rules, card, roll)
    for box, name in enumerate(BOXES):
        if allowed >> box & 1:
            points = yahtzee.box_points(rules, card, roll, box)
            after, gain = yahtzee.fill(rules, card, box, points)
            yield Choice(end_value(after, gain + bonus), box=name, points=points)


def _keep_values(rules: Rules, card: int, end_value: EndValue, rolls_left: int) -> Rows:
    """One turn is little work, so it runs as plain Python."""
    values = np.zeros(len(KEEPS))
    for roll in range(len(ROLLS)):
        values[FIRST_ROLL + roll] = max(box.value for box in _boxes(rules, card, end_value, roll))
    value_keeps(values, rolls_left)
    return values
