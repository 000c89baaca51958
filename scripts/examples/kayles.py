"""Kayles: knock down one pin, or two neighbours. The last to move wins.

A gap cuts the row into parts that play independently, so a row of hundreds is solved at once.
"""

import solver


def kayles(pins=12):
    def moves(state):  # The first pin, and how many fall.
        singles = [(pin, 1) for pin in range(pins) if state[pin]]
        return singles + [(pin, 2) for pin in range(pins - 1) if state[pin] and state[pin + 1]]

    def play(state, move):
        first, count = move
        state[first : first + count] = 0
        state[pins] = 1 - state[pins]

    def parts(state, out):  # Each run of pins moves to the left end, so equal runs are one part.
        count = length = 0
        for pin in range(pins + 1):
            if pin < pins and state[pin]:
                length += 1
            elif length:
                out[count, :length] = 1
                count, length = count + 1, 0
        return count

    return solver.Game(
        initial=[1] * pins + [0],  # The pins, then whose turn it is.
        player=lambda state: state[pins],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[pins] else -1,
        parts=parts,
        max_moves=2 * pins + 1,
    )
