"""A mancala with stores and Oware's captures. The value is the final difference in seeds.

Sow a pit round the board, your own store included. If the last seed makes 2 or 3 on the other
side, take those, and any 2s and 3s just before. When the mover has no seed, each keeps their own.
"""

import numpy as np

import solver


def game(pits=4, seeds=3):
    # A row for each player: the pits, then the store. An extra row holds whose turn it is.
    start = np.zeros((3, pits + 1), dtype=int)
    start[:2, :pits] = seeds

    def moves(board, out):
        count = 0
        for pit in range(pits):
            if board[board[2, 0], pit] > 0:
                out[count] = pit
                count += 1
        return count

    def play(board, move):
        me = board[2, 0]
        side, pit, hand = me, move, board[me, move]
        board[me, move] = 0
        for _ in range(hand):
            pit += 1
            if pit > (pits if side == me else pits - 1):
                side, pit = 1 - side, 0
            board[side, pit] += 1
        while side != me and pit >= 0 and 2 <= board[side, pit] <= 3:
            board[me, pits] += board[side, pit]
            board[side, pit] = 0
            pit -= 1
        board[2, 0] = 1 - me

    return solver.Game(
        initial=start,
        player=lambda board: board[2, 0],
        moves=moves,
        play=play,
        score=lambda board: board[0].sum() - board[1].sum(),
        max_score=2 * pits * seeds,
    )
