"""The wait for the compiler: whole commands, each in a compile cache of its own."""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import Finished, checkout_name, run
from benchmarks.suite import Case, Contestant, Flag, Measurement, Options, Suite

GAMES = Flag("--games", "DIR", "a folder with othello.py, hex.py and the like; default: examples")

EXAMPLES = Path(__file__).parents[2] / "examples"
_OTHER_GAME = f"{EXAMPLES / 'domineering.py'}:3,3"
_SMALL_BOARDS = {
    "nim.py:3,4,5": 1,
    "othello.py:4,4": -8,
    "breakthrough.py:3,4": -1,
    "hex.py:3": 1,
    "dots.py:2,2": 2,
    "connect4.py:4,4": 0,
    "morris.py": 1,
}
_OTHER_VERBS = {"search": ("--depth", 4), "count": ("--depth", 4), "label": ("--samples", 5)}
_FROM_NOTHING = (("solve", "tictactoe"), ("solve", "kalah:6,4"), ("search", "chess", "--depth", 4))


def cases(options: Options) -> Iterator[Case]:
    def case(name: str, measure: partial[Measurement], *expected: int) -> Case:
        return Case(name, [Contestant("solver", measure, is_ours=True)], expected or None)

    boards = dict(game_files(options, _SMALL_BOARDS))
    for game, value in [*boards.items()][: 1 if options.quick else None]:
        yield case(f"edited {Path(game).name}", partial(solve_edited, options.scratch, game), value)
    if options.quick:
        return
    for game in [*boards][:2]:
        for verb in _OTHER_VERBS:
            measure = partial(next_verb, options.scratch, game, verb)
            yield case(f"first {verb} of {Path(game).name}", measure)
    for command in _FROM_NOTHING:
        yield case(f"from nothing, {' '.join(map(str, command))}", partial(from_nothing, command))


def game_files(options: Options, values: dict[str, int]) -> Iterator[tuple[str, int]]:
    """Each game that is in the folder given, or else among the examples, with its value."""
    folders = [Path(GAMES.text(options) or EXAMPLES).absolute(), EXAMPLES]
    for name, value in values.items():
        homes = [folder for folder in folders if (folder / name.partition(":")[0]).is_file()]
        if homes:
            yield str(homes[0] / name), value


def solver(cache: Path | str, *arguments: object) -> Finished:
    return run(sys.executable, "-m", "solver", *arguments, "--json", NUMBA_CACHE_DIR=str(cache))


def used_cache(scratch: Path, folder: str) -> str:
    """Fill a folder as the cache is once each verb has been used on one other game."""
    template = scratch / f"cache of {checkout_name()}"
    if not template.exists():
        for verb, flags in {"solve": (), **_OTHER_VERBS}.items():
            solver(template, verb, _OTHER_GAME, *flags)
    return shutil.copytree(template, folder, dirs_exist_ok=True)


def solve_edited(scratch: Path, game: str) -> Measurement:
    """The whole command. As after the largest edit, no function of the game is cached."""
    with TemporaryDirectory() as folder:
        finished = solver(used_cache(scratch, folder), "solve", game)
    return Measurement([json.loads(finished.output)["value"]], finished.seconds)


def next_verb(scratch: Path, game: str, verb: str) -> Measurement:
    """After a solve: how much longer another verb takes the first time than the second."""
    with TemporaryDirectory() as folder:
        solver(used_cache(scratch, folder), "solve", game)
        first, second = (solver(folder, verb, game, *_OTHER_VERBS[verb]) for _ in range(2))
    return Measurement([], max(first.seconds - second.seconds, 0.001))


def from_nothing(command: Sequence[object]) -> Measurement:
    """The time that the result says was spent compiling."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        result = json.loads(solver(folder, *command).output)
    return Measurement([result["value"]], result["compile_seconds"])


SUITE = Suite("compiling", "wait for the compiler", cases, [GAMES], by_default=False)
