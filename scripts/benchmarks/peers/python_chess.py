"""Niklas Fiekas' python-chess, from the ``bench`` extra."""

import time
from functools import partial

from benchmarks.processes import call
from benchmarks.suite import Measurement, require_package


def perft(fen: str, depth: int) -> Measurement:
    require_package("chess")
    return call(partial(_perft, fen, depth))


def _perft(fen: str, depth: int) -> Measurement:
    from chess import Board

    board = Board(fen)

    def count(plies: int) -> int:
        if plies == 1:
            return board.legal_moves.count()
        lines = 0
        for move in board.legal_moves:
            board.push(move)
            lines += count(plies - 1)
            board.pop()
        return lines

    start = time.perf_counter()
    lines = count(depth)
    return Measurement([lines], time.perf_counter() - start, lines)
