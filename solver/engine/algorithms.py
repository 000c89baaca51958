"""A kernel, ours or a user's, as something that the engine can run from a root.

A kernel is a function of a workspace, a node and whatever else it names. Its ``depth``, ``alpha``
and ``beta`` come from the search, and the steps that it calls tell what kind of search it is.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np

from games.base.contract import Game
from games.base.errors import InputError
from games.base.text import as_text, quoted
from games.base.user_files import run_file
from solver import kernels
from solver.binding.binding import Binding, OwnKernel
from solver.binding.chance import cannot_serve, has_chance
from solver.core import nodes, ordering, probing, rules, selectivity
from solver.core.misuse import check_state, seal_of
from solver.core.nodes import finish, side
from solver.core.probing import open_root, prefetch_entry
from solver.core.table import NO_HASH, NO_MOVE, Table
from solver.core.values import SLOWEST_WIN, FirstPlayerValue, sign
from solver.core.workspace import Node, Workspace
from solver.jit.intrinsics import stack_address
from solver.jit.numba_internals import STACK_BYTES
from solver.jit.origins import is_in, undecorated
from solver.jit.snapshot import fingerprint, functions_called

AlgorithmLike = str | Callable[..., Any]
Entry = Callable[[Workspace, int, int, int], int]
"""Searches ``work.tree[0, 0]`` to a depth in a window, and returns the mover's value."""

SEARCH_PARAMETERS = ("depth", "alpha", "beta")


