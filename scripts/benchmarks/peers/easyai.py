"""Zulko's easyAI, from the ``bench`` extra, on Domineering's bitboards and its own games."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from benchmarks.processes import call
from benchmarks.suite import Measurement, require_package


class _Domineering:
    """What easyAI asks of a game, with the two optional methods that make it faster."""

    def __init__(self, side: int) -> None:
        self.steps, self.mover, self.moves_made = (side + 1, 1), 0, 0
        self.empty = sum(((1 << side) - 1) << row * (side + 1) for row in range(side))

    def possible_moves(self) -> list[int]:
        step, dominoes = self.steps[self.mover], []
        places = self.empty & self.empty >> step
        while places:
            cell = places & -places
            dominoes.append(cell | cell << step)
            places ^= cell
        return dominoes

    def make_move(self, domino: int) -> None:
        self.empty ^= domino
        self.moves_made += 1

    def unmake_move(self, domino: int) -> None:
        self.empty ^= domino

    def switch_player(self) -> None:
        self.mover ^= 1

    def is_over(self) -> bool:
        return not self.empty & self.empty >> self.steps[self.mover]

    def scoring(self) -> int:
        return -1 if self.is_over() else 0

    def ttentry(self) -> tuple[int, int]:
        return self.empty, self.mover


def depth_first(side: int) -> Measurement:
    """Who wins."""
    require_package("easyAI")
    return call(partial(_depth_first, side))


def negamax(side: int) -> Measurement:
    """Who wins, with the winner hurrying."""
    require_package("easyAI")
    return call(partial(_negamax, side))


def _depth_first(side: int) -> Measurement:
    from easyAI import TranspositionTable, solve_with_depth_first_search

    return _timed(
        side, partial(solve_with_depth_first_search, win_score=1, tt=TranspositionTable())
    )


def _negamax(side: int) -> Measurement:
    from easyAI import Negamax, TranspositionTable

    def value(game: _Domineering) -> int:
        search = Negamax(side * side // 2 + 1, tt=TranspositionTable())
        search(game)
        return 1 if search.alpha > 0 else -1

    return _timed(side, value)


def _timed(side: int, solve: Callable[[_Domineering], int]) -> Measurement:
    game, start = _Domineering(side), time.perf_counter()
    value = solve(game)
    return Measurement([value], time.perf_counter() - start, game.moves_made)


def bundled_game(name: str, size: tuple[int, int]) -> Any:
    """One of the games that come with easyAI."""
    from easyAI import AI_Player

    kind = getattr(import_module(f"easyAI.games.{name}"), name)
    return kind([AI_Player(None), AI_Player(None)], size)


def own_solver(make: Callable[[], Any]) -> Measurement:
    """Who wins, by its depth-first search, with a table if the game has a ``ttentry``."""
    return call(partial(_own_solver, make))


def _own_solver(make: Callable[[], Any]) -> Measurement:
    from easyAI import TranspositionTable, solve_with_depth_first_search

    game, start = make(), time.perf_counter()
    if not hasattr(game, "scoring"):  # Such a game's own script gives this to its AI.
        type(game).scoring = lambda game: -100 if game.lose() else 0
    table = TranspositionTable() if hasattr(game, "ttentry") else None
    value = solve_with_depth_first_search(game, win_score=100, tt=table)
    return Measurement([value], time.perf_counter() - start)
