"""Teeko on n x n: drop four men each, then move one a step. On 5x5 it is a draw.

Four in a line, or in a 2x2 square, wins.
"""

import numpy as np

import solver


def teeko(n=5):
    # The state is the cells, where the second player's men are -1, and then the turn.
    turn = hand = n * n
    cell = np.arange(n * n).reshape(n, n)
    shapes = [cell[r : r + 2, c : c + 2].ravel() for r in range(n - 1) for c in range(n - 1)]
    for row, col in np.ndindex(n, n):
        for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
            if row + 3 * down < n and 0 <= col + 3 * right < n:
                shapes.append([cell[row + k * down, col + k * right] for k in range(4)])
    shapes = np.array(shapes)

    def moves(state, out):  # A move is 100 times the source, plus the target.
        sign, count = 1 - 2 * state[turn], 0
        for a, b, c, d in shapes:
            if state[a] + state[b] + state[c] + state[d] == -4 * sign:
                return 0
        is_dropping = np.count_nonzero(state[:turn]) < 8
        for at in range(n * n):
            if is_dropping and state[at] == 0:
                out[count] = 100 * hand + at
                count += 1
            elif not is_dropping and state[at] == sign:
                for row in range(max(at // n - 1, 0), min(at // n + 2, n)):
                    for col in range(max(at % n - 1, 0), min(at % n + 2, n)):
                        if state[row * n + col] == 0:
                            out[count] = 100 * at + row * n + col
                            count += 1
        return count

    def play(state, move):
        source, target = divmod(move, 100)
        if source != hand:
            state[source] = 0
        state[target] = 1 - 2 * state[turn]
        state[turn] ^= 1

    def swap_players(state):
        for at in range(n * n):
            state[at] = -state[at]
        state[turn] ^= 1

    def move_name(state, move):  # c3 drops a man, and c3d4 moves one.
        cells = [at for at in divmod(move, 100) if at != hand]
        return "".join(f"{chr(ord('a') + at % n)}{n - at // n}" for at in cells)

    return solver.Game(
        initial=np.zeros(n * n + 1, int),
        player=lambda state: state[turn],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[turn] else -1,
        repetition=solver.Repetition(),
        canonical=solver.symmetry((n, n), "all"),
        swap_players=swap_players,
        notation=solver.Notation(move_name=move_name),
    )
