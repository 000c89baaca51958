"""The top of the game tree, as questions of the form "is this position worth at least beta?".

A position starts as one job. If that runs too long it is *split*: from then on its bounds come from
its children's. Nothing here knows how jobs are run or stored.
"""

import heapq
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from games.game import WIN
from games.position import Position
from solver.jobs.messages import Answer
from solver.steps.values import delayed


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
        ends = (delayed(self.sign * bound, 1) for bound in (self.child.lower, self.child.upper))
        lower, upper = sorted(ends)
        return lower, upper

    def pass_down(self, beta: int) -> "Question":
        beta = delayed(beta, -1)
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

    def branch(self, position: Position) -> Branch:
        game = position.game
        if game.canonical and not game.repetition:
            position = Position(game, position.state.copy())
            with np.errstate(over="ignore"):
                game.canonical(position.state)
        if (key := key_of(position)) not in self._branches:
            most = WIN if game.is_win_loss else game.max_score
            self._branches[key] = Branch(key, position, -most, most)
            for answer in self._recall(key):
                self.learn(self._branches[key], answer)
        return self._branches[key]

    def edge(self, parent: Position, move: int) -> Edge:
        child = parent.after(move)
        return Edge(self.branch(child), 1 if child.player == parent.player else -1)

    def learn(self, branch: Branch, answer: Answer) -> None:
        edges = [self.edge(branch.position, move) for move, _, _ in answer.children]
        for edge, (_, lower, upper) in zip(edges, answer.children, strict=True):
            self._tighten(edge.child, lower, upper)
        if edges and not branch.children:
            branch.children = [*dict.fromkeys(edges)]
            for edge in branch.children:
                edge.child.parents.append(branch)
        self._tighten(branch, answer.lower, answer.upper)

    def _tighten(self, branch: Branch, lower: int, upper: int) -> None:
        if branch.children:
            lowers, uppers = zip(*(edge.bounds for edge in branch.children), strict=True)
            if (
                max(lowers) > branch.lower
                and branch.children[lowers.index(max(lowers))].child.place
            ):
                branch.children.insert(0, branch.children.pop(lowers.index(max(lowers))))
            lower, upper = max(lower, *lowers), min(upper, max(uppers))
        if lower > branch.lower or upper < branch.upper:
            branch.lower, branch.upper = max(lower, branch.lower), min(upper, branch.upper)
            for parent in branch.parents:
                self._tighten(parent, parent.lower, parent.upper)

    def leads(self, root: Question) -> Iterator[Lead]:
        """The open questions that are not split, the least doubtful first and then depth first."""
        seen, tie = set[Question](), count()
        waiting: list[tuple[int, int, tuple[Question, ...], bool | None, Hashable]]
        waiting = [(0, 0, (root,), None, None)] if root.is_open else []
        while waiting:
            doubt, _, path, expects_yes, place = heapq.heappop(waiting)
            if (question := path[-1]) in seen:
                continue
            seen.add(question)
            place = question.branch.place or place
            if not question.branch.children:
                yield Lead(doubt, path, place)
            for more, below, expects in reversed([*_next_steps(question, expects_yes)]):
                heapq.heappush(waiting, (doubt + more, -next(tie), (*path, below), expects, place))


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
