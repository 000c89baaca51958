"""Counting ply by ply, with each ply's positions held once however many lines reach them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from games.base.contract import State
from games.base.errors import LimitError
from solver.core.position_sets import BATCH, Explorer, PositionSet, Rows, refuse_runaway
from solver.core.workspace import TOO_LONG
from solver.jit.records import Words
from solver.support.watch import Watch

_LIMB_BITS = 24  # Counts of lines are long integers, with room in each word for many additions.


@dataclass
class Tally:
    """Each list has an item for each ply."""

    nodes: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    total: int = 0
    live: int = 0
    moves: int = 0
    """The moves of the ``live`` positions."""


def count_positions(explorer: Explorer, root: State, depth: int | None, watch: Watch) -> Tally:
    """Without a ``depth``, a position that can come at several plies counts at the first only."""
    game, tally, layer = explorer.game, Tally(), explorer.rows_of(root)
    earlier = None if game.is_layered else PositionSet(explorer)
    only_new = depth is None and not game.is_layered
    watch.report = lambda: (tally.total, f"ply {len(tally.nodes)}")
    while len(layer) and not watch.stopped:
        is_new = _note(earlier, layer, watch)
        if only_new:
            layer, is_new = layer[is_new], is_new[is_new]
        is_last = _begin_ply(explorer, tally, len(layer), depth, checks_length=not only_new)
        following, ends = PositionSet(explorer, 0 if is_last else _next_size(tally.nodes)), 0
        for first, degrees, children in explorer.broods(layer, plays=not is_last):
            if watch.stopped:
                break
            following.add(children)
            fresh = degrees[is_new[first : first + len(degrees)]]
            ends += len(degrees) - int(np.count_nonzero(degrees))
            tally.total += len(fresh)
            tally.live += int(np.count_nonzero(fresh))
            tally.moves += int(fresh.sum())
        tally.ends.append(ends)
        layer = following.rows
    if not tally.nodes[-1]:
        del tally.nodes[-1], tally.ends[-1]
    return tally


def count_lines(explorer: Explorer, root: State, depth: int | None, watch: Watch) -> Tally:
    """The whole tree, by carrying with each position the number of lines that reach it."""
    tally, sizes = Tally(), Tally()
    layer, lines = explorer.rows_of(root), np.ones((1, 1), np.int64)
    watch.report = lambda: (sum(sizes.nodes), f"ply {len(tally.nodes)}")
    while len(layer) and not watch.stopped:
        is_last = _begin_ply(explorer, sizes, len(layer), depth, checks_length=True)
        following, ends = PositionSet(explorer, 0 if is_last else _next_size(sizes.nodes)), 0
        sums = np.zeros((len(lines), len(layer)), np.int64)
        for first, degrees, children in explorer.broods(layer, plays=not is_last):
            if watch.stopped:
                break
            places, own = following.add(children), lines[:, first : first + len(degrees)]
            ends += _joined(own[:, degrees == 0])
            if len(following) > sums.shape[1]:
                sums = np.pad(sums, [(0, 0), (0, len(following))])
            for limb_sums, limbs in zip(sums, own, strict=True):
                np.add.at(limb_sums, places, np.repeat(limbs, degrees * (not is_last)))
            tally.moves += _joined(own * degrees)
        tally.nodes.append(_joined(lines))
        tally.ends.append(ends)
        layer, lines = following.rows, _carried(sums[:, : len(following)])
    tally.total, tally.live = sum(tally.nodes), sum(tally.nodes) - sum(tally.ends)
    return tally


def _joined(limbs: Words) -> int:
    return sum(int(row.sum()) << _LIMB_BITS * place for place, row in enumerate(limbs))


def _carried(limbs: Words) -> Words:
    rows, carry = list[Words](), np.zeros(limbs.shape[1], np.int64)
    while len(rows) < len(limbs) or carry.any():
        carry += limbs[len(rows)] if len(rows) < len(limbs) else 0
        rows.append(carry & (1 << _LIMB_BITS) - 1)
        carry >>= _LIMB_BITS
    return np.array(rows)


def _note(earlier: PositionSet | None, layer: Rows, watch: Watch) -> NDArray[np.bool_]:
    """Which of a ply's positions no earlier ply has."""
    is_new = np.ones(len(layer), bool)
    if earlier is not None:
        known = len(earlier)
        for first in range(0, len(layer), BATCH):
            if not watch.stopped:
                is_new[first : first + BATCH] = earlier.add(layer[first : first + BATCH]) >= known
    return is_new


def _begin_ply(
    explorer: Explorer, tally: Tally, size: int, depth: int | None, *, checks_length: bool
) -> bool:
    """Note a ply's size, and refuse a count that cannot finish. Returns whether it is the last."""
    tally.nodes.append(size)
    ply, most = len(tally.nodes) - 1, explorer.game.max_plies
    if checks_length and ply > most:
        raise LimitError(TOO_LONG)
    refuse_runaway(explorer, tally.nodes, (most if depth is None else depth) - ply)
    return ply == depth


def _next_size(sizes: list[int]) -> int:
    return min(sizes[-1] ** 2 // max(sizes[-2:-1] or [1]), 32 * sizes[-1])
