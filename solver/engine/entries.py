"""The compiled entry points. Each starts a search, runs a kernel and reports any fault."""

from games.errors import InputError
from games.game import State
from solver import kernels
from solver.steps import rules
from solver.steps.halts import RUNNING, raise_any_fault
from solver.steps.knowledge import apply_bounds, refuse_crossed_bounds
from solver.steps.nodes import make_root, side
from solver.steps.values import INFINITY, MOST_DEPTH, TO_THE_END, as_fraction, sign
from solver.steps.workspace import Node, Workspace
from solver.table import report_counts


def _start(work: Workspace, state: State) -> Node:
    if state.shape != work.scratch.state.shape:
        raise InputError("the state does not have the shape of this game's positions")
    work.nodes = work.next_poll = 0
    work.halted = RUNNING
    return make_root(work, state)


def finish(work: Workspace, value: int) -> int:
    report_counts(work.table)
    raise_any_fault(work)
    return value


def _checked(depth: int) -> int:
    if not 0 <= depth <= MOST_DEPTH:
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
    return finish(work, value_of(work, _start(work, state)))


def value_of(work: Workspace, node: Node) -> int:
    """A node's exact value for its mover, without a win's distance."""
    widest = int(INFINITY if rules.REPETITION_DRAWS else rules.MAX_SCORE)
    open_root(work, node)
    kernels.narrow(work, node, -widest, widest)
    refuse_crossed_bounds(node)
    return sign(node.lower + node.upper) if rules.IS_WIN_LOSS else int(node.lower)


def open_root(work: Workspace, root: Node) -> None:
    apply_bounds(root)
    work.guess = rules.banked(root.state)
    if rules.DEEPENS:
        work.horizon = 1


# The engine's proofs can be halted and resumed, so they keep their state in the workspace.

OPEN, NARROW, FOLLOW = range(3)


def advance(work: Workspace, task: int, alpha: int, beta: int) -> None:
    """Work on the position in ``work.tree[0, 0]``. One entry point means one compilation.

    ``OPEN`` sets the root's first bounds. ``NARROW`` closes them within ``alpha`` and ``beta``.
    ``FOLLOW`` leaves in ``work.path`` a line of up to ``beta`` moves that keep the value ``alpha``.
    """
    root = work.tree[0, 0]
    work.halted = RUNNING
    if task == OPEN:
        open_root(work, root)
    elif task == NARROW:
        kernels.narrow(work, root, alpha, beta)
        refuse_crossed_bounds(root)
    else:
        _follow(work, root, alpha, beta)
    finish(work, task)


def _follow(work: Workspace, node: Node, value: int, most_moves: int) -> None:
    work.line_length = 0
    while work.line_length < most_moves:
        slot = kernels.achieve(work, node, value)
        if slot < 0:
            return
        work.line_length += 1
        work.path[work.line_length] = slot
        node = work.tree[node.ply + 1, slot]
        value *= node.sign
