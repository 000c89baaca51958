"""The rules of English checkers.

A set of squares is a word. It skips bits 8, 17 and 26, so that every diagonal step is a shift by
4 or 5 and none wraps around. Black starts at the top and moves down::

       Squares, as players number them         Their bits

          1     2     3     4                0     1     2     3
       5     6     7     8                4     5     6     7     (8)
          9    10    11    12                9    10    11    12
      13    14    15    16               13    14    15    16    (17)
         17    18    19    20               18    19    20    21
      21    22    23    24               22    23    24    25    (26)
         25    26    27    28               27    28    29    30
      29    30    31    32               31    32    33    34

A state is the mover's pieces, the other side's, the kings of both, whose turn it is, and a clock:
the plies since a capture or a man's move.

A move is the set of squares that it fills or empties. A jump also holds its path, because two
paths may take the same pieces, and a king may end where it began::

    58                          41 40              35 34                      0
    | up to 9 directions, 2 bits  | the starting bit | the squares that change |
"""

import numpy as np

from games.base.bits import bit, lowest_bit, popcount
from games.base.contract import FIRST, MoveList, State

OWN, OTHER, KINGS, TURN, CLOCK = range(5)

BIT_OF = {square: square - 1 + (square - 1) // 8 for square in range(1, 33)}
BOARD = sum(1 << index for index in BIT_OF.values())
TOP_ROW, BOTTOM_ROW = 0b1111, 0b1111 << 31
DIRECTIONS = (4, 5, -4, -5)

MAX_PIECES = 12
# A jump moves two rows and two columns, so a piece stays within one of four sets of eight squares.
# No set allows more than 17 jumps.
MOVES_LIMIT = 68
DRAWN_AT = 80  # Forty moves each.

_ORIGIN, _PATH = 35, 41
# The two squares of each step, by the upper one: 32 steps of 4, and then 32 of 5.
_STEPS = np.array([(1 | 1 << step) << upper for step in (4, 5) for upper in range(32)], np.int64)


def make_state(black: int, white: int, kings: int, turn: int, clock: int) -> State:
    own, other = (black, white) if turn == FIRST else (white, black)
    return np.array([own, other, kings, turn, clock], np.int64)


def path(state: State, move: int) -> list[int]:
    """The bits that a move's piece stands on, from first to last. This is never compiled."""
    jumps = popcount(captures(state, move))
    if not jumps:
        return [lowest_bit(move & state[OWN]), lowest_bit(move & ~state[OWN])]
    stops = [int(move) >> _ORIGIN & 63]
    for jump in range(jumps):
        stops.append(stops[-1] + 2 * DIRECTIONS[move >> _PATH + 2 * jump & 3])
    return stops


def player(state: State) -> int:
    return int(state[TURN])


def score(state: State) -> int:
    """Whoever cannot move has lost."""
    return 2 * player(state) - 1


def clock(state: State) -> int:
    return int(state[CLOCK])


def is_drawn(state: State) -> bool:
    return clock(state) >= DRAWN_AT


def captures(state: State, move: int) -> int:
    return int(move & state[OTHER])


def crowned(state: State, move: int) -> int:
    """The square on which the move makes a king, if it does."""
    is_man = move & state[OWN] & ~state[KINGS] != 0
    return int(move & ~state[OWN] & (TOP_ROW | BOTTOM_ROW) if is_man else 0)


def _empty(state: State) -> int:
    return int(BOARD & ~(state[OWN] | state[OTHER]))


def _by_direction(state: State) -> tuple[int, int]:
    """The mover's pieces that may go down the board, and those that may go up."""
    kings = state[OWN] & state[KINGS]
    return (state[OWN], kings) if state[TURN] == FIRST else (kings, state[OWN])


def jumpers(state: State) -> int:
    """The mover's pieces that can capture."""
    down, up = _by_direction(state)
    prey, empty = state[OTHER], _empty(state)
    downward = prey >> 4 & empty >> 8 | prey >> 5 & empty >> 10
    upward = prey << 4 & empty << 8 | prey << 5 & empty << 10
    return int(down & downward | up & upward)


def moves(state: State, out: MoveList) -> int:
    pieces, count = jumpers(state), 0
    if not pieces:
        return _list_steps(state, out)
    while pieces:
        count = _list_jumps(state, lowest_bit(pieces), out, count)
        pieces &= pieces - 1
    return count


def _list_steps(state: State, out: MoveList) -> int:
    down, up = _by_direction(state)
    empty, count = _empty(state), 0
    # No pair of squares has a step both ways. So all four directions fit in one word, and one
    # loop lists them with a quarter of the mispredicted branches.
    fours, fives = down & empty >> 4 | empty & up >> 4, down & empty >> 5 | empty & up >> 5
    steps = fours | fives << 32
    while steps:
        out[count] = _STEPS[lowest_bit(steps)]
        count += 1
        steps &= steps - 1
    return count


def _list_jumps(state: State, origin: int, out: MoveList, count: int) -> int:
    """Add one piece's jumps to the ``count`` in ``out``, and return the new count.

    The list is its own work list. An unfinished jump gives its place to one of its continuations,
    and the others go to the end. A man stays a man meanwhile, so the far row stops it.
    """
    piece = bit(origin)
    down, up = _by_direction(state)
    empty = _empty(state) | piece
    out[count] = origin << _ORIGIN
    place, count = count, count + 1
    while place < count:
        jump = out[place]
        here, prey = (jump ^ piece) & empty, state[OTHER] & ~jump
        turn = _PATH + 2 * popcount(captures(state, jump))
        is_finished = True
        for direction in range(4):
            step = 4 + (direction & 1)
            if direction < 2:
                over = here << step & prey if piece & down else 0
                landing = over << step & empty
            else:
                over = here >> step & prey if piece & up else 0
                landing = over >> step & empty
            if landing:
                longer = jump ^ (here | over | landing) | direction << turn
                out[place if is_finished else count] = longer
                count += not is_finished
                is_finished = False
        place += is_finished
    return count


def play(state: State, move: int) -> None:
    taken, kings = captures(state, move), state[KINGS]
    ends = move & BOARD ^ taken  # None, for a king that comes full circle.
    is_king = ends & kings != 0
    state[KINGS] = kings & ~taken ^ (ends if is_king else crowned(state, move))
    state[OWN], state[OTHER] = state[OTHER] ^ taken, state[OWN] ^ ends
    state[TURN] ^= 1
    state[CLOCK] = state[CLOCK] + 1 if is_king and not taken else 0
