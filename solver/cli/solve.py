"""``solver solve``."""

from functools import partial

import solver
from games.base.errors import InputError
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
    parser.add_argument("--checkpoint", metavar="DIR", help="record the work here, and resume it")
    shared.add_cluster(parser)
    parser.add_argument("--job-nodes", metavar="N", help="with either: split a job after this many")


def run(options: Options) -> int:
    game = solver.load(options.game)
    equipment = {name: getattr(options, name) for name in ("table", "database", "threads")}
    question = {name: getattr(options, name) for name in ("all_moves", "outcome_only", "seconds")}
    jobs = {name: getattr(options, name) for name in ("checkpoint", "cluster", "job_nodes")}
    if all(option is None for option in jobs.values()):
        solve = partial(solver.Solver(game, **equipment).solve, **question)
    elif options.input is None:
        solve = partial(solver.solve, game, **equipment, **question, **jobs)
    else:
        raise InputError(
            "a checkpoint or a cluster solves one position; for many, see solver label"
        )
    return shared.report_results(options, game, solve)
