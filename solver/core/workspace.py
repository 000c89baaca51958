"""All the memory that one thread's search uses, and setting it up from Python.

It is one record, so the recursion passes a single pointer and never allocates.
"""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from games.base.contract import Game, State
from games.base.errors import LimitError
from solver.core.layers import Layer, describe
from solver.core.table import BUCKET_BYTES, Handle, Table, attach
from solver.core.values import MAX_DEPTH
from solver.jit.numba_internals import allow_in_records
from solver.jit.records import Record, Records, Shorts, Words, record_type
from solver.support.memory import allocate

MAX_LEVELS = 128
HISTORY_SIZE = 1 << 13
REFUTATIONS_SIZE = 1 << 20
POLICY_MOVES, POLICY_FEATURES = 1 << 9, 1 << 10
MAX_FEATURES = 128
STAGES = 1 << 11
# The fringe is one level deep for each eight layers. In larger positions moves score sooner and
# transpose less, so the table is of less use.
_LAYERS_A_FRINGE_LEVEL = 8
_KEPT_SIZE = 1 << 17
NO_LIMIT = 1 << 62
ANY_STATE = np.int64, (1,)
"""A state as the kernels are compiled to see it. They only pass it on, or read it by words."""
_LINES = MAX_DEPTH + 2
_MAX_BYTES = 2_000_000_000  # A NumPy record ends at 2 GiB, which leaves room for the other fields.

# Why a search is unwinding before it has an answer: the values of ``Workspace.halted``.
RUNNING, STOPPED, OUT_OF_NODES, OVERTAKEN = range(4)
TOO_DEEP, TOO_MANY_MOVES, BAD_SCORE, NO_HEURISTIC = range(4, 8)
TOO_LONG = "a line of play is longer than the game's max_plies; can it last for ever?"


class Node(Record):
    """A position in the tree. Its bounds are for its own player to move."""

    ply: Annotated[int, "index"]
    """The moves from the root."""
    slot: Annotated[int, "index"]
    """The place, in the parent's list, of the move that led here."""
    player: int
    """Who is to move, to save asking the game again."""
    sign: int
    """1 if the parent's mover moves again here, or else -1."""
    lower: int
    upper: int
    table_move: int
    """The slot of the child to try first, and afterwards of the best."""
    hash: int
    second_hash: int
    endgame: int
    """The place of the position's entry in the endgame database, or 0."""
    endgame_limit: int
    beta: int
    """The null window that this node is being searched with."""
    deferred: int
    """How many children were put off because another thread was searching them."""
    is_drawn: int
    """Whether a rule has drawn the game, although there are moves."""
    kept_count: int
    """The length of this node's list of moves, if that is in ``work.kept`` already, or else 0."""
    kept_start: int
    stage: int
    """See ``stages.py``."""
    prior: int
    """What the learnt policy thinks of the move that led here."""
    nodes_before: int
    """The workspace's count on arrival, from which the size of the subtree follows."""
    evaluations_before: int
    listed_count: Annotated[int, "index"]
    """Under a user's kernel: the length of its list of moves, or 0 until that is made."""
    is_probed: Annotated[int, "index"]
    """Under a user's kernel: whether the hash and the bounds are this position's."""
    state_seal: int
    """Under a user's kernel that can see states: a checksum of this one. Otherwise 0."""
    state: Annotated[State, "state"]
    """Padded with zeros to whole words, so that it is copied and hashed a word at a time."""


class Deepening(Record):
    """How the search for the quickest win has fared at this root. See ``deepening.py``."""

    opened_at: int
    """The workspace's count of nodes when the root was opened."""
    nodes: int
    is_minor_turn: int
    """Whether the turn is that of the search with the smaller share."""
    turn_ends: int
    """At this count of nodes, or 0 if no turns are taken."""
    window_nodes: int
    """Those of its unfinished window."""
    last: Annotated[Words, 2]
    """Those of its last window for a loss, and for a win."""
    growth: int
    flat_windows: int
    has_seen_an_end: int


