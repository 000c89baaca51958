"""``solver label``."""

import sys

import solver
from games.base.errors import InputError
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "label", run, "prove the values of many positions")
    shared.add_game(parser)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--input", metavar="FILE", help="a position a line, or .npy or .npz")
    source.add_argument("--samples", metavar="N", help="positions from N random games")
    parser.add_argument("--seed", default=0, metavar="N", help="for the sample")
    parser.add_argument("--min-ply", default=0, metavar="N", help="of a sampled position")
    parser.add_argument("--max-ply", metavar="N", help="of a sampled position")
    parser.add_argument("--seeds", metavar="N", help="the most in play, in a sample of Kalah")
    parser.add_argument("--output", metavar="FILE", help=".npz or CSV; default: standard output")
    parser.add_argument("--no-all-moves", action="store_true", help="value the positions alone")
    parser.add_argument("--grade", metavar="AGENT", help="grade an agent, as in `solver match`")
    shared.add_database(parser)
    shared.add_table(parser)
    shared.add_threads(parser)
    shared.add_cluster(parser)


def run(options: Options) -> int:
    from solver.support.files import check_writable
    from solver.support.reports import is_same_file, print_csv
    from solver.tools.labelling.labels import csv_rows

    game, positions = solver.load(options.game), options.input
    if options.output is not None:
        check_writable(options.output)
        if is_same_file(options.output, options.input):
            raise InputError("the output would overwrite the input")
    agent = None if options.grade is None else solver.agent(game, options.grade)
    if positions is None:
        limits = {name: getattr(options, name) for name in ("seed", "min_ply", "max_ply", "seeds")}
        positions = solver.sample(game, options.samples, **limits)
    labels = solver.label(
        game,
        positions,
        all_moves=not options.no_all_moves,
        table=options.table,
        database=options.database,
        threads=options.threads,
        cluster=options.cluster,
    )
    for rejection in labels.rejected:
        shared.complain(str(rejection))
    if options.output is not None:
        labels.save(options.output)

    if agent is not None:
        found = solver.grade(agent, labels)
        shared.report(options, found.as_dict(), found)
    elif options.output is not None:
        fields = {"positions": len(labels), "nodes": labels.nodes, "seconds": labels.seconds}
        words = f"Labelled {len(labels):,} positions in {labels.seconds:.2f} s: {options.output}"
        shared.report(options, fields | {"path": options.output}, words)
    elif options.json:
        for fields in labels.as_dicts():
            shared.report(options, fields, "")
    else:
        print_csv(csv_rows(labels), sys.stdout)
    return shared.BAD_INPUT if labels.rejected else shared.DONE
