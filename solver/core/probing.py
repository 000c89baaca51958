"""What is known of a node without searching it, and storing what a search finds.

Three sources tighten ``node.lower`` and ``node.upper``: the game's own bounds, the endgame
database and the transposition table.
"""

import ctypes
from typing import Any

import numpy as np

from games.base.bits import bit_length, select
from games.base.contract import WIN, Game, State
from games.base.errors import RulesError
from solver.core import rules, table
from solver.core.deepening import start_deepening
from solver.core.layers import LIMIT, START, locate, read_entry
from solver.core.misuse import check_entry, check_state, check_table_move
from solver.core.repetition import has_twins, path_hash
from solver.core.values import (
    INFINITY,
    MAX_DEPTH,
    PROOF,
    SLOWEST_WIN,
    SPREAD,
    TO_THE_END,
    USERS_PROOF,
    add_distance,
)
from solver.core.workspace import Node, Workspace
from solver.jit.intrinsics import (
    FAULTY_STATE,
    note_faulty_state,
    prefetch,
    state_word,
)
from solver.jit.vectors import bits_in_use, packed_words


class CrossedBounds(RulesError):
    """A position was proven to be worth both more and less than some value."""

    def __init__(self) -> None:
        super().__init__("the game's bounds cross; call the kernel from Python to see where")
        self._address = FAULTY_STATE.get()

    def state(self, game: Game) -> State:
        """The position. The memory that the kernel worked in must not have been used since."""
        content = ctypes.string_at(self._address, game.initial.nbytes)
        return np.frombuffer(content, game.initial.dtype).reshape(game.initial.shape).copy()


def open_root(work: Workspace, root: Node) -> None:
    """Get ready to prove a root's value."""
    apply_bounds(root)
    work.first_guess, work.windows, work.horizon = rules.banked(root.state), 0, 1
    start_deepening(work)


def apply_bounds(node: Node) -> None:
    """Start from the game's own bounds."""
    if rules.CHECKS_STEPS:
        check_state(node)
    lower, upper = -rules.MAX_SCORE, rules.MAX_SCORE
    if rules.HAS_BOUNDS:
        lower, upper = rules.bounds(node.state)
    if rules.IS_WIN_LOSS:
        # A plain 1 or -1 says who wins but not when, so allow for any distance.
        lower = SLOWEST_WIN if lower == 1 else -WIN if lower == -1 else lower
        upper = WIN if upper == 1 else -SLOWEST_WIN if upper == -1 else upper
        node.lower, node.upper = add_distance(lower, node.ply), add_distance(upper, node.ply)
    else:
        node.lower, node.upper = max(lower, -rules.MAX_SCORE), min(upper, rules.MAX_SCORE)
    if rules.IS_GUARDED:
        refuse_crossed_bounds(node)


def refuse_crossed_bounds(node: Node) -> None:
    """A lower bound above the upper shows that one of the game's hooks claims something false."""
    if node.lower > node.upper:
        note_faulty_state(node.state)
        raise CrossedBounds


def bounds_for_parent(child: Node) -> tuple[int, int]:
    """The child's bounds, as the parent's mover sees them."""
    first, second = child.sign * child.lower, child.sign * child.upper
    return min(first, second), max(first, second)


def beta_for_child(child: Node, beta: int) -> int:
    """The parent's null window as the child's mover sees it. Negated, it is (-beta, 1 - beta)."""
    return beta if child.sign > 0 else 1 - beta


def hash_position(work: Workspace, node: Node) -> None:
    """Hash the game's key, or without one the whole state. ``NO_KEY`` hashes to ``NO_HASH``."""
    if rules.CHECKS_STEPS:
        check_state(node)
    hashed = table.SEED
    if rules.HAS_KEY:
        key = rules.key(node.state)
        hashed = table.mix(hashed, key[0])
        if rules.KEY_WORDS == 2:
            hashed = table.mix(hashed, key[1])
    else:
        state = node.state
        if rules.HAS_SYMMETRY and has_twins(work):
            state = work.scratch.state
            rules.canonical(node.state, state)
        hashed = _hash_state(state)
    if rules.REPETITION_DRAWS or rules.REPETITION_IS_FORBIDDEN:
        path = path_hash(work, node)
        hashed = table.mix(table.mix(hashed, path[0]), path[1])
    node.hash, node.second_hash = hashed