class Workspace(Record):
    nodes: int
    """The positions visited."""
    next_poll: int
    """The node count at which to look next for a reason to halt."""
    node_limit: int
    halted: int
    stop: int
    """The address of a word that another thread sets to stop the search."""
    stack_floor: int
    """The address below which a user's recursive kernel may not take the stack."""
    table: Handle
    first_guess: int
    """Where MTD(f) sets its first window."""
    windows: int
    """How many null windows the proof has tried."""

    # Proofs.
    database_level: int
    """The last layer of the endgame database, or -1."""
    fringe_level: int
    """The last level that is searched without the table."""
    layers: Annotated[Words, MAX_LEVELS, 2]
    """As ``layers.describe`` gives them."""
    claims: int
    """The address of the threads' shared claims, or 0 when searching alone."""
    overtaken_ply: int
    horizon: int
    deepening: Deepening
    line_length: int
    cutoffs: int
    """The nodes at which a searched child failed high."""
    first_move_cutoffs: int

    # Depth-limited searches.
    depth: int
    """The depth that the root is being searched to."""
    evaluations: int
    """How often a value has rested on the heuristic."""
    is_selective: int
    reuses_deeper: int
    counts_turns: int
    """Whether a move after which the same player goes again costs no depth."""
    root_move_count: int
    """How many ``root_moves`` there are, or 0 to search every move."""
    line_lengths: Annotated[Words, _LINES]
    lines: Annotated[Words, _LINES, _LINES]
    """The triangular table: the best line from each ply of the current path."""

    # Repetition.
    forgets_history: int
    """Whether a position's value is, for now, the same by every path."""
    past_length: int
    past_hash: int
    second_past_hash: int

    # Move ordering.
    history: Annotated[Words, HISTORY_SIZE]
    """The history heuristic: how well each move has refuted, by a hash of the move."""
    sizes: Annotated[Words, STAGES]
    """For each stage, a decaying sum of the logarithms of its refutations' nodes."""
    shortcuts: Annotated[Words, STAGES]
    """For each stage, a decaying count of the nodes that were settled by making every child."""
    critic: Annotated[Words, 2, POLICY_FEATURES]
    """For each player, what each feature adds to the logarithm of a refutation's nodes."""
    features: Annotated[Words, MAX_FEATURES]
    killers: Annotated[Words, "plies"]
    """The last move to cause a cutoff at each ply."""
    refutations: Annotated[Words, "refutations"]
    policy: Annotated[Shorts, "policy", POLICY_FEATURES]
    """The learnt weight of each feature, for each move and player. See ``learning.py``."""
    effort: Annotated[Words, "plies"]
    """For each ply, a decaying sum of the nodes that its refutations have taken."""
    idle_looks: Annotated[Words, "plies"]
    """For each ply, how many looks ahead in a row have told it nothing."""
    kept: Annotated[Words, "kept"]
    """A stack of the lists of moves that looking ahead has made."""
    kept_end: Annotated[Words, "plies"]
    """Where the lists of each ply's nodes end."""

    # The tree.
    scratch: Node
    path: Annotated[Words, "plies"]
    """The slot of the node being searched at each ply."""
    past: Annotated[Records[Node], "past"]
    """The positions before the root that matter to a repetition rule."""
    moves: Annotated[Words, "plies", "moves"]
    root_moves: Annotated[Words, "moves"]
    """The only moves that a principal variation search tries at the root."""
    awaited: Annotated[Words, "moves"]
    """The slots of the children whose entries are on their way from memory."""
    queue: Annotated[Words, "plies", "moves"]
    """The children to search at each ply, in order."""
    tree: Annotated[Records[Node], "plies", "moves"]
    """The children at each ply, by slot. ``[0, 0]`` is the root."""
    listed_moves: Annotated[Words, "plies", "moves"]
    """Under a user's kernel, which may reorder ``moves``: each list as the rules gave it."""

    if TYPE_CHECKING:

        @property
        def base(self) -> "Owner": ...


class Owner(np.ndarray[Any, Any]):
    """The array behind a workspace, ``work.base``. It keeps alive what the workspace points to."""

    stop: NDArray[np.int64]
    busy: threading.Lock
    table: Table
    layers: Sequence[Layer]
    maker: object


