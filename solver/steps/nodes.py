"""Making nodes, listing their moves, and valuing leaves."""

from games.game import FIRST, WIN, State
from solver.jit.intrinsics import copy_state
from solver.steps import rules
from solver.steps.halts import BAD_SCORE, TOO_MANY_MOVES
from solver.steps.values import CERTAIN, sign
from solver.steps.workspace import Node, Workspace


def make_root(work: Workspace, state: State) -> Node:
    """Start a search from a copy of ``state``."""
    root = work.tree[0, 0]
    for index in range(state.size):
        root.state.flat[index] = state.flat[index]
    return root


def make_child(work: Workspace, node: Node, slot: int) -> Node:
    """Play the move in ``slot`` of the node's list, on a copy."""
    child = work.tree[node.ply + 1, slot]
    move, mover = work.moves[node.ply, slot], rules.player(node.state)
    copy_state(child.state, node.state, rules.STATE_WORDS)
    rules.play(child.state, move)
    child.sign = 1 if rules.player(child.state) == mover else -1
    child.ply, child.slot = node.ply + 1, slot
    return child


def list_moves(work: Workspace, node: Node) -> int:
    """List the legal moves and return how many."""
    return _checked_count(work, rules.moves(node.state, work.moves[node.ply]))


def list_candidates(work: Workspace, node: Node) -> int:
    """List the moves that might be best and return how many."""
    return _checked_count(work, rules.candidates(node.state, work.moves[node.ply]))


def _checked_count(work: Workspace, count: int) -> int:
    if 0 <= count <= rules.MAX_MOVES:
        return int(count)
    work.halted = TOO_MANY_MOVES
    return 0


def side(node: Node) -> int:
    """1 on the first player's turn and -1 on the second's."""
    return 1 if rules.player(node.state) == FIRST else -1


def final_score(work: Workspace, node: Node) -> int:
    """A finished game's value for the first player."""
    score = int(rules.score(node.state))
    if abs(score) > rules.MAX_SCORE:
        work.halted = BAD_SCORE
    return CERTAIN * sign(score) if rules.IS_ESTIMATING else score


def timed_score(work: Workspace, node: Node) -> int:
    """A finished game's value for the mover, with a sooner win worth more than a later one."""
    score = side(node) * final_score(work, node)
    return sign(score) * int(WIN - node.ply) if rules.IS_WIN_LOSS else score


def guess(node: Node) -> int:
    """The heuristic's value for the mover. It never reaches that of a win or a loss."""
    scaled = CERTAIN * rules.heuristic(node.state)
    if scaled != scaled:  # Not a number.
        return 0
    return round(max(1.0 - CERTAIN, min(scaled, CERTAIN - 1.0)))
