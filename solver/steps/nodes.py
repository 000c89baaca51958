"""Making nodes, listing their moves, and valuing leaves."""

from games.game import FIRST, WIN, State
from solver.steps import rules
from solver.steps.halts import BAD_SCORE, TOO_MANY_MOVES
from solver.steps.history import drop_repeating, is_drawn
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
    rules.successor(node.state, move, child.state)
    child.sign = 1 if rules.player(child.state) == mover else -1
    child.ply, child.slot = node.ply + 1, slot
    return child


def list_legal(work: Workspace, node: Node) -> int:
    """List the legal moves, whatever a draw rule says, and return how many."""
    return _allowed(work, node, rules.moves(node.state, work.moves[node.ply]))


def list_moves(work: Workspace, node: Node) -> int:
    """List the legal moves and return how many, or 0 if the game is over."""
    return _unless_drawn(work, node, list_legal(work, node))


def list_candidates(work: Workspace, node: Node) -> int:
    """Like ``list_moves``, but only those that might be best."""
    count = _allowed(work, node, rules.candidates(node.state, work.moves[node.ply]))
    return _unless_drawn(work, node, count)


def surely_goes_on(work: Workspace, node: Node) -> bool:
    """Whether it is plain, without listing the moves, that the game is not over."""
    if rules.REPETITION_IS_FORBIDDEN:
        return False
    return rules.has_move(node.state) and not is_drawn(work, node)


def _allowed(work: Workspace, node: Node, count: int) -> int:
    if not 0 <= count <= rules.MAX_MOVES:
        work.halted = TOO_MANY_MOVES
        return 0
    if rules.REPETITION_DRAWS or rules.REPETITION_IS_FORBIDDEN:
        work.path[node.ply] = node.slot
    return drop_repeating(work, node, count) if rules.REPETITION_IS_FORBIDDEN else int(count)


def _unless_drawn(work: Workspace, node: Node, count: int) -> int:
    node.is_drawn = count > 0 and is_drawn(work, node)
    return 0 if node.is_drawn else count


def window(child: Node, alpha: int, beta: int) -> tuple[int, int]:
    """The parent's window as the child's mover sees it: the same, or turned over."""
    return (alpha, beta) if child.sign > 0 else (-beta, -alpha)


def side(node: Node) -> int:
    """1 on the first player's turn and -1 on the second's."""
    return 1 if rules.player(node.state) == FIRST else -1


def final_score(work: Workspace, node: Node) -> int:
    """A finished game's value for the first player."""
    score = 0 if node.is_drawn else int(rules.score(node.state))
    if abs(score) > rules.MAX_SCORE:
        work.halted = BAD_SCORE
    return sign(score) * int(WIN - node.ply) if rules.IS_ESTIMATING else score


def timed_score(work: Workspace, node: Node) -> int:
    """A finished game's value for the mover, with a sooner win worth more than a later one."""
    score = side(node) * final_score(work, node)
    return sign(score) * int(WIN - node.ply) if rules.IS_WIN_LOSS else score


def guess(work: Workspace, node: Node) -> int:
    """The heuristic's value for the mover. It never reaches that of a win or a loss."""
    work.guesses += 1
    scaled = CERTAIN * rules.heuristic(node.state)
    if scaled != scaled:  # Not a number.
        return 0
    return round(max(1.0 - CERTAIN, min(scaled, CERTAIN - 1.0)))


def prefer(work: Workspace, node: Node, child: Node) -> None:
    """Note a child as the node's best so far. A depth-limited search keeps the whole line."""
    node.hint = child.slot
    if rules.IS_ESTIMATING:
        length = work.line_lengths[node.ply] = work.line_lengths[child.ply] + 1
        work.lines[node.ply, 0] = work.moves[node.ply, child.slot]
        for index in range(1, length):
            work.lines[node.ply, index] = work.lines[child.ply, index - 1]
