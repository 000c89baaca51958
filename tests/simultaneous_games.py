"""Seeded games with simultaneous moves, turns and chance, and a naive solver for them."""

import functools
from dataclasses import replace

import highspy
import numpy as np

import solver

ROUND, TURN, DICE, END = range(4)
NODE, CHOSEN, LEAD = range(3)


def generated(seed, *, can_cycle=False, banks=False):
    """Play goes from node to node by tables. Scores are few, so most matrices are degenerate."""
    chance, nodes, most = np.random.default_rng(seed), 24, int(seed % 5 + 2)
    kinds = chance.choice([ROUND, ROUND, TURN, DICE], nodes)
    kinds[0], kinds[-5:] = ROUND, END
    movers, sizes = chance.integers(2, size=nodes), chance.integers(1, most + 1, (nodes, 2))
    onwards = np.arange(nodes)[:, None, None] + chance.integers(1, 9, (nodes, most, most))
    targets, scores = onwards.clip(max=nodes - 1), chance.integers(-2, 3, nodes)
    gains = chance.integers(-1, 2, targets.shape) * banks
    for node in np.flatnonzero(kinds == DICE) if can_cycle else ():
        sizes[node, 0], targets[node, 0, 0] = most, chance.integers(node + 1)
        targets[node, 1, 0] = chance.integers(nodes - 5, nodes)

    def player(state):
        node = state[NODE]
        return solver.CHANCE if kinds[node] == DICE else movers[node] ^ (state[CHOSEN] > 0)

    def moves(state):
        node, chosen = state[NODE], state[CHOSEN]
        count = 0 if kinds[node] == END else sizes[node, int(chosen > 0)]
        return [(move + chosen) % count for move in range(count)]  # Each row has its own order.

    def play(state, move):
        node, chosen = state[NODE], state[CHOSEN]
        if kinds[node] == ROUND and not chosen:
            state[CHOSEN] = move + 1
        else:
            row, column = (chosen - 1, move) if chosen else (move, 0)
            state[NODE], state[CHOSEN] = targets[node, row, column], 0
            state[LEAD] += gains[node, row, column]

    def drop_lead(state):
        state[LEAD] = 0

    game = solver.Game(
        initial=np.zeros(3, np.int16),
        player=player,
        moves=moves,
        play=play,
        score=lambda state: scores[state[NODE]] + state[LEAD],
        weight=lambda state, move: 1 + (move + state[NODE]) % 3,
        is_simultaneous=lambda state: kinds[state[NODE]] == ROUND and not state[CHOSEN],
        max_score=2 + nodes * banks,
    )
    if not banks:
        return game
    banked = lambda state: -state[LEAD] if player(state) == 1 else state[LEAD]  # noqa: E731
    return replace(game, banked=banked, canonical=drop_lead)


def one_round(payoffs, **options):
    """Its ``is_simultaneous`` is always true, as people first write it."""
    payoffs = np.array(payoffs)

    def play(state, move):
        state[int(state[0] >= 0)] = move

    rules = {
        "initial": [-1, -1],
        "player": lambda state: int(state[0] >= 0),
        "moves": lambda state: range(payoffs.shape[int(state[0] >= 0)] * (state[1] < 0)),
        "play": play,
        "score": lambda state: payoffs[state[0], state[1]],
        "is_simultaneous": lambda state: True,
        "max_score": max(1, int(abs(payoffs).max())),
    }
    return solver.Game(**rules | options)


def linear_program(payoffs):
    """The rows' value."""
    if payoffs.min(axis=1).max() == payoffs.max(axis=0).min():
        return payoffs.min(axis=1).max()
    (highs := highspy.Highs()).silent()
    mix, value = highs.addVariables(len(payoffs)), highs.addVariable(-np.inf)
    for column in payoffs.T.round(14).tolist():
        terms = (each * cell for each, cell in zip(mix, column, strict=True) if abs(cell) > 1e-9)
        highs.addConstr(sum(terms, -value) >= 0)
    highs.addConstr(sum(mix) == 1)
    highs.maximize(value)
    return highs.val(value)


def cells(position, value_of):
    """For the first player, with the mover's moves as rows."""
    halves = [position.play(move) for move in position.moves]
    return np.array([[value_of(half.play(reply)) for reply in halves[0].moves] for half in halves])


def backed_up(position, value_of):
    """The first player's value, from those of the next positions."""
    if position.is_over:
        return position.score / position.game.score_scale
    side = -1 if position.player == 1 else 1
    if position.player != solver.CHANCE and position.game.is_simultaneous(position.state):
        return side * linear_program(side * cells(position, value_of))
    values = np.array([value_of(position.play(move)) for move in position.moves])
    if position.player == solver.CHANCE:
        return np.average(values, weights=[*position.weights.values()])
    return side * (side * values).max()


def naive_solver(game):
    """For a game with no cycles."""

    @functools.cache
    def value(state):
        position = solver.Position(game, np.frombuffer(state, game.initial.dtype).copy())
        return backed_up(position, value_of)

    def value_of(position):
        return value(position.state.tobytes())

    return value_of
