"""Dobutsu shogi, on 4 rows and 3 columns. The second player wins.

Take the lion, or have your own lion stand on the far row at the start of your turn. A piece that is
taken changes sides, and may be dropped on any empty square. A chick on the far row becomes a hen.
"""

import numpy as np

import solver

LION, GIRAFFE, ELEPHANT, CHICK, HEN = 1, 2, 3, 4, 5
STEPS = {  # For the first player, who moves up.
    LION: [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)],
    GIRAFFE: [(-1, 0), (0, -1), (0, 1), (1, 0)],
    ELEPHANT: [(-1, -1), (-1, 1), (1, -1), (1, 1)],
    CHICK: [(-1, 0)],
    HEN: [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, 0)],
}

# The state is the 12 squares, with the second player's pieces negative; each player's hand of
# giraffes, elephants and chicks; and the turn. Once a lion is taken, all but the turn is cleared.
HANDS, TURN = 12, 18
START = np.array([-2, -1, -3, 0, -4, 0, 0, 4, 0, 3, 1, 2, 0, 0, 0, 0, 0, 0, 0])

# For each player, piece and square: a bit for each square that it can step to.
REACH = np.zeros((2, HEN + 1, 12), int)
for player, piece, square in np.ndindex(REACH.shape):
    for down, right in STEPS.get(piece, []):
        row, col = square // 3 + down * (1 - 2 * player), square % 3 + right
        if 0 <= row < 4 and 0 <= col < 3:
            REACH[player, piece, square] |= 1 << 3 * row + col


def add_moves(out, count, source, targets):
    while targets:
        out[count] = 16 * source + solver.bits.lowest_bit(targets)
        count, targets = count + 1, targets & targets - 1
    return count


def moves(state, out):  # A move is 16 times where the piece is, plus where it goes.
    me, sign = state[TURN], 1 - 2 * state[TURN]
    mine = empty = their_lion = count = 0
    for square in range(12):
        mine |= int(state[square] * sign > 0) << square
        empty |= int(state[square] == 0) << square
        their_lion |= int(state[square] * sign == -LION) << square
    unmoved = mine
    while unmoved:
        source, unmoved = solver.bits.lowest_bit(unmoved), unmoved & unmoved - 1
        targets = REACH[me, state[source] * sign, source] & ~mine
        if targets & their_lion:  # Nothing is better than taking it.
            return add_moves(out, 0, source, their_lion)
        count = add_moves(out, count, source, targets)
    if not mine or their_lion & 0b111 << 9 * (1 - me):  # It has reached our row, and is safe.
        return 0
    for hand in range(HANDS + 3 * me, HANDS + 3 * me + 3):
        count = add_moves(out, count, hand, empty if state[hand] else 0)
    return count


def play(state, move):
    me, sign = state[TURN], 1 - 2 * state[TURN]
    source, target = move >> 4, move & 15
    piece, taken = state[source], abs(state[target])
    if source >= HANDS:
        state[source] -= 1
        state[target] = sign * (GIRAFFE + source - HANDS - 3 * me)
    elif taken == LION:
        state[:] = 0
    else:
        if taken:
            state[HANDS + 3 * me + min(taken, CHICK) - GIRAFFE] += 1
        is_promoted = piece == sign * CHICK and target // 3 == 3 * me
        state[source], state[target] = 0, sign * HEN if is_promoted else piece
    state[TURN] = 1 - me


def swap_players(state):
    for square in range(6):
        state[square], state[11 - square] = -state[11 - square], -state[square]
    for hand in range(HANDS, HANDS + 3):
        state[hand], state[hand + 3] = state[hand + 3], state[hand]
    state[TURN] ^= 1


def move_name(state, move):
    source, target = (f"{'abc'[square % 3]}{square // 3 + 1}" for square in divmod(move, 16))
    return f"{'GEC'[(move // 16 - HANDS) % 3]}*{target}" if move // 16 >= HANDS else source + target


def board(state):  # For the explorer. Each hand is a row beyond its owner's end.
    if not state[:HANDS].any():
        return [[(None, "The lion is taken")]]
    squares = [(int(n < 0), " LGECH"[abs(n)]) if n else "" for n in state[:HANDS]]
    hands = [(at // 3, "GEC"[at % 3] * n) if n else None for at, n in enumerate(state[HANDS:TURN])]
    return [hands[3:], [], *(squares[at : at + 3] for at in range(0, 12, 3)), [], hands[:3]]


game = solver.Game(
    initial=START,
    player=lambda state: state[TURN],
    moves=moves,
    play=play,
    score=lambda state: 1 if state[TURN] else -1,
    repetition=solver.Repetition(),
    canonical=solver.symmetry((4, 3), "left-right"),
    swap_players=swap_players,
    notation=solver.Notation(move_name=move_name, board=board),
)