class Algorithm:
    def __init__(self, kernel: Any, name: str | None = None) -> None:
        given = dict[str, Any]()
        if isinstance(kernel, partial) and not kernel.args:
            kernel, given = kernel.func, kernel.keywords
        self.function: FunctionType = undecorated(kernel)
        self.parameters = _parameters(self.function)
        self.name = name or self.function.__name__
        self.takes_depth = "depth" in self.parameters
        self.extras = [name for name in self.parameters if name not in SEARCH_PARAMETERS]
        if unknown := [*given.keys() - {*self.extras}]:
            raise InputError(f"{self.name} cannot be given {quoted(unknown[0])} beforehand")
        usual = {n: p.default for n, p in self.parameters.items() if p.default is not p.empty}
        self.defaults = usual | given
        returns = self.function.__annotations__.get("return")
        self.is_for_first_player = returns == FirstPlayerValue or "FirstPlayerValue" in str(returns)

    def __repr__(self) -> str:
        return f"<Algorithm {self.name}>"

    # What kind of search it is.

    @cached_property
    def _functions(self) -> list[FunctionType]:
        return functions_called(self.function)

    def _calls(self, *steps: Callable[..., Any]) -> bool:
        return any(each.__code__ is step.__code__ for each in self._functions for step in steps)

    def _mentions(self, field: str) -> bool:
        """Whether it reads or writes a field itself, and not only by way of our steps."""
        codes = [f.__code__ for f in self._functions if not is_in(f, "solver.core")]
        for code in codes:  # It grows by the functions that are defined inside these.
            codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        return any(field in (*code.co_names, *code.co_consts) for code in codes)

    @cached_property
    def own(self) -> OwnKernel | None:
        """``None`` for one of our kernels, which needs no checks and can be trusted."""
        name = self.function.__name__
        if getattr(getattr(kernels, name, None), "py_func", None) is self.function:
            return None
        return OwnKernel(self.name, self._mentions("state"))

    @cached_property
    def scores(self) -> bool:
        """Whether its result is a position's value, and not a count, as ``perft``'s is."""
        return self._calls(nodes.final_score, nodes.evaluate)

    @cached_property
    def proves(self) -> bool:
        """Whether it is one of the proof's searches, whose wins carry their distance."""
        return self._calls(nodes.score_with_distance)

    @cached_property
    def only_solves(self) -> bool:
        return not self.takes_depth and not self._calls(nodes.evaluate)

    @cached_property
    def only_estimates(self) -> bool:
        return not self.takes_depth and self._calls(nodes.evaluate)

    @cached_property
    def uses_table(self) -> bool:
        return self._calls(probing.store_bounds)

    @cached_property
    def orders_moves(self) -> bool:
        """Such a search gains from the shallower ones before it."""
        return self._calls(ordering.rank_moves) or self._mentions("table_move")

    @cached_property
    def can_be_selective(self) -> bool:
        return self._calls(selectivity.extension, selectivity.late_move_reduction)

    @cached_property
    def rounds_means(self) -> bool:
        """Then it needs a depth, whose values are fine enough to be rounded, as scores are not."""
        return self._calls(nodes.outcome_window)

    def objection(self, game: Game, turns: bool = False, rounds: bool = False) -> InputError | None:
        """Why it cannot search a game, if it cannot.

        ``turns`` is as for ``solver.search``. ``rounds`` says that its result is made an integer.
        """
        if not has_chance(game):
            return None
        # It would take chance for a player, or let one see the other's move.
        if game.is_simultaneous or (self.scores and not self._calls(nodes.is_chance)):
            return cannot_serve(game, self.name, "expectiminimax or star1")
        if rounds and self.only_solves:
            return cannot_serve(game, f"{self.name}, which takes no depth,")
        return cannot_serve(game, "a depth in turns") if turns else None

    def require_suited(self, game: Game, *, turns: bool = False, rounds: bool = False) -> None:
        if objection := self.objection(game, turns, rounds):
            raise objection

    def depths(self, last: int, is_timed: bool) -> range:
        """Those that iterative deepening searches. One with no depth of its own runs once."""
        if not self.takes_depth:
            return range(1, 2)
        return range(1 if is_timed or self.orders_moves else max(1, last), last + 1)

    def reserve(self, binding: Binding, table: Table, *settings: object) -> None:
        """What a user's kernel stores may be wrong, so it must never serve another search."""
        binding.reserve(table, *settings, *([fingerprint(self.function)] if self.own else []))

    # Running it.

    @cached_property
    def from_root(self) -> Callable[..., Any]:
        """Like an ``Entry``, but it also takes the extras, and a limit to the stack's bytes."""
        listed = ", ".join(
            name if name in SEARCH_PARAMETERS else f"extras[{self.extras.index(name)}]"
            for name in self.parameters
        )
        # Compiled code cannot spread a dictionary, so the call is written out.
        call = eval(
            f"lambda work, root, depth, alpha, beta, extras: kernel(work, root, {listed})",
            {"kernel": self.function, "__name__": __name__},
        )
        proves, is_for_first_player = self.proves, self.is_for_first_player
        sees_states = self.own is not None and self.own.reads_states

        def from_root(
            work: Workspace, depth: int, alpha: int, beta: int, extras: tuple[Any, ...], stack: int
        ) -> Any:
            root = _fresh_root(work, stack, sees_states)
            if proves:
                open_root(work, root)
                prefetch_entry(work, root)
            turn = side(root) if is_for_first_player else 1
            low, high = (alpha, beta) if turn > 0 else (-beta, -alpha)
            result = turn * call(work, root, depth, low, high, extras)
            if rules.CHECKS_STEPS:  # The next depth starts from the same root.
                check_state(root)
            return finish(work, result)

        return from_root

    @cached_property
    def entry(self) -> Callable[..., float]:
        """Like an ``Entry``, but it takes the extras too, and does not round a mean."""
        from_root = self.from_root

        def entry(work: Workspace, depth: int, alpha: int, beta: int, *extras: Any) -> float:
            return float(from_root(work, depth, alpha, beta, extras, STACK_BYTES))

        return entry

    def checked_extras(self, given: Mapping[str, Any]) -> tuple[Any, ...]:
        """The arguments that are not the search's own, in order: numbers, or arrays of them."""
        values = self.defaults | dict(given)
        if missing := [name for name in self.extras if name not in values]:
            example = f"functools.partial({self.function.__name__}, {missing[0]}=...)"
            raise InputError(f"{self.name} needs {quoted(missing[0])}; give it as {example}")
        return tuple(_checked_extra(name, values[name]) for name in self.extras)

    def unrounded(self, binding: Binding) -> Callable[[Workspace, int, int, int], float]:
        self.require_suited(binding.game)
        extras = self.checked_extras({})
        kinds = [numba.int64] * 3 + [*map(numba.typeof, extras)]
        program = binding.compile(self.entry, *kinds, own=self.own)
        return lambda *arguments: program(*arguments, *extras)

    def compile(self, binding: Binding, *, as_estimate: bool = False) -> Entry:
        """``as_estimate`` puts the result of a kernel that only solves on a search's scale."""
        search = self.unrounded(binding)

        def entry(work: Workspace, depth: int, alpha: int, beta: int) -> int:
            value = round(search(work, depth, alpha, beta))
            return _as_estimate(work, value) if as_estimate and self.only_solves else value

        return entry


