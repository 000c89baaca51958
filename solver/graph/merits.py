"""A score and its distance as one number, its *merit*, of which more is better for the mover.

A win's merit is its margin times 2^32, less its distance. A loss's is that negated, and a draw's
is 0. So a position's merit is the best of its moves', a ply later: the winner hurries, and the
loser delays.
"""

from typing import Any

import numpy as np

from solver.graph.state_space import Expansion
from solver.jit.records import Words

ENDLESS = -1
"""The distance of a draw."""
_DISTANCE_BITS = 32


def merit_of(score: Any, plies: Any) -> Any:
    """Of numbers, or of arrays of words."""
    return (score << _DISTANCE_BITS) - np.sign(score) * plies


def score_of(merit: Any) -> Any:
    return merit + (1 << _DISTANCE_BITS - 1) >> _DISTANCE_BITS


def plies_of(merit: Any) -> Any:
    return np.where(merit, abs((score_of(merit) << _DISTANCE_BITS) - merit), ENDLESS)


def backed_up(moves: Expansion, children: Words) -> Words:
    """Some positions' merits, from those of their children."""
    merits = moves.scores.astype(np.int64) << _DISTANCE_BITS
    if len(live := np.flatnonzero(moves.degrees)):
        firsts = np.cumsum(moves.degrees) - moves.degrees
        best = np.maximum.reduceat(np.where(moves.passes, -children, children), firsts[live])
        merits[live] = best - np.sign(best)
    return merits
