"""The searches that recurse over a game tree. The same code serves every game.

Each kernel takes a workspace (``work``) and a ``node`` in it. These are plain functions:
``solver.compile(game)`` binds them to a game's rules and compiles them.

``visit`` counts a node in ``work.nodes``. Once it says to stop, every kernel returns at once
with a value that means nothing, and ``remember`` stores no more.

The file starts with the textbook searches, each of which keeps the value of the one before and
visits fewer nodes. Then come the two for real use: ``principal_variation`` estimates a value, and
``prove`` proves one. Last is ``prove_within``, for games in which play can wander almost for ever.
"""

from solver.steps.control import ask, claim, unwind, visit
from solver.steps.horizon import keep_hint, recall_hint
from solver.steps.knowledge import (
    apply_bounds,
    consult,
    identify,
    locate,
    look_up,
    place_in_window,
    remember,
    seen_from_parent,
)
from solver.steps.nodes import (
    final_score,
    guess,
    list_candidates,
    list_legal,
    list_moves,
    make_child,
    prefer,
    side,
    surely_goes_on,
    timed_score,
    window,
)
from solver.steps.ordering import (
    enqueue,
    next_child,
    next_question,
    note_refutation,
    queued_child,
    rank_moves,
    reward,
)
from solver.steps.selection import UNDECIDED, extension, is_calm, reduction, verdict
from solver.steps.values import INFINITY, MOST_DEPTH, PROOF, one_less
from solver.steps.workspace import Node, Workspace
from solver.table import NO_HINT


def perft(work: Workspace, node: Node, depth: int) -> int:
    """How many lines of play from here are exactly ``depth`` moves long."""
    if not visit(work, node) or depth == 0:
        return 1
    count = list_legal(work, node)
    if depth == 1:
        return count  # The last moves need only be counted, not played.
    lines = 0
    for slot in range(count):
        lines += perft(work, make_child(work, node, slot), depth - 1)
    return lines


def minimax(work: Workspace, node: Node) -> int:
    """The value for the first player, who maximises it while the second minimises it."""
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return final_score(work, node)

    maximising = side(node) > 0
    best = -INFINITY if maximising else INFINITY
    for slot in range(count):
        value = minimax(work, make_child(work, node, slot))
        best = max(best, value) if maximising else min(best, value)
    return best


def depth_limited_minimax(work: Workspace, node: Node, depth: int) -> int:
    """Minimax that looks ``depth`` moves ahead, and trusts the heuristic beyond that."""
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return final_score(work, node)
    if depth == 0:
        return side(node) * guess(work, node)

    maximising = side(node) > 0
    best = -INFINITY if maximising else INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        value = depth_limited_minimax(work, child, depth - 1)
        if value > best if maximising else value < best:
            best = value
            prefer(work, node, child)
    return best


def negamax(work: Workspace, node: Node, depth: int) -> int:
    """The value for the player to move, so that both players maximise.

    A child's value changes sign only if the turn has passed: a player may move twice.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return guess(work, node)

    best = -INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        value = child.sign * negamax(work, child, one_less(depth))
        if value > best:
            best = value
            prefer(work, node, child)
    return best


def table_minimax(work: Workspace, node: Node, depth: int) -> int:
    """Minimax that searches a position once, however many lines of play lead to it.

    The value is for the player to move.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return guess(work, node)

    identify(work, node)
    look_up(work, node, depth)
    if node.lower == node.upper and node.ply > 0:
        work.table.cutoffs += 1
        return int(node.lower)

    best, nodes_before = -INFINITY, work.nodes
    for slot in range(count):
        child = make_child(work, node, slot)
        value = child.sign * table_minimax(work, child, one_less(depth))
        if value > best:
            best = value
            prefer(work, node, child)
    node.lower = node.upper = best
    remember(work, node, depth, work.nodes - nodes_before)
    return best


