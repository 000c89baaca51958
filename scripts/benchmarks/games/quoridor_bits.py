"""Quoridor on bit masks: a path is found by flooding the whole board at once."""

import numpy as np

import solver
from solver.bits import lowest_bit


def quoridor(size=5, walls=2):
    # Two pawns, two counts of walls, the turn, and the crossings with walls across and down.
    # A crossing has the bit of the cell above it and to its left.
    board, top = (1 << size * size) - 1, (1 << size) - 1
    bottom, right_edge = top << size * (size - 1), board // top << size - 1
    crossings = board & ~bottom & ~right_edge

    def spread(cells, across, down, way):
        """The cells one step away: down, up, right or left."""
        below, beside = ~(across | across << 1 | bottom), ~(down | down << size | right_edge)
        if way < 2:
            return (cells & below) << size if way == 0 else cells >> size & below
        return (cells & beside) << 1 if way == 2 else cells >> 1 & beside

    def reaches(cells, goal, across, down):
        before = 0
        while cells != before and not cells & goal:
            before = cells
            for way in (0, 1, 2, 3):
                cells |= spread(cells, across, down, way)
        return cells & goal != 0

    def moves(state, out):
        if state[0] & bottom or state[1] & top:
            return 0
        me, across, down, targets, count = state[4], state[5], state[6], 0, 0
        for way in (0, 1, 2, 3):
            cell = spread(state[me], across, down, way)
            if cell == state[1 - me]:
                aside = spread(cell, across, down, way ^ 2) | spread(cell, across, down, way ^ 3)
                cell = spread(cell, across, down, way) or aside
            targets |= cell
        while targets:
            out[count], count, targets = lowest_bit(targets), count + 1, targets & targets - 1
        free = crossings & ~across & ~down if state[2 + me] else 0
        for kind in (1, 2):
            same, gap = (across, 1) if kind == 1 else (down, size)
            places = free & ~(same << gap | same >> gap)
            while places:
                new, places = places & -places, places & places - 1
                one, other = (across | new, down) if kind == 1 else (across, down | new)
                if reaches(state[0], bottom, one, other) and reaches(state[1], top, one, other):
                    out[count], count = 100 * kind + lowest_bit(new), count + 1
        return count

    def play(state, move):
        if move < 100:
            state[state[4]] = 1 << move
        else:
            state[4 + move // 100] |= 1 << move % 100
            state[2 + state[4]] -= 1
        state[4] ^= 1

    return solver.Game(
        initial=np.array([1 << size // 2, 1 << size * size - 1 - size // 2, walls, walls, 0, 0, 0]),
        player=lambda state: state[4],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[4] else -1,
        repetition=solver.Repetition(),
    )
