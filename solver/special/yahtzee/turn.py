"""One turn of expectimax, as sweeps over the 462 sets of dice that can be kept.

A keep is worth the mean of the six keeps with one more die, and a roll the best of the keeps
inside it. Both are found a die at a time, so a turn takes a few thousand steps. The rows are:

    0..209     keeps of up to four dice, the smallest first
    210..461   the rolls
    462..      the endings: each distinct way to finish the turn by filling a box

A row has ``LANES`` numbers, so that one sweep plays the turn in that many positions.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from games import yahtzee
from games.yahtzee import BOX_COUNT, DICE, FACES, POINTS, ROLLS, ROLLS_A_TURN, Rules
from solver.jit.intrinsics import native
from solver.jit.numba_internals import WORD, for_range, item_pointer, variable
from solver.support.memory import allocate

_FACES = range(1, FACES + 1)
KEEPS = [keep for size in range(DICE + 1) for keep in combinations_with_replacement(_FACES, size)]
ROW_OF = {keep: row for row, keep in enumerate(KEEPS)}
NOTHING_KEPT, ROLL_COUNT, FIRST_ROLL, FIRST_ENDING = 0, len(ROLLS), ROW_OF[ROLLS[0]], len(KEEPS)

_ONE_MORE = np.array(
    [[ROW_OF[tuple(sorted((*keep, face)))] for face in _FACES] for keep in KEEPS[:FIRST_ROLL]],
    np.int16,
)
# Each keep with one die removed. The last column removes none, so it is the keep itself.
_ONE_FEWER = np.array(
    [[ROW_OF[keep[:die] + keep[die + 1 :]] for die in range(DICE + 1)] for keep in KEEPS], np.int16
)
_POINT_VALUES = int(POINTS.max()) + 1
_MAX_ENDINGS = BOX_COUNT * _POINT_VALUES * 2

Rows = NDArray[np.float64]

LANES = 8  # A row is one cache line, and a turn's rows about fill the first-level cache.
_ROW = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(16)


class Turn(NamedTuple):
    """One thread's memory."""

    rows: Rows
    endings: NDArray[np.int64]  # Each ending's box, points and Yahtzee bonus.
    row_of_ending: NDArray[np.int16]  # By box, points and whether there is a bonus; 0 is unseen.
    options: NDArray[np.int16]  # For each roll, the rows of the endings that it allows.
    option_counts: NDArray[np.int64]


def new_turn() -> Turn:
    memory = allocate((FIRST_ENDING + _MAX_ENDINGS) * LANES * 8, "a turn of Yahtzee")
    return Turn(
        rows=memory.view(np.float64).reshape(-1, LANES),
        endings=np.zeros((_MAX_ENDINGS, 3), np.int64),
        row_of_ending=np.zeros(_MAX_ENDINGS, np.int16),
        options=np.zeros((ROLL_COUNT, BOX_COUNT), np.int16),
        option_counts=np.zeros(ROLL_COUNT, np.int64),
    )


def list_endings(turn: Turn, rules: Rules, card: int) -> int:
    """List a card's endings and count them. They do not depend on its upper total."""
    for key in range(_MAX_ENDINGS):
        turn.row_of_ending[key] = 0
    count = 0
    for roll in range(ROLL_COUNT):
        allowed = yahtzee.allowed_boxes(rules, card, roll)
        bonus, options = yahtzee.roll_bonus(rules, card, roll), 0
        for box in range(BOX_COUNT):
            if allowed >> box & 1:
                points = yahtzee.box_points(rules, card, roll, box)
                key = (box * _POINT_VALUES + points) * 2 + (bonus > 0)
                if not turn.row_of_ending[key]:
                    turn.row_of_ending[key] = FIRST_ENDING + count
                    ending = turn.endings[count]
                    ending[0], ending[1], ending[2] = box, points, bonus
                    count += 1
                turn.options[roll, options] = turn.row_of_ending[key]
                options += 1
        turn.option_counts[roll] = options
    return count


def read_ending(turn: Turn, ending: int) -> tuple[int, int, int]:
    """An ending's box, points and Yahtzee bonus."""
    return turn.endings[ending, 0], turn.endings[ending, 1], turn.endings[ending, 2]


def play_turn(turn: Turn) -> None:
    """From the values in the endings' rows, put the turn's value in row ``NOTHING_KEPT``."""
    for roll in range(ROLL_COUNT):
        set_to_highest(turn.rows, FIRST_ROLL + roll, turn.options[roll], turn.option_counts[roll])
    value_keeps(turn.rows, ROLLS_A_TURN)


def value_keeps(rows: Rows, rolls_left: int) -> None:
    """From what each roll is worth when it must be scored, value the keeps of up to four dice."""
    for done in range(rolls_left):
        if done:
            for keep in range(FIRST_ENDING):
                set_to_highest(rows, keep, _ONE_FEWER[keep], DICE + 1)
        for keep in range(FIRST_ROLL - 1, -1, -1):
            set_to_mean(rows, keep, _ONE_MORE[keep], FACES)


# Arithmetic on whole rows, with a separate position in each lane. LLVM unrolls a loop this short
# instead of vectorising it, so the vectors are spelled out.


def _row(builder: Any, rows: Any, index: Any) -> Any:
    return item_pointer(builder, rows, index, _ROW)


def _fold(builder: Any, rows: Any, sources: Any, count: Any, join: Callable[..., Any]) -> Any:
    def source(place: Any) -> Any:
        index = builder.load(item_pointer(builder, sources, place, _INDEX), typ=_INDEX)
        return builder.load(_row(builder, rows, builder.sext(index, WORD)), align=8, typ=_ROW)

    so_far = variable(builder, source(WORD(0)))
    with for_range(builder, count, start=WORD(1)) as loop:
        builder.store(join(builder.load(so_far), source(loop.index)), so_far)
    return builder.load(so_far)


def _emit_mean(builder: Any, rows: Any, target: Any, sources: Any, count: Any) -> None:
    share = builder.fdiv(ir.DoubleType()(1), builder.sitofp(count, ir.DoubleType()))
    shares = _ROW(ir.Undefined)
    for lane in range(LANES):
        shares = builder.insert_element(shares, share, WORD(lane))
    total = _fold(builder, rows, sources, count, builder.fadd)
    builder.store(builder.fmul(total, shares), _row(builder, rows, target), align=8)


def _emit_highest(builder: Any, rows: Any, target: Any, sources: Any, count: Any) -> None:
    def higher(left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), left, right)

    best = _fold(builder, rows, sources, count, higher)
    builder.store(best, _row(builder, rows, target), align=8)


@native(_emit_mean, types.void)
def set_to_mean(rows: Rows, target: int, sources: NDArray[np.int16], count: int) -> None:
    """Set a row to the mean of the rows that the first ``count`` sources name."""
    rows[target] = rows[sources[:count]].sum(axis=0) * (1 / count)


@native(_emit_highest, types.void)
def set_to_highest(rows: Rows, target: int, sources: NDArray[np.int16], count: int) -> None:
    """Set a row to the maximum of the rows that the first ``count`` sources name."""
    rows[target] = rows[sources[:count]].max(axis=0)
