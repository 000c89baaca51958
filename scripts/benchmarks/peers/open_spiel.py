"""OpenSpiel, from the ``bench`` extra: its C++ tree search, value iteration and alpha-beta."""

import time
from collections.abc import Sequence
from functools import partial

from benchmarks.processes import call
from benchmarks.suite import Measurement, require_package

_MEMORY_MB = 4000  # Enough that it never stops to prune its tree.


def mcts(positions: Sequence[str], playouts: int, exploration: float) -> Measurement:
    require_package("pyspiel")
    return call(partial(_mcts, positions, playouts, exploration))


def _mcts(positions: Sequence[str], playouts: int, exploration: float) -> Measurement:
    import pyspiel

    game = pyspiel.load_game("connect_four")
    bot = pyspiel.MCTSBot(
        game,
        pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0),
        uct_c=2 * exploration,  # Its rewards run from -1 to 1, and ours from 0 to 1.
        max_simulations=playouts,
        max_memory_mb=_MEMORY_MB,
        solve=False,
        seed=0,
        verbose=False,
    )
    states = [game.new_initial_state() for _ in positions]
    for state, columns in zip(states, positions, strict=True):
        for column in columns:
            state.apply_action(int(column) - 1)
    start = time.perf_counter()
    columns_chosen = [bot.step(state) + 1 for state in states]
    return Measurement(columns_chosen, time.perf_counter() - start, playouts * len(states))


def pig(goal: int, threshold: float) -> Measurement:
    require_package("pyspiel")
    require_package("cvxpy")  # Its value iteration imports this, though Pig does not use it.
    return call(partial(_pig, goal, threshold))


def _pig(goal: int, threshold: float) -> Measurement:
    """Its players may hold before they roll, and must hold to win. The value is the same."""
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    game, start = pyspiel.load_game("pig", {"winscore": goal}), time.perf_counter()
    values = value_iteration(game, depth_limit=-1, threshold=threshold, cyclic_game=True)
    seconds = time.perf_counter() - start
    return Measurement([(1 + values[str(game.new_initial_state())]) / 2], seconds, len(values))


def alpha_beta(name: str) -> Measurement:
    return call(partial(_alpha_beta, name))


def _alpha_beta(name: str) -> Measurement:
    import pyspiel
    from open_spiel.python.algorithms.minimax import alpha_beta_search

    game, start = pyspiel.load_game(name), time.perf_counter()
    value, _ = alpha_beta_search(game, maximum_depth=game.max_game_length())
    return Measurement([value], time.perf_counter() - start)
