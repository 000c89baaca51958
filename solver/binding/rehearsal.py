"""Before a new game's first job: random play in machine code, each call compared with Python."""

import itertools
import time
from collections.abc import Callable

from solver.core import rules
from solver.core.nodes import list_moves, make_child
from solver.core.table import SEED, mix
from solver.core.workspace import Workspace
from solver.jit.intrinsics import multiply_high
from solver.jit.refereeing import sampling_every_call

_SECONDS, _GAMES, _MAX_PLIES = 0.05, 200, 200


def rehearse(play: Callable[[Workspace, int], None], work: Workspace) -> None:
    """``play`` is ``play_at_random``, compiled."""
    deadline = time.thread_time() + _SECONDS
    for seed in itertools.takewhile(lambda _: time.thread_time() < deadline, range(_GAMES)):
        with sampling_every_call():
            play(work, seed)


def play_at_random(work: Workspace, seed: int) -> None:
    node, luck = work.tree[0, 0], mix(SEED, seed)
    while node.ply < min(rules.MAX_PLIES, _MAX_PLIES):
        count = list_moves(work, node)
        if count == 0:
            if not node.is_drawn:
                rules.score(node.state)
            return
        luck = mix(luck, 1)
        node = make_child(work, node, multiply_high(luck[0], count))