def _fresh_root(work: Workspace, stack: int, sees_states: bool) -> Node:
    root = work.tree[0, 0]
    root.player, root.table_move = (1 - side(root)) // 2, NO_MOVE
    root.listed_count = root.is_probed = root.is_drawn = 0
    if rules.CHECKS_STEPS:
        root.state_seal = seal_of(root) if sees_states else 0
    root.hash = NO_HASH  # One that is in the endgame database is never hashed, nor stored.
    work.stack_floor = stack_address() - stack
    return root


def _as_estimate(work: Workspace, value: int) -> int:
    """Only a depth-limited search keeps its best line, so take the move that the root noted."""
    root = work.tree[0, 0]
    work.line_lengths[0] = has_move = 0 <= root.table_move < root.listed_count
    work.lines[0, 0] = work.moves[0, root.table_move if has_move else 0]
    return sign(value) * SLOWEST_WIN


def _parameters(function: object) -> dict[str, inspect.Parameter]:
    """Those after the workspace and the node."""
    if not isinstance(function, FunctionType):
        raise InputError(f"a kernel is a plain function, not {quoted(function)}")
    found = [*inspect.signature(function).parameters.values()]
    if len(found) < 2 or any(each.kind is not each.POSITIONAL_OR_KEYWORD for each in found):
        raise InputError(
            f"{function.__name__} must take a workspace, a node, and then only plain parameters, "
            "as in (work, node, depth, alpha, beta)"
        )
    return {each.name: each for each in found[2:]}


def _checked_extra(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray) and not value.dtype.hasobject and value.dtype.isnative:
        return np.asarray(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, int | np.integer) and -(2**63) <= value < 2**63:
        return int(value)
    raise InputError(f"{name} must be a 64-bit number or a NumPy array, not {quoted(value)}")


ALGORITHMS = {
    name: Algorithm(kernel, name)
    for name, kernel in {
        "minimax": kernels.depth_limited_minimax,
        "negamax": kernels.negamax,
        "table-minimax": kernels.table_minimax,
        "alpha-beta": kernels.alpha_beta,
        "table-alpha-beta": kernels.table_alpha_beta,
        "pvs": kernels.principal_variation_search,
        "mtdf": kernels.mtdf,
    }.items()
}
CHANCE_ALGORITHMS = {
    kernel.__name__: Algorithm(kernel) for kernel in (kernels.expectiminimax, kernels.star1)
}
SOLVE = Algorithm(kernels.solve)


def usual_algorithm(game: Game, first_choice: str = "pvs") -> Algorithm:
    """That, or else the quickest depth-limited search that suits the game."""
    known = [ALGORITHMS[first_choice], *reversed(CHANCE_ALGORITHMS.values())]
    if usual := next((each for each in known if not each.objection(game)), None):
        return usual
    raise cannot_serve(game, "a search")


def choose_algorithm(choice: object, *, or_solve: bool = False) -> Algorithm:
    """By its name, however that is punctuated; or a user's kernel, perhaps as ``FILE.py:name``."""
    known = ({SOLVE.name: SOLVE} if or_solve else {}) | ALGORITHMS | CHANCE_ALGORITHMS
    if isinstance(choice, str) and (file := re.fullmatch(r"(?i)(.+\.py):?(\w*)", choice.strip())):
        choice = run_file(file[1]).get(file[2])
        if not callable(choice):
            raise InputError(f"{quoted(file[1])} has no kernel named {quoted(file[2])}")
    if callable(choice):
        return _whole_search(Algorithm(choice))
    for name, algorithm in known.items():
        if _letters(name) == _letters(choice):
            return algorithm
    forms = f"{', '.join(known)}, or your FILE.py:kernel"
    raise InputError(f"algorithm must be one of {forms}, not {quoted(choice)}")


def _letters(text: object) -> str:
    return "".join(filter(str.isalnum, as_text(text).lower()))


def _whole_search(algorithm: Algorithm) -> Algorithm:
    if not algorithm.scores:
        raise InputError(f"{algorithm.name} finds no value: it never calls final_score or evaluate")
    if ("alpha" in algorithm.parameters) != ("beta" in algorithm.parameters):
        raise InputError(f"{algorithm.name} finds only a bound: it needs both alpha and beta")
    algorithm.checked_extras({})
    return algorithm
