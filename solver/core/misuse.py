"""What keeps a user's own kernel from crashing: checks on the steps, and plain words for misuse.

The steps make these checks only under ``rules.CHECKS_STEPS``, so our own kernels pay nothing.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba.extending import type_callable

from games.base.errors import InputError
from solver.core import rules
from solver.core.table import Handle
from solver.core.values import INFINITY, MAX_DEPTH, SPREAD
from solver.core.workspace import Node, Workspace
from solver.jit.fields import protect
from solver.jit.intrinsics import exact_word, state_word

# The fields that the steps believe: addresses, and what the checks themselves go by. The others
# are checked where they are used, or can only spoil the kernel's own answer.
protect(Handle, read_only={"address", "buckets", "totals"})
protect(
    Node,
    read_only={
        *("ply", "slot", "listed_count", "is_probed", "state_seal", "kept_count", "kept_start"),
        *("endgame", "endgame_limit"),
    },
)
protect(
    Workspace,
    read_only={
        *("database_level", "table", "stop", "stack_floor", "claims", "past_length"),
        *("root_move_count", "tree"),
    },
    # Whoever can read an array can write in it.
    hidden={"layers", "path", "past", "listed_moves", "root_moves", "queue", "kept", "kept_end"},
)


class Halted(Exception):
    """Unwinds a user's kernel that has been told to stop."""


def note_list(work: Workspace, node: Node, count: int) -> None:
    """The nodes of a ply share one list of moves. Note whose it is now, and what it holds."""
    node.listed_count, work.path[node.ply] = count, node.slot
    moves, listed = work.moves[node.ply], work.listed_moves[node.ply]
    for slot in range(count):
        listed[slot] = moves[slot]


def move_at(work: Workspace, node: Node, slot: int) -> int:
    """A move that is to be given to the rules, which believe that it is legal in the node."""
    move: int = work.moves[node.ply, slot]
    if rules.CHECKS_STEPS:
        check_state(node)
        if move != work.listed_moves[node.ply, slot]:
            _check_is_listed(work, node, move)
    return move


def _check_is_listed(work: Workspace, node: Node, move: int) -> None:
    for slot in range(node.listed_count):
        if work.listed_moves[node.ply, slot] == move:
            return
    raise ValueError("work.moves holds a move that was not listed; a kernel may only reorder them")


def seal_of(node: Node) -> int:
    """A checksum that changes with any one word of the state."""
    seal = SPREAD
    for index in range(rules.STATE_WORDS):
        seal = exact_word((seal ^ state_word(node.state, index)) * SPREAD)
    return seal


def check_state(node: Node) -> None:
    """The rules believe that a state is valid, and that its moves were listed from it."""
    if node.state_seal and node.state_seal != seal_of(node):
        raise ValueError("a node's state was changed; change a copy of it, or call make_child")


def check_slot(work: Workspace, node: Node, slot: int) -> None:
    if not 0 <= slot < node.listed_count:
        raise IndexError("make_child takes a slot from 0 to one less than list_moves returned")
    if work.path[node.ply] != node.slot:
        raise IndexError("a sibling's moves have taken the place of the node's; list them again")
    if rules.IS_ESTIMATING and node.ply > MAX_DEPTH:
        raise RecursionError("a depth-limited search is over 250 plies deep; does depth go down?")


def check_best(work: Workspace, node: Node, child: Node) -> None:
    is_child = child.ply == node.ply + 1 and child.slot < node.listed_count
    if not is_child or work.path[node.ply] != node.slot:
        raise ValueError("note_best takes a node, and then one of its children")


def check_entry(node: Node, depth: int, value: int) -> None:
    check_state(node)
    if not node.is_probed:
        raise ValueError("a node must be probed before it is stored")
    if rules.IS_ESTIMATING and not 0 <= depth <= MAX_DEPTH:
        raise ValueError("store takes a depth from 0 to 250")
    if not -INFINITY <= value <= INFINITY or value != int(value):
        raise ValueError("store takes a whole number from -INFINITY to INFINITY")


def check_table_move(node: Node) -> None:
    """A number that overflowed its bits could pass for a true proof's."""
    if node.table_move < 0:
        raise ValueError("a node's table_move is a slot, and cannot be negative")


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
