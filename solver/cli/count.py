"""``solver count``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "count", run, "count positions or lines of play")
    shared.add_position(parser)
    parser.add_argument("--depth", metavar="D", help="go no further than this many plies")
    parser.add_argument("--tree", action="store_true", help="count every line of play (perft)")


def run(options: Options) -> int:
    game = solver.load(options.game)
    found = solver.count(
        game, options.position, moves=options.moves, depth=options.depth, tree=options.tree
    )
    return shared.report(options, vars(found), found)
