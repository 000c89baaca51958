"""``solver.compile``: a game's kernels, to call from Python or from your own ``@njit`` code."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba.extending import typeof_impl

from games.base.contract import Game, Heuristic, State
from games.base.errors import InputError
from games.base.position import PositionLike, read_position
from games.base.text import whole_number
from solver.core.binding import Binding, choose_heuristic, set_root
from solver.core.table import Table
from solver.core.values import MAX_DEPTH
from solver.core.workspace import Workspace, equip, set_past
from solver.db.endgames import Database, checked_level
from solver.engine import entries
from solver.engine.resources import checked_table
from solver.jit.compiler import compile_helper
from solver.support.watch import Watch, checked_threads


class Kernel:
    """One search, bound to a game. It compiles when it is first used.

    From Python it checks its arguments, takes a position in any form and answers Ctrl-C.
    Compiled code calls the machine code directly, and must pass a valid state.
    """

    def __init__(self, entry: Callable[..., Any], binding: Binding, kernels: "Kernels") -> None:
        self._entry, self._binding, self._kernels = entry, binding, kernels
        self._takes_depth = "depth" in inspect.signature(entry).parameters
        self.__doc__ = entry.__doc__

    def __repr__(self) -> str:
        return f"<Kernel {self._entry.__name__} for {self._binding.game.name}>"

    def __call__(
        self, work: Workspace, state: PositionLike = None, depth: int | None = None
    ) -> Any:
        if getattr(getattr(work, "base", None), "maker", None) is not self._kernels:
            raise InputError("a kernel's first argument must come from its kernels.workspace()")
        position = read_position(self._binding.game, state)
        arguments = []
        if self._takes_depth:
            arguments.append(whole_number(depth, "depth", 0, MAX_DEPTH))
        elif depth is not None:
            raise InputError(f"{self._entry.__name__} searches to the end, and takes no depth")
        watch, owner = Watch(), work.base

        def job() -> Any:
            with owner.busy:
                work.stop = watch.stop_address
                try:
                    set_root(work, position)
                    return self._for_python(work, *arguments)
                finally:
                    work.stop = owner.stop.ctypes.data
                    set_past(work, ())

        return watch.run(job)

    @cached_property
    def _for_python(self) -> Callable[..., Any]:
        return self._binding.compile(self._entry, *[numba.int64] * self._takes_depth)

    @cached_property
    def _machine_code(self) -> Callable[..., Any]:
        entry, like = self._entry, self._binding.game.initial

        def to_the_end(work: Workspace, state: State) -> Any:
            _copy_to_root(work, state)
            return entry(work)

        def to_a_depth(work: Workspace, state: State, depth: int) -> Any:
            if not 0 <= depth <= MAX_DEPTH:
                raise InputError("depth must be a whole number from 0 to 250")
            _copy_to_root(work, state)
            return entry(work, depth)

        state = numba.types.Array(numba.from_dtype(like.dtype), like.ndim, "A", readonly=True)
        if self._takes_depth:
            return self._binding.compile_for_numba(to_a_depth, state, numba.int64)
        return self._binding.compile_for_numba(to_the_end, state)


def _copy_to_root(work: Workspace, state: State) -> None:
    root = work.tree[0, 0].state
    if state.shape != root.shape:
        raise InputError("the state does not have the shape of this game's positions")
    for index in range(state.size):
        root.flat[index] = state.flat[index]


class Rule:
    """One of a game's functions: machine code to compiled callers, and itself to Python."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        with np.errstate(over="ignore"):
            return self._function(*arguments)

    @cached_property
    def _machine_code(self) -> Callable[..., Any]:
        return compile_helper(self._function)


class Kernels:
    """What ``solver.compile`` returns. Each kernel is called as ``kernel(work, state)``."""

    def __init__(
        self, game: Game, table: Table | int | str, heuristic: str | Heuristic | None, database: int
    ) -> None:
        exact = self._binding = Binding(game)
        estimating = Binding(game, choose_heuristic(game, heuristic))
        self.game = game
        self.table = checked_table(table, exact)
        self._layers = _layers(game, checked_level(game, database))

        self.perft = Kernel(entries.perft, exact, self)
        self.minimax = Kernel(entries.minimax, exact, self)
        self.depth_limited_minimax = Kernel(entries.depth_limited_minimax, estimating, self)
        self.negamax = Kernel(entries.negamax, exact, self)
        self.table_minimax = Kernel(entries.table_minimax, exact, self)
        self.alpha_beta = Kernel(entries.alpha_beta, exact, self)
        self.solve = Kernel(entries.solve, exact, self)

        self.player, self.moves = Rule(game.player), Rule(game.moves)
        self.play, self.score = Rule(game.play), Rule(game.score)

    def __repr__(self) -> str:
        return f"<Kernels for {self.game.name}>"

    def workspace(self) -> Workspace:
        """Memory for one thread's searches. After each, ``nodes`` is how many it visited."""
        work = self._binding.workspace(self.table)
        equip(work, self.table, self._layers)
        work.base.maker = self
        return work


def compile(
    game: Game,
    *,
    table: Table | int | str = "16MB",
    heuristic: str | Heuristic | None = None,
    database: int = 0,
) -> Kernels:
    """Bind the kernels to a game, a table (or a size for one), a heuristic and a database.

    >>> from solver import load
    >>> kernels = compile(load("tictactoe"))
    >>> work = kernels.workspace()
    >>> kernels.minimax(work, kernels.game.initial), int(work.nodes)
    (0, 549946)
    """
    return Kernels(game, table, heuristic, database)


def _layers(game: Game, level: int) -> list[Any]:
    if not game.endgames or not level:
        return []
    database, watch = Database(game.endgames), Watch(progress=True)
    watch.run(lambda: database.extend(level, checked_threads(None), watch))
    return database.layers


# These let compiled code call a kernel, or reach one as an attribute of the kernels.
for _kind in (Kernel, Rule):
    typeof_impl.register(_kind, lambda bound, _: numba.types.Dispatcher(bound._machine_code))
typeof_impl.register(Kernels, lambda kernels, _: numba.types.Module(kernels))
