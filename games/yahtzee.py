"""The rules of Yahtzee: dice, boxes, bonuses and jokers.

All that the future depends on is packed in one number, a *card*:

    bits 19..7   the open boxes, with ``ones`` lowest
    bit  6       the Yahtzee box holds 50
    bits 5..0    the upper total, or 63 once the upper bonus is won or out of reach
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple

import numpy as np

from games.base.errors import InputError
from games.base.text import as_text, quoted, whole_number, words

DICE, FACES, ROLLS_A_TURN = 5, 6, 3
BOXES = (
    *("ones", "twos", "threes", "fours", "fives", "sixes"),
    *("three_kind", "four_kind", "full_house", "small_straight", "large_straight"),
    *("yahtzee", "chance"),
)
# What score cards call the boxes. A space stands for any spaces, dots, hyphens or underscores.
_AS_PRINTED = {
    "ones": "aces|1['\u2019]?s",
    **{box: f"{face}['\u2019]?s" for face, box in enumerate(BOXES[2:FACES], start=3)},
    "twos": "deuces|2['\u2019]?s",
    "three_kind": "(3|three) (of (a )?)?kind",
    "four_kind": "(4|four) (of (a )?)?kind",
    "full_house": "full house",
    "small_straight": r"(small|sml?) (straight|str\.?)",
    "large_straight": r"(large|lge?|lrg) (straight|str\.?)",
}
BOX_COUNT, YAHTZEE = len(BOXES), BOXES.index("yahtzee")
UPPER_BOXES, UPPER_TARGET = (1 << FACES) - 1, 63
HIGHEST_SCORE, HIGHEST_BONUS = 1575, 1000
JOKERS = ("forced", "free", "none")
FORCED, FREE, NO_JOKER = range(len(JOKERS))
OPEN_SHIFT, HOLDS_FIFTY, UPPER_TOTAL = 7, 1 << 6, (1 << 6) - 1

ROLLS = tuple(combinations_with_replacement(range(1, FACES + 1), DICE))


def _points(dice: Sequence[int], *, as_joker: bool) -> list[int]:
    counts = [dice.count(face) for face in range(1, FACES + 1)]
    run = max(map(len, "".join("x" if count else " " for count in counts).split()))
    return [
        *(face * count for face, count in enumerate(counts, 1)),
        sum(dice) * (max(counts) >= 3),
        sum(dice) * (max(counts) >= 4),
        25 * (as_joker or {2, 3} <= {*counts}),
        30 * (as_joker or run >= 4),
        40 * (as_joker or run >= 5),
        50 * (max(counts) == DICE),
        sum(dice),
    ]


#: By whether the roll is a joker, then the roll, then the box.
POINTS = np.array([[_points(d, as_joker=j) for d in ROLLS] for j in (False, True)], np.int8)
#: For five alike, the bit of that face's upper box. For any other roll, 0.
OWN_BOX = np.array([(dice[0] == dice[-1]) << dice[0] - 1 for dice in ROLLS], np.int64)
#: The most that each set of upper boxes can add to the upper total.
UPPER_ROOM = np.array(
    [DICE * sum(box + 1 for box in range(FACES) if boxes >> box & 1) for boxes in range(1 << FACES)]
)


class Rules(NamedTuple):
    joker: int
    yahtzee_bonus: int
    upper_bonus: int


def checked_rules(joker: str, yahtzee_bonus: int, upper_bonus: int) -> Rules:
    if not isinstance(joker, str) or joker.lower() not in JOKERS:
        raise InputError(f"the joker must be forced, free or none, not {quoted(joker)}")
    return Rules(
        JOKERS.index(joker.lower()),
        whole_number(yahtzee_bonus, "the Yahtzee bonus", 0, HIGHEST_BONUS),
        whole_number(upper_bonus, "the upper bonus", 0, HIGHEST_BONUS),
    )


def allowed_boxes(rules: Rules, card: int, roll: int) -> int:
    """The boxes that may take a roll, as bits."""
    boxes = card >> OPEN_SHIFT
    if rules.joker != FORCED or not OWN_BOX[roll] or boxes >> YAHTZEE & 1:
        return boxes
    return int(boxes & OWN_BOX[roll]) or boxes & ~UPPER_BOXES or boxes


def box_points(rules: Rules, card: int, roll: int, box: int) -> int:
    """What is written in the box."""
    could_go_home = card >> OPEN_SHIFT & (OWN_BOX[roll] | 1 << YAHTZEE)
    is_joker = rules.joker != NO_JOKER and OWN_BOX[roll] != 0 and not could_go_home
    return int(POINTS[1 if is_joker else 0, roll, box])


def roll_bonus(rules: Rules, card: int, roll: int) -> int:
    """The Yahtzee bonus that a roll earns, whichever box takes it."""
    return rules.yahtzee_bonus if OWN_BOX[roll] and card & HOLDS_FIFTY else 0


def fill(rules: Rules, card: int, box: int, points: int) -> tuple[int, int]:
    """The card after writing ``points`` in a box, and those points with any upper bonus."""
    card ^= 1 << OPEN_SHIFT + box
    if box >= FACES:
        return card | (HOLDS_FIFTY if box == YAHTZEE and points else 0), points
    total = card & UPPER_TOTAL
    bonus = rules.upper_bonus if total < UPPER_TARGET <= total + points else 0
    return card - total + settled(card >> OPEN_SHIFT, total + points), points + bonus


def settled(boxes: int, total: int) -> int:
    """An upper total as a card holds it: all those that no longer matter are one."""
    matters = total < UPPER_TARGET <= total + UPPER_ROOM[boxes & UPPER_BOXES]
    return total if matters else UPPER_TARGET


def upper_totals(filled: int, start: int = 0) -> set[int]:
    """The totals, up to 63, that filling these upper boxes can lead to."""
    totals = {min(start, UPPER_TARGET)}
    for face in range(1, FACES + 1):
        if filled >> face - 1 & 1:
            totals = {min(t + face * n, UPPER_TARGET) for t in totals for n in range(DICE + 1)}
    return totals


@dataclass(frozen=True)
class Scorecard:
    """The open boxes, the upper boxes' sum so far, and whether the Yahtzee box holds 50."""

    open: Iterable[str] = BOXES
    _: KW_ONLY
    upper_total: int = 0
    yahtzee_scored: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "open", _read_boxes(self.open))
        total = whole_number(self.upper_total, "the upper total", 0, int(UPPER_ROOM[-1]))
        object.__setattr__(self, "upper_total", total)
        filled = ~_bits(self.open) & UPPER_BOXES
        if total > UPPER_ROOM[filled] or min(total, UPPER_TARGET) not in upper_totals(filled):
            names = ", ".join(name for name in BOXES[:FACES] if name not in self.open) or "none"
            raise InputError(f"the filled upper boxes ({names}) cannot add up to {total}")
        if self.yahtzee_scored not in (False, True):
            raise InputError(f"yahtzee_scored is True or False, not {quoted(self.yahtzee_scored)}")
        if self.yahtzee_scored and "yahtzee" in self.open:
            raise InputError("the Yahtzee box cannot be open and hold 50 as well")