def _hash_state(state: State) -> tuple[int, int]:
    """Hash a whole state. Mixing is slow, so small cells are packed first, as tightly as fits."""
    if rules.HAS_SMALL_CELLS:
        if _cells_fit(state, 2):
            return _hash_cells(state, 2)
        if _cells_fit(state, 4):
            return _hash_cells(state, 4)
        if _cells_fit(state, 8):
            return _hash_cells(state, 8)
    hashed = table.SEED
    for index in range(rules.STATE_WORDS):
        hashed = table.mix(hashed, state_word(state, index))
    return hashed


def _cells_fit(state: State, width: int) -> bool:
    """Whether each cell fits in so many bits. A quarter of their values are below zero."""
    return bits_in_use(state, rules.STATE_WORDS, -(1 << width - 2)) >> width == 0


def _hash_cells(state: State, width: int) -> tuple[int, int]:
    """Each width has its own seed, since the same words mean other cells at another."""
    seed: Any = np.int64(SPREAD) * width  # NumPy's product wraps as Python too.
    hashed, cells_a_word = (seed, width), 64 // width
    for first in range(0, rules.STATE_WORDS, cells_a_word):
        count = min(cells_a_word, rules.STATE_WORDS - first)
        hashed = table.mix(hashed, packed_words(state, first, count, width))
    return hashed


def prefetch_entry(work: Workspace, node: Node) -> bool:
    """Work out where the node's database entry or table bucket is, and start fetching it.

    Returns whether the parent should probe that entry before it searches any child. With a database
    in use, subtrees are so small that only a database entry is worth the wait for memory. In the
    *fringe*, the levels just above the database, a node does not use the table at all.
    """
    if rules.CHECKS_STEPS:
        check_state(node)
    if rules.HAS_ENDGAMES:
        level = rules.endgame_level(node.state)
        node.endgame, node.hash = 0, table.NO_HASH
        if level <= work.database_level:
            limit = node.endgame_limit = work.layers[level, LIMIT]
            node.endgame = locate(work.layers[level, START], limit, rules.endgame_index(node.state))
            prefetch(node.endgame >> 1)
            return True
        if level <= work.fringe_level:
            return False
    prefetch_bucket(work, node)
    return not rules.HAS_ENDGAMES or work.database_level < 0


def prefetch_bucket(work: Workspace, node: Node) -> None:
    """Hash a node, and start fetching its bucket of the table."""
    hash_position(work, node)
    prefetch(table.bucket_of(work.table, node.hash))


def probe_proof(work: Workspace, node: Node) -> None:
    """After ``prefetch_entry``: read the endgame database, or else an earlier proof's bounds."""
    if rules.HAS_ENDGAMES and node.endgame:
        margin, limit = read_entry(node.endgame, node.endgame_limit), node.endgame_limit
        value = rules.banked(node.state) + margin  # At a packed layer's limit it is only a bound.
        node.table_move = table.NO_MOVE
        node.lower = select(margin > -limit, max(node.lower, value), node.lower)
        node.upper = select(margin < limit, min(node.upper, value), node.upper)
    else:
        _probe_table(work, node, PROOF)
    # The search scores a first repetition as a draw, which even a game's true bounds may deny.
    if rules.IS_GUARDED and not rules.REPETITION_DRAWS:
        refuse_crossed_bounds(node)


def probe(
    work: Workspace, node: Node, depth: int, alpha: int = -INFINITY, beta: int = INFINITY
) -> bool:
    """Set the node's bounds from the table, and say whether they settle it for this window.

    The root is never settled, so that its search names a best move.
    """
    hash_position(work, node)
    probe_at_depth(work, node, depth)
    if max(node.lower, alpha) < min(node.upper, beta) or node.ply == 0:
        return False
    work.table.cutoffs += 1
    return True


