"""Where a turn-based game's players must choose: listed in full, or else sampled."""

import math
import random
from collections.abc import Iterator
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from games.base.contract import in_points
from games.base.errors import RulesError
from games.base.position import Position, random_moves
from solver.support.watch import Watch

_SAMPLE_PLIES, _SAMPLE_GAMES = 1000, 100


class Node(NamedTuple):
    """A position. Side 0 is whoever moves at the root, and ``value`` is that player's."""

    side: int
    children: tuple[int, ...]
    value: float


class Sample(NamedTuple):
    branching: float
    """The geometric mean of the number of moves."""
    positions: int
    """The game tree's estimated size, or the game's bound on its positions if that is less."""
    to_list: int
    """The same, except that no bound holds where a position's past is part of it."""


def list_positions(root: Position, most: int, watch: Watch) -> list[tuple[Node, Position]] | None:
    """Each position after all that follow it, or ``None`` if there are more than ``most``."""
    nodes: list[tuple[Node, Position]] = []
    numbers: dict[bytes, int | None] = {_identity(root): None}  # None until it is finished.
    line = [(root, _successors(root), list[int]())]
    watch.unit, watch.report = "positions", lambda: (len(numbers), "")
    while line:
        if len(numbers) > most or len(line) > root.game.max_plies + 1 or watch.stopped:
            return None
        position, successors, children = line[-1]
        if (child := next(successors, None)) is None:
            numbers[_identity(position)] = len(nodes)
            values = [nodes[number][0].value for number in children]
            node = _node(position, root.player, tuple(children), values)
            # A new Position forgets the moves that this one has cached, which are most of its size.
            nodes.append((node, Position(root.game, position.state, position.history)))
            line.pop()
            if line:
                line[-1][2].append(len(nodes) - 1)
        elif (identity := _identity(child)) not in numbers:
            numbers[identity] = None
            line.append((child, _successors(child), []))
        elif (number := numbers[identity]) is not None:
            children.append(number)
        else:
            raise RulesError(f"{root.game.name}: a position can recur, with no repetition rule")
    return nodes


def _identity(position: Position) -> bytes:
    """A past that might be repeated changes what can happen, so it is part of the position."""
    return b"".join(state.tobytes() for state in (*position.history, position.state))


def _successors(position: Position) -> Iterator[Position]:
    return map(position.after, () if position.is_over else position.moves.values())


def _node(position: Position, mover: int, children: tuple[int, ...], values: list[float]) -> Node:
    if not children:
        score = position.score or 0
        return Node(0, (), in_points(position.game, -score if mover else score))
    side = int(position.player != mover)
    return Node(side, children, min(values) if side else max(values))


def sample(root: Position, watch: Watch) -> Sample:
    """Play random games, always the same ones. The tree's size is Knuth's estimate."""
    chance, logarithms, sizes = random.Random(0), list[float](), list[int]()
    while len(logarithms) < _SAMPLE_PLIES and len(sizes) < _SAMPLE_GAMES:
        position, lines, size = root, 1, 1
        for _, child in islice(random_moves(root, chance), root.game.max_plies):
            if watch.stopped:
                break
            logarithms.append(math.log(len(position.moves)))
            lines *= len(position.moves)
            size += lines
            position = child
        sizes.append(size)
    tree = sum(sizes) // len(sizes)
    positions = min(tree, root.game.position_bound or tree)
    return Sample(
        math.exp(fmean(logarithms or [0])), positions, tree if root.game.repetition else positions
    )
