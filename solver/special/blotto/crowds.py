"""``win`` with too many plans to try. A strategy is then a *crowd* of equally likely plans.

Annealing finds good replies to a crowd, and fictitious play adds them to it. Branch and bound then
proves what it can. Both searches are those of ``responding.py``.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from games.blotto import Plans
from solver.special.blotto.contest import Contest, Mixture, apportion
from solver.special.blotto.responding import (
    Best,
    all_plans,
    anneal,
    draw_steps,
    kernel_for,
    search_boxes,
)
from solver.special.blotto.tournaments import Integers, Scoreboard, new_scoreboard, whole_weights
from solver.support.watch import Watch, checked_threads, parallel_map

_FIRST_PLANS, _MOST_PLANS, _MOST_CELLS = 200, 200_000, 1 << 24
_LEAST_SAMPLE = 1 << 14

# The noise in a crowd's payoffs is about one over the root of its size, so these go by that root.
_OPTIMISM, _ROUND = 1.3, 0.125  # The latest plans that count twice, and the replies in a round.
_QUICK_HEAT, _THOROUGH_HEAT = (0.2, 0.025), (0.7, 0.04)
_QUICK_STEPS, _THOROUGH_STEPS = 40, 400  # For each field.
_THOROUGH_RUNS, _RUNS_A_BATCH = 256, 16

_BOXES, _TIGHTENING = 256, 0.025


def fictitious_play(contests: list[Contest], watch: Watch) -> Iterator[list[Plans]]:
    """Each player's crowd, after each round. With one contest, the crowd replies to itself.

    It is *optimistic*: the latest plans count twice, as a forecast of the next. Without that the
    replies chase each other in circles, and the crowd is over twice as easy to exploit.
    """
    chance, crowds = np.random.default_rng(0), []
    for contest in contests:
        shares = chance.exponential(size=(_FIRST_PLANS, contest.fields)) * (contest.weights + 1e-9)
        crowds.append(apportion(shares, contest.units))
    yield crowds
    while len(crowds[0]) < min(_MOST_PLANS, _MOST_CELLS // contests[0].fields):
        root, replies = math.sqrt(len(crowds[0])), []
        count = max(checked_threads(None), int(_ROUND * root))
        for contest, own, other in zip(contests, crowds, crowds[::-1], strict=True):
            board = _board(contest, np.vstack([other, other[-int(_OPTIMISM * root) :]]))
            starts = chance.choice(own, count)
            replies.append(_annealed(board, starts, _QUICK_STEPS, _QUICK_HEAT, chance, watch))
        yield (crowds := [*map(np.vstack, zip(crowds, replies, strict=True))])


def good_replies(contest: Contest, rival: Mixture, watch: Watch) -> Iterator[Plans]:
    """In batches. They are found against a crowd that is all but the rival's strategy."""
    chance, size = np.random.default_rng(0), max(_LEAST_SAMPLE, 2 * len(rival.plans))
    picks = np.cumsum(rival.probabilities).searchsorted((np.arange(size) + 0.5) / size)
    board = _board(contest, crowd := rival.plans[picks])
    for _ in range(_THOROUGH_RUNS // _RUNS_A_BATCH):
        starts = apportion(chance.choice(crowd, _RUNS_A_BATCH) + 1e-9, contest.units)
        yield _annealed(board, starts, _THOROUGH_STEPS, _THOROUGH_HEAT, chance, watch)


def proven_bounds(contest: Contest, crowd: Plans, watch: Watch) -> Iterator[float]:
    """Ever lower bounds on what any plan gets against a crowd, until one is reached or a stop."""
    board, size = _board(contest, crowd), len(crowd)
    whole = all_plans(board, contest.units)

    def search(most: int, limit: int, box: Integers) -> tuple[Integers, int]:
        """What is left of a box after so many steps, and the half points of any better plan."""
        boxes = whole._replace(stack=np.empty_like(whole.stack), height=np.ones(1, np.int64))
        boxes.stack[0], best = box, Best(np.zeros(contest.fields, np.int64), np.full(1, most))
        task = _own(board), boxes, best, limit, watch.stop_address
        kernel_for(search_boxes, *task)(*task)
        return boxes.stack[: boxes.height[0]], int(best.half_points[0])

    pieces, known = [whole.stack[0]], 0
    while 0 < len(pieces) < _BOXES and not watch.stopped:  # For the threads to share.
        left, known = search(known, 1, pieces.pop(0))
        pieces += [*left]
    for most in range(2 * size, 0, -math.ceil(_TIGHTENING * size)):
        prove = partial(search, max(most, known), 1 << 62)
        found = [
            half_points for _, half_points in parallel_map(prove, pieces, checked_threads(None))
        ]
        if watch.stopped:
            return
        yield (bound := max(most, known, *found)) / size - 1
        if bound > most:
            return


def compile_for(contest: Contest) -> None:
    """Before the clock starts."""
    (watch := Watch()).stop()
    board = _board(contest, plans := apportion(np.ones((1, contest.fields)), contest.units))
    _annealed(board, plans, 1, _QUICK_HEAT, np.random.default_rng(0), watch)
    kernel_for(search_boxes, board, all_plans(board, 0), Best(plans[0], np.zeros(1, int)), 0, 0)


def _board(contest: Contest, crowd: Plans) -> Scoreboard:
    weights = whole_weights(contest.weights, contest.fields)
    return new_scoreboard(crowd.T, weights, max(contest.units, contest.opponent_units))


def _own(board: Scoreboard) -> Scoreboard:
    """For another thread."""
    return board._replace(shares=board.shares.copy(), margins=board.margins.copy())


def _annealed(
    board: Scoreboard,
    starts: Plans,
    steps_a_field: int,
    heat: tuple[float, float],
    chance: np.random.Generator,
    watch: Watch,
) -> Plans:
    """The best plan of a run from each start."""
    (fields, size), units = board.crowd.shape, int(starts[0].sum())
    hot, cold = (each / math.sqrt(size) for each in heat)

    def run(start: tuple[Integers, np.random.Generator]) -> Integers:
        best, steps = Best(start[0].copy(), np.full(1, -1)), steps_a_field * fields
        walk = draw_steps(start[1], steps, board, units, hot, cold)
        task = _own(board), start[0].copy(), walk, best, watch.stop_address
        kernel_for(anneal, *task)(*task)
        return best.plan

    runs = zip(starts, chance.spawn(len(starts)), strict=True)
    return np.array([*parallel_map(run, runs, checked_threads(None))])
