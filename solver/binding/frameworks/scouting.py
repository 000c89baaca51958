"""A few random games, to choose a game's limits and to find what cannot be served.

The games are the same in every process. Whatever they miss is an error later, never a wrong value.
"""

import graphlib
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from games.base.errors import RulesError
from games.base.text import quoted
from solver.binding.frameworks.framework import Framework
from solver.binding.frameworks.positions import NOT_REPEATABLE, Key, Opened, Positions

_POSITIONS, _MOVES = 400, 4000
_LONGEST_GAME = 200
_FINEST_SCORE = 1000  # Parts of a point.


@dataclass
class Findings:
    most_moves: int = 1
    scores: set[Fraction | int] = field(default_factory=set)
    can_cycle: bool = False


def scout(framework: Framework) -> Findings:
    try:
        return _play(framework)
    except RulesError:
        if not framework.merge_less():
            raise
    return _play(framework)


def _play(framework: Framework) -> Findings:
    """Each game is also played as the framework would play it, on objects that are never frozen."""
    table, found, chance = Positions(framework), Findings(), random.Random(0)
    graph: dict[Key, list[Key]] = {}
    key, live, plies, moves = table.start, framework.fresh_start(), 0, 0
    for _ in range(_POSITIONS):
        opened, beside = table.opened(key), Opened(framework, live)
        if opened.places.keys() != beside.places.keys() or opened.score != beside.score:
            raise RulesError(NOT_REPEATABLE)
        found.most_moves = max(found.most_moves, len(opened.places))
        if not opened.places:
            found.scores.add(as_fraction(opened.score))
        if not opened.places or plies == _LONGEST_GAME:
            key, live, plies = table.start, framework.fresh_start(), 0
            continue
        if key not in graph and moves < _MOVES:
            graph[key] = [table.child(key, move) for move in opened.places]
            moves += len(opened.places)
        move = chance.choice(sorted(opened.places))
        live = framework.play(live, beside.moves[beside.places[move]])
        key, plies = table.child(key, move), plies + 1
        if table.key_of(live)[0] != key:
            raise RulesError(NOT_REPEATABLE)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError:
        found.can_cycle = True
    return found


def as_fraction(score: Any) -> Fraction | int:
    """The simple fraction that a finished game's score is, but for rounding."""
    try:
        if score == int(score):
            return int(score)
        exact = Fraction(float(score)).limit_denominator(_FINEST_SCORE)
        if math.isclose(exact, score, rel_tol=1e-12, abs_tol=1e-15):
            return exact
    except (TypeError, ValueError, OverflowError):
        pass
    raise RulesError(f"a score must be a whole number or a simple fraction, not {quoted(score)}")
