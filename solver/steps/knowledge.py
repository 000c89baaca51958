"""What is known of a node without searching it: from the game, the database and the table.

It all lands in ``node.lower`` and ``node.upper``, which bound the value for the node's mover.
"""

from games.bits import bit_length, select
from games.game import WIN
from solver import table
from solver.jit.intrinsics import load_byte, note_faulty_state, prefetch, state_word
from solver.steps import rules
from solver.steps.guards import CrossedBounds
from solver.steps.history import lineage
from solver.steps.values import INFINITY, MOST_DEPTH, PROOF, SLOWEST_WIN, TO_THE_END, delayed
from solver.steps.workspace import Node, Workspace


def apply_bounds(node: Node) -> None:
    """Start from the game's own bounds."""
    lower, upper = rules.bounds(node.state)
    if rules.IS_WIN_LOSS:
        # A plain 1 or -1 says who wins but not when, so allow for any distance.
        lower = SLOWEST_WIN if lower == 1 else -WIN if lower == -1 else lower
        upper = WIN if upper == 1 else -SLOWEST_WIN if upper == -1 else upper
        node.lower, node.upper = delayed(lower, node.ply), delayed(upper, node.ply)
    else:
        node.lower, node.upper = max(lower, -rules.MAX_SCORE), min(upper, rules.MAX_SCORE)
    if rules.IS_GUARDED:
        refuse_crossed_bounds(node)


def refuse_crossed_bounds(node: Node) -> None:
    """A lower bound above the upper shows that one of the game's hooks has told a falsehood."""
    if node.lower > node.upper:
        note_faulty_state(node.state)
        raise CrossedBounds


def locate(work: Workspace, node: Node) -> None:
    """Work out where the node's database byte or table bucket is, and start fetching it."""
    if rules.HAS_ENDGAMES:
        level = rules.endgame_level(node.state)
        if level <= work.database_level:
            node.endgame = work.layers[level] + rules.endgame_index(node.state)
            prefetch(node.endgame)
            return
        node.endgame = 0
    identify(work, node)
    prefetch(table.bucket_of(work.table, node.hash))


def identify(work: Workspace, node: Node) -> None:
    """Hash the game's key, or without one the whole state. ``NO_KEY`` hashes to ``NO_HASH``."""
    hashed = (-1, 0)
    if rules.HAS_KEY:
        key = rules.key(node.state)
        hashed = table.absorb(hashed, key[0])
        if rules.KEY_WORDS == 2:
            hashed = table.absorb(hashed, key[1])
    else:
        state = node.state
        if rules.HAS_SYMMETRY:
            state = work.scratch.state
            rules.canonical(node.state, state)
        for index in range(rules.STATE_WORDS):
            hashed = table.absorb(hashed, state_word(state, index))
    if rules.REPETITION_DRAWS or rules.REPETITION_IS_FORBIDDEN:
        past = lineage(work, node)  # A value that depends on history must not serve another.
        hashed = table.absorb(table.absorb(hashed, past[0]), past[1])
    node.hash, node.second_hash = hashed


def consult(work: Workspace, node: Node) -> None:
    """Tighten a located node's bounds with the database, or with an earlier proof."""
    if rules.HAS_ENDGAMES and node.endgame:
        node.lower = node.upper = rules.banked(node.state) + load_byte(node.endgame)
    else:
        _recall(work, node, PROOF)
    # Below the root a first repetition counts as a draw, which true bounds need not allow for.
    if rules.IS_GUARDED and not rules.REPETITION_DRAWS:
        refuse_crossed_bounds(node)


def look_up(work: Workspace, node: Node, depth: int) -> None:
    """Set an identified node's bounds to what an earlier search of this depth found, if any."""
    node.lower, node.upper, node.guesses = -INFINITY, INFINITY, work.guesses
    _recall(work, node, depth)


def _recall(work: Workspace, node: Node, depth: int) -> None:
    node.hint = table.NO_HINT
    if node.hash == table.NO_HASH:
        return
    data = table.find(work.table, node.hash, node.second_hash)
    node.hint = table.hint_of(data)
    serves = table.depth_of(data) == depth
    if rules.IS_ESTIMATING:
        serves |= work.reuses_deeper != 0 and depth < table.depth_of(data) <= MOST_DEPTH
        work.guesses += serves and data & table.GUESSED != 0
    data = select(serves, data, table.NOTHING_KNOWN)
    node.lower = max(node.lower, _from_table(node, table.lower_of(data)))
    node.upper = min(node.upper, _from_table(node, table.upper_of(data)))


def remember(work: Workspace, node: Node, depth: int, subtree: int) -> None:
    """Store the node's bounds and hint, which took ``subtree`` nodes to find."""
    if work.halted or node.hash == table.NO_HASH:
        return
    if work.table.policy == table.LARGEST_SUBTREE:
        worth = bit_length(subtree)
    elif depth >= TO_THE_END:
        worth = max(0, table.MOST_WORTH - node.ply)  # Nearer the root is deeper from the end.
    else:
        worth = min(depth, table.MOST_WORTH)
    lower, upper = _to_table(node, node.lower), _to_table(node, node.upper)
    data = table.pack(lower, upper, node.hint, depth, worth)
    if rules.IS_ESTIMATING and work.guesses != node.guesses:
        data |= table.GUESSED
    table.insert(work.table, node.hash, node.second_hash, data)


def place_in_window(node: Node, best: int, alpha: int, beta: int) -> None:
    """Tighten a node's bounds with a search's result. An old bound that disagrees is dropped."""
    lower = best if best > alpha else node.lower if node.lower <= best else -INFINITY
    node.upper = best if best < beta else node.upper if node.upper >= best else INFINITY
    node.lower = lower


def _to_table(node: Node, value: int) -> int:
    """An entry must hold for every way of reaching its key, so take out what came before."""
    if rules.IS_WIN_LOSS or rules.IS_ESTIMATING:
        return delayed(value, 0 - node.ply)
    return value - rules.banked(node.state)


def _from_table(node: Node, value: int) -> int:
    if rules.IS_WIN_LOSS or rules.IS_ESTIMATING:
        return delayed(value, node.ply)
    return value + rules.banked(node.state)


def seen_from_parent(child: Node) -> tuple[int, int]:
    """The child's bounds, for the parent's mover."""
    first, second = child.sign * child.lower, child.sign * child.upper
    return min(first, second), max(first, second)
