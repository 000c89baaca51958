"""The entry points behind ``solver.compile``. Each runs a kernel from ``work.tree[0, 0]``."""

from solver import kernels
from solver.core.nodes import finish, side
from solver.core.values import INFINITY, TO_THE_END, as_fraction
from solver.core.workspace import RUNNING, Node, Workspace


def _start(work: Workspace) -> Node:
    work.nodes = work.next_poll = 0
    work.halted = RUNNING
    return work.tree[0, 0]


def perft(work: Workspace, depth: int) -> int:
    """How many lines of play are exactly ``depth`` moves long."""
    return finish(work, kernels.perft(work, _start(work), depth))


def minimax(work: Workspace) -> int:
    """The exact value for the first player, from the whole tree."""
    return finish(work, kernels.minimax(work, _start(work)))


def depth_limited_minimax(work: Workspace, depth: int) -> float:
    """The first player's value, from -1 to 1, looking ``depth`` moves ahead."""
    return as_fraction(finish(work, kernels.depth_limited_minimax(work, _start(work), depth)))


def negamax(work: Workspace) -> int:
    """The exact value for the player to move, from the whole tree."""
    return finish(work, kernels.negamax(work, _start(work), int(TO_THE_END)))


def table_minimax(work: Workspace) -> int:
    """The exact value for the first player, searching each position once."""
    root = _start(work)
    return finish(work, side(root) * kernels.table_minimax(work, root, int(TO_THE_END)))


def alpha_beta(work: Workspace) -> int:
    """The exact value for the player to move, with pruning but no table or ordering."""
    root, widest = _start(work), int(INFINITY)
    return finish(work, kernels.alpha_beta(work, root, int(TO_THE_END), -widest, widest))


def solve(work: Workspace) -> int:
    """The exact value for the player to move, by the production search."""
    return finish(work, kernels.solve(work, _start(work)))
