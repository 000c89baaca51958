"""``solver.compile``: a game's kernels, to call from Python or from your own ``@njit`` code."""

import inspect
import math
from collections.abc import Callable
from functools import cached_property
from numbers import Real
from typing import Any

import numba
import numpy as np
from numba.extending import overload, typeof_impl

from games.base.contract import Game, Heuristic, State
from games.base.errors import InputError
from games.base.position import PositionLike
from games.base.reading import read_position
from games.base.text import quoted, whole_number
from solver import kernels
from solver.binding.binding import Binding, set_root
from solver.binding.chance import restarting_for_chance
from solver.binding.heuristics import choose_heuristic
from solver.core.layers import Layer
from solver.core.nodes import side
from solver.core.table import Table
from solver.core.values import CERTAIN, MAX_DEPTH, TO_THE_END, as_fraction, sign, window_in_units
from solver.core.workspace import RUNNING, Workspace, equip, set_past
from solver.db.endgames import Database, checked_level
from solver.engine.algorithms import SEARCH_PARAMETERS, Algorithm
from solver.engine.resources import checked_table
from solver.jit.compiler import compile_helper
from solver.jit.numba_internals import STACK_BYTES, type_of_overloaded
from solver.support.watch import Watch, checked_threads

_CALLERS_STACK_BYTES = 4 << 20  # A user's compiled code runs on an ordinary thread's stack.
_HOOKS = (
    *("is_drawn", "key", "canonical", "banked", "bounds", "candidates", "priority"),
    *("has_move", "is_noisy", "is_forced", "weight"),
)
_WIDEST = {"depth": None, "alpha": -math.inf, "beta": math.inf}


