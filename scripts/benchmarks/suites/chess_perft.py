"""Chess's move generator: every line from a position, with the last ply counted in bulk."""

import time
from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.peers import python_chess, stockfish
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

# Each position's FEN, and its lines at a quick depth, python-chess's depth and the full one.
_POSITIONS = {
    "start": (
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
        {4: 197_281, 5: 4_865_609, 6: 119_060_324},
    ),
    "kiwipete": (
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
        {3: 97_862, 4: 4_085_603, 5: 193_690_690},
    ),
}


def cases(options: Options) -> Iterator[Case]:
    for name, (fen, lines) in _POSITIONS.items():
        quick, shallow, full = lines
        for depth in [quick] if options.quick else [shallow, full]:
            contestants = [ours(partial(perft, fen, depth), warm_up=partial(perft, fen, 1))]
            if depth != shallow:  # There Stockfish's start-up would drown its time.
                fast = Contestant("Stockfish", partial(stockfish.perft, options, fen, depth))
                contestants.append(fast)
            if depth != full:  # There python-chess would take minutes.
                slow = Contestant("python-chess", partial(python_chess.perft, fen, depth))
                contestants.append(slow)
            yield Case(f"{name}, depth {depth}", contestants, expected=[lines[depth]])


def perft(fen: str, depth: int) -> Measurement:
    kernels = solver.compile(solver.load("chess"))
    work = kernels.workspace()
    kernels.perft(work, fen, 1)  # The first call loads the code.
    start = time.perf_counter()
    lines = kernels.perft(work, fen, depth)
    return Measurement([lines], time.perf_counter() - start, lines)


SUITE = Suite("chess-perft", "count chess's lines of play", cases, [stockfish.FLAG])
