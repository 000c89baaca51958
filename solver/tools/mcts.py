"""Monte Carlo tree search: plain UCT (Kocsis and Szepesvari, 2006), with uniformly random playouts.

Each round has four steps. *Selection* walks down the tree by UCB1, *expansion* gives the leaf its
children, a *playout* finishes the game at random, and *backpropagation* adds the outcome to every
node on the way. The tree holds only counts, so each round replays its moves from the root.
Chance's moves are drawn by their weights, both in the tree and in a playout.
"""

import math
import random
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Annotated

import numba
import numpy as np

from games.base.contract import FIRST, Game
from games.base.position import Position
from solver.binding.binding import Binding, set_root
from solver.core import rules
from solver.core.nodes import final_score, finish, is_chance, list_legal, make_child, visit
from solver.core.table import mix
from solver.core.values import sign
from solver.core.workspace import RUNNING, Node, Workspace, set_past
from solver.jit.intrinsics import multiply_high
from solver.jit.records import Record, Records, Words, record_type
from solver.support.memory import allocate
from solver.support.watch import COMPILING, Watch
from solver.tools.dice import random_slot

MAX_PLAYOUTS = 10**9
MAX_NODES = 1 << 22
_BATCH = 4096  # Playouts a call. A loop can change to the specialised build only between calls.
_ROOT = 0


class TreeNode(Record):
    parent: int
    slot: int
    """The place, in the parent's list, of the move that leads here."""
    first_child: int
    """The others follow it. 0 in a leaf."""
    visits: int
    lead: int
    """The first player's wins less the second's. It needs no sign for extra turns."""


class Tree(Record):
    exploration: Annotated[float, "real"]
    stream: Annotated[Words, 2]
    """The state of the random generator."""
    used: int
    capacity: int
    nodes: Annotated[Records[TreeNode], MAX_NODES]


_TREE = record_type(Tree, real=np.float64)


class MonteCarloTreeSearch:
    """Grows a new tree for each position, until it has made ``playouts`` or used ``seconds``."""

    def __init__(
        self, game: Game, *, playouts: int, seconds: float | None, exploration: float, seed: int
    ) -> None:
        self._playouts, self._seconds, self._chance = playouts, seconds, random.Random(seed)
        self._binding, self._busy = Binding(game), threading.Lock()
        self._work = self._binding.workspace()
        memory = allocate(_TREE.itemsize, "the tree of mcts", huge_pages=False)
        self._tree: Tree = np.ndarray(1, _TREE, memory)[0]
        self._tree.exploration, self._tree.capacity = exploration, MAX_NODES

    def choose(self, position: Position) -> str:
        """The most visited move of an unfinished position, and of those the one that did best."""
        counts = self.search(position)
        return max(counts, key=counts.__getitem__)

    def search(self, position: Position) -> dict[str, tuple[int, int]]:
        """Each move's visits, and its wins less its losses. The moves come in random order."""
        watch = Watch(seconds=self._seconds)

        def job() -> dict[str, tuple[int, int]]:
            with self._busy:
                with watch.doing(COMPILING):
                    grow = self._grow
                self._start(position, watch)
                watch.start_clock()
                for done in range(0, self._playouts, _BATCH):
                    if not grow(self._work, self._tree, min(_BATCH, self._playouts - done)):
                        break
                return self._counts(position)

        return watch.run(job)

    @cached_property
    def _grow(self) -> Callable[[Workspace, Tree, int], int]:
        return self._binding.compile(_grow, numba.from_dtype(_TREE), numba.int64)

    def _start(self, position: Position, watch: Watch) -> None:
        work, tree, game = self._work, self._tree, position.game
        set_root(work, position)
        if game.repetition and game.repetition.rule == "draw":
            set_past(work, position.history[-game.max_plies :])  # Every appearance counts here.
        work.stop, work.halted, work.nodes, work.next_poll = watch.stop_address, RUNNING, 0, 0
        tree.used, tree["nodes"][_ROOT] = 1, 0
        tree.stream[:] = self._chance.getrandbits(63), self._chance.getrandbits(63)

    def _counts(self, position: Position) -> dict[str, tuple[int, int]]:
        moves, side = self._work.moves[0], 1 if position.player == FIRST else -1
        children = self._tree["nodes"][_ROOT + 1 :][: len(position.moves)]
        rows = children[["slot", "visits", "lead"]].tolist()
        return {position.name_of(moves[slot]): (visits, side * lead) for slot, visits, lead in rows}


