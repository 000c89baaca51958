"""``solver count``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "count", run, "count positions or lines of play")
    shared.add_position(parser)
    parser.add_argument("--depth", metavar="D", help="go no further than this many plies")
    parser.add_argument("--symmetry", action="store_true", help="count symmetric twins once")
    parser.add_argument("--tree", action="store_true", help="count every line of play (perft)")
    parser.add_argument("--samples", metavar="N", help="estimate the tree from N random games")
    parser.add_argument("--seed", default=0, metavar="N", help="for those games")


def run(options: Options) -> int:
    found = solver.count(
        solver.load(options.game),
        options.position,
        moves=options.moves,
        depth=options.depth,
        tree=options.tree,
        symmetry=options.symmetry,
        samples=options.samples,
        seed=options.seed,
    )
    return shared.report(options, found.as_dict(), found)
