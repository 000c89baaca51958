"""Retrograde analysis: the value of every reachable position, worked back from the ends.

A position is won once *one* of the winner's moves, or *all* of the loser's, lead to won positions.
Spreading outwards in order of distance makes the winner hurry and the loser delay. With margins,
the best result spreads first. Whatever is never reached is a draw, so cycles need no special care.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import FIRST, SECOND, Game
from games.base.errors import InputError, LimitError
from solver.core import rules
from solver.core.nodes import finish
from solver.core.position_sets import BATCH, Explorer, PositionSet, Rows, refuse_runaway
from solver.core.workspace import BAD_SCORE, Workspace
from solver.jit import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.support.memory import MB, require_memory
from solver.support.watch import COMPILING, Watch

Integers = NDArray[np.int32]

ENDLESS = -1
_MAX_POSITIONS = 2**31 - 1
_LONGEST_EXPECTED = 100


class Analysis(NamedTuple):
    rows: Rows
    scores: Integers
    """For the first player."""
    plies: Integers
    """To the end of the game, or ``ENDLESS`` for a draw."""


class _Links(NamedTuple):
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
        explorer = Explorer(game)
        rows_type = numba.typeof(explorer.rows_of(game.initial))
        describe = explorer.binding.compile(_describe, rows_type, words, words)
        link_back = compile_function(_link_back, [graph_type, numba.int64, words, words])
        spread = compile_function(_spread, [graph_type, words, words, *[numba.int64] * 3])

    rows, links = _explore(explorer, explorer.rows_of(roots), watch)
    moves = sum(len(each.children) for each in links)
    require_memory(4 * moves + 64 * len(rows), f"solving {len(rows):,} positions")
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
        describe(explorer.work, rows[part], graph.movers[part], graph.scores[part])
        degrees[part] = counts

    graph.plies[:], queue = ENDLESS, np.empty(len(rows), np.int32)
    ends = np.flatnonzero(degrees == 0)
    end_scores = graph.scores[ends]
    for winner, sign in ((FIRST, 1), (SECOND, -1)):
        waiting = degrees.copy()
        for margin in np.unique(sign * end_scores[sign * end_scores > 0])[::-1]:
            sources = ends[end_scores == sign * margin]
            queue[: len(sources)], graph.plies[sources] = sources, 0
            spread(graph, waiting, queue, len(sources), winner, watch.stop_address)
    return None if watch.stopped else Analysis(rows, graph.scores, graph.plies)


def _explore(explorer: Explorer, roots: Rows, watch: Watch) -> tuple[Rows, list[_Links]]:
    found, links, sizes = PositionSet(explorer, len(roots)), list[_Links](), list[int]()
    found.add(roots)
    watch.unit, watch.report = "positions", lambda: (len(found), f"ply {len(sizes)}")
    while (done := sum(sizes)) < len(found) and not watch.stopped:
        sizes.append(len(found) - done)
        refuse_runaway(explorer, sizes, _LONGEST_EXPECTED)
        for first, degrees, children in explorer.broods(found.rows, done):
            if watch.stopped:
                break
            if len(links) % 256 == 255:
                require_memory(128 * MB, f"going on from {len(found):,} positions")
            if len(found) + 2 * BATCH > _MAX_POSITIONS:
                raise LimitError(f"there are more than {_MAX_POSITIONS:,} positions")
            places = found.add(children).astype(np.int32)
            links.append(_Links(first, degrees.astype(np.int32), places))
    return found.rows, links


def _describe(work: Workspace, rows: Rows, movers: Integers, scores: Integers) -> None:
    for row in range(len(rows)):
        state = rows[row].state
        movers[row] = rules.player(state)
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


def _spread(
    graph: _Graph, waiting: Integers, queue: Integers, end: int, winner: int, stop: int
) -> None:
    """Pass the queued positions' result back. ``waiting`` counts each one's undecided moves."""
    place = 0
    while place < end and not load_word(stop):
        child = queue[place]
        for parent in graph.parents[graph.starts[child] : graph.starts[child + 1]]:
            waiting[parent] -= 1
            is_decided = graph.movers[parent] == winner or waiting[parent] == 0
            if is_decided and graph.plies[parent] == ENDLESS:
                graph.scores[parent] = graph.scores[child]
                graph.plies[parent] = graph.plies[child] + 1
                queue[end] = parent
                end += 1
        place += 1
