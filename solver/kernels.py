"""Every search that recurses over a game tree. The same code serves every game.

Read from the top. ``docs/internals/algorithms.md`` tells the same story with measured node counts,
and has a glossary.

1. The textbook searches. After ``perft``, which only counts, come ``minimax`` and ``negamax``;
   then a transposition table, alpha-beta pruning, and both together. All find the same value.
   Pruning and the table each save nodes, and which saves more depends on the game.
2. Estimating a value, for ``solver.search``: ``principal_variation_search``, with ``quiesce`` at
   its horizon. Iterative deepening calls it at depth 1, 2, 3 and so on. That loop needs a clock,
   so it is ordinary Python: ``IterativeDeepening`` in ``engine/search.py``.
3. Proving a value, for ``solver.solve``: ``mtd`` closes in on it with one ``null_window`` search
   after another.
4. Proving a value where play can wander almost for ever: the same, with a horizon.
5. Games with chance: the textbook's ``expectiminimax``, and ``star1`` for ``solver.search``. Their
   play can cycle, so ``solver.solve`` does not recurse there: see ``graph/expectation.py``.

These are plain functions, which ``solver.compile(game)`` binds to a game's rules and compiles. Each
takes a thread's workspace, ``work``, and a ``node`` in it. The small steps that they are made of
are in ``core/``. Part 1 needs only those in ``solver.steps``: copy a kernel, change it, and give it
to ``solver.compile(game).bind``.

Unless it says otherwise, a kernel returns the value for the player to move, on the scale in
``core/values.py``. In a game played for a *margin* that is the final score. In a win/loss game a
proof's win is ``WIN`` less its distance in plies, so that a sooner win is worth more.

``visit`` counts a node and says when to halt. While ``work.halted`` is set, every kernel returns at
once with a value that means nothing, and ``store`` stores nothing. Only ``unwind`` ends a halt.

Costs are for a tree with b moves in each position and d plies, whose lines meet in n positions.
"""

from solver.core import learning, rules
from solver.core.misuse import explain_binding
from solver.core.nodes import (
    child_depth,
    evaluate,
    final_score,
    is_chance,
    list_candidates,
    list_legal,
    list_moves,
    list_root_moves,
    make_child,
    note_best,
    outcome_window,
    score_with_distance,
    side,
    surely_goes_on,
    total_weight,
    visit,
    weight,
    window,
)
from solver.core.ordering import (
    enqueue,
    is_learnt,
    next_slot,
    note_cutoff,
    note_refutation,
    queued_child,
    rank_moves,
    recall_refutation,
    share_refutation,
)
from solver.core.parallel import claim_next_child, unwind
from solver.core.probing import (
    apply_bounds,
    bounds_for_parent,
    open_root,
    prefetch_bucket,
    prefetch_entry,
    probe,
    probe_at_depth,
    probe_proof,
    refuse_crossed_bounds,
    store,
    store_bounds,
)
from solver.core.selectivity import (
    UNDECIDED,
    extension,
    late_move_reduction,
    may_stand_pat,
    recognise,
)
from solver.core.table import NO_MOVE
from solver.core.values import (
    CERTAIN,
    INFINITY,
    MAX_DEPTH,
    PROOF,
    FirstPlayerValue,
    next_beta,
    sign,
)
from solver.core.workspace import Node, Workspace

# 1. The textbook searches.


def perft(work: Workspace, node: Node, depth: int) -> int:
    """How many lines of play are exactly ``depth`` moves long. It tests a move generator.

    Cost: b^(d-1) nodes, since the last moves are counted without being played.
    """
    if not visit(work, node) or depth == 0:
        return 1
    count = list_legal(work, node)
    if depth == 1:
        return count
    lines = 0
    for slot in range(count):
        lines += perft(work, make_child(work, node, slot), depth - 1)
    return lines


def minimax(work: Workspace, node: Node) -> FirstPlayerValue:
    """The value for the first player, who maximises it while the second minimises it.

    Cost: the whole tree, b^d nodes.
    """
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


