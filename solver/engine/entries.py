"""The entry points behind ``solver.compile``. Each takes a state, and runs a kernel from it."""

from games.base.contract import State
from games.base.errors import InputError
from solver import kernels
from solver.core.nodes import finish, side
from solver.core.values import INFINITY, MAX_DEPTH, TO_THE_END, as_fraction
from solver.core.workspace import RUNNING, Node, Workspace


def _start(work: Workspace, state: State) -> Node:
    if state.shape != work.scratch.state.shape:
        raise InputError("the state does not have the shape of this game's positions")
    work.nodes = work.next_poll = 0
    work.halted = RUNNING
    root = work.tree[0, 0]
    for index in range(state.size):
        root.state.flat[index] = state.flat[index]
    return root


def _checked(depth: int) -> int:
    if not 0 <= depth <= MAX_DEPTH:
        raise InputError("depth must be a whole number from 0 to 250")
    return depth


def perft(work: Workspace, state: State, depth: int) -> int:
    """How many lines of play are exactly ``depth`` moves long."""
    return finish(work, kernels.perft(work, _start(work, state), _checked(depth)))


def minimax(work: Workspace, state: State) -> int:
    """The exact value for the first player, from the whole tree."""
    return finish(work, kernels.minimax(work, _start(work, state)))


def depth_limited_minimax(work: Workspace, state: State, depth: int) -> float:
    """The first player's value, from -1 to 1, looking ``depth`` moves ahead."""
    root = _start(work, state)
    return as_fraction(finish(work, kernels.depth_limited_minimax(work, root, _checked(depth))))


def negamax(work: Workspace, state: State) -> int:
    """The exact value for the player to move, from the whole tree."""
    return finish(work, kernels.negamax(work, _start(work, state), int(TO_THE_END)))


def table_minimax(work: Workspace, state: State) -> int:
    """The exact value for the first player, searching each position once."""
    root = _start(work, state)
    return finish(work, side(root) * kernels.table_minimax(work, root, int(TO_THE_END)))


def alpha_beta(work: Workspace, state: State) -> int:
    """The exact value for the player to move, with pruning but no table or ordering."""
    root, widest = _start(work, state), int(INFINITY)
    return finish(work, kernels.alpha_beta(work, root, int(TO_THE_END), -widest, widest))


def solve(work: Workspace, state: State) -> int:
    """The exact value for the player to move, by the production search."""
    return finish(work, kernels.solve(work, _start(work, state)))
