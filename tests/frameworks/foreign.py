"""Small games written to each framework's published interface, and plain minimax for each."""

import copy
import types
from collections import namedtuple

import numpy as np
import pytest
from easyAI import AI_Player, TwoPlayerGame

quietly = pytest.mark.filterwarnings("ignore:.*as Python:RuntimeWarning")


def players():
    return [AI_Player(None), AI_Player(None)]


def easyai_value(game):
    if game.is_over():
        return int(np.sign(game.scoring())) if hasattr(game, "scoring") else -game.lose()
    values = []
    for move in game.possible_moves():
        child = copy.deepcopy(game)
        child.play_move(move)
        values.append(
            easyai_value(child) * (1 if child.current_player == game.current_player else -1)
        )
    return max(values)


def zero_value(game, board, player):
    if result := game.getGameEnded(board, player):
        return round(result)
    valid = game.getValidMoves(game.getCanonicalForm(board, player), 1)
    children = (game.getNextState(board.copy(), player, move) for move in np.flatnonzero(valid))
    return max(player * mover * zero_value(game, after, mover) for after, mover in children)


def aima_value(game, state, player):
    if game.terminal_test(state):
        return game.utility(state, player)
    values = [aima_value(game, game.result(state, move), player) for move in game.actions(state)]
    return max(values) if game.to_move(state) == player else min(values)


def spiel_value(state):
    """For the first player."""
    if state.is_terminal():
        return state.returns()[0]
    if state.is_chance_node():
        return sum(odds * spiel_value(state.child(move)) for move, odds in state.chance_outcomes())
    values = [spiel_value(state.child(move)) for move in state.legal_actions()]
    return min(values) if state.current_player() else max(values)


class Pile(TwoPlayerGame):
    """One player takes 1 or 2 and the other 1 or 3, so the turn matters. ``ttentry`` omits it."""

    def __init__(self, players=None, size=7):
        self.players, self.size, self.current_player = players, size, 1

    def possible_moves(self):
        return [take for take in (1, 1 + self.current_player) if take <= self.size]

    def make_move(self, move):
        self.size -= move

    def is_over(self):
        return self.size == 0

    def scoring(self):
        return -100 if self.is_over() else self.size

    def ttentry(self):
        return self.size

    def __str__(self):
        return "|" * self.size


class Strip:
    """For alpha-zero-general: three in a row on a strip. The ends give another turn."""

    def __init__(self, n=6):
        self.n = n

    def getInitBoard(self):
        return np.zeros(self.n, np.int64)

    def getNextState(self, board, player, action):
        board[action] = player  # In place, as some do.
        return board, player if action in (0, self.n - 1) else -player

    def getValidMoves(self, board, player):
        return [*(board == 0), 0]

    def getGameEnded(self, board, player):
        sums = np.convolve(board, [1, 1, 1]) * player
        return 1 if 3 in sums else -1 if -3 in sums else 0 if 0 in board else 1e-4

    def getCanonicalForm(self, board, player):
        return board * player

    def stringRepresentation(self, board):
        return "the same"


Marks = namedtuple("Marks", "to_move board")


class Grid:
    """For AIMA: the players fill a grid, and score for each pair of neighbours."""

    def __init__(self, rows=2, columns=3, worth=1):
        self.cells = [(row, column) for row in range(rows) for column in range(columns)]
        self.initial, self.worth = Marks("X", {}), worth

    def to_move(self, state):
        return state.to_move

    def actions(self, state):
        return {cell for cell in self.cells if cell not in state.board}

    def result(self, state, move):
        board = state.board.copy()
        board[move] = state.to_move
        return Marks("O" if state.to_move == "X" else "X", board)

    def terminal_test(self, state):
        return len(state.board) == len(self.cells) - 1

    def utility(self, state, player):
        pairs = [((r, c), other) for r, c in self.cells for other in ((r + 1, c), (r, c + 1))]
        owners = [
            state.board.get(a) for a, b in pairs if state.board.get(a) == state.board.get(b, 0)
        ]
        return self.worth * sum(1 if owner == player else -1 for owner in owners)


COURSE = """
import copy

X, O, EMPTY = "X", "O", None
LINES = [[(i, j) for j in range(3)] for i in range(3)]
LINES += [[(j, i) for i, j in line] for line in LINES]
LINES += [[(i, i) for i in range(3)], [(i, 2 - i) for i in range(3)]]

def initial_state():
    return [[EMPTY] * 3 for _ in range(3)]

def player(board):
    if terminal(board):
        raise ValueError("the game is over")
    return X if sum(board, []).count(EMPTY) % 2 else O

def actions(board):
    return {(i, j) for i in range(3) for j in range(3) if board[i][j] is EMPTY}

def result(board, action):
    after = copy.deepcopy(board)
    after[action[0]][action[1]] = player(board)
    return after

def utility(board):
    marks = [{board[i][j] for i, j in line} for line in LINES]
    return ({X} in marks) - ({O} in marks)

def terminal(board):
    return bool(utility(board)) or not actions(board)
"""


def course():
    exec(COURSE, vars(module := types.ModuleType("course")))
    return module
