"""Quoridor, with a list and a set for each path that a wall must leave open.

It keeps to the Python that every release compiles, so that releases can be compared.
"""

import numpy as np

import solver

STEPS = [(1, 0), (-1, 0), (0, 1), (0, -1)]
NOWHERE = -1


def quoridor(size=5, walls=2):
    # Two pawns, two counts of walls, the turn, and each crossing: 1 for a wall across, 2 for down.
    side = size - 1

    def wall(state, row, col):
        return state[5 + row * side + col] if 0 <= row < side and 0 <= col < side else 0

    def step(state, cell, down, right):
        row, col = divmod(cell, size)
        if not (0 <= row + down < size and 0 <= col + right < size):
            return NOWHERE
        upper, left = min(row, row + down), min(col, col + right)
        if down and 1 in (wall(state, upper, col), wall(state, upper, col - 1)):
            return NOWHERE
        if right and 2 in (wall(state, row, left), wall(state, row - 1, left)):
            return NOWHERE
        return cell + down * size + right

    def reaches(state, who):
        seen, queue = {state[who]}, [state[who]]
        while queue:
            cell = queue.pop(0)
            if cell // size == (size - 1 if who == 0 else 0):
                return True
            for down, right in STEPS:
                other = step(state, cell, down, right)
                if other != NOWHERE and other not in seen:
                    seen.add(other)
                    queue.append(other)
        return False

    def moves(state, out):
        if state[0] // size == size - 1 or state[1] // size == 0:
            return 0
        me, found = state[4], []
        for down, right in STEPS:
            cell = step(state, state[me], down, right)
            targets = cell, NOWHERE
            if cell == state[1 - me]:  # Jump the other pawn, or else go round it.
                targets = step(state, cell, down, right), NOWHERE
                if targets[0] == NOWHERE:
                    targets = step(state, cell, right, down), step(state, cell, -right, -down)
            for target in targets:
                if target != NOWHERE:
                    found.append(target)
        for place in range(side * side if state[2 + me] else 0):
            row, col = divmod(place, side)
            for kind, down, right in ((1, 0, 1), (2, 1, 0)):
                near = wall(state, row - down, col - right), wall(state, row + down, col + right)
                if state[5 + place] == 0 and kind not in near:
                    after = state.copy()
                    after[5 + place] = kind
                    if reaches(after, 0) and reaches(after, 1):
                        found.append(100 * kind + place)
        out[: len(found)] = found
        return len(found)

    def play(state, move):
        if move < 100:
            state[state[4]] = move
        else:
            state[5 + move % 100] = move // 100
            state[2 + state[4]] -= 1
        state[4] ^= 1

    pawns = [size // 2, size * size - 1 - size // 2]
    return solver.Game(
        initial=np.array([*pawns, walls, walls, 0] + [0] * (side * side)),
        player=lambda state: state[4],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[4] else -1,
        repetition=solver.Repetition(),
    )
