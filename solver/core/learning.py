"""A proof's move order, learnt as it searches.

It serves a game that has no ``priority``, or that sets ``blends_priority`` to add the two.

A child's priority is a sum of signals, in fixed point:

- A *policy*, linear in the *features* of the position: its cells' values, or a bitboard's set bits,
  and the move before. Each move has its own weights, learnt from the order's mistakes and from
  the sizes of its refutations.
- An extra turn, or else *mobility*: the fewer replies a move leaves, the smaller its proof.

Counting replies means listing each child's moves, which also shows whether its game is over. That
look ahead is costly, so the list is kept for when the child is searched, and a ply stops looking
while it learns nothing by it. All of this is integer arithmetic on one thread's workspace, so node
counts repeat exactly.

Each public function is compiled apart from the kernels, so that other games need not wait for it.
"""

from games.base.bits import bit_length, lowest_bit, select, shift_right
from games.base.contract import WIN
from solver.core import rules
from solver.core.misuse import move_at
from solver.core.nodes import is_over, keep_list, list_candidates, make_child, score_with_distance
from solver.core.ordering import insert, put, queued_child
from solver.core.probing import apply_bounds, bounds_for_parent
from solver.core.stages import BIT, has_stages, is_mobility_idle, mean_size, note_size
from solver.core.values import INFINITY, SPREAD, add_distance
from solver.core.workspace import MAX_FEATURES, POLICY_FEATURES, POLICY_MOVES, Node, Workspace
from solver.jit.intrinsics import state_word

_ONE = BIT  # A step of the game's own priority.
_EXTRA_TURN = 2 * _ONE
# The half steps that a move loses for leaving twice the replies.
_MOBILITY, _MOBILITY_OF_MARGINS = 5, 4
_LEARNING_RATE = _ONE // 20
_MAX_WEIGHT = (1 << 15) - 1

# What a weight gains when a refutation is half the expected size, and the critic's rate in 256ths.
_REWARD, _CRITICS_RATE = 5, 20
_SOLE_REWARD = 9  # Where mobility says nothing. Elsewhere so much would cost transpositions.
_RIVALS = 6  # With fewer other moves to choose from, the reward is less in proportion.
_TELLING_SIZE = 5 * BIT // 2  # The mean size from which that is learnt.

# Replies are counted for the policy's first _FAVOURITES children, or for as many as the ply's last
# _MEMORY refutations took nodes on average, if that is more.
_FAVOURITES, _MEMORY = 8, 16
_RETRY = 32  # A ply whose mobility is idle still counts replies at one node in so many.

# A move's weights are indexed by features. Those that do not fit wrap round, and share a weight.
#
#     0                  512                 767          1023
#     |  a cell's value  |  a bitboard's bit  |  last move  |  always  |
_FIRST_BIT, _ALWAYS = POLICY_FEATURES // 2, POLICY_FEATURES - 1
_LAST_MOVES = 256
_SMALL = 64  # A cell with a larger value is taken for a bitboard.


