"""Visiting nodes, listing their moves, making their children, and valuing leaves."""

from typing import TypeVar

from games.base.contract import FIRST, WIN
from games.base.errors import InputError, LimitError, RulesError
from solver.core import rules
from solver.core.misuse import (
    Halted,
    check_best,
    check_slot,
    check_state,
    move_at,
    note_list,
    seal_of,
)
from solver.core.parallel import halt_if_overtaken
from solver.core.repetition import drop_repeating, is_drawn
from solver.core.table import report_counts
from solver.core.values import CERTAIN, INFINITY, MAX_DEPTH, from_fraction, sign
from solver.core.workspace import (
    BAD_SCORE,
    NO_HEURISTIC,
    OUT_OF_NODES,
    STOPPED,
    TOO_DEEP,
    TOO_LONG,
    TOO_MANY_MOVES,
    Node,
    Workspace,
)
from solver.jit.intrinsics import load_word

Result = TypeVar("Result")

NODES_A_POLL = 256


def visit(work: Workspace, node: Node) -> bool:
    """Count a node, and now and then look for a reason to halt. Returns whether to go on."""
    node.nodes_before = work.nodes
    work.nodes += 1
    if rules.IS_ESTIMATING:
        work.line_lengths[node.ply] = 0
    if node.ply > rules.MAX_PLIES:
        work.halted = TOO_DEEP
    elif work.nodes >= work.next_poll and not work.halted:
        work.next_poll = work.nodes + (1 if rules.RUNS_AS_PYTHON else NODES_A_POLL)
        if load_word(work.stop):
            work.halted = STOPPED
        elif work.nodes >= work.node_limit:
            work.halted = OUT_OF_NODES
        elif work.claims:
            halt_if_overtaken(work, node.ply)
    return not work.halted


def finish(work: Workspace, result: Result) -> Result:
    """End a call from Python: add up the table's counts, and raise if a fault halted the search."""
    report_counts(work.table)
    if work.halted == TOO_DEEP:
        raise LimitError(TOO_LONG)
    if work.halted == TOO_MANY_MOVES:
        raise RulesError("the game's moves returned a count that is not from 0 to max_moves")
    if work.halted == BAD_SCORE:
        raise RulesError("the game's score went beyond its max_score, which is 1 unless it is set")
    if work.halted == NO_HEURISTIC:
        raise InputError("this search came to a horizon and evaluated, so it needs a depth")
    return result


# Moves. Each list goes in ``work.moves[node.ply]``, and a move's place there is its *slot*.


def list_legal(work: Workspace, node: Node) -> int:
    """List the legal moves, whatever a draw rule says, and return how many."""
    return _listed(work, node, _legal(work, node))


def list_moves(work: Workspace, node: Node) -> int:
    """List the legal moves and return how many, or 0 if the game is over."""
    return _unless_drawn(work, node, _legal(work, node))


def list_candidates(work: Workspace, node: Node) -> int:
    """Like ``list_moves``, but only those that might be best."""
    if rules.CHECKS_STEPS:
        check_state(node)
    out = work.moves[node.ply]
    if rules.LEARNS_ORDER and node.kept_count:
        work.path[node.ply] = node.slot
        for slot in range(node.kept_count):
            out[slot] = work.kept[node.kept_start + slot]
        return _listed(work, node, node.kept_count)
    if rules.HAS_CANDIDATES:
        count = rules.candidates(node.state, out)
    else:
        count = rules.moves(node.state, out)
    return _unless_drawn(work, node, _allowed(work, node, count))


def is_over(work: Workspace, node: Node) -> bool:
    """Whether ``list_candidates`` would find none. The node is left with no list."""
    if not rules.HAS_SOME_MOVES or rules.CHECKS_STEPS:
        return list_candidates(work, node) == 0
    count = _allowed(work, node, rules.some_moves(node.state, work.moves[node.ply]))
    return _unless_drawn(work, node, count) == 0


def list_root_moves(work: Workspace, root: Node) -> int:
    """Replace the root's list by the moves that the search is confined to."""
    for slot in range(work.root_move_count):
        work.moves[0, slot] = work.root_moves[slot]
    return _listed(work, root, work.root_move_count)


def keep_list(work: Workspace, node: Node, count: int) -> None:
    """Save a node's move list, if there is room, before a sibling's list overwrites it."""
    start = work.kept_end[node.ply]
    if start + count <= len(work.kept):
        node.kept_start, node.kept_count, work.kept_end[node.ply] = start, count, start + count
        for slot in range(count):
            work.kept[start + slot] = work.moves[node.ply, slot]


def surely_goes_on(work: Workspace, node: Node) -> bool:
    """Whether it is plain, without listing the moves, that the game is not over."""
    if rules.CHECKS_STEPS:
        check_state(node)
    if rules.REPETITION_IS_FORBIDDEN:
        return False
    return rules.has_move(node.state) and not is_drawn(work, node)


def _legal(work: Workspace, node: Node) -> int:
    if rules.CHECKS_STEPS:
        check_state(node)
    return _allowed(work, node, rules.moves(node.state, work.moves[node.ply]))


def _allowed(work: Workspace, node: Node, count: int) -> int:
    if not 0 <= count <= rules.MAX_MOVES:
        work.halted = TOO_MANY_MOVES
        return 0
    if node.ply == 0:  # Every other node has its player from ``make_child``.
        node.player = rules.player(node.state)
    if rules.REPETITION_DRAWS or rules.REPETITION_IS_FORBIDDEN:
        work.path[node.ply] = node.slot
    return drop_repeating(work, node, count) if rules.REPETITION_IS_FORBIDDEN else int(count)


