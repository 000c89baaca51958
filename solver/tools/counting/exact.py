"""Exact counts: of positions and of lines by breadth-first search, and of lines by perft.

Breadth-first search holds each ply's positions once, however many lines reach them. Perft walks
every line, so it is far slower, but it needs no memory and it respects history.
"""

import math
from dataclasses import dataclass, field
from itertools import zip_longest

import numba
import numpy as np

from games.base.contract import State
from games.base.errors import LimitError
from games.base.position import Position
from games.base.text import big_number
from solver import kernels
from solver.binding.binding import Binding, set_root
from solver.core.nodes import finish
from solver.core.workspace import Workspace
from solver.graph.packing import Symmetries
from solver.graph.position_sets import PositionSet, breadth_first
from solver.graph.state_space import StateSpace
from solver.jit.records import Words
from solver.support.watch import COMPILING, Watch
from solver.tools.counting.sampling import estimate

# A count of lines outgrows a word, so it is a column of limbs: digits in base 2^24. That leaves
# room in each word for a whole layer's additions before anything is carried.
_LIMB_BITS = 24
MAX_LINES = 10**15  # Months of work for perft.
_WORTH_ESTIMATING, _SAMPLES = 10**6, 1000

ByMove = dict[str, int]


@dataclass
class Tally:
    """A count so far. ``nodes`` and ``ends`` (finished games) have an item for each ply."""

    nodes: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    total: int = 0
    live: int = 0
    moves: int = 0
    """The moves of the ``live`` positions."""


def count_positions(
    space: StateSpace, root: State, depth: int | None, symmetries: Symmetries = ()
) -> Tally:
    """Without a ``depth``, a position that can come at several plies counts at the first only."""
    tally, found, earlier = Tally(), PositionSet.of(space, root, symmetries, depth), None
    if not space.game.is_layered and depth is not None:
        earlier = PositionSet(space, found.packing)  # It counts at each ply, but once in the total.
    space.watch.report = lambda: (tally.total, f"ply {len(tally.nodes)}")
    is_by_ply = space.game.is_layered or depth is not None
    for layer in breadth_first(found, depth, is_by_ply=is_by_ply):
        tally.nodes.append(layer.size)
        tally.ends.append(0)
        for rows, (degrees, *_), _ in layer.batches:
            tally.ends[-1] += len(degrees) - int(np.count_nonzero(degrees))
            if earlier is not None:
                earlier.widen(layer.positions.packing)
                known = len(earlier)
                degrees = degrees[earlier.members.add(layer.positions.members.keys(rows)) >= known]
            tally.total += len(degrees)
            tally.live += int(np.count_nonzero(degrees))
            tally.moves += int(degrees.sum())
    return tally


def count_lines(
    space: StateSpace, root: State, depth: int | None, symmetries: Symmetries = ()
) -> Tally:
    """The whole tree, by carrying with each position the number of lines that reach it."""
    tally, positions, sums = Tally(), 0, np.ones((1, 1), np.int64)
    space.watch.report = lambda: (positions, f"ply {len(tally.nodes)}")
    found = PositionSet.of(space, root, symmetries, depth)
    for layer in breadth_first(found, depth, is_by_ply=True):
        positions += layer.size
        lines = _carried(sums[:, : layer.size])
        sums = np.zeros_like(lines)  # For the next layer, and widened as that grows.
        tally.nodes.append(_joined(lines))
        tally.ends.append(0)
        for rows, (degrees, *_), children in layer.batches:
            own = lines[:, rows.start : rows.stop]
            tally.ends[-1] += _joined(own[:, degrees == 0])
            tally.moves += _joined(own * degrees)
            if not len(children):
                continue
            if (needed := int(children.max()) + 1) > sums.shape[1]:
                sums = np.pad(sums, [(0, 0), (0, needed)])
            for limb_sums, limbs in zip(sums, own, strict=True):
                np.add.at(limb_sums, children.astype(np.intp), np.repeat(limbs, degrees))
    tally.total, tally.live = sum(tally.nodes), sum(tally.nodes) - sum(tally.ends)
    return tally


def divide_lines(
    space: StateSpace, root: Position, depth: int, symmetries: Symmetries
) -> tuple[Tally, ByMove]:
    """``count_lines`` of a game that goes on, as a sum over its first moves."""
    whole, by_move = Tally([1], [0], 1, 1, len(root.moves)), ByMove()
    children = np.array([root.after(move).state for move in root.moves.values()])
    twins = PositionSet.of(space, children, symmetries, 0).add_states(children)
    parts: dict[int, Tally] = {}
    for name, child, twin in zip(root.moves, children, twins.tolist(), strict=True):
        if twin not in parts:
            parts[twin] = count_lines(space, child, depth - 1, symmetries)
        part = parts[twin]
        by_move[name] = sum(part.nodes[depth - 1 :])
        whole.nodes = [*map(sum, zip_longest(whole.nodes, [0, *part.nodes], fillvalue=0))]
        whole.ends = [*map(sum, zip_longest(whole.ends, [0, *part.ends], fillvalue=0))]
        whole.total += part.total
        whole.live += part.live
        whole.moves += part.moves
    return whole, by_move


def _joined(limbs: Words) -> int:
    """The sum of all the columns, as one integer."""
    return sum(int(row.sum()) << _LIMB_BITS * place for place, row in enumerate(limbs))


def _carried(limbs: Words) -> Words:
    """The same numbers with every limb back in range."""
    rows, carry = list[Words](), np.zeros(limbs.shape[1], np.int64)
    while len(rows) < len(limbs) or carry.any():
        carry += limbs[len(rows)] if len(rows) < len(limbs) else 0
        rows.append(carry & (1 << _LIMB_BITS) - 1)
        carry >>= _LIMB_BITS
    return np.array(rows)


def _perft(work: Workspace, depth: int) -> int:
    return finish(work, kernels.perft(work, work.tree[0, 0], depth))


def perft_by_ply(position: Position, depth: int, watch: Watch) -> tuple[list[int], ByMove]:
    """How many lines of play have each length up to ``depth``, and the last count's division."""
    binding = Binding(position.game, only_plays=True)
    with watch.doing(COMPILING):
        perft = binding.compile(_perft, numba.int64)
    work = binding.workspace()
    work.stop = watch.stop_address
    children = {name: position.after(move) for name, move in position.moves.items() if depth}
    by_ply, by_move = [1], ByMove()
    watch.report = lambda: (int(work["nodes"]), f"ply {len(by_ply)}")
    while len(by_ply) <= depth and not watch.stopped:
        for name, child in children.items():
            set_root(work, child)
            by_move[name] = perft(work, len(by_ply) - 1)
        if not (lines := sum(by_move.values())):
            break
        by_ply.append(lines)
        if by_ply[-2] < _WORTH_ESTIMATING <= lines:
            _refuse_too_many(position, by_ply, depth, watch)
    return by_ply, by_move


def _refuse_too_many(position: Position, by_ply: list[int], depth: int, watch: Watch) -> None:
    """The growth so far raises the suspicion. Random games, which see lines end, confirm it."""
    growth, plies_left = by_ply[-1] / by_ply[-2], depth + 1 - len(by_ply)
    if math.log(by_ply[-1]) + plies_left * math.log(growth) > math.log(MAX_LINES):
        report = watch.report
        lines = sum(estimate(position, depth, _SAMPLES, 0, watch).by_ply)
        watch.report = report
        if lines > MAX_LINES:
            raise LimitError(
                f"there are about {big_number(lines)} lines to that depth, and at most "
                f"{MAX_LINES:.0e} are walked; give a smaller depth, or samples for an estimate"
            )
