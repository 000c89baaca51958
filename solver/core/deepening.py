"""Looking for the quickest win first, by iterative deepening on its distance.

A window that asks for a win within a few plies needs only a shallow search, however long the game.

Where repetition draws, that is the only way to keep lines short. A quickest win never repeats a
position, so such windows can *forget history*: see ``repetition.py``. They cannot prove a draw like
that, so windows with history get a small share of the nodes, and all once the others stop growing.

In other games, deepening finds a short win far sooner than a search to the end, and a long one
later. So the two take turns until the outcome is known. Deepening gets a small share of the nodes
until it sees a game end. Then the faster it grows from one depth to the next, the further off are
the game's last moves, and the larger its share. All of it goes by counts, so nodes repeat exactly.
"""

from games.base.contract import WIN
from solver.core import rules
from solver.core.table import NO_MOVE
from solver.core.values import SLOWEST_WIN
from solver.core.workspace import NO_LIMIT, OUT_OF_NODES, RUNNING, Node, Workspace

_FIRST_TURN = 1 << 10  # Nodes.
_LEAST_SHARE, _MOST_SHARE, _WHOLE = 3, 16, 64  # A growth of 8 times earns a share of 8 in 64.
_PATIENCE = 6  # Windows in a row that are less than half as large again as two plies before.


def start_deepening(work: Workspace) -> None:
    """At a new root."""
    deepening = work.deepening
    deepening.opened_at, deepening.turn_ends = work.nodes, work.nodes + _FIRST_TURN
    deepening.nodes = deepening.window_nodes = deepening.last[0] = deepening.last[1] = 0
    deepening.is_minor_turn = deepening.has_seen_an_end = deepening.flat_windows = 0
    deepening.growth, work.forgets_history = _MOST_SHARE // 2, 0


def is_deepening(work: Workspace, root: Node, alpha: int, beta: int) -> bool:
    """Whether the next window is to be the deepening's. A thread that only helps takes no turns."""
    deepening, quickest = work.deepening, max(-root.lower, root.upper)
    if not rules.IS_WIN_LOSS:
        deepening.turn_ends = 0
        return False
    if rules.REPETITION_DRAWS:
        is_whole = alpha <= root.lower and root.upper <= beta and not rules.COUNTS_APPEARANCES
        is_near = quickest > WIN - rules.MAX_PLIES + 1
        is_wanted = is_whole and is_near and deepening.flat_windows < _PATIENCE
        spent = work.nodes - deepening.opened_at - deepening.nodes
        is_historys_turn = _is_minor_turn(work, is_wanted, _LEAST_SHARE, spent)
        work.forgets_history = is_wanted and not is_historys_turn
        return work.forgets_history != 0
    is_open = max(root.lower, alpha) < 0 < min(root.upper, beta) and quickest > SLOWEST_WIN
    share = max(_LEAST_SHARE, min(deepening.growth * deepening.has_seen_an_end, _MOST_SHARE))
    return _is_minor_turn(work, is_open and rules.LEARNS_ORDER, share, deepening.nodes)


def _is_minor_turn(work: Workspace, takes_turns: bool, share: int, spent: int) -> bool:
    """The major search's turn doubles the nodes so far. The minor one's makes up its share."""
    deepening = work.deepening
    if not takes_turns:
        deepening.turn_ends = 0
    elif 0 < deepening.turn_ends <= work.nodes:
        total = work.nodes - deepening.opened_at
        earned = total * share // _WHOLE - spent
        deepening.is_minor_turn = earned > 0 and not deepening.is_minor_turn
        deepening.turn_ends = work.nodes + (earned if deepening.is_minor_turn else total)
    return deepening.turn_ends != 0 and deepening.is_minor_turn != 0


def limit_turn(work: Workspace) -> int:
    """Have the search halt when the turn ends. Returns the caller's own limit."""
    limit = work.node_limit
    work.node_limit = min(limit, work.deepening.turn_ends or NO_LIMIT)
    return limit


def end_turn(work: Workspace, limit: int) -> None:
    """Let the search go on, if it was only the turn's end that halted it."""
    work.node_limit = limit
    if work.halted == OUT_OF_NODES and work.nodes < limit:
        work.halted = RUNNING


def note_deepening(work: Workspace, root: Node, target: int, bound: int) -> bool:
    """After one of its windows, finished or not. Returns whether the root may take the bound."""
    deepening, side = work.deepening, int(target > 0)
    deepening.nodes += work.nodes - root.nodes_before
    deepening.window_nodes += work.nodes - root.nodes_before
    if work.halted:
        return False
    nodes, before = deepening.window_nodes, deepening.last[side]
    deepening.last[side], deepening.window_nodes = nodes, 0
    deepening.growth = nodes // before if before and side else deepening.growth
    deepening.flat_windows = deepening.flat_windows + 1 if 2 * nodes < 3 * before else 0
    if work.forgets_history and abs(bound) < SLOWEST_WIN:  # A draw needs lines that history ends.
        deepening.flat_windows = _PATIENCE
        return False
    return True


def doubt_table_move(node: Node, beta: int) -> None:
    """Nearly any move survives a shallow window, so that says nothing for a far deeper one."""
    if rules.IS_WIN_LOSS and rules.LEARNS_ORDER and node.lower < min(-SLOWEST_WIN, beta - 2):
        node.table_move = NO_MOVE
