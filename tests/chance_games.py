"""Generated games with chance, and naive solvers for them in exact fractions."""

import functools
import random
from fractions import Fraction

import numpy as np

import solver

WIDTH = 4


def forest(seed, *, cyclic, trees=40, size=20):
    """A game of many random graphs, so that one compilation serves them all, and their roots.

    Players are drawn at random, which makes extra turns and runs of chance moves. A move leads to
    a later node, except that chance may also go back. So every game ends, sooner or later.
    """
    dice, nodes = random.Random(seed), trees * size
    max_score, dtype = dice.choice([(1, np.int16), (9, np.int32), (1000, np.int64)])
    movers, degrees, scores = np.zeros((3, nodes), np.int64)
    children, weights = np.zeros((2, nodes, WIDTH), np.int64)
    for first in range(0, nodes, size):
        seats = dice.choice([[0, 1], [0, 1], [0], [1]]) + [solver.CHANCE] * dice.randint(1, 2)
        heaviest = dice.choice([1, 6, 100] if cyclic else [1, 6, 10**9])
        for node in range(first, end := first + size):
            is_over = node >= end - 3 or (node > first and dice.random() < 0.1)
            movers[node] = dice.randrange(2) if is_over else dice.choice(seats)
            degrees[node] = 0 if is_over else dice.randint(1, WIDTH)
            scores[node] = dice.randint(-max_score, max_score)
            for move in range(degrees[node]):
                may_return = cyclic and move > 0 and movers[node] == solver.CHANCE
                children[node, move] = dice.randrange(first if may_return else node + 1, end)
                weights[node, move] = dice.randint(1, heaviest)
    guesses = np.array([dice.uniform(-0.9, 0.9) for _ in range(nodes)])
    game = graph_game(movers, degrees, children, weights, scores, dtype, max_score, guesses)
    return game, [solver.read_position(game, [first]) for first in range(0, nodes, size)]


def graph_game(movers, degrees, children, weights, scores, dtype, max_score, guesses):
    def moves(state, out):
        for move in range(degrees[state[0]]):
            out[move] = move
        return degrees[state[0]]

    def play(state, move):
        state[0] = children[state[0], move]

    return solver.Game(
        initial=np.zeros(1, dtype),
        player=lambda state: movers[state[0]],
        moves=moves,
        play=play,
        score=lambda state: scores[state[0]],
        weight=lambda state, move: weights[state[0], move],
        max_score=max_score,
        max_moves=WIDTH,
        heuristics={"guess": lambda state: guesses[state[0]]},
    )


def side(position):
    return -1 if position.player == 1 else 1


def backed_up(position, value_of):
    """The first player's value, from that of each child."""
    if position.is_over:
        return Fraction(position.score)
    values = {name: value_of(position.play(name)) for name in position.moves}
    if weights := position.weights:
        return sum(weights[name] * values[name] for name in values) / sum(weights.values())
    return (min if position.player else max)(values.values())


def expectiminimax(game):
    """A function from a position, and perhaps a depth, to the first player's value."""

    @functools.cache
    def of_text(text, depth):
        position = solver.read_position(game, text)
        if depth == 0 and not position.is_over:
            guess = next(iter(game.heuristics.values()))(position.state)
            return side(position) * Fraction(guess) * game.max_score
        return backed_up(position, lambda child: value(child, depth and depth - 1))

    def value(position, depth=None):
        return of_text(str(position), depth)

    return value


def reachable(root):
    found = {str(root): root}
    for position in (queue := [root]):
        for child in map(position.play, position.moves):
            if str(child) not in found:
                found[str(child)] = child
                queue.append(child)
    return found


def values_under(policy, positions):
    """The first player's values if both follow a policy: Gauss-Jordan elimination in fractions."""
    column = {text: index for index, text in enumerate(positions)}
    rows = [[Fraction(0)] * (len(column) + 1) for _ in column]
    for row, (text, position) in zip(rows, positions.items(), strict=True):
        row[column[text]], row[-1] = Fraction(1), Fraction(position.score or 0)
        weights = {} if position.is_over else position.weights or {policy(position): 1}
        for name, weight in weights.items():
            row[column[str(position.play(name))]] -= Fraction(weight, sum(weights.values()))
    for index, pivot in enumerate(rows):  # Since every game ends, no pivot is zero.
        pivot[:] = [entry / pivot[index] for entry in pivot]
        for row in rows:
            if row is not pivot and (factor := row[index]):
                row[:] = [entry - factor * other for entry, other in zip(row, pivot, strict=True)]
    return {text: row[-1] for text, row in zip(column, rows, strict=True)}
