"""``solver check``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "check", run, "look for mistakes in a game's rules")
    shared.add_game(parser)
    parser.add_argument("--effort", default=10_000, metavar="N", help="play about N moves in all")
    parser.add_argument("--seed", default=0, metavar="N", help="for the random games")


def run(options: Options) -> int:
    found = solver.check(solver.load(options.game), effort=options.effort, seed=options.seed)
    shared.report(options, found.as_dict(), found)
    return shared.DONE if found.passed else shared.CHECK_FAILED
