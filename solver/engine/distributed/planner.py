"""The top of the game tree, and the null-window tests in it that are worth running next.

A position starts as one job. If that runs too long it is *split*: from then on its bounds come from
its children's. Siblings are searched in parallel by Young Brothers Wait (Feldmann, 1989): the most
promising goes first, and the rest are speculative until it has failed.

Nothing here knows how jobs are run or stored. A line may be thousands of plies long, so nothing
here recurses.
"""

import heapq
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from games.base.contract import WIN, may_drop_lead
from games.base.errors import RulesError
from games.base.position import Position
from games.base.text import quoted
from solver.core.values import add_distance
from solver.engine.distributed.jobs import Answer


@dataclass(eq=False)
class Branch:
    """A position, however many lines lead to it, and its bounds for its own mover."""

    key: str
    position: Position
    lower: int
    upper: int
    children: list["Edge"] = field(default_factory=list)
    parents: list["Branch"] = field(default_factory=list)
    worker: Hashable = None
    """Who searched it last, and so has its subtree in their transposition table."""


class Edge(NamedTuple):
    child: Branch
    sign: int
    """1 if the same player moves again, or else -1."""
    plies: int
    """What the move adds to a value's distance: 0 where values are scores."""

    @property
    def bounds(self) -> tuple[int, int]:
        """For the parent's mover."""
        ends = self.child.lower, self.child.upper
        lower, upper = sorted(add_distance(self.sign * bound, self.plies) for bound in ends)
        return lower, upper

    def test_of_child(self, beta: int) -> "NullWindowTest":
        """The test that decides whether this move is worth ``beta`` to the parent."""
        # Each branch counts a win's distance from itself, and the child is a ply nearer the end.
        # Part 3 of ``kernels.py`` derives the 1 - beta.
        beta = add_distance(beta, -self.plies)
        return NullWindowTest(self.child, beta if self.sign > 0 else 1 - beta)


class NullWindowTest(NamedTuple):
    """Is a position worth at least ``beta``? The test is open until its bounds say."""

    branch: Branch
    beta: int

    @property
    def is_open(self) -> bool:
        return self.branch.lower < self.beta <= self.branch.upper


class Leaf(NamedTuple):
    """An open test that is not split, and so could be a job."""

    speculation: int
    """0 if it is needed as things stand. The higher, the likelier that a cutoff will waste it."""
    path: tuple[NullWindowTest, ...]
    """From the root's test down to this one."""
    worker: Hashable
    """Who last searched it, or its nearest ancestor."""


def key_of(position: Position) -> str:
    """The state, and where history matters a digest of that too."""
    past = b"".join(state.tobytes() for state in position.history)
    return position.state.tobytes().hex() + (f":{xxh3_128_hexdigest(past)}" if past else "")


def representative(position: Position) -> Position:
    """The symmetric twin that stands for a position. Where history matters, it is itself."""
    game = position.game
    if game.canonical and not game.repetition and not may_drop_lead(game):
        position = Position(game, position.state.copy())
        with np.errstate(over="ignore"):
            game.canonical(position.state)
    return position