def probe_at_depth(work: Workspace, node: Node, depth: int) -> None:
    """Set a hashed node's bounds to what an earlier search of this depth found, if anything."""
    node.lower, node.upper, node.evaluations_before = -INFINITY, INFINITY, work.evaluations
    _probe_table(work, node, depth if rules.IS_ESTIMATING else TO_THE_END)
    if rules.CHECKS_STEPS:
        node.is_probed = True
        node.table_move = node.table_move if node.table_move < node.listed_count else table.NO_MOVE


def _probe_table(work: Workspace, node: Node, depth: int) -> None:
    node.table_move = table.NO_MOVE
    if node.hash == table.NO_HASH:
        return
    data, lower, upper = table.probe(work.table, node.hash, node.second_hash)
    node.table_move = table.move_of(data)
    serves = table.depth_of(data) == _stored_depth(depth)
    if rules.IS_ESTIMATING:
        serves |= work.reuses_deeper != 0 and depth < table.depth_of(data) <= MAX_DEPTH
        work.evaluations += serves and data & table.ESTIMATED != 0
    node.lower = max(node.lower, select(serves, _from_table(node, lower), -INFINITY))
    node.upper = min(node.upper, select(serves, _from_table(node, upper), INFINITY))


def store(
    work: Workspace,
    node: Node,
    depth: int,
    value: int,
    alpha: int = -INFINITY,
    beta: int = INFINITY,
) -> None:
    """Store a probed node's fail-soft result: as its value, or outside the window as a bound."""
    if rules.CHECKS_STEPS:
        check_entry(node, depth, value)
    # An old bound on the other side is kept, unless it disagrees, as an estimate may.
    lower = value if value > alpha else node.lower if node.lower <= value else -INFINITY
    node.upper = value if value < beta else node.upper if node.upper >= value else INFINITY
    node.lower = lower
    store_bounds(work, node, depth if rules.IS_ESTIMATING else TO_THE_END)


def store_bounds(work: Workspace, node: Node, depth: int) -> None:
    """Put a searched node's bounds and best move in the transposition table."""
    if work.halted or node.hash == table.NO_HASH:
        return
    if work.table.policy == table.LARGEST_SUBTREE:
        priority = bit_length(work.nodes - node.nodes_before)
    elif depth >= TO_THE_END:
        priority = max(0, table.MAX_PRIORITY - node.ply)  # Nearer the root is further from the end.
    else:
        priority = min(depth, table.MAX_PRIORITY)
    lower, upper = _to_table(node, node.lower), _to_table(node, node.upper)
    if rules.CHECKS_STEPS:
        check_table_move(node)
    data = table.pack(lower, upper, node.table_move, _stored_depth(depth), priority)
    if rules.IS_ESTIMATING and work.evaluations != node.evaluations_before:
        data |= table.ESTIMATED
    table.store(work.table, node.hash, node.second_hash, data, lower, upper)


def probe_root(work: Workspace, depth: int) -> None:
    """For ``Table.probe``. To the end of the game, a proof's entry serves too."""
    root = work.tree[0, 0]
    hash_position(work, root)
    probe_at_depth(work, root, depth)
    if not rules.IS_ESTIMATING and root.lower == -INFINITY and root.upper == INFINITY:
        _probe_table(work, root, PROOF)


def store_root(work: Workspace, depth: int, lower: int, upper: int) -> None:
    """For ``Table.store``. It never writes a proof's entry, which ``solve`` would trust."""
    root = work.tree[0, 0]
    hash_position(work, root)
    root.lower, root.upper, root.table_move = lower, upper, table.NO_MOVE
    work.evaluations = 1  # With a depth, it counts as an estimate.
    store_bounds(work, root, depth)


def _stored_depth(depth: int) -> int:
    return USERS_PROOF if rules.CHECKS_STEPS and depth == PROOF else depth


def _to_table(node: Node, value: int) -> int:
    """Count a win's distance from the node, or take the banked score out of a margin.

    The entry then holds for every path to the position, whatever its length or its score so far.
    """
    if rules.IS_WIN_LOSS or rules.IS_ESTIMATING:
        return add_distance(value, 0 - node.ply)
    return value - rules.banked(node.state)


def _from_table(node: Node, value: int) -> int:
    if rules.IS_WIN_LOSS or rules.IS_ESTIMATING:
        return add_distance(value, node.ply)
    return value + rules.banked(node.state)
