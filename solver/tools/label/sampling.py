"""``solver.sample``: positions met in random play."""

import numba
import numpy as np

from games.base.contract import Game, State
from games.base.errors import InputError
from games.base.position import MovesLike, PositionLike
from games.base.reading import read_position
from games.base.text import big_number, whole_number
from solver.binding.binding import Binding, set_root
from solver.binding.chance import restarting_for_chance
from solver.core import rules
from solver.core.nodes import finish, is_chance, list_moves, make_child
from solver.core.table import SEED, mix
from solver.core.workspace import Workspace
from solver.graph.state_space import Rows, row_type
from solver.jit.intrinsics import copy_state, multiply_high
from solver.support.memory import require_memory
from solver.support.watch import COMPILING, Watch
from solver.tools.dice import random_slot
from solver.tools.label.inputs import HALF_WAY

MAX_SAMPLES = 10**9
_BATCH, _MAX_TRIES = 1 << 10, 10_000


@restarting_for_chance
def sample(
    game: Game,
    count: int,
    *,
    position: PositionLike = None,
    moves: MovesLike = (),
    seed: int = 0,
    min_ply: int = 0,
    max_ply: int | None = None,
    seeds: int | None = None,
    progress: bool = True,
) -> State:
    """An array of ``count`` unfinished positions, each picked from a random game of its own.

    Plies are counted from ``position``. ``seeds`` is the most that Kalah may have in play.
    """
    root, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    if root.hidden_from:
        raise InputError(HALF_WAY)
    count = whole_number(count, "the count", 0, MAX_SAMPLES)
    seed = whole_number(seed, "the seed", 0, 2**63 - 1)
    max_ply = game.max_plies if max_ply is None else max_ply
    last = whole_number(max_ply, "max_ply", 0, game.max_plies)
    first = whole_number(min_ply, "min_ply", 0, last)
    if seeds is not None and game.endgames is None:
        raise InputError(f"{game.name} has no seeds")
    level = game.max_score if seeds is None else whole_number(seeds, "seeds", 0, game.max_score)
    require_memory(2 * count * row_type(game).itemsize, f"a sample of {big_number(count)}")
    rows, binding = np.zeros(count, row_type(game)), Binding(game, only_plays=True)

    def job() -> None:
        with watch.doing(COMPILING):
            pick = binding.compile(_pick, numba.typeof(rows), *[numba.int64] * 5)
        work = binding.workspace()
        set_root(work, root)
        for start in range(0, count, _BATCH):
            batch = rows[start : start + _BATCH]
            if watch.stopped or not pick(work, batch, start, seed, first, last, level):
                raise InputError(f"{_MAX_TRIES:,} random games met no such position")

    watch.run(job)
    return np.ascontiguousarray(rows["state"])


def _pick(
    work: Workspace, rows: Rows, start: int, seed: int, first: int, last: int, level: int
) -> bool:
    """Fill each row from its own random stream, so that a longer sample starts with a shorter."""
    for row in range(len(rows)):
        stream, met, tries = mix(mix(SEED, seed), start + row), 0, 0
        while met == 0:
            if tries == _MAX_TRIES:
                return False
            node, tries, is_half_way = work.tree[0, 0], tries + 1, False
            while node.ply <= last:
                count = list_moves(work, node)
                if count == 0:
                    break
                stream = mix(stream, 1)
                is_wanted = node.ply >= first and rules.endgame_level(node.state) <= level
                if is_wanted and not is_half_way:
                    met += 1
                    if multiply_high(stream[0], met) == 0:  # Reservoir sampling: 1 in ``met``.
                        copy_state(rows[row].state, node.state, rules.STATE_WORDS)
                stream = mix(stream, 1)
                is_half_way = not (is_half_way or is_chance(node)) and rules.is_simultaneous(
                    node.state
                )
                node = make_child(work, node, random_slot(work, node, count, stream[0]))
    return bool(finish(work, 1))