def depth_limited_minimax(work: Workspace, node: Node, depth: int) -> FirstPlayerValue:
    """The first player's value ``depth`` moves ahead. At that horizon the heuristic stands in.

    Cost: b^depth nodes.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return final_score(work, node)
    if depth == 0:
        return side(node) * evaluate(work, node)

    maximising = side(node) > 0
    best = -INFINITY if maximising else INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        value = depth_limited_minimax(work, child, child_depth(work, child, depth))
        if value > best if maximising else value < best:
            best = value
            note_best(work, node, child)
    return best


def negamax(work: Workspace, node: Node, depth: int) -> int:
    """Minimax in which both players maximise, each the value for themselves.

    The textbook negates every child's value. Here a player may move twice, so ``child.sign`` is -1
    only if the turn has passed. A ``depth`` of ``TO_THE_END`` sets no horizon.

    Cost: the same nodes as minimax.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return evaluate(work, node)

    best = -INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        value = child.sign * negamax(work, child, child_depth(work, child, depth))
        if value > best:
            best = value
            note_best(work, node, child)
    return best


def table_minimax(work: Workspace, node: Node, depth: int) -> int:
    """Negamax with a transposition table: a position that is reached again is not searched again.

    An entry serves only the same remaining depth, and under a repetition rule the same path.

    Cost: b * n nodes to the end of the game, if the table has room for all n positions.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return evaluate(work, node)
    if probe(work, node, depth):
        return node.lower

    best = -INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        value = child.sign * table_minimax(work, child, child_depth(work, child, depth))
        if value > best:
            best = value
            note_best(work, node, child)
    store(work, node, depth, best)
    return best


def alpha_beta(work: Workspace, node: Node, depth: int, alpha: int, beta: int) -> int:
    """Negamax that prunes the moves that cannot change the root's value.

    The mover is already sure of ``alpha`` elsewhere, and the opponent will never allow ``beta``.
    The search is fail-soft. A result inside that window is the value; one at or below ``alpha`` is
    an upper bound on it (it fails low); one at or above ``beta`` is a lower bound (it fails high).

    Cost: b^(d/2) nodes if the best move always comes first, and b^d if it always comes last.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return evaluate(work, node)

    best = -INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        low, high = window(child, max(alpha, best), beta)
        left = child_depth(work, child, depth)
        value = child.sign * alpha_beta(work, child, left, low, high)
        if value > best:
            best = value
            note_best(work, node, child)
        if best >= beta:  # A beta cutoff: the opponent will avoid this position.
            break
    return best


