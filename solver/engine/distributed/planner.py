"""The top of the game tree, as questions of the form "is this position worth at least beta?".

A position starts as one job. If that runs too long it is *split*: from then on its bounds come from
its children's. Nothing here knows how jobs are run or stored. A line may be thousands of plies
long, so nothing here recurses.
"""

import heapq
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from games.base.contract import WIN
from games.base.errors import RulesError
from games.base.position import Position
from games.base.text import quoted
from solver.core.values import add_distance
from solver.engine.distributed.messages import Answer


@dataclass(eq=False)
class Branch:
    """A position, however many lines lead to it, and its bounds for its own mover."""

    key: str
    position: Position
    lower: int
    upper: int
    children: list["Edge"] = field(default_factory=list)
    parents: list["Branch"] = field(default_factory=list)
    place: Hashable = None
    """Where it was last searched, and so whose table knows it."""


class Edge(NamedTuple):
    child: Branch
    sign: int
    """1 if the same player moves again, or else -1."""

    @property
    def bounds(self) -> tuple[int, int]:
        """For the parent's mover."""
        ends = (
            add_distance(self.sign * bound, 1) for bound in (self.child.lower, self.child.upper)
        )
        lower, upper = sorted(ends)
        return lower, upper

    def pass_down(self, beta: int) -> "Question":
        beta = add_distance(beta, -1)
        return Question(self.child, beta if self.sign > 0 else 1 - beta)


class Question(NamedTuple):
    branch: Branch
    beta: int

    @property
    def is_open(self) -> bool:
        return self.branch.lower < self.beta <= self.branch.upper


class Lead(NamedTuple):
    """A question that could be a job, with those above it that it would help to answer."""

    doubt: int
    """0 if it is needed as things stand. Higher, the likelier that another makes it needless."""
    path: tuple[Question, ...]
    place: Hashable


def key_of(position: Position) -> str:
    """The state, and where history matters a digest of that too."""
    past = b"".join(state.tobytes() for state in position.history)
    return position.state.tobytes().hex() + (f":{xxh3_128_hexdigest(past)}" if past else "")


class Planner:
    """``recall`` gives, once, the answers that an earlier run had about a key."""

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
        game = position.game
        if game.canonical and not game.repetition:
            position = Position(game, position.state.copy())
            with np.errstate(over="ignore"):
                game.canonical(position.state)
        if (key := key_of(position)) not in self._branches:
            most = WIN if game.is_win_loss else game.max_score
            branch = self._branches[key] = Branch(key, position, -most, most)
            self._unread.extend((branch, answer) for answer in self._recall(key))
        return self._branches[key]

    def _find_edge(self, parent: Position, move: int) -> Edge:
        child = parent.after(move)
        return Edge(self._find(child), 1 if child.player == parent.player else -1)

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

    def leads(self, root: Question) -> Iterator[Lead]:
        """The open questions that are not split, the least doubtful first and then depth first."""
        asked_by: dict[Question, Question | None] = {}
        tie = count()
        waiting: list[tuple[int, int, Question, Question | None, bool | None, Hashable]]
        waiting = [(0, 0, root, None, None, None)] if root.is_open else []
        while waiting:
            doubt, _, question, above, expects_yes, place = heapq.heappop(waiting)
            if question in asked_by:
                continue
            asked_by[question] = above
            place = question.branch.place or place
            if not question.branch.children:
                yield Lead(doubt, _path_to(question, asked_by), place)
            for more, below, expects in reversed([*_next_steps(question, expects_yes)]):
                heapq.heappush(waiting, (doubt + more, -next(tie), below, question, expects, place))


def _tighten(branch: Branch, lower: int, upper: int) -> bool:
    """Narrow a branch's bounds by these and by its children's, and say whether they moved."""
    if branch.children:
        lowers, uppers = zip(*(edge.bounds for edge in branch.children), strict=True)
        best = lowers.index(max(lowers))
        if lowers[best] > branch.lower and branch.children[best].child.place:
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


def _path_to(question: Question, asked_by: dict[Question, Question | None]) -> tuple[Question, ...]:
    path = [question]
    while above := asked_by[path[-1]]:
        path.append(above)
    return tuple(reversed(path))


def _next_steps(
    question: Question, expects_yes: bool | None
) -> Iterator[tuple[int, Question, bool | None]]:
    """Each open child, with the doubt that it adds and the answer expected of it.

    One good move answers yes, so the most promising goes before its siblings. Once it has failed,
    or three have where a yes was expected, the answer is probably no and they are all needed.
    """
    steps = [(edge, edge.pass_down(question.beta)) for edge in question.branch.children]
    failed = next((index for index, (_, below) in enumerate(steps) if below.is_open), 0)
    is_failing = failed >= (3 if expects_yes else 1)
    expects_yes = False if is_failing else expects_yes
    for rank, (edge, below) in enumerate(step for step in steps if step[1].is_open):
        doubt = 0 if is_failing or not rank else 1 if expects_yes is False else 2 + rank
        yield doubt, below, None if expects_yes is None else expects_yes == (edge.sign > 0)