def order_children(
    work: Workspace, node: Node, length: int, best: int, beta: int
) -> tuple[int, int]:
    """Sort a node's queue: the last step of ``enhanced_transposition_cutoffs``, with its result."""
    work.kept_end[node.ply + 1] = work.kept_end[node.ply]
    if length < 2:
        return best, length
    features = _list_features(work, node)
    for place in range(length):
        child = queued_child(work, node, place)
        child.prior = _policy(work, node, child, features)
        insert(work, node, child, place, _priority(work, node, child, 0))
    if not _is_worth_looking(work, node):
        return best, length

    undecided, fewest, most = 0, rules.MAX_MOVES, 0
    looks = max(_FAVOURITES, work.effort[node.ply] // _MEMORY) if work.effort[node.ply] else length
    for place in range(length):
        child, replies = queued_child(work, node, place), most
        if place < looks:
            replies = _look_ahead(work, child)
            fewest, most = min(fewest, replies), max(most, replies)
        lower, upper = bounds_for_parent(child)
        if lower >= beta:
            node.table_move, work.idle_looks[node.ply] = child.slot, 0
            return lower, 0
        if upper < beta:
            best = max(best, upper)
        else:
            insert(work, node, child, undecided, _priority(work, node, child, replies))
            undecided += 1
    was_idle = fewest == most and undecided == length
    work.idle_looks[node.ply] = work.idle_looks[node.ply] + 1 if was_idle else 0
    return best, undecided


def order_moves(work: Workspace, node: Node, count: int) -> int:
    """Queue a lazy node's moves by the policy alone. See ``stages.py``."""
    work.kept_end[node.ply + 1] = work.kept_end[node.ply]
    features = _list_features(work, node) if count > 1 else 0
    for slot in range(count):
        child = work.tree[node.ply + 1, slot]
        child.slot = slot
        child.prior = _policy(work, node, child, features)
        put(work, node, slot, child.prior)
    return count


def _priority(work: Workspace, node: Node, child: Node, replies: int) -> int:
    mobility = _MOBILITY if rules.IS_WIN_LOSS else _MOBILITY_OF_MARGINS
    tempo = _EXTRA_TURN if child.sign > 0 else -mobility * _log2(1 + replies) // 2
    priority = child.prior + tempo
    if rules.HAS_PRIORITY:
        priority += _ONE * rules.priority(node.state, move_at(work, node, child.slot), child.state)
    return priority


def _log2(number: int) -> int:
    """The logarithm in fixed point, interpolated linearly between the powers of two."""
    whole = bit_length(number) - 1
    return (whole - 1) * _ONE + (number * _ONE >> whole)


# Looking ahead.


def _is_worth_looking(work: Workspace, node: Node) -> bool:
    if node.table_move == queued_child(work, node, 0).slot:
        return False  # It refuted before, so it will most likely be the only child searched.
    return not is_mobility_idle(work, node) or work.nodes & _RETRY - 1 == 0


def _look_ahead(work: Workspace, child: Node) -> int:
    """Count a child's moves, and tighten its bounds by whether it has any."""
    replies = list_candidates(work, child)
    if replies == 0:
        child.lower = child.upper = score_with_distance(work, child)
    else:
        keep_list(work, child, replies)
        if rules.IS_WIN_LOSS:  # Mate-distance pruning.
            soonest = add_distance(WIN, child.ply + 1)
            child.lower, child.upper = max(child.lower, -soonest), min(child.upper, soonest)
    return replies


def is_last_ply(node: Node, beta: int) -> bool:
    """Whether a window lies so near to a win or a loss that only the very next move can matter."""
    soonest = WIN - node.ply - 2
    return rules.IS_WIN_LOSS and not -soonest < beta <= soonest


def settle_last_ply(work: Workspace, node: Node, count: int, beta: int) -> int:
    """A fail-soft bound where ``is_last_ply`` holds. It only sees which moves end the game."""
    best, soonest = -INFINITY, int(WIN - node.ply - 2)
    for slot in range(count):
        child = make_child(work, node, slot)
        apply_bounds(child)  # The principal variation goes on from here.
        if is_over(work, child):
            work.deepening.has_seen_an_end = 1
            best = max(best, child.sign * score_with_distance(work, child))
        else:
            best = max(best, soonest if beta > 0 else -soonest)
        if best >= beta:
            node.table_move = slot
            break
    return best


# The policy.


def learn(work: Workspace, node: Node, refutation: Node, place: int, length: int) -> None:
    """A step of logistic regression: the refutation gains on each move that was tried before it."""
    work.effort[node.ply] += work.nodes - node.nodes_before - work.effort[node.ply] // _MEMORY
    if has_stages():
        _reinforce(work, node, refutation, length)
    if place == 0:
        return
    features, gain = _list_features(work, node), 0
    for earlier in range(place):
        failed = queued_child(work, node, earlier)
        # The chance that the policy gave to the wrong order, by a hard sigmoid.
        error = max(0, min(_ONE // 2 + (failed.prior - refutation.prior) // 4, _ONE))
        step = _LEARNING_RATE * error // (_ONE * place)
        _adjust(work, node, failed, features, -step)
        gain += step
    _adjust(work, node, refutation, features, gain)


def _reinforce(work: Workspace, node: Node, refutation: Node, length: int) -> None:
    """A step of policy gradient: the move tried first is judged by the size of the whole search.

    The baseline is the stage's mean size, plus what a linear *critic* expects of this position.
    """
    mean = mean_size(work, node)
    note_size(work, node, _log2(1 + work.nodes - refutation.nodes_before))
    if mean < _TELLING_SIZE:
        return
    features, critic, expected = _list_features(work, node), work.critic[node.player & 1], 0
    for index in range(features):
        expected += critic[work.features[index] & POLICY_FEATURES - 1]
    advantage = mean + expected // 256 - _log2(work.nodes - node.nodes_before)
    for index in range(features):
        critic[work.features[index] & POLICY_FEATURES - 1] -= advantage * _CRITICS_RATE // features
    reward = _SOLE_REWARD if is_mobility_idle(work, node) else _REWARD
    reward = reward * min(length - 1, _RIVALS) // _RIVALS
    first = queued_child(work, node, 0)
    _adjust(work, node, first, features, (advantage * reward + BIT // 2) // BIT)


def _list_features(work: Workspace, node: Node) -> int:
    """Put the position's features in ``work.features``, and return how many it has."""
    features, count = work.features, 2
    last = work.moves[node.ply - 1, node.slot] if node.ply else 0
    features[0], features[1] = _ALWAYS, _ALWAYS - 1 - (_move_index(last) & _LAST_MOVES - 1)
    spare = 64 - rules.CELL_BITS
    for cell in range(rules.CELLS):
        at = cell * rules.CELL_BITS
        value = state_word(node.state, at >> 6) << spare - (at & 63) >> spare
        if -_SMALL <= value < _SMALL:
            features[count] = cell * rules.CELL_VALUES + (value & rules.CELL_VALUES - 1)
            count += (value != 0) & (count < MAX_FEATURES - 1)
        else:
            bits = shift_right(value << spare, spare)
            while bits and count < MAX_FEATURES - 1:
                features[count] = _FIRST_BIT + at + lowest_bit(bits)
                count, bits = count + 1, bits & bits - 1
    return count


def _move_index(move: int) -> int:
    """Small moves get weights of their own. Larger ones are hashed, and some will share."""
    is_small = 0 <= move < POLICY_MOVES
    return select(is_small, move, shift_right(move * SPREAD, 40)) & POLICY_MOVES - 1


def _row(work: Workspace, node: Node, child: Node) -> int:
    return 2 * _move_index(work.moves[node.ply, child.slot]) + (node.player & 1)


def _policy(work: Workspace, node: Node, child: Node, features: int) -> int:
    weights, total = work.policy[_row(work, node, child)], 0
    for index in range(features):
        total += weights[work.features[index] & POLICY_FEATURES - 1]
    return total


def _adjust(work: Workspace, node: Node, child: Node, features: int, change: int) -> None:
    weights = work.policy[_row(work, node, child)]
    for index in range(features if change else 0):
        feature = work.features[index] & POLICY_FEATURES - 1
        weights[feature] = max(-_MAX_WEIGHT, min(weights[feature] + change, _MAX_WEIGHT))
