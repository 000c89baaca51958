"""Branch and bound for the plan that scores most against a crowd.

A box is all the plans whose every share lies between a low and a high. More units never lose a
field, so nothing in a box beats its highs taken together, which overspend the budget. A box is
dropped if even they do not beat the best plan so far, and is otherwise cut in two.
"""

from typing import NamedTuple

import numpy as np

from solver.jit.intrinsics import load_word
from solver.special.blotto.scoreboard import Best, Integers, Scoreboard, offer, score
from solver.support.memory import require_memory

LOW, HIGH = 0, 1


class Boxes(NamedTuple):
    """The boxes still to be searched. Every share in a box's ranges is part of some plan."""

    stack: Integers  # [box, LOW or HIGH, field]
    height: Integers  # One number: how many boxes are on the stack.
    ladder: Integers  # [field, units]: half points that so many units take on that field alone.
    units: int


def all_plans(board: Scoreboard, units: int) -> Boxes:
    fields, opponents = board.crowd.shape
    # A cut halves a field's span of the ladder, so no box lies under more cuts than this.
    most_boxes = 1 + fields * (2 * opponents).bit_length()
    require_memory(4 * fields * (2 * most_boxes + units + 1), "the search for a best plan")
    stack = np.zeros((most_boxes, 2, fields), np.int32)
    stack[0, LOW], stack[0, HIGH] = units if fields == 1 else 0, units
    ladder, shares = np.empty((fields, units + 1), np.int32), 2 * np.arange(units + 1)
    for field, theirs in enumerate(np.sort(board.crowd)):
        ladder[field] = theirs.searchsorted(shares) + theirs.searchsorted(shares, "right")
    return Boxes(stack, np.ones(1, np.int64), ladder, units)


def search_boxes(board: Scoreboard, boxes: Boxes, best: Best, most: int, stop: int) -> int:
    """Take up to ``most`` boxes off the stack, and return how many were taken.

    Any plan that beats ``best`` stays in some box, so an empty stack proves that none does.
    """
    for taken in range(most):
        top = boxes.height[0] - 1
        if top < 0 or load_word(stop):
            return taken
        box = boxes.stack[top]
        boxes.height[0] = top
        bound = score(board, box[HIGH])
        if bound <= best.half_points[0]:
            continue
        field = _most_open_field(board, boxes, box)
        if field < 0:
            _spend_the_rest(box, boxes.units)
            offer(best, box[LOW], bound)
        else:
            _cut(boxes, box, boxes.stack[top + 1], field)
            boxes.height[0] = top + 2
    return most


def _most_open_field(board: Scoreboard, boxes: Boxes, box: Integers) -> int:
    """Where the most weight is still undecided, or -1 if all the box's plans score the same."""
    chosen, most = -1, 0.0
    for field in range(len(board.weights)):
        span = boxes.ladder[field, box[HIGH, field]] - boxes.ladder[field, box[LOW, field]]
        undecided = float(span) * float(board.weights[field])
        if undecided > most:
            chosen, most = field, undecided
    return chosen


def _cut(boxes: Boxes, box: Integers, spare: Integers, field: int) -> None:
    """Cut halfway up the field's ladder. ``box`` keeps the upper part; ``spare`` gets the lower."""
    ladder, below, above = boxes.ladder[field], int(box[LOW, field]), int(box[HIGH, field])
    halfway = (ladder[below] + ladder[above]) // 2
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if ladder[middle] <= halfway else (below, middle)
    for each in range(box.shape[1]):
        spare[LOW, each], spare[HIGH, each] = box[LOW, each], box[HIGH, each]
    box[LOW, field], spare[HIGH, field] = above, below
    _tighten(box, boxes.units)
    _tighten(spare, boxes.units)


def _tighten(box: Integers, units: int) -> None:
    """Drop the shares that the other fields cannot bring to the budget."""
    unspent, overspent = units - _total(box[LOW]), _total(box[HIGH]) - units
    for field in range(box.shape[1]):
        low, high = box[LOW, field], box[HIGH, field]
        box[LOW, field], box[HIGH, field] = max(low, high - overspent), min(high, low + unspent)


def _spend_the_rest(box: Integers, units: int) -> None:
    """Raise the lows until they are a plan."""
    unspent = units - _total(box[LOW])
    for field in range(box.shape[1]):
        extra = min(unspent, box[HIGH, field] - box[LOW, field])
        box[LOW, field] += extra
        unspent -= extra


def _total(shares: Integers) -> int:
    total = 0
    for field in range(len(shares)):
        total += shares[field]
    return total
