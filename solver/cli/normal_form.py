"""``solver normal-form``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    about = "count a turn-based game's strategies, and write a tiny one as a matrix"
    parser = shared.add_verb(verbs, "normal-form", run, about)
    shared.add_position(parser)
    parser.add_argument("--matrix", action="store_true", help="build the matrix, or else refuse")
    parser.add_argument("--positions", metavar="N", help="estimate, with this many a player")
    parser.add_argument("--branching", metavar="B", help="estimate, with this many moves in each")


def run(options: Options) -> int:
    form = solver.normal_form(
        solver.load(options.game),
        options.position,
        moves=options.moves,
        matrix=options.matrix,
        positions=options.positions,
        branching=options.branching,
        progress=True,
    )
    return shared.report(options, form.as_dict(), form)