def alpha_beta(work: Workspace, node: Node, depth: int, alpha: int, beta: int) -> int:
    """Negamax that skips what cannot matter.

    The mover is already sure of ``alpha`` elsewhere, and the opponent will never allow ``beta``.
    A result between them is the value. One at or below ``alpha`` is an upper bound on the value,
    and one at or above ``beta`` is a lower bound.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return guess(work, node)

    best = -INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        low, high = window(child, alpha, beta)
        value = child.sign * alpha_beta(work, child, one_less(depth), low, high)
        if value > best:
            best, alpha = value, max(alpha, value)
            prefer(work, node, child)
        if alpha >= beta:
            break
    return best


def quiesce(work: Workspace, node: Node, alpha: int, beta: int) -> int:
    """Alpha-beta past the horizon, over noisy moves alone, until a guess can be trusted."""
    if not visit(work, node):
        return 0
    calm = is_calm(node)
    best = guess(work, node) if calm else -INFINITY
    if best >= beta and surely_goes_on(work, node):
        return best
    count = list_moves(work, node)
    if count == 0:
        work.guesses -= calm  # The guess was not needed after all.
        return side(node) * final_score(work, node)
    if best >= beta or node.ply >= MOST_DEPTH:
        return best

    node.hint = NO_HINT
    length = rank_moves(work, node, count, calm)
    for place in range(length):
        child = next_child(work, node, place, length)
        low, high = window(child, max(alpha, best), beta)
        best = max(best, child.sign * quiesce(work, child, low, high))
        if best >= beta:
            break
    return best


def principal_variation(work: Workspace, node: Node, depth: int, alpha: int, beta: int) -> int:
    """Alpha-beta with the table and move ordering, which bets that the first move is the best.

    Every later move gets only a cheap test of that bet, and a full search if the bet is lost.
    The result is bounded as ``alpha_beta``'s is.
    """
    known = verdict(node) if work.is_selective else UNDECIDED
    if depth == 0 and work.is_selective and known == UNDECIDED:
        return quiesce(work, node, alpha, beta)
    if not visit(work, node) or known != UNDECIDED:
        return known
    if depth > 0:
        locate(work, node)  # The entry arrives while the moves are being listed.
    elif surely_goes_on(work, node):
        return guess(work, node)
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return guess(work, node)

    # An entry may answer a test. The best line is always searched, so that it can be reported.
    look_up(work, node, depth)
    if beta - alpha == 1 and node.ply > 0 and not node.lower < beta <= node.upper:
        work.table.cutoffs += 1
        return int(node.lower if node.lower >= beta else node.upper)

    best, nodes_before = -INFINITY, work.nodes
    for place in range(rank_moves(work, node, count, False)):
        child, floor = next_child(work, node, place, count), max(alpha, best)
        full = depth - 1 + extension(work, child, depth, count)
        reach = full - reduction(work, node, child, depth, place)
        ceiling = beta if place == 0 else floor + 1
        while True:  # A move that does well is tried again: first in full, then with more room.
            low, high = window(child, floor, ceiling)
            value = child.sign * principal_variation(work, child, reach, low, high)
            if work.halted or value <= floor or (reach == full and not ceiling <= value < beta):
                break
            reach, ceiling = full, ceiling if reach < full else beta
        if value > floor:
            prefer(work, node, child)
        best = max(best, value)
        if best >= beta or work.halted:
            reward(work, node, child, depth * depth)
            break

    place_in_window(node, best, alpha, beta)
    remember(work, node, depth, work.nodes - nodes_before)
    return best


def mtdf(work: Workspace, root: Node, depth: int) -> int:
    """Find a depth-limited value by tests alone, each at the last answer, from ``work.guess``."""
    lower, upper = -INFINITY, INFINITY
    while lower < upper and not work.halted:
        beta = max(work.guess, lower + 1)
        work.guess = principal_variation(work, root, depth, beta - 1, beta)
        lower, upper = (work.guess, upper) if work.guess >= beta else (lower, work.guess)
    work.line_lengths[0] = min(depth, 1)  # Only a test that succeeds writes the first move.
    return lower


def prove(work: Workspace, node: Node, beta: int) -> int:
    """Is the value at least ``beta``? This is alpha-beta with the narrowest window.

    A result at or above ``beta`` is a lower bound on the value, and one below is an upper bound.
    The node must have been through ``apply_bounds`` and ``locate``.
    """
    # Step 1. The answer may be known already.
    ask(work, node, beta)
    if not visit(work, node):
        return 0
    consult(work, node)
    if not node.lower < beta <= node.upper:
        work.table.cutoffs += 1
        return int(node.lower if node.lower >= beta else node.upper)
    count = list_candidates(work, node)
    if count == 0:
        return timed_score(work, node)

    # Step 2. A child's answer may be known, and one good enough answers the question.
    nodes_before = work.nodes
    best, undecided = expand(work, node, count, beta)

    # Step 3. Search the others, the most promising first. Those that another thread has taken go
    # to the back of the queue, once.
    place, end = 0, undecided
    while place < end and best < beta:
        child = queued_child(work, node, place)
        child_beta = beta if child.sign > 0 else 1 - beta
        effort = work.nodes - nodes_before
        if place < undecided and not claim(work, child, child_beta, effort, end > undecided):
            work.queue[node.ply, end] = work.queue[node.ply, place]
            end += 1
        else:
            best = max(best, child.sign * prove(work, child, child_beta))
            if work.halted:
                return unwind(work, node)
            if best >= beta:
                note_refutation(work, node, child, place)
        place += 1

    # Step 4. Keep the new bound beside the old one on the other side.
    if best >= beta:
        node.lower = best
    else:
        node.upper = best = max(best, node.lower)
    remember(work, node, PROOF, work.nodes - nodes_before + 1)
    return best


def expand(work: Workspace, node: Node, count: int, beta: int) -> tuple[int, int]:
    """Make a node's children, and queue those that only a search can place against ``beta``.

    Returns the best bound among the others, and the length of the queue. If that bound reaches
    ``beta``, ``node.hint`` is the child that does so.
    """
    # Memory is far slower than making a move, so ask for every entry before reading any.
    for slot in range(count):
        child = make_child(work, node, slot)
        apply_bounds(child)
        lower, upper = seen_from_parent(child)
        if lower >= beta:
            node.hint = slot
            return lower, 0
        if upper >= beta:
            locate(work, child)

    best, undecided = -INFINITY, 0
    for slot in range(count):
        child = work.tree[node.ply + 1, slot]
        lower, upper = seen_from_parent(child)
        if upper >= beta:
            consult(work, child)
            lower, upper = seen_from_parent(child)
            if lower >= beta:
                node.hint = slot
                return lower, 0
        if upper < beta:
            best = max(best, upper)
        else:
            enqueue(work, node, child, undecided)
            undecided += 1
    return best, undecided


def narrow(work: Workspace, root: Node, alpha: int, beta: int) -> None:
    """Close ``root.lower`` and ``root.upper`` on the value, with one ``prove`` after another.

    It ends early once the value is known to be at most ``alpha`` or at least ``beta``. The bounds
    hold at every moment, so a halted call can be reported or resumed.
    """
    locate(work, root)
    while max(root.lower, alpha) < min(root.upper, beta):
        question = next_question(max(root.lower, alpha), min(root.upper, beta), work.guess)
        answer = prove(work, root, question)
        if work.halted:
            return
        if answer >= question:
            root.lower = max(root.lower, answer)
        else:
            root.upper = min(root.upper, answer)
        work.guess = answer


def achieve(work: Workspace, node: Node, value: int) -> int:
    """The slot of a candidate move worth at least ``value``, or -1 if there is none."""
    locate(work, node)
    consult(work, node)
    best, undecided = expand(work, node, list_candidates(work, node), value)
    if best >= value:
        return int(node.hint)
    for place in range(undecided):
        child = queued_child(work, node, place)
        answer = child.sign * prove(work, child, value if child.sign > 0 else 1 - value)
        if work.halted:
            break
        if answer >= value:
            return int(child.slot)
    return -1


def prove_within(work: Workspace, node: Node, beta: int, prover: int) -> None:
    """Like ``prove``, but lines end at ``work.horizon``, which counts against the side ``prover``.

    The horizon only ends the search, and is never given a value. So the answer, if there is one,
    is in the node's own bounds, and they are as true as any others.
    """
    if not visit(work, node) or not node.lower < beta <= node.upper or node.ply >= work.horizon:
        return
    count = list_candidates(work, node)
    if count == 0:
        node.lower = node.upper = timed_score(work, node)
        return

    # The prover needs a move that is proven good. The other needs only one not proven bad.
    is_prover, nodes_before = side(node) == prover, work.nodes
    recall_hint(work, node, count, is_prover)
    best, undecided = expand(work, node, count, beta)
    if best >= beta:
        node.lower = best
    for place in range(undecided):
        child = queued_child(work, node, place)
        prove_within(work, child, beta if child.sign > 0 else 1 - beta, prover)
        if work.halted:
            return
        lower, upper = seen_from_parent(child)
        node.lower, best = max(node.lower, lower), max(best, upper)
        if (lower if is_prover else upper) >= beta:
            keep_hint(work, node, child.slot, is_prover)
            break
    if best < beta:
        node.upper = best
    if not node.lower < beta <= node.upper:
        remember(work, node, PROOF, work.nodes - nodes_before + 1)


def deepen(work: Workspace, root: Node, alpha: int, beta: int) -> None:
    """Like ``narrow``, but each player proves all they can before the horizon moves a ply on."""
    locate(work, root)
    consult(work, root)
    while max(root.lower, alpha) < min(root.upper, beta) and not work.halted:
        lower, upper, mover = max(root.lower, alpha), min(root.upper, beta), side(root)
        prove_within(work, root, lower + 1, mover)  # Pessimistic: can the mover be sure of more?
        prove_within(work, root, upper, -mover)  # Optimistic: can the mover be held to less?
        if root.lower <= lower and root.upper >= upper and not work.halted:
            work.horizon += 1


def achieve_within(work: Workspace, node: Node, value: int) -> int:
    """Like ``achieve``, for a node known to be worth ``value``. Proving it again names a move."""
    locate(work, node)
    node.lower, node.hint, work.horizon = value - 1, -1, node.ply
    while node.lower < value <= node.upper and not work.halted:
        work.horizon += 1
        prove_within(work, node, value, side(node))
    slot, node.lower = int(node.hint) if node.lower >= value else -1, value
    return slot
