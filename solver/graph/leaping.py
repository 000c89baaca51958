"""Leaping to where interval iteration would end, in a component where it only creeps.

Policy iteration guesses the values of the same game with a tiny *toll* on every move. If each
guess then lies strictly below what its children's guesses make it worth, all are lower bounds.
For suppose that some are too high, and take the worst, too high by d. No child is too high by more,
so its children make it worth at most d more than its value. Its guess is less than that.

Only that test matters to the truth of the bounds. The rest may fail, and then nothing changes. An
upper bound is found as a lower bound on the second player's score.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.contract import CHANCE, FIRST
from solver.graph.components import EPSILON, Floats, Graph
from solver.graph.retrograde import Integers
from solver.jit.intrinsics import load_word

VECTORS = 8
_HELD = -1  # In place of a move: the row keeps the bound that it had.
_MAX_POLICIES = 60
_NEAR = 16  # Tolls.
_DAMPING = 1 - 1e-13  # Without it, a policy that goes round for ever has no solution.
_REDUCTION = 1e-9  # Of the residual, by one linear solve.


class Leap(NamedTuple):
    """One bound of one component. The arrays are indexed by row."""

    graph: Graph
    rows: Integers
    side: float
    """1 to raise the lower bound, or -1 to lower the upper. A guess is a value times this."""
    sure: Floats
    """The bound to tighten."""
    hoped: Floats
    """The other."""
    policy: Integers
    vectors: Floats
    """The guess, and then ``VECTORS - 1`` that are zero outside the component."""
    stop: int


def leap(task: Leap, best: NDArray[np.int16], boldness: float, toll: float, sweeps: int) -> bool:
    """Tighten the bound, within so many sweeps. The first guess goes ``boldness`` of the way."""
    graph, side, guess, step = task.graph, task.side, task.vectors[0], task.vectors[2]
    for row in task.rows:
        for child in graph.children[graph.starts[row] : graph.starts[row + 1]]:
            guess[child] = side * task.sure[child]
    for row in task.rows:
        guess[row] += boldness * side * (task.hoped[row] - task.sure[row])

    is_proven = was_near = False
    for _ in range(_MAX_POLICIES):
        misfit = _choose_policy(task, toll)
        is_proven = misfit < 1
        if is_proven or sweeps <= 0 or load_word(task.stop):
            break
        if was_near and misfit < _NEAR:  # Floats are too coarse for so small a toll.
            toll *= 2
            _choose_policy(task, toll)
        was_near = misfit < _NEAR
        sweeps -= _solve_policy(task, min(sweeps, 8 * len(task.rows) + 50))
        for row in task.rows:
            moved = guess[row] + step[row] if np.isfinite(step[row]) else guess[row]
            guess[row] = max(side * task.sure[row], min(moved, side * task.hoped[row]))

    for row in task.rows:
        if is_proven and guess[row] > side * task.sure[row]:
            task.sure[row] = side * guess[row]
            if _is_own_turn(task, row):
                best[row] = task.policy[row]
        for vector in range(1, VECTORS):
            task.vectors[vector, row] = 0.0
    return is_proven


def _is_own_turn(task: Leap, row: int) -> bool:
    mover = task.graph.movers[row]
    return bool(mover != CHANCE and (mover == FIRST) == (task.side > 0))


def _choose_policy(task: Leap, toll: float) -> float:
    """Choose the best moves by the guess, and note how far each row is from paying its toll.

    Returns the furthest, on a scale where less than 1 proves the guess.
    """
    guess, residual, misfit = task.vectors[0], task.vectors[1], 0.0
    for row in task.rows:
        if task.graph.movers[row] == CHANCE:
            task.policy[row], (gain, error) = 0, _mean_gain(task.graph, guess, row)
        else:
            gain, error = _best_gain(task, guess, row), 0.0
        residual[row] = gain - toll - 2 * error
        if residual[row] <= 0 and guess[row] <= task.side * task.sure[row]:
            task.policy[row], residual[row] = _HELD, 0.0
        misfit = max(misfit, abs(residual[row]) / (toll + error))
    return misfit


def _mean_gain(graph: Graph, guess: Floats, row: int) -> tuple[float, float]:
    """How far the outcomes' mean is above the row's guess, and what rounding can have added."""
    first, end = graph.starts[row], graph.starts[row + 1]
    gain = size = total = 0.0
    for edge in range(first, end):
        term = graph.weights[edge] * (guess[graph.children[edge]] - guess[row])
        gain, size, total = gain + term, size + abs(term), total + graph.weights[edge]
    return gain / total, (end - first + 3) * EPSILON * size / total


def _best_gain(task: Leap, guess: Floats, row: int) -> float:
    """How far the mover's choice is above the row's guess. Rounding cannot change its sign."""
    children = task.graph.children[task.graph.starts[row] : task.graph.starts[row + 1]]
    aim, chosen = 1.0 if _is_own_turn(task, row) else -1.0, 0
    for slot in range(len(children)):
        if aim * guess[children[slot]] > aim * guess[children[chosen]]:
            chosen = slot
    task.policy[row] = chosen
    return float(guess[children[chosen]] - guess[row])


# The linear equations of one policy: a row's step is its residual plus the mean of its children's.


def _solve_policy(task: Leap, sweeps: int) -> int:
    """BiCGSTAB (van der Vorst), preconditioned by Gauss-Seidel. Returns the sweeps that it took."""
    rows, vectors = task.rows, task.vectors
    step, rest, shadow, direction = vectors[2], vectors[3], vectors[4], vectors[5]
    of_direction, of_rest = vectors[6], vectors[7]
    for row in rows:
        step[row] = rest[row] = direction[row] = of_direction[row] = 0.0
        shadow[row] = 1 + row * 0.6180339887 % 1  # Any will do that has no pattern.
    _sweep(task, 1.0, rest)
    enough, used = _REDUCTION**2 * _dot(rows, rest, rest), 1
    rho = alpha = omega = 1.0
    while used < sweeps and not load_word(task.stop):
        last_rho, rho, used = rho, _dot(rows, shadow, rest), used + 2
        beta = _ratio(rho * alpha, last_rho * omega)
        for row in rows:
            direction[row] = rest[row] + beta * (direction[row] - omega * of_direction[row])
        _apply(task, direction, of_direction)
        alpha = _ratio(rho, _dot(rows, shadow, of_direction))
        if not _advance(rows, step, rest, alpha, direction, of_direction) > enough:
            break
        _apply(task, rest, of_rest)
        omega = _ratio(_dot(rows, of_rest, rest), _dot(rows, of_rest, of_rest))
        if not _advance(rows, step, rest, omega, rest, of_rest) > enough:
            break
    return used


def _sweep(task: Leap, share: float, steps: Floats) -> None:
    """Work out each row's step in place, with this share of its residual."""
    graph, residual = task.graph, task.vectors[1]
    for row in task.rows:
        first, mean = graph.starts[row], 0.0
        if task.policy[row] != _HELD and graph.movers[row] == CHANCE:
            total = 0.0
            for edge in range(first, graph.starts[row + 1]):
                mean += graph.weights[edge] * steps[graph.children[edge]]
                total += graph.weights[edge]
            mean /= total
        elif task.policy[row] != _HELD:
            mean = steps[graph.children[first + task.policy[row]]]
        steps[row] = share * residual[row] + _DAMPING * mean


def _apply(task: Leap, vector: Floats, product: Floats) -> None:
    """Multiply by the preconditioned matrix: what a sweep takes from the vector."""
    for row in task.rows:
        product[row] = vector[row]
    _sweep(task, 0.0, product)
    for row in task.rows:
        product[row] = vector[row] - product[row]


def _advance(
    rows: Integers, step: Floats, rest: Floats, length: float, way: Floats, product: Floats
) -> float:
    """Go some way, and return the squared size of what is then left to solve."""
    for row in rows:
        step[row] += length * way[row]
        rest[row] -= length * product[row]
    return _dot(rows, rest, rest)


def _dot(rows: Integers, first: Floats, second: Floats) -> float:
    total = 0.0
    for row in rows:
        total += first[row] * second[row]
    return total


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else 0.0
