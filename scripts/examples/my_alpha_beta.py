"""Alpha-beta with the transposition table, as a kernel of your own."""

from solver import steps


def my_alpha_beta(work, node, depth, alpha, beta):
    if not steps.visit(work, node):
        return 0
    count = steps.list_moves(work, node)
    if count == 0:
        return steps.side(node) * steps.final_score(work, node)
    if depth == 0:
        return steps.evaluate(work, node)
    if steps.probe(work, node, depth, alpha, beta):
        return node.lower if node.lower >= beta else node.upper
    best = -steps.INFINITY
    for slot in range(count):
        child = steps.make_child(work, node, slot)
        low, high = steps.window(child, max(alpha, best), beta)
        left = steps.child_depth(work, child, depth)
        value = child.sign * my_alpha_beta(work, child, left, low, high)
        if value > best:
            best = value
            steps.note_best(work, node, child)
        if best >= beta:
            break
    steps.store(work, node, depth, best, alpha, beta)
    return best
