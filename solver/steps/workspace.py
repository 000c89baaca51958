"""The layout of all the memory that one thread's search uses.

It is one NumPy record, so the recursion passes a single pointer and never allocates.
"""

from typing import Any

import numpy as np

from games.errors import LimitError
from games.game import Game
from solver.jit.numba_internals import JIT_IS_OFF
from solver.steps.values import MOST_DEPTH
from solver.table import HANDLE

Node = Any
Workspace = Any

MOST_LEVELS = 128
MERITS = 1 << 13
HINTS = 1 << 20
_MOST_BYTES = 2_000_000_000  # A NumPy record ends at 2 GiB.
LINES = MOST_DEPTH + 2

# Unsigned, which spares compiled code a check for a negative index at every use.
_PLACE: Any = np.int64 if JIT_IS_OFF else np.uint32
_NODE_PLACES = (
    ("ply", _PLACE),  # Moves from the root.
    ("slot", _PLACE),  # The place of the move that led here, in the parent's list.
)
_NODE_FIELDS = (
    "sign",  # 1 if the parent's mover moves again here, or else -1.
    "lower",  # What is proven of the value, for this node's mover.
    "upper",
    "hint",  # The slot of the child to try first.
    "hash",
    "second_hash",
    "endgame",  # The address of the position's byte in the database, or 0.
    "beta",  # The question being asked here, for teammates to see.
    "is_drawn",  # Whether a rule has drawn the game, although there are moves.
    "guesses",  # The workspace's count when the node was looked up.
)
_WORKSPACE_FIELDS = (
    "nodes",  # Positions visited.
    "next_poll",  # The node count at which to look up from the search.
    "node_limit",
    "halted",  # Why the search is unwinding, or 0.
    "stop",  # The address of a word that another thread sets to stop the search.
    "marks",  # The address of the team's marks, or 0 when searching alone.
    "overtaken_ply",
    "database_level",  # The last layer in ``layers``, or -1.
    "guess",
    "line_length",
    "past_length",
    "past_hash",
    "second_past_hash",
    # These serve depth-limited searches.
    "depth",  # The root's.
    "guesses",  # How often a value has rested on the heuristic.
    "is_selective",
    "reuses_deeper",
)


def state_words(game: Game) -> int:
    return -(-game.initial.nbytes // 8)


def deepens(game: Game) -> bool:
    """Whether proofs need a horizon. Where repetition draws a win/loss game, distance is one."""
    repetition = game.repetition
    return repetition is not None and (repetition.rule == "forbidden" or not game.is_win_loss)


def layout(game: Game) -> np.dtype[Any]:
    """The record type of a workspace for this game."""
    state = ("state", game.initial.dtype, game.initial.shape)
    # Alignment pads the state to whole words, which lets kernels copy and hash it a word at a time.
    node = _record([state, *((name, np.int64) for name in _NODE_FIELDS), *_NODE_PLACES])
    plies = game.max_plies + 2
    most = _MOST_BYTES // (node.itemsize + 3 * 8)  # A node, its move and two places in a queue.
    if plies * (game.max_moves + 1) > most:
        raise LimitError(
            f"{game.name}: with states of {game.initial.nbytes:,} bytes, max_moves times "
            f"max_plies must be under {most:,}; lower either"
        )
    return _record(
        [
            *((name, np.int64) for name in _WORKSPACE_FIELDS),
            ("table", HANDLE),
            ("layers", np.int64, (MOST_LEVELS,)),  # The address of each database layer.
            ("scratch", node),
            ("path", np.int64, (plies,)),  # The slot of the node being searched, at each ply.
            ("killers", np.int64, (plies,)),  # The last move to refute, at each ply.
            ("merit", np.int64, (MERITS,)),  # How well each move has refuted, by a hash of it.
            ("line_lengths", np.int64, (LINES,)),
            ("lines", np.int64, (LINES, LINES)),  # The best line from each ply on the path.
            ("past", node, (plies if game.repetition else 1,)),
            ("moves", np.int64, (plies, game.max_moves)),
            ("queue", np.int64, (plies, 2 * game.max_moves)),
            ("tree", node, (plies, game.max_moves)),  # [0, 0] is the root.
            ("horizon", np.int64),  # The ply at which a deepening proof's lines are cut short.
            ("hints", np.int64, (HINTS if deepens(game) else 1,)),  # See ``horizon.py``.
        ]
    )


def _record(fields: list[Any]) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(fields, align=True)))
