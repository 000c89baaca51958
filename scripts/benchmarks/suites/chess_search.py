"""The depth-limited search on chess: its speed, its clock and its eye for tactics."""

import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import solver
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Flag, Measurement, Options, Suite

WAC = Flag("--wac", "FILE", "Win at Chess, or another EPD file with best moves")

_KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
_BUDGET, _TRIES = 0.1, 20


def speed_cases(options: Options) -> Iterator[Case]:
    depth = 4 if options.quick else 9
    for selective in (False, True):
        job = partial(search, depth + 3 * selective, selective)
        name = f"material, {'selective' if selective else 'plain'}, from two positions"
        yield Case(name, [ours(job, warm_up=partial(search, 1, selective))])
    tries = 1 if options.quick else _TRIES
    contestant = ours(partial(slowest_return, tries), warm_up=partial(slowest_return, 1))
    yield Case(f"the slowest of {tries} calls with a budget of {_BUDGET} s", [contestant])


def search(depth: int, selective: bool) -> Measurement:
    searcher = solver.Searcher(solver.load("chess"), heuristic="material", selective=selective)
    results = [searcher.search(position, depth=depth) for position in (None, _KIWIPETE)]
    seconds, nodes = sum(r.seconds for r in results), sum(r.nodes for r in results)
    return Measurement([depth], seconds, nodes)


def slowest_return(tries: int) -> Measurement:
    game, times = solver.load("chess"), []
    for _ in range(tries):
        start = time.perf_counter()
        solver.search(game, _KIWIPETE, seconds=_BUDGET)
        times.append(time.perf_counter() - start)
    return Measurement([tries], max(times))


def tactics_cases(options: Options) -> Iterator[Case]:
    seconds = 0.01 if options.quick else 1

    def contestant() -> Contestant:
        return ours(partial(found, WAC.path(options), seconds), warm_up=partial(slowest_return, 1))

    lazily = Contestant("solver", lambda: contestant().measure(), lambda: contestant().prepare())
    yield Case(f"best moves found in {seconds} s each", [lazily])


def found(path: Path, seconds: float) -> Measurement:
    game, right, nodes, start = solver.load("chess"), 0, 0, time.perf_counter()
    for line in path.read_text().splitlines():
        if best := re.search(r" bm ([^;]+)", line):
            result = solver.search(game, line, seconds=seconds)
            wanted = {str(result.position.play(move)) for move in best[1].split()}
            right += str(result.position.play(result.line[0])) in wanted
            nodes += result.nodes
    return Measurement([right], time.perf_counter() - start, nodes)


SUITE = Suite("chess-search", "search chess to a depth, and on a clock", speed_cases)
TACTICS = Suite("chess-tactics", "find best moves", tactics_cases, [WAC], by_default=False)
