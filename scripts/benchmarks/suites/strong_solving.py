"""Every position of real games, from bare rules: whole commands, on all cores, writing included."""

import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.peers import strong_solvers
from benchmarks.processes import checkout_name, run
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite
from benchmarks.suites.compiling import EXAMPLES, GAMES, game_files
from solver.support.watch import checked_threads

_COUNTS = "entries", "draws", "longest_plies"
_LADDER = {
    "quixo.py:4": (5_170_021, 201_349, 22),
    "teeko.py": (12_063_947, None, 39),
    "dobutsu.py": (246_803_168, 2_682_700, 173),
    "gobblers.py": (341_024_631, 104_150, 24),
}
_QUICK_LADDER = {"quixo.py:3": (2219, None, None)}
_UNASKED = {"quixo.py:4": 1, "teeko.py": 0}
_NO_HOOKS = "connect4.py:5,4", "breakthrough.py:4,4", "ur.py:3"


def ladder_cases(options: Options) -> Iterator[Case]:
    peers = {
        "dobutsu.py": Contestant(
            "gentb", partial(strong_solvers.gentb, options, checked_threads(None))
        ),
        "gobblers.py": Contestant("Possibly Wrong", partial(strong_solvers.gobblet, options)),
    }
    for name, known in (_QUICK_LADDER if options.quick else _LADDER).items():
        keys = [key for key, number in zip(_COUNTS, known, strict=True) if number]
        cold = partial(from_nothing, ["db", "build", EXAMPLES / name], keys)
        contestants = [Contestant("solver", cold, is_ours=True), *filter(None, [peers.get(name)])]
        yield Case(f"build {name}", contestants, [*filter(None, known)])
    for game, value in game_files(options, {} if options.quick else _UNASKED):
        cold = partial(from_nothing, ["solve", game], ["value"])
        yield Case(f"solve {game.rpartition('/')[2]}", [Contestant("solver", cold)], [value])


def from_nothing(command: Sequence[object], keys: Sequence[str]) -> Measurement:
    """With nothing compiled or stored."""
    with TemporaryDirectory() as cache:
        finished = run(sys.executable, "-m", "solver", *command, "--json", NUMBA_CACHE_DIR=cache)
    found = json.loads(finished.output)
    return Measurement([found[key] for key in keys], finished.seconds, None, finished.peak_bytes)


def no_hooks_cases(options: Options) -> Iterator[Case]:
    for name in ["connect4.py:3,3"] if options.quick else _NO_HOOKS:
        measure = partial(build, options, str(EXAMPLES / name))
        yield Case(name, [Contestant("solver", measure, measure, is_ours=True)])


def build(options: Options, game: str) -> Measurement:
    """A first run has left the machine code in the cache."""
    cache = str(options.scratch / f"builds of {checkout_name()}")
    finished = run(
        *(sys.executable, "-m", "solver", "db", "build", game, "--json"),
        NUMBA_CACHE_DIR=cache,
        SOLVER_SPECIALISE_AFTER="0",
    )
    found = json.loads(finished.output)
    answers = [found["entries"], found["first_wins"] or 0, found["longest_plies"] or 0]
    return Measurement(answers, found["seconds"], None, finished.peak_bytes)


_FLAGS = strong_solvers.GENTB, strong_solvers.GOBBLET, strong_solvers.PATIENCE, GAMES
LADDER = Suite("ladder", "solve Quixo, Teeko, Dobutsu and Gobblers", ladder_cases, _FLAGS, False)
NO_HOOKS = Suite("no-hooks", "store games that have no symmetry", no_hooks_cases, by_default=False)