class Kernel:
    """One search, bound to a game. It compiles when it is first used.

    It takes a workspace, a position, and then the function's own parameters. Without a ``depth``
    it searches to the end, and values are scores. With one they run from -1 to 1.

    From Python it checks its arguments, takes a position in any form and answers Ctrl-C.
    Compiled code calls the machine code directly, and must pass a valid state.
    """

    def __init__(self, function: Any, maker: "Kernels") -> None:
        self._algorithm, self._maker = (algorithm := Algorithm(function)), maker
        self._defaults = algorithm.defaults | _WIDEST | {"depth": algorithm.defaults.get("depth")}
        self._signature = inspect.Signature([*algorithm.parameters.values()])
        self._programs: dict[object, Callable[..., Any]] = {}
        self.py_func, self.__doc__ = algorithm.function, algorithm.function.__doc__

    def __repr__(self) -> str:
        return f"<Kernel {self._algorithm.name} for {self._maker.game.name}>"

    def __call__(
        self, work: Workspace, state: PositionLike = None, *listed: Any, **named: Any
    ) -> Any:
        if getattr(getattr(work, "base", None), "maker", None) is not self._maker:
            raise InputError("a kernel's first argument must come from its kernels.workspace()")
        position = read_position(self._maker.game, state)
        depth, alpha, beta, extras = self._checked(listed, named)
        watch, owner, plies = Watch(), work.base, TO_THE_END if depth is None else depth

        def job() -> Any:
            program = self._program(depth is not None, numba.typeof(extras))
            with owner.busy:
                work.stop = watch.stop_address
                try:
                    set_root(work, position)
                    return program(work, plies, alpha, beta, extras, STACK_BYTES)
                finally:
                    work.stop = owner.stop.ctypes.data
                    set_past(work, ())

        result = watch.run(job)
        is_fraction = self._is_estimating(depth is not None) and self._algorithm.scores
        return float(result) if is_fraction or not float(result).is_integer() else int(result)

    def _checked(
        self, listed: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[int | None, float, float, tuple[Any, ...]]:
        """The depth, the window and the extras."""
        algorithm = self._algorithm
        named = {name: v for name, v in named.items() if v is not None or name not in _WIDEST}
        try:
            given = self._defaults | self._signature.bind_partial(*listed, **named).arguments
        except TypeError:
            known = ", ".join(["work", "state", *algorithm.parameters])
            raise InputError(f"{algorithm.name} takes only ({known}), each once") from None
        depth, alpha, beta = map(given.pop, SEARCH_PARAMETERS)
        if depth is not None or (algorithm.takes_depth and not algorithm.scores):
            depth = whole_number(depth, "depth", 0, MAX_DEPTH)
        if not (isinstance(alpha, Real) and isinstance(beta, Real) and alpha < beta):
            window = f"{quoted(alpha)} and {quoted(beta)}"
            raise InputError(f"alpha must be a number below beta, not {window}")
        return depth, float(alpha), float(beta), algorithm.checked_extras(given)

    def _is_estimating(self, has_depth: bool) -> bool:
        return has_depth or self._algorithm.only_estimates

    def _binding(self, has_depth: bool) -> Binding:
        self._algorithm.require_suited(self._maker.game)
        if not self._is_estimating(has_depth):
            if self._algorithm.rounds_means:
                raise InputError(f"{self._algorithm.name} needs a depth")
            return self._maker._exact
        if self._algorithm.uses_table:  # ``search`` must never trust what a user's kernel stores.
            self._maker._estimating.reserve(self._maker.table, "any kernel")
        return self._maker._estimating

    def _in_users_units(self, has_depth: bool) -> Callable[..., Any]:
        """The search of the root, with its window and its result as the caller counts them."""
        algorithm, is_for_first_player = self._algorithm, self._algorithm.is_for_first_player
        convert: Callable[[Any], Any]
        from_root, unit, convert = algorithm.from_root, 1, _unchanged
        if self._is_estimating(has_depth) and algorithm.scores:
            unit, convert = CERTAIN, as_fraction
        elif algorithm.proves and self._maker.game.is_win_loss:
            convert = sign

        def search(
            work: Workspace, depth: int, alpha: float, beta: float, extras: Any, stack: int
        ) -> Any:
            work.nodes = work.next_poll = 0
            work.halted, work.depth = RUNNING, depth
            turn = side(work.tree[0, 0]) if is_for_first_player else 1
            low, high = window_in_units(alpha, beta, unit)
            low, high = (low, high) if turn > 0 else (-high, -low)
            return convert(turn * from_root(work, depth, low, high, extras, stack))

        return search

    def _program(self, has_depth: bool, extras_type: Any) -> Callable[..., Any]:
        if (has_depth, extras_type) not in self._programs:
            self._programs[has_depth, extras_type] = self._binding(has_depth).compile(
                self._in_users_units(has_depth), *_types(extras_type), own=self._algorithm.own
            )
        return self._programs[has_depth, extras_type]

    def _for_compiled_caller(self, has_depth: bool, extras_type: Any) -> Any:
        """What ``__call__`` does around the program, for Numba to compile with the caller."""
        binding, like = self._binding(has_depth), self._maker.game.initial
        program = binding.compile_for_numba(
            self._in_users_units(has_depth), *_types(extras_type), own=self._algorithm.own
        )
        least, most = (0, MAX_DEPTH) if has_depth else (TO_THE_END, TO_THE_END)

        def call(
            work: Workspace, state: State, depth: int, alpha: float, beta: float, extras: Any
        ) -> Any:
            root = work.tree[0, 0].state
            if not least <= depth <= most:
                raise InputError("depth must be a whole number from 0 to 250")
            if not alpha < beta:
                raise InputError("alpha must be a number below beta")
            if state.shape != root.shape:
                raise InputError("the state does not have the shape of this game's positions")
            for index in range(state.size):
                root.flat[index] = state.flat[index]
            return program((work, depth, alpha, beta, extras, _CALLERS_STACK_BYTES))

        # With these types alone, since the program believes that the workspace is this game's.
        state = numba.types.Array(numba.from_dtype(like.dtype), like.ndim, "A", readonly=True)
        signature = numba.from_dtype(binding.layout), state, *_types(extras_type)[:-1]
        return numba.njit([signature], no_cpython_wrapper=True, no_cfunc_wrapper=True)(call)

    @cached_property
    def _numba_type(self) -> Any:
        """A function with the kernel's parameters, whose code is chosen by the arguments' types."""
        algorithm, scope = self._algorithm, {"_defaults": self._defaults, "_int": np.int64}
        optional = "".join(f", {name}=_defaults.get({name!r})" for name in algorithm.parameters)
        extras = "".join(f"{name}, " for name in algorithm.extras)
        depth, alpha, beta = (
            name if name in algorithm.parameters else f"_{name}" for name in SEARCH_PARAMETERS
        )
        scope |= {f"_{name}": value for name, value in _WIDEST.items()}

        def written_out(body: str, **names: Any) -> Callable[..., Any]:
            return eval(f"lambda _work, state{optional}: {body}", scope | names)  # type: ignore[no-any-return]

        def choose(depth_type: Any, extras_types: tuple[Any, ...]) -> Callable[..., Any]:
            has_depth = isinstance(depth_type, numba.types.Number)
            kinds = numba.types.Tuple([*map(_type_of_argument, extras_types)])
            plies = f"_int({depth})" if has_depth else TO_THE_END
            call = f"_code(_work, state, {plies}, float({alpha}), float({beta}), ({extras}))"
            return written_out(call, _code=self._for_compiled_caller(has_depth, kinds))

        stub = written_out("None")
        overload(stub, strict=False)(written_out(f"_choose({depth}, ({extras}))", _choose=choose))
        return type_of_overloaded(stub)


def _unchanged(result: Any) -> Any:
    return result


def _types(extras_type: Any) -> tuple[Any, ...]:
    """Those of a program's depth, window, extras and limit to the stack."""
    return numba.int64, numba.float64, numba.float64, extras_type, numba.int64


def _type_of_argument(kind: Any) -> Any:
    """While Numba types a call, an argument that is left out is its default value itself."""
    if isinstance(kind, numba.types.Omitted):
        kind = kind.value
    return numba.types.unliteral(kind if isinstance(kind, numba.types.Type) else numba.typeof(kind))


class Rule:
    """One of a game's functions: machine code to compiled callers, and itself to Python."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function

    def __call__(self, *arguments: Any) -> Any:
        with np.errstate(over="ignore"):
            return self.py_func(*arguments)

    @cached_property
    def _numba_type(self) -> Any:
        return numba.types.Dispatcher(compile_helper(self.py_func))


class Kernels:
    """What ``solver.compile`` returns. Each kernel is called as ``kernel(work, state)``."""

    def __init__(
        self, game: Game, table: Table | int | str, heuristic: str | Heuristic | None, database: int
    ) -> None:
        self._exact, evaluate = Binding(game), choose_heuristic(game, heuristic)
        self._estimating = Binding(game, evaluate)
        self.game = game
        self.table = checked_table(table, self._exact)
        self._exact.offer(self.table)
        self._estimating.offer(self.table)
        self._layers = _layers(game, checked_level(game, database))

        self.perft = self.bind(kernels.perft)
        self.minimax = self.bind(kernels.minimax)
        self.depth_limited_minimax = self.bind(kernels.depth_limited_minimax)
        self.negamax = self.bind(kernels.negamax)
        self.table_minimax = self.bind(kernels.table_minimax)
        self.alpha_beta = self.bind(kernels.alpha_beta)
        self.table_alpha_beta = self.bind(kernels.table_alpha_beta)
        self.quiesce = self.bind(kernels.quiesce)
        self.principal_variation_search = self.bind(kernels.principal_variation_search)
        self.mtdf = self.bind(kernels.mtdf)
        self.null_window = self.bind(kernels.null_window)
        self.mtd = self.bind(kernels.mtd)
        self.null_window_to_horizon = self.bind(kernels.null_window_to_horizon)
        self.deepen_horizon = self.bind(kernels.deepen_horizon)
        self.close_bounds = self.bind(kernels.close_bounds)
        self.solve = self.bind(kernels.solve)
        self.expectiminimax = self.bind(kernels.expectiminimax)
        self.star1 = self.bind(kernels.star1)

        self.player, self.moves = Rule(game.player), Rule(game.moves)
        self.play, self.score = Rule(game.play), Rule(game.score)
        self.heuristic = Rule(evaluate)
        for name in _HOOKS:
            setattr(self, name, (hook := getattr(game, name)) and Rule(hook))

    def bind(self, function: Callable[..., Any]) -> Kernel:
        """Compile a kernel of your own for this game, as ours are. ``solver.steps`` has its parts.

        >>> from solver import load, steps
        >>> def leaves(work, node):
        ...     count, total = steps.list_moves(work, node), 0
        ...     for slot in range(count):
        ...         total += leaves(work, steps.make_child(work, node, slot))
        ...     return total if count else 1
        >>> kernels = compile(load("tictactoe"))
        >>> kernels.bind(leaves)(kernels.workspace())
        255168
        """
        return Kernel(function, self)

    def __repr__(self) -> str:
        return f"<Kernels for {self.game.name}>"

    def workspace(self) -> Workspace:
        """Memory for one thread's searches. After each, ``nodes`` is how many it visited."""
        work = self._exact.workspace(self.table)
        equip(work, self.table, self._layers)
        work.base.maker = self
        return work


@restarting_for_chance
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


def _layers(game: Game, level: int) -> list[Layer]:
    if not game.endgames or not level:
        return []
    database, watch = Database(game.endgames), Watch(progress=True)
    watch.run(lambda: database.extend(level, checked_threads(None), watch))
    return database.layers


# These let compiled code call a kernel, or reach one as an attribute of the kernels.
for _kind in (Kernel, Rule):
    typeof_impl.register(_kind, lambda bound, _: bound._numba_type)
typeof_impl.register(Kernels, lambda bound, _: numba.types.Module(bound))