# The compiled part. A ``node`` is a position in the workspace, and an ``index`` one in the tree.


def _grow(work: Workspace, tree: Tree, playouts: int) -> int:
    """Make this many more playouts. Returns false if the search was halted first."""
    root = work.tree[0, 0]
    if not tree.nodes[_ROOT].first_child:  # Now, so that there is a move however soon time is up.
        _expand(tree, _ROOT, list_legal(work, root))
    for _ in range(playouts):
        node, index = root, _ROOT
        count = _list_moves(work, node)
        while count and tree.nodes[index].first_child:
            if is_chance(node):
                index = _child_in_slot(tree, index, random_slot(work, node, count, _luck(tree)))
            else:
                index = _select(tree, index, count, node.player)
            node = make_child(work, node, tree.nodes[index].slot)
            count = _list_moves(work, node)
            if count and tree.nodes[index].visits and not tree.nodes[index].first_child:
                _expand(tree, index, count)
        outcome = _play_out(work, tree, node, count)
        if work.halted:
            break
        _backpropagate(tree, index, outcome)
    return finish(work, int(not work.halted))


def _select(tree: Tree, index: int, count: int, player: int) -> int:
    """The first child that has not been tried, or else the one with the highest UCB1."""
    parent, side = tree.nodes[index], 1 if player == FIRST else -1
    log_visits = math.log(max(parent.visits, 1))
    best, highest = parent.first_child, -1.0
    for candidate in range(parent.first_child, parent.first_child + count):
        child = tree.nodes[candidate]
        if child.visits == 0:
            return candidate
        mean_reward = (1 + side * child.lead / child.visits) / 2
        ucb1 = mean_reward + tree.exploration * math.sqrt(log_visits / child.visits)
        if ucb1 > highest:
            best, highest = candidate, ucb1
    return best


def _child_in_slot(tree: Tree, index: int, slot: int) -> int:
    child = tree.nodes[index].first_child
    while tree.nodes[child].slot != slot:
        child += 1
    return child


def _expand(tree: Tree, index: int, count: int) -> None:
    """Give a leaf its children, if there is room. They are shuffled, so no tie favours a move."""
    first = tree.used
    if first + count > tree.capacity:
        return
    tree.nodes[index].first_child, tree.used = first, first + count
    for slot in range(count):
        child = tree.nodes[first + slot]
        child.parent, child.first_child, child.visits, child.lead = index, 0, 0, 0
        other = tree.nodes[first + _random_below(tree, slot + 1)]  # Fisher and Yates, inside out.
        child.slot = other.slot
        other.slot = slot


def _play_out(work: Workspace, tree: Tree, node: Node, count: int) -> int:
    """Finish the game from a node with ``count`` moves: 1, 0 or -1, for the first player."""
    while count:
        node = make_child(work, node, random_slot(work, node, count, _luck(tree)))
        count = _list_moves(work, node)
    return sign(final_score(work, node))


def _backpropagate(tree: Tree, index: int, outcome: int) -> None:
    while index != _ROOT:
        tree.nodes[index].visits += 1
        tree.nodes[index].lead += outcome
        index = tree.nodes[index].parent
    tree.nodes[_ROOT].visits += 1


def _list_moves(work: Workspace, node: Node) -> int:
    """List the legal moves and return how many, or 0 if the playout ends here.

    One that is halted, or that would outlast ``max_plies``, ends as a draw.
    """
    count = list_legal(work, node)
    is_cut_short = not visit(work, node) or node.ply == rules.MAX_PLIES
    node.is_drawn = count > 0 and (
        is_cut_short or rules.is_drawn(node.state) or _is_third_appearance(work, node)
    )
    return 0 if node.is_drawn else count


def _is_third_appearance(work: Workspace, node: Node) -> bool:
    """The kernels draw at the second. That keeps a minimax value, but would bias an average."""
    if not rules.REPETITION_DRAWS:
        return False
    first, earlier = node.ply - rules.reversible(node.state), 0
    for ply in range(max(0, first), node.ply):
        earlier += rules.is_repetition(node.state, work.tree[ply, work.path[ply]].state)
    for index in range(work.past_length if first < 0 else 0):
        earlier += rules.is_repetition(node.state, work.past[index].state)
    return earlier >= 2


def _random_below(tree: Tree, count: int) -> int:
    return multiply_high(_luck(tree), count)


def _luck(tree: Tree) -> int:
    luck, other = mix((tree.stream[0], tree.stream[1]), 1)
    tree.stream[0], tree.stream[1] = luck, other
    return luck
