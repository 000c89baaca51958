"""A game given as its tree: nested lists whose leaves are scores for the first player.

The players alternate, and a dictionary in place of a list names its moves. A state is the number
of a node, counted level by level, so that a node's children are a range of numbers.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from games.base.contract import MOVES_LIMIT, SMALL_SCORE_LIMIT, Game, MoveList, Notation, State
from games.base.errors import InputError, LimitError
from games.base.text import whole_number

MAX_NODES = 100_000
MAX_DEPTH = 100


class Branch(NamedTuple):
    """A node of the tree: the move that leads to it, and its children or else its leaf."""

    name: str
    depth: int
    children: range
    leaf: Any


def flatten(nested: object, max_nodes: int = MAX_NODES) -> list[Branch]:
    """The nodes, level by level."""
    waiting, nodes = [("", 0, nested)], list[Branch]()
    for name, depth, item in waiting:  # The list grows as it is read.
        children = [*islice(_named_children(item), MOVES_LIMIT + 1)]
        if len(waiting) + len(children) > max_nodes or len(children) > MOVES_LIMIT:
            raise LimitError(f"a tree has at most {max_nodes:,} nodes, and {MOVES_LIMIT:,} a list")
        if children and depth == MAX_DEPTH:
            raise LimitError(f"a tree is nested at most {MAX_DEPTH} deep")
        numbers = range(len(waiting), len(waiting) + len(children))
        nodes.append(Branch(name, depth, numbers, None if children else item))
        waiting += [(move, depth + 1, child) for move, child in children]
    return nodes


def _named_children(item: Any) -> Iterator[tuple[str, object]]:
    is_array = isinstance(item, np.ndarray) and item.ndim > 0
    if is_array or isinstance(item, Mapping | list | tuple):
        if len(item) == 0:
            raise InputError("a tree may not hold an empty list: a leaf is a number")
        pairs = item.items() if isinstance(item, Mapping) else enumerate(item, start=1)
        yield from ((str(name), child) for name, child in pairs)


def _whole_score(leaf: object) -> int:
    return whole_number(leaf, "a leaf", -SMALL_SCORE_LIMIT, SMALL_SCORE_LIMIT)


def tree(nested: object, score_of: Callable[[Any], int] = _whole_score) -> Game:
    """The game with this tree, such as ``[[3, 12], [2, 4]]``."""
    nodes = flatten(nested)
    firsts = np.array([node.children.start for node in nodes], np.int32)
    counts = np.array([len(node.children) for node in nodes], np.int16)
    movers = np.array([node.depth % 2 for node in nodes], np.int8)
    scores = np.array([0 if node.children else score_of(node.leaf) for node in nodes], np.int32)

    def moves(state: State, out: MoveList) -> int:
        for index in range(counts[state[0]]):
            out[index] = firsts[state[0]] + index
        return int(counts[state[0]])

    def play(state: State, move: int) -> None:
        state[0] = move

    return Game(
        name="tree",
        initial=np.zeros(1, np.int64),
        player=lambda state: movers[state[0]],
        moves=moves,
        play=play,
        score=lambda state: scores[state[0]],
        max_moves=max(1, int(counts.max())),
        max_plies=max(1, nodes[-1].depth),
        max_score=SMALL_SCORE_LIMIT,
        notation=Notation(
            parse=lambda text: np.array([whole_number(text, "a node", 0, len(nodes) - 1)]),
            format=lambda state: str(state[0]),
            move_name=lambda state, move: nodes[move].name,
        ),
        position_bound=len(nodes),
    )
