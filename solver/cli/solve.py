"""``solver solve``."""

from functools import partial

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "solve", run, "prove a position's value and best move")
    shared.add_position(parser, batches=True)
    parser.add_argument("--all-moves", action="store_true", help="value every move too")
    parser.add_argument("--outcome-only", action="store_true", help="prove only who wins")
    parser.add_argument("--seconds", type=float, metavar="S", help="then report the bounds so far")
    shared.add_database(parser)
    shared.add_table(parser)
    shared.add_threads(parser)


def run(options: Options) -> int:
    game = solver.load(options.game)
    prover = solver.Solver(
        game, table=options.table, database=options.database, threads=options.threads
    )
    solve = partial(
        prover.solve,
        all_moves=options.all_moves,
        outcome_only=options.outcome_only,
        seconds=options.seconds,
    )
    return shared.report_results(options, game, solve)
