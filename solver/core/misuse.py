"""What keeps a user's own kernel from crashing: checks on the steps, and plain words for misuse.

The steps make these checks only under ``rules.CHECKS_STEPS``, so our own kernels pay nothing.
"""

import dis
import functools
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from numba.extending import type_callable

from games.base.errors import InputError
from solver.core import rules
from solver.core.values import INFINITY, MAX_DEPTH
from solver.core.workspace import Node, Workspace


class Halted(Exception):
    """Unwinds a user's kernel that has been told to stop."""


def note_list(work: Workspace, node: Node, count: int) -> None:
    """The nodes of a ply share one list of moves. Note whose it is now."""
    node.count, work.path[node.ply] = count, node.slot


def check_slot(work: Workspace, node: Node, slot: int) -> None:
    if not 0 <= slot < node.count:
        raise IndexError("make_child takes a slot from 0 to one less than list_moves returned")
    if work.path[node.ply] != node.slot:
        raise IndexError("a sibling's moves have taken the place of the node's; list them again")
    if rules.IS_ESTIMATING and node.ply > MAX_DEPTH:
        raise RecursionError("a depth-limited search is over 250 plies deep; does depth go down?")


def check_best(work: Workspace, node: Node, child: Node) -> None:
    if child.ply != node.ply + 1 or child.slot >= node.count or work.path[node.ply] != node.slot:
        raise ValueError("note_best takes a node, and then one of its children")


def check_entry(node: Node, depth: int, value: int) -> None:
    if not node.is_probed:
        raise ValueError("a node must be probed before it is stored")
    if rules.IS_ESTIMATING and not 0 <= depth <= MAX_DEPTH:
        raise ValueError("store takes a depth from 0 to 250")
    if not -INFINITY <= value <= INFINITY or value != int(value):
        raise ValueError("store takes a whole number from -INFINITY to INFINITY")


def refuse_overwriting(functions: Iterable[FunctionType]) -> None:
    """The checks above trust these fields."""
    for function in functions:
        for step in dis.get_instructions(function):
            if step.opname == "STORE_ATTR" and step.argval in ("ply", "slot"):
                raise InputError(f"{function.__name__} may not set a node's {step.argval}")


def explain_binding(module: dict[str, Any]) -> None:
    """Make each of a module's kernels, if it is called directly, run or say how to bind it."""
    for name, value in module.items():
        if isinstance(value, FunctionType) and value.__globals__ is module:
            module[name] = _unbound(value)


def _unbound(kernel: FunctionType) -> Callable[..., Any]:
    advice = (
        f"{kernel.__name__} must be bound to a game: kernels = solver.compile(game), "
        f"then kernels.bind({kernel.__name__})(kernels.workspace(), position)"
    )

    @functools.wraps(kernel)
    def call(*arguments: Any, **options: Any) -> Any:
        work = arguments[0] if arguments else None
        if maker := getattr(getattr(work, "base", None), "maker", None):
            return maker.bind(kernel)(*arguments, **options)
        raise InputError(advice)

    def refuse(*kinds: Any, **options: Any) -> None:
        raise InputError(advice)

    type_callable(call)(lambda context: refuse)  # For a call from a user's ``@njit`` code.
    vars(call)["py_func"] = kernel  # Numba's name for the function that is to be compiled.
    return call
