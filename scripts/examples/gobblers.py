"""Gobblet Gobblers: tic-tac-toe with two pieces each of three sizes. The first player wins.

Place a piece, or move one that shows, onto an empty cell or over a smaller piece. Three in a line
wins, but a move that leaves lines for both players loses.
"""

import numpy as np

import solver

# The state is a board for each size, where the second player's pieces are -1, and then the turn.
TURN, HAND = 27, 9
LINES = (0o7, 0o70, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # A bit for each cell.
HAS_LINE = np.array([any(cells & line == line for line in LINES) for cells in range(512)])


def pieces(state, size, sign):
    cells = 0
    for cell in range(9):
        cells |= int(state[9 * size + cell] == sign) << cell
    return cells


def showing(state, sign):
    cells = 0
    for size in range(3):
        cells = cells & ~pieces(state, size, -sign) | pieces(state, size, sign)
    return cells


def moves(state, out):  # A move's three digits are the size, the source and the target.
    sign, covered, count = 1 - 2 * state[TURN], 0, 0
    if HAS_LINE[showing(state, 1)] or HAS_LINE[showing(state, -1)]:
        return 0
    for size in (2, 1, 0):
        mine = pieces(state, size, sign)
        sources = mine & ~covered | int(solver.bits.popcount(mine) < 2) << HAND
        covered |= mine | pieces(state, size, -sign)
        while sources:
            targets = ~covered & 0o777
            while targets:
                source, target = solver.bits.lowest_bit(sources), solver.bits.lowest_bit(targets)
                out[count] = 100 * size + 10 * source + target
                count, targets = count + 1, targets & targets - 1
            sources &= sources - 1
    return count


def play(state, move):
    size, source, target = move // 100, move // 10 % 10, move % 10
    if source != HAND:
        state[9 * size + source] = 0
    state[9 * size + target] = 1 - 2 * state[TURN]
    state[TURN] ^= 1


def score(state):
    sign = 1 - 2 * state[TURN]
    return sign if HAS_LINE[showing(state, sign)] else -sign


def swap_players(state):
    for cell in range(TURN):
        state[cell] = -state[cell]
    state[TURN] ^= 1


def board(state):  # For the explorer. A stack is its sizes from the top, in the top one's colour.
    def stack(signs):
        sizes = [size for size in (2, 1, 0) if signs[size]]
        return (int(signs[sizes[0]] < 0), "".join("SML"[size] for size in sizes)) if sizes else ""

    return [[stack(state[3 * row + col : TURN : 9]) for col in range(3)] for row in range(3)]


def move_name(state, move):  # L5 places a large piece in the middle, and S1-2 moves a small one.
    size, source, target = move // 100, move // 10 % 10, move % 10
    return "SML"[size] + f"{source + 1}-" * (source != HAND) + str(target + 1)


game = solver.Game(
    initial=np.zeros(TURN + 1, int),
    player=lambda state: state[TURN],
    moves=moves,
    play=play,
    score=score,
    repetition=solver.Repetition(),
    canonical=solver.symmetry((3, 3, 3), "all"),
    swap_players=swap_players,
    notation=solver.Notation(board=board, move_name=move_name),
)
