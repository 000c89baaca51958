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
6. The entry points of a proof: ``close_bounds`` and ``solve``.

These are plain functions, which ``solver.compile(game)`` binds to a game's rules and compiles. Each
takes a thread's workspace, ``work``, and a ``node`` in it. The small steps that they are made of
are in ``core/``. Part 1 needs only those in ``solver.steps``: copy a kernel, change it, and give it
to ``solver.compile(game).bind``.

Unless it says otherwise, a kernel returns the value for the player to move, on the scale in
``core/values.py``. In a game played for a *margin* that is the final score. In a win/loss game a
proof's win is ``WIN`` less its distance in plies from the root, so that a sooner win is worth more.

``visit`` counts a node and says when to halt. While ``work.halted`` is set, every kernel returns at
once with a value that means nothing, and ``store`` stores nothing. Only ``unwind`` ends a halt.

Names such as ``rules.LEARNS_ORDER`` are constants of the game, so the compiler removes their tests.

Costs are for a tree with b moves in each position and d plies, whose lines meet in n positions.
"""

from solver.core import learning, rules
from solver.core.deepening import (
    doubt_table_move,
    end_turn,
    is_deepening,
    limit_turn,
    note_deepening,
)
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
    beta_for_child,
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
from solver.core.stages import is_lazy, make_next_child, note_shortcut
from solver.core.table import NO_MOVE
from solver.core.values import (
    CERTAIN,
    INFINITY,
    MAX_DEPTH,
    PROOF,
    FirstPlayerValue,
    least_sum,
    next_beta,
    quickest_beta,
    rounded_mean,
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
#
# Values are integers, so none lies inside the *null window* (beta - 1, beta). A search with it must
# fail high or low, and so answers one question: is the value at least beta?
#
# A child is asked the same question, from its own mover's side. If the turn has passed, a child
# that is worth v is worth -v to the parent, and
#
#     -v >= beta   <=>   v <= -beta   <=>   not v >= 1 - beta.
#
# So the child's beta is 1 - beta, and the parent fails high if that child fails low. If the same
# player moves again, beta stays as it is. ``beta_for_child`` chooses between the two.
#
# Each node carries what is proven so far: ``node.lower <= value <= node.upper``. The question is
# *open* while ``node.lower < beta <= node.upper``. Otherwise the bounds *settle* it.


def null_window(work: Workspace, node: Node, beta: int) -> int:
    """Is the value at least ``beta``? Fail-soft alpha-beta to the end, with ``alpha = beta - 1``.

    This is the production search. A result at or above ``beta`` is a lower bound on the value, and
    one below it is an upper bound.

    The caller must have given the node its first bounds, by ``apply_bounds``, and found its entry,
    by ``prefetch_entry``. ``enhanced_transposition_cutoffs`` does both for each child.

    Cost: with a perfect move order, one move at each of the winner's turns and every move at the
    loser's, less transpositions.
    """
    if not visit(work, node):
        return 0

    # Step 1. Table cutoff: the endgame database or an earlier search may settle the question.
    probe_proof(work, node)
    if not node.lower < beta <= node.upper:
        work.table.cutoffs += 1
        return node.lower if node.lower >= beta else node.upper

    # Step 2. Move generation, less any moves that the game rules out. With none, the game is over.
    count = list_candidates(work, node)
    if count == 0:
        return score_with_distance(work, node)

    # Step 3. Enhanced transposition cutoffs, and move ordering for the children that stay open.
    # Where those have not been paying, each child is made only in its turn: see ``core/stages.py``.
    doubt_table_move(node, beta)
    lazily = is_lazy(work, node, beta)
    if lazily:
        best, queued = -INFINITY, learning.order_moves(work, node, count)
    else:
        best, queued = enhanced_transposition_cutoffs(work, node, count, beta)
        note_shortcut(work, node, best >= beta)

    # Step 4. Search those until one reaches beta. It is the *refutation* of the opponent's move.
    # One thread takes them in order. Several take different ones: see ``core/parallel.py``.
    for place in range(queued):
        if lazily:
            child = make_next_child(work, node, beta, place, queued)
        else:
            child = claim_next_child(work, node, beta, place, queued)
        best = max(best, child.sign * null_window(work, child, beta_for_child(child, beta)))
        if work.halted:
            return unwind(work, node)
        if best >= beta:
            note_refutation(work, node, child, place)
            if rules.LEARNS_ORDER:
                learning.learn(work, node, child, place, queued)
            break

    # Step 5. Table store. One good move gives a lower bound. If every move has failed low, the
    # greatest of their upper bounds is the node's. The bound on the other side is kept.
    if best >= beta:
        node.lower = best
    else:
        node.upper = best = max(best, node.lower)  # The two must not cross.
    store_bounds(work, node, PROOF)
    return best


def enhanced_transposition_cutoffs(
    work: Workspace, node: Node, count: int, beta: int
) -> tuple[int, int]:
    """Make and probe all ``count`` children before searching any: one may settle the node at once.

    Returns ``(best, queued)``, where ``best`` is a value for the node's mover:

    - If a child is known to reach ``beta``, it becomes ``node.table_move``. Then ``best`` is its
      lower bound, and nothing is queued.
    - Otherwise the ``queued`` children that might reach it wait in the node's queue, the most
      promising first. ``best`` is the greatest upper bound of the others, or ``-INFINITY``.

    Cost: a move and a probe for each child. Where the order is learnt, ``learning.py`` may also
    list some of the children's moves.
    """
    # Step 1. Mate-distance pruning: if only the next move can matter, see which moves end the game.
    if rules.LEARNS_ORDER and learning.is_last_ply(node, beta):
        return learning.settle_last_ply(work, node, count, beta), 0

    # Step 2. Make each child, try the game's own bounds on it, and prefetch its entry.
    # Memory is far slower than making a move, so ask for every entry before reading any.
    best, queued, awaited = -INFINITY, 0, 0
    for slot in range(count):
        child = make_child(work, node, slot)
        apply_bounds(child)
        lower, upper = bounds_for_parent(child)
        if lower >= beta:  # A cutoff.
            node.table_move = slot
            return lower, 0
        if upper < beta:  # It would fail low, so it needs no search.
            best = max(best, upper)
        elif prefetch_entry(work, child):
            work.awaited[awaited] = slot
            awaited += 1
        else:  # Its entry is not worth waiting for.
            enqueue(work, node, child, queued)
            queued += 1

    # Step 3. Probe the entries, which have arrived by now, and make the same two tests.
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
            enqueue(work, node, child, queued)
            queued += 1

    # Step 4. Move ordering. ``enqueue`` has sorted by the game's priority, unless it is learnt.
    if rules.LEARNS_ORDER:
        return learning.order_children(work, node, queued, best, beta)
    return best, queued


def mtd(work: Workspace, root: Node, alpha: int, beta: int) -> int:
    """Close ``root.lower`` and ``root.upper`` on the value, by one null window after another.

    The root must have had ``open_root``. The search ends when the bounds meet, or show that the
    value is at most ``alpha`` or at least ``beta``. The result means what ``alpha_beta``'s does.
    The bounds hold at every moment, so a halted call can be reported or resumed.

    Cost: mostly that of the two windows next to the value.
    """
    while not work.halted and max(root.lower, alpha) < min(root.upper, beta):
        # Step 1. Place the window: at the last result for a margin, as MTD(f) does, or else by a
        # search for the win's distance. Always lower < target <= upper, so either answer is news.
        # Iterative deepening on the distance takes turns with those: see ``core/deepening.py``.
        lower, upper, is_shallow = root.lower, root.upper, is_deepening(work, root, alpha, beta)
        if is_shallow:
            target = quickest_beta(lower, upper)
        else:
            target = next_beta(max(lower, alpha), min(upper, beta), work.first_guess, work.windows)

        # Step 2. Test it. The table still holds most of what the earlier tests proved.
        prefetch_entry(work, root)
        limit = limit_turn(work)
        bound = null_window(work, root, target)

        # Step 3. Move a bound in. The test is fail-soft, so it may prove more than was asked.
        if is_shallow and not note_deepening(work, root, target, bound):
            root.lower, root.upper = lower, upper
        elif not work.halted:
            if bound >= target:
                root.lower = max(root.lower, bound)
            else:
                root.upper = min(root.upper, bound)
            work.first_guess, work.windows = bound, work.windows + (not is_shallow)
        end_turn(work, limit)
    return root.lower if root.lower >= beta else root.upper


# 4. Proving a value with a horizon.
#
# Where repetition is forbidden, or draws a game that is played for a margin, a depth-first search
# gets lost in lines of hundreds of plies, even if a short proof exists. So lines are cut off at a
# horizon. A heuristic there would spoil the proof, so such a line just stays open.
#
# Each search takes one player's part. This *attacker* tries to prove a bound in their own favour,
# and the *defender* escapes by any line that is still open at the horizon.


def null_window_to_horizon(
    work: Workspace, node: Node, beta: int, attacker: int, horizon: int
) -> int:
    """Like ``null_window``, but no line is followed past the ply ``horizon``.

    ``attacker`` is 1 for the first player or -1 for the second. The answer is left in the node's
    bounds, which are proven: yes if ``node.lower >= beta``, no if ``node.upper < beta``, and
    otherwise unknown at this horizon. The result is ``node.lower``.

    The caller must have prepared the node as for ``null_window``. Only its children are probed.

    Cost: a depth-limited search in which only what is settled can be stored.
    """
    # Step 1. Leaves: a settled node, the horizon, or the game's end.
    if not visit(work, node) or not node.lower < beta <= node.upper or node.ply >= horizon:
        return node.lower
    count = list_candidates(work, node)
    if count == 0:
        node.lower = node.upper = score_with_distance(work, node)
        return node.lower

    # Step 2. Refutation table: the move that last worked here, by whatever path, goes first.
    is_attacker = side(node) == attacker
    recall_refutation(work, node, count, is_attacker)

    # Step 3. Enhanced transposition cutoffs, and move ordering.
    best, queued = enhanced_transposition_cutoffs(work, node, count, beta)
    if best >= beta:
        node.lower = best

    # Step 4. Search the open children, raising ``best`` to the most that any may be worth. The
    # attacker stops at a move that is sure to reach beta, and the defender at one that still might.
    for place in range(queued):
        child = queued_child(work, node, place)
        null_window_to_horizon(work, child, beta_for_child(child, beta), attacker, horizon)
        if work.halted:
            return 0
        lower, upper = bounds_for_parent(child)
        node.lower, best = max(node.lower, lower), max(best, upper)
        if (lower if is_attacker else upper) >= beta:
            share_refutation(work, node, child.slot, is_attacker)
            break

    # Step 5. Table store, if the question is settled. Stopping early leaves best >= beta, so a
    # lower ``best`` covers every move, and is an upper bound.
    if best < beta:
        node.upper = best
    if not node.lower < beta <= node.upper:
        store_bounds(work, node, PROOF)
    return node.lower


def deepen_horizon(work: Workspace, root: Node, alpha: int, beta: int) -> int:
    """``mtd``'s contract, by iterative deepening: each player proves all they can at each horizon.

    Cost: two searches for each horizon, and two more whenever a bound moves.
    """
    prefetch_entry(work, root)
    probe_proof(work, root)
    while max(root.lower, alpha) < min(root.upper, beta) and not work.halted:
        lower, upper, mover = max(root.lower, alpha), min(root.upper, beta), side(root)

        # Step 1. The mover attacks. A yes to "at least lower + 1?" raises the lower bound.
        null_window_to_horizon(work, root, lower + 1, mover, work.horizon)

        # Step 2. The opponent attacks. A no to "at least upper?" lowers the upper bound.
        null_window_to_horizon(work, root, upper, -mover, work.horizon)

        # Step 3. Deepen, once neither bound has moved.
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

    The result means what ``alpha_beta``'s does. Means are rounded to whole values.

    Every value lies from ``-CERTAIN`` to ``CERTAIN``. Suppose that the outcomes searched so far
    have a ``weighted_sum``, the next has the weight ``own`` and the value v, and those after it
    weigh ``rest``. Then the sum over all of them is within ``rest * CERTAIN`` of
    ``weighted_sum + own * v``. The rounded mean is at most alpha if that sum is at most
    ``low_sum``, and at least beta if it is at least ``high_sum``. So whatever the rest are worth,
    the node::

        fails low  if  v <= (low_sum  - weighted_sum - rest * CERTAIN) / own
        fails high if  v >= (high_sum - weighted_sum + rest * CERTAIN) / own

    Those two are the outcome's window. As v is whole, the first is rounded down and the second up.
    A result inside the window is exact. One outside it is only a bound, but it ends the node.

    For example, let ``CERTAIN`` be 10, and a coin be tossed under the window (3, 5). Sums up to 6
    round to at most 3, and sums from 9 to at least 5. So heads gets the window (6 - 10, 9 + 10).
    If heads is worth -4 or less, not even a 10 for tails would lift the mean above 3.

    Cost: near ``expectiminimax``'s where scores seldom reach their bounds, less transpositions.
    """
    # Step 1. Leaves, and table cutoffs, as in ``table_alpha_beta``.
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
        # Step 2. Turn the window on the mean into one on the sum.
        total = total_weight(work, node, count)
        low_sum, high_sum = least_sum(alpha + 1, total) - 1, least_sum(beta, total)
        weighted_sum, rest = 0, total
        for slot in range(count):
            # Step 3. Star1 cutoff: even the best case fails low, or even the worst fails high.
            worst_case, best_case = weighted_sum - rest * CERTAIN, weighted_sum + rest * CERTAIN
            if best_case <= low_sum or worst_case >= high_sum or work.halted:
                break

            # Step 4. Search the next outcome with its own window, as derived above.
            child, own = make_child(work, node, slot), weight(work, node, slot)
            rest -= own
            low, high = outcome_window(low_sum - weighted_sum, high_sum - weighted_sum, own, rest)
            low, high = window(child, low, high)
            value = child.sign * star1(work, child, child_depth(work, child, depth), low, high)
            weighted_sum += own * value

        # Step 5. The fail-soft result. With no outcome left, both of these are the mean itself.
        lower = rounded_mean(weighted_sum - rest * CERTAIN, total)
        upper = rounded_mean(weighted_sum + rest * CERTAIN, total)
        best = upper if upper <= alpha else lower
    else:
        # Step 6. Where a player moves instead: alpha-beta with move ordering.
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

    # Step 7. Store the result, as a value or as a bound.
    store(work, node, depth, best, alpha, beta)
    return best


