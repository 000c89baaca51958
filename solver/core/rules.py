"""The game, as the kernels see it.

Kernels are compiled with these names left open, and linked with one game's functions and constants:
see ``jit/linking.py``. A hook that the game lacks keeps the default below. Where there is a flag
for a hook, its default means nothing, and the kernels test the flag first.
"""

from games.base.contract import MoveList, PartList, State

MAX_MOVES = 0
MAX_PLIES = 0
MAX_SCORE = 0
STATE_WORDS = 0
KEY_WORDS = 1
CELLS = 0
"""How many numbers a state has."""
CELL_BITS = 0
CELL_VALUES = 0
"""How many values of a cell the learnt policy tells apart: a power of two."""
PACKED_WORDS = 1
TWINS = 1
"""With the next three flags, these say how positions are packed. See ``graph/packing.py``."""
HAS_GAPS = False
CALLS_CANONICAL = False
SWAPS_PLAYERS = False

IS_GUARDED = False
"""Whether any of the functions is a user's. See ``guards.py``."""
RUNS_AS_PYTHON = False
"""Whether any of them is not compiled, so that a node costs a hundred times as much."""
LEARNS_ORDER = False
"""Whether proofs order their moves as ``learning.py`` describes."""
HAS_SMALL_CELLS = False
"""Whether the state is a board of words that each, as a rule, hold no more than a byte would."""
HAS_LARGE_SCORES = False
"""Whether table entries need room for large bounds. See ``table.py``."""
HAS_CHANCE = False
HAS_ROUNDS = False
"""Whether two simultaneous moves, a *round*, are taken as one. See ``graph/state_space.py``."""
HAS_KEY = False
HAS_SYMMETRY = False
HAS_BOUNDS = False
HAS_CANDIDATES = False
HAS_SOME_MOVES = False
HAS_ENDGAMES = False
HAS_PRIORITY = False
PRIORITY_SEES_CHILD = False
REPETITION_DRAWS = False
REPETITION_IS_FORBIDDEN = False
COUNTS_APPEARANCES = False
NEEDS_HORIZON = False
IS_WIN_LOSS = False
IS_ESTIMATING = False
"""Whether this is a depth-limited search with a heuristic, and not a proof."""
HEURISTIC_VALUES_ENDS = False
"""Whether it takes the place of a win or a loss in a finished game too."""
CHECKS_STEPS = False
"""Whether the kernel is a user's, whose every step is checked. See ``misuse.py``."""


def player(state: State) -> int:
    """0 or 1. Where chance is to move it is 0, since values there are the first player's."""
    raise NotImplementedError


def is_chance(state: State) -> bool:
    return False


def is_simultaneous(state: State) -> bool:
    return False


def weight(state: State, move: int) -> int:
    return 1


def moves(state: State, out: MoveList) -> int:
    raise NotImplementedError


def some_moves(state: State, out: MoveList) -> int:
    """Like ``moves``, but it may stop at the first, and ``out`` is left meaningless."""
    return 0


def candidates(state: State, out: MoveList) -> int:
    return 0


def successor(state: State, move: int, child: State) -> None:
    """Make ``child`` the position after the move."""
    raise NotImplementedError


def score(state: State) -> int:
    raise NotImplementedError


def bounds(state: State) -> tuple[int, int]:
    return 0, 0


def key(state: State) -> tuple[int, int]:
    return 0, 0


def canonical(state: State, twin: State) -> None:
    """Make ``twin`` the position that stands for all of the state's symmetric twins."""


def swap_players(state: State, twin: State) -> None:
    """Make ``twin`` the same position with the players exchanged."""


def parts(state: State, out: PartList) -> int:
    return 0


def banked(state: State) -> int:
    return 0


def priority(state: State, move: int, child: State) -> int:
    return 0


def is_drawn(state: State) -> bool:
    return False


def reversible(state: State) -> int:
    return 1 << 30


def is_repetition(state: State, other: State) -> bool:
    """Whether two states match in the numbers that a repetition rule compares."""
    return False


def is_same_position(state: State, other: State) -> bool:
    """In a game with counters: whether two states match in all else."""
    return False


def zero_counters(state: State) -> None:
    pass


def has_move(state: State) -> bool:
    return False


def is_noisy(state: State, move: int) -> bool:
    return False


def is_forced(state: State) -> bool:
    return False


def heuristic(state: State) -> float:
    return 0.0


def endgame_level(state: State) -> int:
    return 0


def endgame_index(state: State) -> int:
    return 0