def packed(rules: Rules, scorecard: Scorecard) -> int:
    """A scorecard as a card."""
    if not isinstance(scorecard, Scorecard):
        raise InputError(f"a scorecard must be a Scorecard, not {quoted(scorecard)}")
    boxes = _bits(scorecard.open)
    total = settled(boxes, scorecard.upper_total) if rules.upper_bonus else UPPER_TARGET
    return boxes << OPEN_SHIFT | (HOLDS_FIFTY if scorecard.yahtzee_scored else 0) | total


def _bits(names: Iterable[str]) -> int:
    return sum(1 << BOXES.index(name) for name in names)


def _read_boxes(given: Iterable[str]) -> tuple[str, ...]:
    if not isinstance(given, Iterable):
        raise InputError(f"the open boxes are a list of names, not {quoted(given)}")
    text = (given if isinstance(given, str) else ",".join(map(as_text, given))).lower()
    for box, printed in _AS_PRINTED.items():
        pattern = printed.replace(" ", r"[\s._-]*")
        text = re.sub(rf"(?<![\w.-])(?:{pattern})(?![\w-])", box, text)
    names = words(text)
    for name in names:
        if name not in BOXES:
            raise InputError(f"there is no box {quoted(name)}; the boxes are {', '.join(BOXES)}")
        if names.count(name) > 1:
            raise InputError(f"the box {name} is listed twice")
    return tuple(name for name in BOXES if name in names)


def read_roll(given: str | Iterable[int]) -> int:
    """The place in ``ROLLS`` of five dice, such as ``"33561"`` or ``[3, 3, 5, 6, 1]``."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    faces = [*given] if is_list else [*"".join(words(given if isinstance(given, str) else ""))]
    if len(faces) != DICE:
        raise InputError(f"a roll is five dice, such as 33561, not {quoted(given)}")
    return ROLLS.index(tuple(sorted(whole_number(face, "a die", 1, FACES) for face in faces)))


def reachable_turn_starts() -> int:
    """The scorecards that solitaire reaches, with upper totals capped at 63, full cards too."""
    lower_halves: int = 2 ** (BOX_COUNT - FACES - 1) * 3  # The Yahtzee box is open, 0 or 50.
    return lower_halves * sum(len(upper_totals(filled)) for filled in range(1 << FACES))


def two_player_positions() -> int:
    """A bound on the positions of two-player Yahtzee: about 3.3e18.

    It counts two scorecards, the mover's lead, and a moment of the turn. A scorecard is 12 boxes
    open or filled, a Yahtzee box that is open, 0 or 50, and an upper total from 0 to 63. The lead
    is from -1,575 to 1,575. A turn has its start, 252 rolls three times and 462 keeps twice.
    Like 3^9 for tic-tac-toe, it includes combinations that no game reaches.
    """
    scorecards: int = 2 ** (len(BOXES) - 1) * 3 * (UPPER_TARGET + 1)
    rolls, keeps = comb(DICE + FACES - 1, DICE), comb(DICE + FACES, DICE)
    moments = 1 + ROLLS_A_TURN * rolls + (ROLLS_A_TURN - 1) * keeps
    return scorecards**2 * (2 * HIGHEST_SCORE + 1) * moments
