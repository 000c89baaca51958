"""``solver.count``."""

import time
from dataclasses import dataclass

from games.game import Game
from games.position import MovesLike, PositionLike, read_position
from games.text import whole_number
from solver.counting.walking import walk
from solver.watch import COMPILING, Watch


@dataclass(frozen=True, kw_only=True)
class Count:
    by_ply: tuple[int, ...]
    total: int
    bound: int | None
    seconds: float


def count(
    game: Game, position: PositionLike = None, *, moves: MovesLike = (), depth: int, tree: bool
) -> Count:
    """Count the lines of play of each length."""
    root, watch = read_position(game, position, moves=moves), Watch(progress=True)
    depth, start = whole_number(depth, "depth", 0, game.max_plies), time.perf_counter()
    by_ply = watch.run(lambda: walk(root, depth, watch))
    seconds = time.perf_counter() - start - watch.spent[COMPILING]
    return Count(
        by_ply=tuple(by_ply), total=sum(by_ply), bound=game.position_bound, seconds=seconds
    )
