"""Plain minimax by the manual's rules, taken literally. It shares no code with the product.

Of a game it calls only ``player``, ``moves``, ``play``, ``score`` and ``is_drawn``.
"""

from functools import cache
from typing import NamedTuple

import numpy as np


class Situation(NamedTuple):
    cells: tuple
    history: tuple = ()
    """The compared cells of every earlier position, in a game with a repetition rule."""


class Outcome(NamedTuple):
    score: int
    """For the player to move."""
    plies: int | None
    """Only where a win/loss game is won."""


class Naive:
    def __init__(self, game, listed=None):
        """Where the moves are ``listed``, that is ``moves`` and ``play`` as they were written."""
        self.game = game
        self._moves, self._play = listed or (self._filled, game.play)
        self.rule = game.repetition and game.repetition.rule
        self._uncounted = game.initial.size - game.counters
        self._compared = (self.rule and game.repetition.compared) or self._uncounted
        for name in ("_children", "_ask", "_reachable", "_minimax"):
            setattr(self, name, cache(getattr(self, name)))

    def state(self, cells):
        return np.array(cells, self.game.initial.dtype).reshape(self.game.initial.shape)

    def moves(self, situation):
        """Each legal move's name and where it leads. None is left once the game is over."""
        allowed = self._allowed(situation)
        return {} if allowed and self._is_drawn(situation) else allowed

    def outcome(self, situation):
        # Forgetting the order of the history, and what can never come back, only saves time.
        cells, history = situation
        kept = sorted(earlier for earlier in history if earlier in self._ahead(cells))
        return self._minimax(Situation(cells, tuple(kept)))

    def move_outcomes(self, situation):
        """What each move is worth to the player who makes it."""
        mover, outcomes = self._ask("player", situation.cells), {}
        for name, child in self.moves(situation).items():
            score, plies = self.outcome(child)
            is_same = self._ask("player", child.cells) == mover
            outcomes[name] = Outcome(
                score if is_same else -score, None if plies is None else plies + 1
            )
        return outcomes

    def _minimax(self, situation):
        if outcomes := self.move_outcomes(situation):
            return max(outcomes.values(), key=_preference)
        score = 0 if self._allowed(situation) else self._ask("score", situation.cells)
        if self._ask("player", situation.cells) == 1:
            score = -score
        return Outcome(score, 0 if score and self.game.max_score == 1 else None)

    def _allowed(self, situation):
        cells, history = situation
        here = cells[: self._compared]
        if self.rule:
            history = (*history, here)
        return {
            name: Situation(child, history)
            for name, child in self._children(cells).items()
            if self.rule != "forbidden"
            or child[: self._compared] == here
            or child[: self._compared] not in history
        }

    def _is_drawn(self, situation):
        cells, history = situation
        if self.rule == "draw" and history.count(cells[: self._compared]) >= 2:
            return True
        return self.game.is_drawn is not None and self._ask("is_drawn", cells)

    def _ask(self, function, cells):
        with np.errstate(over="ignore"):
            return int(getattr(self.game, function)(self.state(cells)))

    def _children(self, cells):
        state, children = self.state(cells), {}
        with np.errstate(over="ignore"):
            for move in [*self._moves(state)]:
                child = state.copy()
                self._play(child, move)
                children[str(move)] = cells_of(child)
        return children

    def _filled(self, state):
        out = np.zeros(self.game.max_moves, np.int64)
        return out[: self.game.moves(state, out)]

    def _ahead(self, cells):
        return self._reachable(self._zeroed(cells))

    def _reachable(self, cells):
        """The compared cells of every position that moves could lead to, and of this one."""
        seen, waiting = {cells}, [cells]
        while waiting:
            fresh = {*map(self._zeroed, self._children(waiting.pop()).values())} - seen
            seen |= fresh
            waiting += fresh
        return {each[: self._compared] for each in seen}

    def _zeroed(self, cells):
        return cells[: self._uncounted] + (0,) * self.game.counters


def cells_of(state):
    return tuple(state.ravel().tolist())


def _preference(outcome):
    """The winner hurries and the loser delays."""
    return outcome.score, -outcome.score * (outcome.plies or 0)
