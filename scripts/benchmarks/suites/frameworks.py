"""easyAI's and OpenSpiel's own games, unedited, beside their own solvers. An answer is who wins."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import solver
from benchmarks.peers import easyai, open_spiel
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite, require_package

# For each game: a size to warm up on, and one that takes its own solver from 10 to 100 s.
_EASYAI = {"Knights": ((3, 4), (5, 7)), "Cram": ((2, 3), (4, 5)), "Hexapawn": ((3, 3), (4, 5))}
_OPEN_SPIEL = {
    "clobber": ("rows=2,columns=3", "rows=3,columns=6"),
    "connect_four": ("rows=3,columns=3", "rows=4,columns=5"),
    "dots_and_boxes": ("num_rows=1,num_cols=2", "num_rows=1,num_cols=4"),
    "hex": ("num_rows=2,num_cols=3", "num_rows=3,num_cols=5"),
    "nim": ("pile_sizes=1;2", "pile_sizes=1;4;5;6"),
}


def cases(options: Options) -> Iterator[Case]:
    require_package("easyAI")
    require_package("pyspiel")
    for name, (small, large) in _EASYAI.items():
        size = small if options.quick else large
        make, warm = (partial(easyai.bundled_game, name, each) for each in (size, small))
        peer = Contestant("easyAI", partial(easyai.own_solver, make))
        yield Case(f"easyAI {name} {size[0]}x{size[1]}", [_ours(make, warm), peer])
    for name, sizes in _OPEN_SPIEL.items():
        few, many = (f"{name}({parameters})" for parameters in sizes)
        text = few if options.quick else many
        make, warm = (partial(str, f"open_spiel:{each}") for each in (text, few))
        peer = Contestant("OpenSpiel", partial(open_spiel.alpha_beta, text))
        yield Case(f"OpenSpiel {text}", [_ours(make, warm), peer])


def _ours(make: Callable[[], Any], warm: Callable[[], Any]) -> Contestant:
    return ours(partial(solve, make), warm_up=partial(solve, warm))


def solve(make: Callable[[], Any]) -> Measurement:
    warnings.simplefilter("ignore", RuntimeWarning)
    given, start = make(), time.perf_counter()
    result = solver.solve(solver.load(given), outcome_only=True, threads=1)
    seconds = time.perf_counter() - start - result.compile_seconds
    return Measurement([result.lower], seconds, result.nodes)


SUITE = Suite("frameworks", "solve easyAI's and OpenSpiel's own games", cases, by_default=False)