# 6. The entry points of a proof, which choose between parts 3 and 4.


def close_bounds(work: Workspace, root: Node, alpha: int, beta: int) -> int:
    """``mtd``'s contract, for any game without chance. ``solver.solve`` runs this on each thread.

    It raises a ``RulesError`` if the root's bounds cross, which shows a fault in the game's hooks.
    """
    if rules.NEEDS_HORIZON:
        value = deepen_horizon(work, root, alpha, beta)
    else:
        value = mtd(work, root, alpha, beta)
    refuse_crossed_bounds(root)
    return value


def solve(work: Workspace, root: Node) -> int:
    """A whole proof: the exact margin, or in a win/loss game 1, 0 or -1 with no distance."""
    # Step 1. Choose the window. No score is beyond ``MAX_SCORE``, so a bound there is the value.
    # In a win/loss game that window is (-1, 1), which asks only who wins. But where repetition
    # draws, only looking for the quickest win keeps lines short, and that takes the whole scale.
    widest = int(INFINITY if rules.REPETITION_DRAWS else rules.MAX_SCORE)

    # Step 2. Start from the game's own bounds, and close them.
    open_root(work, root)
    close_bounds(work, root, -widest, widest)

    # Step 3. Read the value. A win's bounds may differ on its distance, but they have one sign.
    return sign(root.lower + root.upper) if rules.IS_WIN_LOSS else root.lower


explain_binding(globals())
