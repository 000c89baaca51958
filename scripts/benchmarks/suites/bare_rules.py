"""Games with no hooks, and one that gains them step by step: the search alone, on one thread."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.processes import checkout_name, run
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite
from benchmarks.suites.compiling import EXAMPLES, GAMES, game_files

_TUNED_ON = {
    "connect4.py:5,5": 0,
    "breakthrough.py:4,5": -1,
    "othello.py:4,6": 16,
    "dots.py:3,3": -3,
    "hex.py:4": 1,
    "domineering.py:6,6": 1,
}
_QUICK = {"dots.py:2,2": 2}

# Games of other kinds, which show better what a new game can expect.
_OTHERS_FOLDER = Path(__file__).parents[1] / "games"
_OTHERS = {"sowing.py:4,4": -2, "capturing.py:4,5": 1, "many_moves.py:4,4": 1}
_QUICK_OTHERS = {"sowing.py:2,3": 6}

_STEPS = ("bare", "smaller state", "cheaper rules", "symmetry", "candidates", "priority", "key")
_WARM_UP_SECONDS = 0.5


def bare_cases(options: Options) -> Iterator[Case]:
    for game, value in game_files(options, _QUICK if options.quick else _TUNED_ON):
        yield Case(Path(game).name, [contestant(options, "solver", game)], [value])
    for name, value in (_QUICK_OTHERS if options.quick else _OTHERS).items():
        game = str(_OTHERS_FOLDER / name)
        yield Case(name, [contestant(options, "solver", game)], [value])


def tuning_cases(options: Options) -> Iterator[Case]:
    size = "4,4" if options.quick else "5,5"
    games = {
        f"{step} {name}": f"{EXAMPLES / 'connect4_tuned.py'}:{size},{step}"
        for step, name in enumerate(_STEPS)
    }
    games["built in"] = f"connect4:{size}"
    yield Case(f"Connect Four {size}", [contestant(options, *each) for each in games.items()], [0])


def contestant(options: Options, name: str, game: str) -> Contestant:
    """A brief solve comes first, which leaves the specialised build in the compile cache."""
    measure = partial(solve, options.scratch, game)
    warm_up = partial(measure, "--seconds", _WARM_UP_SECONDS)
    return Contestant(name, measure, warm_up, is_ours=name == "solver")


def solve(scratch: Path, game: str, *flags: object) -> Measurement:
    finished = run(
        *(sys.executable, "-m", "solver", "solve", game, "--threads", 1, "--json", *flags),
        NUMBA_CACHE_DIR=str(scratch / f"searches of {checkout_name()}"),
        SOLVER_SPECIALISE_AFTER="0",
    )
    result = json.loads(finished.output)
    return Measurement([result["value"]], result["seconds"], result["nodes"], finished.peak_bytes)


BARE = Suite("bare-rules", "solve games that have no hooks", bare_cases, [GAMES], by_default=False)
TUNING = Suite("tuning", "solve Connect Four as hooks are added", tuning_cases, by_default=False)
