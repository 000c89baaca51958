"""Three Men's Morris: place three men each, then slide them. A line wins, and no move loses."""

import numpy as np

import solver

# A move is 10 * source + target. A state is the nine points, and then whose turn it is.
HAND, TURN, CENTRE = 9, 9, 4
STRAIGHT = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8))
DIAGONAL = ((0, 4, 8), (2, 4, 6))


def morris(diagonals=True, centre=True):
    """Without ``centre``, the first man may not go there."""
    lines = np.array(STRAIGHT + DIAGONAL if diagonals else STRAIGHT)
    is_next = np.zeros((9, 9), bool)
    for end, middle, other_end in lines:
        is_next[middle, [end, other_end]] = is_next[[end, other_end], middle] = True

    def moves(state, out):
        own, men, count = state[TURN] + 1, np.count_nonzero(state[:9]), 0
        for line in lines:
            if state[line[0]] == state[line[1]] == state[line[2]] == 3 - own:
                return 0
        for target in range(9):
            if state[target] or (target == CENTRE and men == 0 and not centre):
                continue
            for source in range(9 if men == 6 else 0):
                if state[source] == own and is_next[source, target]:
                    out[count], count = 10 * source + target, count + 1
            if men < 6:
                out[count], count = 10 * HAND + target, count + 1
        return count

    def play(state, move):
        source, target = divmod(move, 10)
        if source != HAND:
            state[source] = 0
        state[target] = state[TURN] + 1
        state[TURN] ^= 1

    return solver.Game(
        initial=np.zeros(10, np.int64),
        player=lambda state: state[TURN],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[TURN] == 1 else -1,
        repetition=solver.Repetition(),
    )
