"""Retrograde analysis: the value of every reachable position, worked back from the ends.

A position is won once *one* of the winner's moves, or *all* of the loser's, lead to won positions.
This backward induction goes in order of distance, which makes the winner hurry and the loser delay.
With margins, the largest goes first. Whatever is never decided is a draw, so cycles need no care.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import CHANCE, FIRST, SECOND, Game
from games.base.errors import InputError, LimitError
from solver.core import rules
from solver.core.nodes import finish
from solver.core.workspace import BAD_SCORE, TOO_LONG, Workspace
from solver.graph.position_sets import BATCH, PositionSet, Rows, StateSpace, breadth_first
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.support.memory import MB, require_memory
from solver.support.watch import COMPILING, Watch

Integers = NDArray[np.int32]

ENDLESS = -1
_MAX_POSITIONS = 2**31 - 1


class Analysis(NamedTuple):
    rows: Rows
    scores: Integers
    """For the first player."""
    plies: Integers
    """To the end of the game, or ``ENDLESS`` for a draw."""


class Links(NamedTuple):
    """The moves of consecutive positions, as the rows that they lead to."""

    first: int
    degrees: Integers
    children: Integers


class _Graph(NamedTuple):
    starts: Words
    parents: Integers
    """Those of row ``n`` lie from ``starts[n]`` to ``starts[n + 1]``."""
    movers: Integers
    scores: Integers
    plies: Integers


def analyse(game: Game, roots: NDArray[np.generic], watch: Watch) -> Analysis | None:
    """Value all that these states lead to. ``None`` if the watch stops first."""
    if game.repetition and game.repetition.rule == "forbidden":
        raise InputError(f"a position of {game.name} has no value apart from its history")
    words, numbers = numba.int32[::1], numba.int64[::1]
    graph_type = numba.types.NamedTuple([numbers, *[words] * 4], _Graph)
    with watch.doing(COMPILING):
        space = StateSpace(game)
        describe_rows = space.binding.compile(describe, space.rows_type, words, words)
        link_back = compile_function(_link_back, [graph_type, numba.int64, words, words])
        induction_types = [graph_type, words, words, *[numba.int64] * 3]
        induce = compile_function(_backward_induction, induction_types)

    # Step 1. Go forwards, to find every position and move.
    rows, links = explore(space, space.rows_of(roots), watch)
    moves = sum(len(each.children) for each in links)
    require_memory(4 * moves + 64 * len(rows), f"solving {len(rows):,} positions")

    # Step 2. Turn the moves round, so that each position lists its parents.
    columns = np.zeros((3, len(rows)), np.int32)
    graph = _Graph(np.zeros(len(rows) + 1, np.int64), np.empty(moves, np.int32), *columns)
    for each in links:
        if watch.stopped:
            return None
        np.add.at(graph.starts, each.children, 1)
    np.cumsum(graph.starts, out=graph.starts)
    degrees = np.zeros(len(rows), np.int32)
    while links and not watch.stopped:
        first, counts, children = links.pop()
        link_back(graph, first, counts, children)
        part = slice(first, first + len(counts))
        describe_rows(space.work, rows[part], graph.movers[part], graph.scores[part])
        degrees[part] = counts

    # Step 3. Go backwards from the finished games: for each winner, from each margin.
    graph.plies[:], queue = ENDLESS, np.empty(len(rows), np.int32)
    ends = np.flatnonzero(degrees == 0)
    end_scores = graph.scores[ends]
    for winner, sign in ((FIRST, 1), (SECOND, -1)):
        waiting = degrees.copy()
        for margin in np.unique(sign * end_scores[sign * end_scores > 0])[::-1]:
            sources = ends[end_scores == sign * margin]
            queue[: len(sources)], graph.plies[sources] = sources, 0
            induce(graph, waiting, queue, len(sources), winner, watch.stop_address)
    return None if watch.stopped else Analysis(rows, graph.scores, graph.plies)


def explore(
    space: StateSpace, roots: Rows, watch: Watch, most_plies: int | None = None
) -> tuple[Rows, list[Links]]:
    """Every reachable position, and the moves between them. None may lie beyond ``most_plies``."""
    found, links, ply = PositionSet(space, len(roots)), list[Links](), 0
    watch.unit, watch.report = "positions", lambda: (len(found), f"ply {ply}")
    for layer in breadth_first(space, roots, None, watch, found):
        if most_plies is not None and layer.ply > most_plies:
            raise LimitError(TOO_LONG)
        ply = layer.ply + 1
        for first, _, degrees, children in layer.batches:
            links.append(Links(first, degrees.astype(np.int32), children.astype(np.int32)))
            if len(links) % 256 == 0:
                require_memory(128 * MB, f"going on from {len(found):,} positions")
            if len(found) + 2 * BATCH > _MAX_POSITIONS:
                raise LimitError(f"there are more than {_MAX_POSITIONS:,} positions")
    return found.rows, links


def describe(work: Workspace, rows: Rows, movers: Integers, scores: Integers) -> None:
    """Write each position's player to move, and its score if its game is over."""
    for row in range(len(rows)):
        state = rows[row].state
        movers[row] = CHANCE if rules.is_chance(state) else rules.player(state)
        score = 0 if rules.moves(state, work.moves[0]) else rules.score(state)
        if abs(score) > rules.MAX_SCORE:
            work.halted = BAD_SCORE
        scores[row] = score
    finish(work, 0)


def _link_back(graph: _Graph, first: int, degrees: Integers, children: Integers) -> None:
    """Fill each child's list of parents from its end, which leaves ``starts`` at its start."""
    move = 0
    for index in range(len(degrees)):
        for child in children[move : move + degrees[index]]:
            graph.starts[child] -= 1
            graph.parents[graph.starts[child]] = first + index
        move += degrees[index]


def _backward_induction(
    graph: _Graph, waiting: Integers, queue: Integers, end: int, winner: int, stop: int
) -> None:
    """Decide the ancestors of ``queue[:end]``. ``waiting`` counts each one's undecided moves."""
    head = 0
    while head < end and not load_word(stop):
        child = queue[head]
        for parent in graph.parents[graph.starts[child] : graph.starts[child + 1]]:
            waiting[parent] -= 1
            is_decided = graph.movers[parent] == winner or waiting[parent] == 0
            if is_decided and graph.plies[parent] == ENDLESS:
                graph.scores[parent] = graph.scores[child]
                graph.plies[parent] = graph.plies[child] + 1
                queue[end] = parent
                end += 1
        head += 1
