"""The Royal Game of Ur, by Irving Finkel's rules. The real game has 7 pieces a side.

Four two-sided dice move a piece 0 to 4 squares along a path of 14, and off it by an exact throw.
Squares 5 to 12 are shared, and a piece that is landed on there starts again. A rosette is safe, and
earns another throw. A player who cannot move passes.
"""

import numpy as np

import solver

# Each player has a row: the pieces that wait, the squares, and the pieces that are home.
# A third row holds the turn, and the throw or else 0.
WAITING, HOME, ROSETTES, PASS = 0, 15, (4, 8, 14), 15
WAYS_TO_THROW = (1, 4, 6, 4, 1)


def board(state):  # For the explorer: the real board, with the pieces that wait or are home.
    def cell(square, *owners):
        for who in owners:
            if state[who, square]:
                return who, state[who, square] if square in (WAITING, HOME) else ""
        return None if square in (WAITING, HOME) else "✿" * (square in ROSETTES)

    second, first = (
        [cell(at, who) for at in (4, 3, 2, 1, WAITING, HOME, 14, 13)] for who in (1, 0)
    )
    throw = [(None, f"throw: {state[2, 1]}" if state[2, 1] else " ")]
    return [second, [cell(at, 0, 1) for at in range(5, 13)], first, throw]


def ur(pieces=2):
    start = np.zeros((3, HOME + 1), int)
    start[:2, WAITING] = pieces

    def is_over(state):
        return state[0, HOME] == pieces or state[1, HOME] == pieces

    def player(state):
        return state[2, 0] if state[2, 1] or is_over(state) else solver.CHANCE

    def moves(state, out):  # A throw, or the square that a piece leaves.
        me, throw, count = state[2, 0], state[2, 1], 0
        if is_over(state):
            return 0
        if not throw:
            for outcome in range(5):
                out[outcome] = outcome
            return 5
        for source in range(HOME + 1 - throw):
            target = source + throw
            is_safe = target == 8 and state[1 - me, target]
            if state[me, source] and (target == HOME or not (state[me, target] or is_safe)):
                out[count] = source
                count += 1
        if not count:
            out[0] = PASS
        return max(count, 1)

    def play(state, move):
        me, throw = state[2, 0], state[2, 1]
        state[2, 0], state[2, 1] = 1 - me, 0
        if not throw and move:
            state[2, 0], state[2, 1] = me, move
        elif throw and move != PASS:
            target = move + throw
            state[me, move] -= 1
            state[me, target] += 1
            if 5 <= target <= 12 and state[1 - me, target]:
                state[1 - me, target] = 0
                state[1 - me, WAITING] += 1
            if target in ROSETTES:
                state[2, 0] = me

    return solver.Game(
        initial=start,
        player=player,
        moves=moves,
        play=play,
        score=lambda state: 1 if state[0, HOME] == pieces else -1,
        weight=lambda state, move: WAYS_TO_THROW[move],
        notation=solver.Notation(board=board),
    )