def state_words(game: Game) -> int:
    return -(-game.initial.nbytes // 8)


def needs_horizon(game: Game) -> bool:
    """Whether proofs need a horizon to keep their lines short.

    A win/loss game in which repetition draws needs none: it looks for the quickest win first.
    """
    repetition = game.repetition
    return repetition is not None and (repetition.rule == "forbidden" or not game.is_win_loss)


def learns_order(game: Game) -> bool:
    return game.priority is None or game.blends_priority


def layout(game: Game, *, is_compiled: bool) -> np.dtype[Any]:
    """The NumPy type of a workspace for this game."""
    allow_in_records(game.initial.dtype)
    plies = game.max_plies + 2 + bool(game.is_simultaneous)
    parts = {
        "state": (game.initial.dtype, game.initial.shape),
        # An unsigned index saves compiled code from testing for a negative one. Plain Python keeps
        # it signed, since NumPy's unsigned arithmetic would wrap.
        "index": np.uint32 if is_compiled else np.int64,
    }
    # Each node also has a word in ``moves`` and one in ``queue``.
    most = _MAX_BYTES // (record_type(Node, **parts).itemsize + 2 * 8)
    if plies * (game.max_moves + 1) > most:
        raise LimitError(
            f"{game.name}: with states of {game.initial.nbytes:,} bytes, max_moves times "
            f"max_plies must be under {most:,}; lower either"
        )
    return record_type(
        Workspace,
        **parts,
        plies=plies,
        moves=game.max_moves,
        policy=2 * POLICY_MOVES if learns_order(game) else 1,
        kept=_KEPT_SIZE if learns_order(game) else 1,
        past=plies if game.repetition else 1,
        refutations=REFUTATIONS_SIZE if needs_horizon(game) else 1,
    )


def open_layout(
    state: object = ANY_STATE, index: type = np.uint32
) -> tuple[np.dtype[Any], tuple[str, ...]]:
    """A workspace for no game in particular, and the fields whose places depend on the game."""
    sizes = dict.fromkeys(("plies", "moves", "past", "refutations", "policy", "kept"), 1)
    example = record_type(Workspace, state=state, index=index, **sizes)
    names = (*Workspace.__annotations__,)
    return example, names[names.index("killers") :]


def new_workspace(kind: np.dtype[Any], table: Table | None) -> Workspace:
    """A workspace that uses this table, or without one a table of a single bucket."""
    owner = Owner(1, kind, allocate(kind.itemsize, "the search's workspace", huge_pages=False))
    owner.stop, owner.busy = np.zeros(1, np.int64), threading.Lock()
    work: Workspace = owner[0]
    work.stop, work.node_limit = owner.stop.ctypes.data, NO_LIMIT
    equip(work, table or Table(BUCKET_BYTES), ())
    return work


def equip(work: Workspace, table: Table, layers: Sequence[Layer]) -> None:
    """Point a workspace at a table and at the layers of an endgame database."""
    work.base.table, work.base.layers = table, tuple(layers)
    attach(table, work.table)
    work.database_level = len(layers) - 1
    work.fringe_level = work.database_level + len(layers) // _LAYERS_A_FRINGE_LEVEL
    work.layers[: len(layers)] = describe(layers)


def reset(work: Workspace) -> None:
    """Forget earlier searches, so that they count only through the table."""
    work.nodes = work.next_poll = work.first_guess = work.windows = 0
    work.history[:] = work.killers[:] = work.refutations[:] = 0
    work.policy[:] = work.effort[:] = work.idle_looks[:] = 0
    work.sizes[:] = work.shortcuts[:] = work.critic[:] = work.forgets_history = 0
    work.halted = RUNNING


def set_past(work: Workspace, past: Sequence[State]) -> None:
    """Tell a workspace which states came before its root."""
    if not past and not work["past_length"]:
        return
    if len(past) > len(work.past):
        raise LimitError("the moves before this position are more than the game's max_plies")
    digest = xxh3_128_digest(b"".join(state.tobytes() for state in past)) if past else bytes(16)
    work.past_hash, work.second_past_hash = np.frombuffer(digest, np.int64)
    work.past_length = len(past)
    for index, state in enumerate(past):
        work["past"]["state"][index] = state
