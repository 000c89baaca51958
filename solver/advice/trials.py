"""Trying guesses about a game on seeded random play, with its rules run as plain Python."""

import dataclasses
import random
import time
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba.extending import is_jitted

from games.base.contract import CHANCE, Game, State
from games.base.position import Position
from solver.jit.origins import things_read
from solver.jit.snapshot import Snapshot, Traits

Guess = TypeVar("Guess")

_SECONDS = 0.25  # Of this thread's own time, which a busy machine does not shorten.
_FEWEST_ENDS, _MOST_GAMES = 12, 200
_RULES = "player", "moves", "play", "score", "weight", "is_drawn"


class Seen(NamedTuple):
    """All that the rules say of a state."""

    state: State
    player: int
    score: int | None
    """Once the game is over."""
    children: State
    weights: list[int]


class _Undecorated(Snapshot):
    def function(self, clone: FunctionType, traits: Traits) -> FunctionType:
        return clone


def _as_python(rule: Any) -> Any:
    """Code under ``@njit`` checks no index, so a state that we made up could crash it."""
    reached = [rule, *(value for _, value in things_read(rule))]
    return _Undecorated().freeze(rule).value if any(map(is_jitted, reached)) else rule


class Trials:
    """Random play from one position. ``met`` has all that guesses were tried on."""

    def __init__(self, root: Position) -> None:
        rules = {name: _as_python(getattr(root.game, name)) for name in _RULES}
        self.game: Game = dataclasses.replace(root.game, **rules)
        self.root, self._out = root.state, np.zeros(root.game.max_moves, np.int64)
        self.met: list[Seen] = []

    def moves(self, state: State) -> list[int]:
        return [*self._out[: self.game.moves(state.copy(), self._out)]]

    def look(self, state: State) -> Seen:
        game, moves = self.game, self.moves(state)
        player, score = int(game.player(state)), None if moves else int(game.score(state))
        if moves and game.is_drawn and game.is_drawn(state):
            moves, score = [], 0
        children = np.repeat(state[None], len(moves), axis=0)
        for child, move in zip(children, moves, strict=True):
            game.play(child, move)
        weight = game.weight if player == CHANCE else None
        weights = [int(weight(state, move)) if weight else 1 for move in moves]
        return Seen(state, player, score, children, weights)

    def random_game(self, seed: int) -> Iterator[tuple[State, int]]:
        """Each state, with its number of moves."""
        state, dice = self.root.copy(), random.Random(seed)
        for _ in range(self.game.max_plies + 1):
            moves = self.moves(state)
            yield state.copy(), len(moves)
            if not moves:
                return
            self.game.play(state, dice.choice(moves))

    def survivors(self, guesses: list[Guess], holds: Callable[[Guess, Seen], bool]) -> list[Guess]:
        """Those that hold wherever they are tried, if enough games end to show it."""
        deadline, ends = time.thread_time() + _SECONDS, 0
        for seed in range(_MOST_GAMES):
            is_decided = ends >= _FEWEST_ENDS or ends < seed // 4  # Or too few games end.
            if not guesses or (is_decided and time.thread_time() > deadline):
                break
            line = [state for state, _ in self.random_game(seed)]
            # A wrong guess shows most often in how a game ends.
            tried = [*random.Random(seed).choices(line, k=2), *line[-3:]]
            for seen in map(self.look, tried):
                guesses = [guess for guess in guesses if _passes(holds, guess, seen)]
                self.met.append(seen)
            ends += seen.score is not None
        return guesses if ends >= _FEWEST_ENDS else []


def _passes(holds: Callable[[Guess, Seen], bool], guess: Guess, seen: Seen) -> bool:
    try:
        return holds(guess, seen)
    except Exception:  # The rules need not accept a state that a wrong guess made up.
        return False