def _unless_drawn(work: Workspace, node: Node, count: int) -> int:
    node.is_drawn = count > 0 and is_drawn(work, node)
    return _listed(work, node, 0 if node.is_drawn else count)


def _listed(work: Workspace, node: Node, count: int) -> int:
    if rules.CHECKS_STEPS:
        note_list(work, node, count)
    return count


# Children.


def make_child(work: Workspace, node: Node, slot: int) -> Node:
    """Play the move in ``slot`` on a copy of the position. This is copy-make: nothing is undone."""
    if rules.CHECKS_STEPS:
        _stop_if_halted(work, node)
        check_slot(work, node, slot)
    child = work.tree[node.ply + 1, slot]
    rules.successor(node.state, move_at(work, node, slot), child.state)
    child.player = rules.player(child.state)
    child.sign = 1 if child.player == node.player else -1
    if rules.LEARNS_ORDER:
        child.kept_count = 0
    if rules.CHECKS_STEPS:
        child.listed_count = child.is_probed = child.is_drawn = 0
        child.state_seal = seal_of(child) if node.state_seal else 0
    child.ply, child.slot = node.ply + 1, slot
    return child


def _stop_if_halted(work: Workspace, node: Node) -> None:
    """Stop a user's kernel at its next move, since it may ignore what ``visit`` returns."""
    if load_word(work.stop):
        work.halted = STOPPED
    elif node.ply > rules.MAX_PLIES:
        work.halted = TOO_DEEP
    if work.halted:
        finish(work, None)
        raise Halted


def window(child: Node, alpha: int, beta: int) -> tuple[int, int]:
    """The parent's window as the child's mover sees it: the same, or negated and swapped."""
    return (alpha, beta) if child.sign > 0 else (-beta, -alpha)


def child_depth(work: Workspace, child: Node, depth: int) -> int:
    """The depth left for a child: one less, unless the search is to the end or counts turns."""
    if not rules.IS_ESTIMATING:
        return depth
    is_free = work.counts_turns and child.sign > 0 and child.ply + depth <= MAX_DEPTH
    return depth if is_free else depth - 1


def note_best(work: Workspace, node: Node, child: Node) -> None:
    """Note a child as the node's best so far. A depth-limited search keeps the whole line."""
    if rules.CHECKS_STEPS:
        check_best(work, node, child)
    node.table_move = child.slot
    if rules.IS_ESTIMATING:
        length = work.line_lengths[node.ply] = work.line_lengths[child.ply] + 1
        work.lines[node.ply, 0] = move_at(work, node, child.slot)
        for index in range(1, length):
            work.lines[node.ply, index] = work.lines[child.ply, index - 1]


# Chance. Values at its nodes are the first player's.


def is_chance(node: Node) -> bool:
    """Whether chance is to move, so that the node's moves are its outcomes."""
    return rules.HAS_CHANCE and rules.is_chance(node.state)


def weight(work: Workspace, node: Node, slot: int) -> int:
    """How likely the outcome in ``slot`` is beside the node's others. It is at least 1."""
    if rules.CHECKS_STEPS:
        check_slot(work, node, slot)
    return rules.weight(node.state, move_at(work, node, slot))


def total_weight(work: Workspace, node: Node, count: int) -> int:
    total = 0
    for slot in range(count):
        total += weight(work, node, slot)
    return total


def outcome_window(low_sum: int, high_sum: int, own: int, rest: int) -> tuple[int, int]:
    """The window for an outcome of weight ``own``, with a weight of ``rest`` still to come.

    The node fails low if these outcomes add at most ``low_sum`` to its weighted sum, and high if
    they add at least ``high_sum``. ``star1`` in ``kernels.py`` derives the window from that.
    """
    low = (low_sum - rest * CERTAIN) // own  # Rounded down.
    high = -(-(high_sum + rest * CERTAIN) // own)  # Rounded up.
    return low if low >= -CERTAIN else -INFINITY, high if high <= CERTAIN else INFINITY


# Leaves. ``values.py`` gives the scale.


def side(node: Node) -> int:
    """1 on the first player's turn and -1 on the second's."""
    return 1 if rules.player(node.state) == FIRST else -1


def final_score(work: Workspace, node: Node) -> int:
    """A finished game's value for the first player, after ``list_moves`` has found no move."""
    if rules.CHECKS_STEPS:
        check_state(node)
    if rules.IS_ESTIMATING and rules.HEURISTIC_VALUES_ENDS:
        return side(node) * _estimate(work, node)
    score = 0 if node.is_drawn else int(rules.score(node.state))
    if abs(score) > rules.MAX_SCORE:
        work.halted = BAD_SCORE
    # A mean weighs how much is won, so scale the score and ignore the distance.
    if rules.IS_ESTIMATING and rules.HAS_CHANCE:
        return round(CERTAIN * score / rules.MAX_SCORE)
    return sign(score) * int(WIN - node.ply) if rules.IS_ESTIMATING else score


def score_with_distance(work: Workspace, node: Node) -> int:
    """A finished game's value for the mover, with mate-distance scoring in a win/loss game."""
    score = (1 - 2 * node.player) * final_score(work, node)
    return sign(score) * int(WIN - node.ply) if rules.IS_WIN_LOSS else score


def evaluate(work: Workspace, node: Node) -> int:
    """The heuristic's value for the mover. It never reaches that of a win or a loss."""
    if rules.CHECKS_STEPS:
        check_state(node)
    if not rules.IS_ESTIMATING:
        work.halted = NO_HEURISTIC
    return _estimate(work, node)


def _estimate(work: Workspace, node: Node) -> int:
    work.evaluations += 1
    estimate = rules.heuristic(node.state)
    return from_fraction(estimate) if estimate == estimate else 0  # It may be "not a number".