class Planner:
    """The tree. ``recall`` gives an earlier run's answers about a position when it is first met."""

    def __init__(self, recall: Callable[[str], list[Answer]]) -> None:
        self._recall = recall
        self._branches: dict[str, Branch] = {}
        self._unread = deque[tuple[Branch, Answer]]()

    def branch(self, position: Position) -> Branch:
        branch = self._find(position)
        self._read_answers()
        return branch

    def edge(self, parent: Position, move: int) -> Edge:
        edge = self._find_edge(parent, move)
        self._read_answers()
        return edge

    def learn(self, branch: Branch, answer: Answer) -> None:
        self._unread.append((branch, answer))
        self._read_answers()

    def _find(self, position: Position) -> Branch:
        game, position = position.game, representative(position)
        if (key := key_of(position)) not in self._branches:
            limit = WIN if game.is_win_loss else game.max_score
            branch = self._branches[key] = Branch(key, position, -limit, limit)
            self._unread.extend((branch, answer) for answer in self._recall(key))
        return self._branches[key]

    def _find_edge(self, parent: Position, move: int) -> Edge:
        child = parent.after(move)
        sign = 1 if child.player == parent.player else -1
        return Edge(self._find(child), sign, int(parent.game.is_win_loss))

    def _read_answers(self) -> None:
        """Grow the tree downwards, and only then pass bounds up it, from the deepest."""
        news: list[tuple[Branch, int, int]] = []
        while self._unread:
            branch, answer = self._unread.popleft()
            news.append((branch, answer.lower, answer.upper))
            edges = [self._find_edge(branch.position, move) for move, _, _ in answer.children]
            for edge, (_, lower, upper) in zip(edges, answer.children, strict=True):
                news.append((edge.child, lower, upper))
            if edges and not branch.children:
                branch.children = [*dict.fromkeys(edges)]
                for edge in branch.children:
                    edge.child.parents.append(branch)
        while news:
            branch, lower, upper = news.pop()
            if _tighten(branch, lower, upper):
                news.extend((parent, parent.lower, parent.upper) for parent in branch.parents)

    def open_leaves(self, root: NullWindowTest) -> Iterator[Leaf]:
        """The leaves below an open test: the least speculative first, then depth first."""
        parents: dict[NullWindowTest, NullWindowTest | None] = {}
        tie = count()
        waiting: list[tuple[int, int, NullWindowTest, NullWindowTest | None, bool | None, Hashable]]
        waiting = [(0, 0, root, None, None, None)] if root.is_open else []
        while waiting:
            speculation, _, test, above, expects_cut, worker = heapq.heappop(waiting)
            if test in parents:
                continue
            parents[test] = above
            worker = test.branch.worker or worker
            if not test.branch.children:
                yield Leaf(speculation, _path_to(test, parents), worker)
            for more, below, expects in reversed([*_open_children(test, expects_cut)]):
                heapq.heappush(
                    waiting, (speculation + more, -next(tie), below, test, expects, worker)
                )


def _tighten(branch: Branch, lower: int, upper: int) -> bool:
    """Narrow a branch's bounds by these and by its children's, and say whether they moved."""
    if branch.children:
        lowers, uppers = zip(*(edge.bounds for edge in branch.children), strict=True)
        best = lowers.index(max(lowers))
        if lowers[best] > branch.lower and branch.children[best].child.worker:
            # Promote the move that a search has just shown to be the best so far.
            branch.children.insert(0, branch.children.pop(best))
        lower, upper = max(lower, *lowers), min(upper, max(uppers))
    lower, upper = max(lower, branch.lower), min(upper, branch.upper)
    if lower > upper:
        raise RulesError(
            f"{branch.position.game.name}: the bounds of {quoted(str(branch.position))} cross, "
            "so a rule or a hook such as bounds or key is wrong; see `solver check`"
        )
    has_moved = (lower, upper) != (branch.lower, branch.upper)
    branch.lower, branch.upper = lower, upper
    return has_moved


def _path_to(
    test: NullWindowTest, parents: dict[NullWindowTest, NullWindowTest | None]
) -> tuple[NullWindowTest, ...]:
    path = [test]
    while above := parents[path[-1]]:
        path.append(above)
    return tuple(reversed(path))


def _open_children(
    test: NullWindowTest, expects_cut: bool | None
) -> Iterator[tuple[int, NullWindowTest, bool | None]]:
    """For each open child: its speculation, its test, and whether that is expected to fail high.

    A *cut node* fails high, and needs only one good move. An *all node* fails low, and needs every
    move. By Young Brothers Wait the most promising child goes first, and its siblings are
    speculative. Once it has failed, this is probably an all node, so the rest may run together.
    Where a cut node was expected, three must fail first. ``None`` is no expectation.
    """
    steps = [(edge, edge.test_of_child(test.beta)) for edge in test.branch.children]
    failed = next((index for index, (_, below) in enumerate(steps) if below.is_open), 0)
    is_all_node = failed >= (3 if expects_cut else 1)
    expects_cut = False if is_all_node else expects_cut
    for rank, (edge, below) in enumerate(step for step in steps if step[1].is_open):
        speculation = 0 if is_all_node or not rank else 1 if expects_cut is False else 2 + rank
        yield speculation, below, None if expects_cut is None else expects_cut == (edge.sign > 0)
