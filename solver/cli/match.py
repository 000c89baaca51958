"""``solver match``."""

import contextlib
import sys

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "match", run, "play two agents against each other")
    shared.add_position(parser)
    parser.add_argument(
        "first", metavar="A", help="random, perfect, depth=4, seconds=0.1 or FILE.py:function"
    )
    parser.add_argument("second", metavar="B", help="its opponent")
    parser.add_argument("--games", default=100, metavar="N", help="an even number; default: 100")
    parser.add_argument("--seed", default=0, metavar="N", help="for openings and random agents")
    parser.add_argument(
        "--opening-plies", metavar="N", help="random moves; default: enough to vary every pair"
    )
    parser.add_argument("--max-plies", metavar="N", help="draw a game after this many more moves")


def run(options: Options) -> int:
    with contextlib.redirect_stdout(sys.stderr):  # What an agent prints must not spoil the JSON.
        played = solver.match(
            solver.load(options.game),
            options.first,
            options.second,
            games=options.games,
            seed=options.seed,
            opening_plies=options.opening_plies,
            max_plies=options.max_plies,
            position=options.position,
            moves=options.moves,
        )
    return shared.report(options, played.as_dict(), played)
