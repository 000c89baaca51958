"""Running a game's rules as plain Python, to learn who can be to move and whether play can cycle.

An answer is true only with a position to show for it, and false only when every position has been
seen. If the effort runs out first, or a rule fails, it is ``None``. The effort is a number of
moves and not a time, so every process finds the same.
"""

import contextlib
import heapq
import random
import warnings
from collections.abc import Iterator

import numpy as np

from games.base.contract import Game, State

THOROUGH, BRIEF = 100_000, 200  # Moves.


def is_ever_to_move(game: Game, player: int, start: State, effort: int = THOROUGH) -> bool | None:
    """Whether a player, or ``CHANCE``, is to move in some unfinished position from ``start``."""
    with _giving_up():
        walk = _Walk(game, effort)
        return any(game.player(state.copy()) == player for state in walk.unfinished(start))
    return None


def can_cycle(game: Game, start: State) -> bool | None:
    """Whether some line from ``start`` comes to one position twice. It is a depth-first search."""
    with _giving_up():
        walk = _Walk(game, THOROUGH)
        path, left = {start.tobytes(): walk.children(start)}, set[bytes]()
        while path:
            if not (children := path[next(reversed(path))]):
                left.add(path.popitem()[0])
            elif (name := (child := children.pop()).tobytes()) in path:
                return True
            elif name not in left:
                path[name] = walk.children(child)
        return False
    return None


class _OutOfEffort(Exception):
    pass


@contextlib.contextmanager
def _giving_up() -> Iterator[None]:
    """If a rule is at fault, the check of the rules will say how."""
    with contextlib.suppress(Exception), np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


class _Walk:
    def __init__(self, game: Game, effort: int) -> None:
        self._game, self._effort, self._order = game, effort, random.Random(0)
        self._moves = np.zeros(game.max_moves, np.int64)

    def children(self, state: State) -> list[State]:
        """In no order, so that a deep walk does not keep to one kind of move."""
        moves = self._moves[: self._game.moves(state.copy(), self._moves)]
        self._effort -= len(moves)
        if self._effort < 0:
            raise _OutOfEffort
        children = [state.copy() for _ in moves]
        for child, move in zip(children, moves, strict=True):
            self._game.play(child, move)
        self._order.shuffle(children)
        return children

    def unfinished(self, start: State) -> Iterator[State]:
        """It plays on from the earliest position left, to see both the near and the late."""
        seen, waiting = {start.tobytes()}, [(0, 0, start)]
        while waiting:
            line = [heapq.heappop(waiting)]
            for ply, _, state in line:  # It grows.
                if children := self.children(state):
                    yield state
                for child in children:
                    if child.tobytes() in seen:
                        continue
                    seen.add(child.tobytes())
                    if line[-1][0] == ply < self._game.max_plies:
                        line.append((ply + 1, len(seen), child))
                    else:
                        heapq.heappush(waiting, (ply + 1, len(seen), child))