def table_alpha_beta(work: Workspace, node: Node, depth: int, alpha: int, beta: int) -> int:
    """Alpha-beta with a transposition table. The result means what ``alpha_beta``'s does.

    Pruning often leaves only a bound on a value, so an entry holds a lower and an upper bound. It
    settles a later search if ``lower >= beta``, if ``upper <= alpha``, or if the two meet.

    Cost: seldom more than the cheaper of ``alpha_beta`` and ``table_minimax``. A position may be
    searched again under another window.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return evaluate(work, node)
    if probe(work, node, depth, alpha, beta):
        return node.lower if node.lower >= beta else node.upper

    best = -INFINITY
    for slot in range(count):
        child = make_child(work, node, slot)
        low, high = window(child, max(alpha, best), beta)
        left = child_depth(work, child, depth)
        value = child.sign * table_alpha_beta(work, child, left, low, high)
        if value > best:
            best = value
            note_best(work, node, child)
        if best >= beta:
            break
    store(work, node, depth, best, alpha, beta)
    return best


# 2. Estimating a value.


def quiesce(work: Workspace, node: Node, alpha: int, beta: int) -> int:
    """Quiescence search: alpha-beta past the horizon over noisy moves, such as captures, alone.

    It ends in quiet positions, where the heuristic can be trusted. The result means what
    ``alpha_beta``'s does.

    Cost: one node in a quiet position.
    """
    if not visit(work, node):
        return 0

    # Step 1. Stand pat: the mover need not make a noisy move, unless in something like check.
    is_free = may_stand_pat(node)
    best = evaluate(work, node) if is_free else -INFINITY
    if best >= beta and surely_goes_on(work, node):
        return best
    count = list_moves(work, node)
    if count == 0:
        work.evaluations -= is_free  # The value does not rest on the heuristic after all.
        return side(node) * final_score(work, node)
    if best >= beta or node.ply >= MAX_DEPTH:
        return best

    # Step 2. Search the noisy moves, or every move if the mover may not stand pat.
    node.table_move = NO_MOVE
    length = rank_moves(work, node, count, is_free)
    for place in range(length):
        child = make_child(work, node, next_slot(work, node, place, length))
        low, high = window(child, max(alpha, best), beta)
        best = max(best, child.sign * quiesce(work, child, low, high))
        if best >= beta:
            break
    return best


def principal_variation_search(
    work: Workspace, node: Node, depth: int, alpha: int, beta: int
) -> int:
    """Alpha-beta with the table and move ordering, which bets that the first move is the best.

    Each later move gets a null window, which only tests that bet and prunes the most. The result
    means what ``alpha_beta``'s does. If ``work.is_selective``, lines are extended and reduced.

    Cost: close to b^(d/2) nodes, once shallower searches have taught it the move order.
    """
    # Step 1. Leaves: a result that the game's bounds recognise, the horizon, or the game's end.
    known = recognise(node) if work.is_selective else UNDECIDED
    if depth == 0 and work.is_selective and known == UNDECIDED:
        return quiesce(work, node, alpha, beta)
    if not visit(work, node) or known != UNDECIDED:
        return known
    if depth > 0:
        prefetch_bucket(work, node)  # It arrives while the moves are being listed.
    elif surely_goes_on(work, node):
        return evaluate(work, node)
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return evaluate(work, node)

    # Step 2. Table cutoff, only under a null window, so that the best line is never cut short.
    probe_at_depth(work, node, depth)
    if beta - alpha == 1 and node.ply > 0 and not node.lower < beta <= node.upper:
        work.table.cutoffs += 1
        return node.lower if node.lower >= beta else node.upper

    # Step 3. Move ordering: the table move, the game's priority, then killer and history moves.
    if node.ply == 0 and work.root_move_count:
        count = list_root_moves(work, node)
    best = -INFINITY
    for place in range(rank_moves(work, node, count, False)):
        child = make_child(work, node, next_slot(work, node, place, count))
        floor = max(alpha, best)
        full = child_depth(work, child, depth) + extension(work, child, depth, count)
        reduced = full - late_move_reduction(work, node, child, depth, place)

        # Step 4. The first move gets the whole window. Any other gets a null one, perhaps reduced.
        low, high = window(child, floor, beta if place == 0 else floor + 1)
        value = child.sign * principal_variation_search(work, child, reduced, low, high)

        # Step 5. A reduced move that fails high must do so again at full depth.
        if value > floor and reduced < full:
            value = child.sign * principal_variation_search(work, child, full, low, high)

        # Step 6. The bet is lost. Re-search with the whole window, to learn by how much.
        if place > 0 and floor < value < beta:
            low, high = window(child, floor, beta)
            value = child.sign * principal_variation_search(work, child, full, low, high)

        if value > floor:
            note_best(work, node, child)
        best = max(best, value)
        if best >= beta or work.halted:
            note_cutoff(work, node, child, depth)
            break

    # Step 7. Store the result, as a value or as a bound.
    store(work, node, depth, best, alpha, beta)
    return best


def mtdf(work: Workspace, root: Node, depth: int) -> int:
    """MTD(f): a depth-limited value by null windows alone, each set at the last one's result.

    It starts from ``work.first_guess``, and leaves the value there for the next depth.

    Cost: a search for each window, but the table makes all after the first cheap.
    """
    lower, upper, value = -INFINITY, INFINITY, work.first_guess
    while lower < upper and not work.halted:
        beta = max(value, lower + 1)
        value = principal_variation_search(work, root, depth, beta - 1, beta)
        lower, upper = (value, upper) if value >= beta else (lower, value)
    work.first_guess = value
    work.line_lengths[0] = min(depth, 1)  # Failing high names the best move, but not the reply.
    return lower


# 3. Proving a value.


def null_window(work: Workspace, node: Node, beta: int) -> int:
    """Is the value at least ``beta``? Fail-soft alpha-beta to the end, with ``alpha = beta - 1``.

    This is the production search. A result at or above ``beta`` is a lower bound on the value, and
    one below it is an upper bound. The node must have had ``apply_bounds`` and ``prefetch_entry``.

    Cost: with a perfect move order, one move at each of the winner's turns and every move at the
    loser's, less transpositions.
    """
    if not visit(work, node):
        return 0

    # Step 1. Probe the endgame database or the table. Bounds on one side of beta settle the node.
    probe_proof(work, node)
    if not node.lower < beta <= node.upper:
        work.table.cutoffs += 1
        return node.lower if node.lower >= beta else node.upper

    # Step 2. List the moves. With none, the game is over.
    count = list_candidates(work, node)
    if count == 0:
        return score_with_distance(work, node)

    # Step 3. Enhanced transposition cutoffs, and move ordering for the children that are left.
    best, undecided = enhanced_transposition_cutoffs(work, node, count, beta)

    # Step 4. Search those until one fails high. Threads take different ones: see ``parallel.py``.
    for place in range(undecided):
        child = claim_next_child(work, node, beta, place, undecided)
        child_beta = beta if child.sign > 0 else 1 - beta  # (beta - 1, beta), negated.
        best = max(best, child.sign * null_window(work, child, child_beta))
        if work.halted:
            return unwind(work, node)
        if best >= beta:
            note_refutation(work, node, child, place)
            if rules.LEARNS_ORDER and is_learnt(work, node):
                learning.learn(work, node, child, place)
            break

    # Step 5. Store the new bound, beside the old one on the other side.
    if best >= beta:
        node.lower = best
    else:
        node.upper = best = max(best, node.lower)  # The two must not cross.
    store_bounds(work, node, PROOF)
    return best


def enhanced_transposition_cutoffs(
    work: Workspace, node: Node, count: int, beta: int
) -> tuple[int, int]:
    """Make and probe all of a node's children before searching any: one may settle it at once.

    If a child is known to reach ``beta``, it becomes ``node.table_move``, and the result is its
    bound and 0. Otherwise those that might reach it are queued, the most promising first, and the
    result is the best upper bound among the rest and the length of the queue.

    Cost: a move and a probe for each child. Where the order is learnt, ``learning.py`` may also
    list some of the children's moves.
    """
    if rules.LEARNS_ORDER and learning.is_last_ply(node, beta):
        return learning.settle_last_ply(work, node, count, beta), 0

    # Memory is far slower than making a move, so ask for every entry before reading any.
    best, undecided, awaited = -INFINITY, 0, 0
    for slot in range(count):
        child = make_child(work, node, slot)
        apply_bounds(child)
        lower, upper = bounds_for_parent(child)
        if lower >= beta:
            node.table_move = slot
            return lower, 0
        if upper < beta:
            best = max(best, upper)
        elif prefetch_entry(work, child):
            work.awaited[awaited] = slot
            awaited += 1
        else:
            enqueue(work, node, child, undecided)
            undecided += 1

    for place in range(awaited):
        child = work.tree[node.ply + 1, work.awaited[place]]
        probe_proof(work, child)
        lower, upper = bounds_for_parent(child)
        if lower >= beta:
            node.table_move = child.slot
            return lower, 0
        if upper < beta:
            best = max(best, upper)
        else:
            enqueue(work, node, child, undecided)
            undecided += 1
    if rules.LEARNS_ORDER and is_learnt(work, node):
        return learning.order_children(work, node, undecided, best, beta)
    return best, undecided


def mtd(work: Workspace, root: Node, alpha: int, beta: int) -> int:
    """Close ``root.lower`` and ``root.upper`` on the value, by one null window after another.

    ``next_beta`` places each: as MTD(f) does for a margin, and by a search for a win's distance.
    It ends early once the value is known to be at most ``alpha`` or at least ``beta``. The bounds
    hold at every moment, so a halted call can be reported or resumed. The result is fail-soft.

    Cost: mostly that of the two windows next to the value.
    """
    prefetch_entry(work, root)
    while max(root.lower, alpha) < min(root.upper, beta):
        lower, upper = max(root.lower, alpha), min(root.upper, beta)
        target = next_beta(lower, upper, work.first_guess, work.windows)
        bound = null_window(work, root, target)
        if work.halted:
            break
        if bound >= target:
            root.lower = max(root.lower, bound)
        else:
            root.upper = min(root.upper, bound)
        work.first_guess, work.windows = bound, work.windows + 1
    return root.lower if root.lower >= beta else root.upper


# 4. Proving a value with a horizon. Where repetition is forbidden, lines can be hundreds of plies
# long. So can they where repetition is a draw, unless there is a quickest win to look for first.


def null_window_to_horizon(
    work: Workspace, node: Node, beta: int, attacker: int, horizon: int
) -> int:
    """Like ``null_window``, but no line is followed past the ply ``horizon``.

    ``attacker`` is 1 for the first player or -1 for the second, and gives up on any line that the
    defender can drag out that far. Such a line is not given a value, so there may be no answer. If
    there is one, it is in the node's own bounds, which are as true as any others. The result is
    the lower one.

    Cost: a depth-limited search in which only what is settled can be stored.
    """
    if not visit(work, node) or not node.lower < beta <= node.upper or node.ply >= horizon:
        return node.lower
    count = list_candidates(work, node)
    if count == 0:
        node.lower = node.upper = score_with_distance(work, node)
        return node.lower

    # The attacker needs a move that is proven good. The defender needs only one not proven bad.
    is_attacker = side(node) == attacker
    recall_refutation(work, node, count, is_attacker)
    best, undecided = enhanced_transposition_cutoffs(work, node, count, beta)
    if best >= beta:
        node.lower = best
    for place in range(undecided):
        child = queued_child(work, node, place)
        null_window_to_horizon(work, child, beta if child.sign > 0 else 1 - beta, attacker, horizon)
        if work.halted:
            return 0
        lower, upper = bounds_for_parent(child)
        node.lower, best = max(node.lower, lower), max(best, upper)
        if (lower if is_attacker else upper) >= beta:
            share_refutation(work, node, child.slot, is_attacker)
            break
    if best < beta:
        node.upper = best
    if not node.lower < beta <= node.upper:
        store_bounds(work, node, PROOF)
    return node.lower


def deepen_horizon(work: Workspace, root: Node, alpha: int, beta: int) -> int:
    """Like ``mtd``, by iterative deepening: each player proves all they can at each horizon.

    Cost: two searches for each horizon, and one more for each bound that moves.
    """
    prefetch_entry(work, root)
    probe_proof(work, root)
    while max(root.lower, alpha) < min(root.upper, beta) and not work.halted:
        lower, upper, mover = max(root.lower, alpha), min(root.upper, beta), side(root)
        null_window_to_horizon(work, root, lower + 1, mover, work.horizon)  # Sure of more?
        null_window_to_horizon(work, root, upper, -mover, work.horizon)  # Held to less?
        if root.lower <= lower and root.upper >= upper and not work.halted:
            work.horizon += 1
    return root.lower if root.lower >= beta else root.upper


# 5. Games with chance. Where chance is to move, values are the first player's.


def expectiminimax(work: Workspace, node: Node, depth: int) -> float:
    """Negamax in which a chance node is worth the mean of its outcomes, by their weights.

    A chance move counts towards the ``depth`` as any other does.

    Cost: the whole tree, b^d nodes.
    """
    if not visit(work, node):
        return 0.0
    count = list_moves(work, node)
    if count == 0:
        return float(side(node) * final_score(work, node))
    if depth == 0:
        return float(evaluate(work, node))

    best, weighted_sum, total = -float(INFINITY), 0.0, 0
    for slot in range(count):
        child = make_child(work, node, slot)
        value = child.sign * expectiminimax(work, child, child_depth(work, child, depth))
        if is_chance(node):
            weighted_sum += weight(work, node, slot) * value
            total += weight(work, node, slot)
        elif value > best:
            best = value
            note_best(work, node, child)
    return weighted_sum / total if is_chance(node) else best


def star1(work: Workspace, node: Node, depth: int, alpha: int, beta: int) -> int:
    """Ballard's Star1: alpha-beta, with the table and move ordering, that prunes at chance too.

    No outcome is worth more than ``CERTAIN`` either way, so the first few may put the mean outside
    the window. The result means what ``alpha_beta``'s does. Means are rounded to whole values.

    Cost: near ``expectiminimax``'s where scores seldom reach their bounds, less transpositions.
    """
    if not visit(work, node):
        return 0
    count = list_moves(work, node)
    if count == 0:
        return side(node) * final_score(work, node)
    if depth == 0:
        return evaluate(work, node)
    if probe(work, node, depth, alpha, beta):
        return node.lower if node.lower >= beta else node.upper

    if is_chance(node):
        rest = total = total_weight(work, node, count)
        known, slot = total // 2, 0  # The weighted sum so far, plus a half to round the mean.
        while True:
            least, most = (known - rest * CERTAIN) // total, (known + rest * CERTAIN) // total
            if most <= alpha or least >= beta or slot == count or work.halted:
                break
            child, own = make_child(work, node, slot), weight(work, node, slot)
            slot, rest = slot + 1, rest - own
            low, high = outcome_window(
                (alpha + 1) * total - 1 - known, beta * total - known, own, rest
            )
            low, high = window(child, low, high)
            value = child.sign * star1(work, child, child_depth(work, child, depth), low, high)
            known += own * value
        best = most if most <= alpha else least
    else:
        best = -INFINITY
        for place in range(rank_moves(work, node, count, False)):
            child = make_child(work, node, next_slot(work, node, place, count))
            low, high = window(child, max(alpha, best), beta)
            value = child.sign * star1(work, child, child_depth(work, child, depth), low, high)
            if value > best:
                best = value
                note_best(work, node, child)
            if best >= beta or work.halted:
                note_cutoff(work, node, child, depth)
                break
    store(work, node, depth, best, alpha, beta)
    return best


# What the engine calls. These choose between parts 3 and 4.


def close_bounds(work: Workspace, root: Node, alpha: int, beta: int) -> int:
    """Close the bounds of a root that has had ``open_root``, as ``mtd`` describes."""
    if rules.NEEDS_HORIZON:
        value = deepen_horizon(work, root, alpha, beta)
    else:
        value = mtd(work, root, alpha, beta)
    refuse_crossed_bounds(root)
    return value


def solve(work: Workspace, root: Node) -> int:
    """The exact value. In a win/loss game it is 1, 0 or -1, which is cheaper than the distance."""
    # Where repetition draws, only the search for the quickest win keeps the lines short.
    widest = int(INFINITY if rules.REPETITION_DRAWS else rules.MAX_SCORE)
    open_root(work, root)
    close_bounds(work, root, -widest, widest)
    # A window from -1 to 1 ends the search once both bounds have one sign, though they may differ.
    return sign(root.lower + root.upper) if rules.IS_WIN_LOSS else root.lower


explain_binding(globals())
