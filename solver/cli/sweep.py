"""``solver sweep``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "sweep", run, "compare table sizes, policies and algorithms")
    shared.add_position(parser)
    parser.add_argument("--depth", metavar="D", help="default: solve, if that is quick")
    parser.add_argument("--tables", metavar="SIZE,...", help="default: six that suit the search")
    parser.add_argument(
        "--policies", metavar="P,...", help="default: always,deepest,two-tier,largest-subtree"
    )
    parser.add_argument("--reuse", metavar="same,deeper", help="default: same")
    parser.add_argument("--algorithms", metavar="A,...", help="solve, or those of `solver search`")
    parser.add_argument("--heuristic", metavar="H", help="default: the game's first")
    parser.add_argument(
        "--seconds", type=float, default=1.0, metavar="S", help="for each run; default: 1"
    )
    parser.add_argument("--csv", metavar="FILE", help="write the rows here too")
    parser.add_argument("--plot", metavar="FILE", help="draw them, as .png, .svg or .pdf")


def run(options: Options) -> int:
    found = solver.sweep(
        solver.load(options.game),
        options.position,
        moves=options.moves,
        depth=options.depth,
        tables=options.tables,
        policies=options.policies,
        reuse=options.reuse,
        algorithms=options.algorithms,
        heuristic=options.heuristic,
        seconds=options.seconds,
        csv=options.csv,
        plot=options.plot,
    )
    return shared.report(options, found.as_dict(), found)
