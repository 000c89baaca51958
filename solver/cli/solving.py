"""The verbs that value positions: ``solve``, ``verify``, ``search``, ``label``, ``checkpoint``."""

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import solver
from games.base.errors import InputError
from games.base.text import quoted, words
from solver.cli import shared
from solver.cli.ranges import Rows
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from games.base.contract import Game
    from solver.results import Result

_SAVED = "value lower upper exact outcome plies nimber fraction best_move trusted nodes seconds"


def add_solve(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "solve", run_solve, "prove a position's value and best move")
    shared.add_position(parser, batches=True)
    parser.add_argument("--all-moves", action="store_true", help="value every move too")
    parser.add_argument("--outcome-only", action="store_true", help="prove only who wins")
    parser.add_argument("--nimber", action="store_true", help="find the Sprague-Grundy value")
    parser.add_argument("--seconds", type=float, metavar="S", help="then report the bounds so far")
    parser.add_argument("--profile", action="store_true", help="report where the effort went")
    parser.add_argument("--certificate", metavar="FILE", help="write a proof for `solver verify`")
    shared.add_trust(parser)
    shared.add_csv_rows(parser)
    shared.add_database(parser)
    shared.add_table(parser)
    shared.add_threads(parser)
    parser.add_argument("--checkpoint", metavar="DIR", help="record the work here, and resume it")
    shared.add_cluster(parser)
    parser.add_argument("--job-nodes", metavar="N", help="with either: split a job after this many")


def run_solve(options: Options) -> int:
    from solver.engine.methods.base import Settings
    from solver.engine.methods.chooser import Chooser
    from solver.solving import solve_with

    games = shared.rows_asked(options)
    for name in ("certificate", "checkpoint", "cluster") if options.input is not None else ():
        if getattr(options, name) is not None:
            raise InputError(f"a {name} is for one position, not --input; see solver label")
    for name in ("certificate", "checkpoint", "input") if games else ():
        if getattr(options, name) is not None:
            raise InputError(f"--{name} is for one game, and not for a range or --csv")
    settings = Settings(*(getattr(options, name) for name in Settings._fields))
    names = ("all_moves", "outcome_only", "nimber", "seconds", "certificate", "trust")
    request = {name: getattr(options, name) for name in names}
    if not games:
        game = solver.load(options.game)
        solve = partial(solve_with, Chooser(game, settings), **request)
        return shared.report_results(options, game, solve)

    def row(game: "Game") -> dict[str, Any]:
        chooser = Chooser(game, settings)
        return solve_with(chooser, options.position, moves=options.moves, **request).as_dict()

    shown = ["value", "nimber" if options.nimber else "plies", "best_move", "seconds"]
    return Rows(options, shown, _SAVED.split()).report(games, row)


def add_verify(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "verify", run_verify, "check a certificate against the rules")
    shared.add_game(parser)
    parser.add_argument("file", metavar="FILE", help="as written by solve --certificate")
    shared.add_trust(parser)
    parser.add_argument("--output", metavar="FILE", help="write its moves to a .csv or .json file")


def run_verify(options: Options) -> int:
    game = solver.load(options.game)
    verdict = solver.verify(game, options.file, trust=options.trust, output=options.output)
    shared.report(options, verdict.as_dict(), verdict)
    return shared.DONE if verdict.passed else shared.CHECK_FAILED


def add_search(verbs: Verbs) -> None:
    parser = shared.add_verb(
        verbs, "search", run_search, "estimate a position's value and best move"
    )
    shared.add_position(parser, batches=True)
    parser.add_argument("--depth", metavar="D", help="look this many moves ahead")
    shared.add_turns(parser)
    parser.add_argument("--seconds", type=float, metavar="S", help="go deeper until time is up")
    parser.add_argument("--heuristic", metavar="H", help="default: the game's first")
    parser.add_argument("--weights", metavar="NAME=W,...", help="change the heuristic's weights")
    parser.add_argument(
        "--algorithm",
        metavar="A",
        help="minimax, negamax, table-minimax, alpha-beta, table-alpha-beta, pvs (default), mtdf, "
        "expectiminimax, star1 (default with chance), or your FILE.py:kernel",
    )
    parser.add_argument(
        "--selective",
        action=argparse.BooleanOptionalAction,
        help="vary the depth from line to line; default: only with --seconds",
    )
    parser.add_argument(
        "--reuse",
        metavar="same|deeper",
        help="use table entries of the same depth only, or deeper too",
    )
    shared.add_table(parser)


def run_search(options: Options) -> int:
    game = solver.load(options.game)
    searcher = solver.Searcher(
        game,
        heuristic=options.heuristic,
        weights=_weights(options.weights or ""),
        algorithm=options.algorithm,
        selective=options.selective,
        reuse=options.reuse,
        turns=options.turns,
        table=options.table,
    )
    reports_depths = options.seconds is not None and not options.json and options.input is None
    search = partial(
        searcher.search,
        depth=options.depth,
        seconds=options.seconds,
        on_depth=_print_depth if reports_depths else None,
    )
    return shared.report_results(options, game, search)


def _weights(text: str) -> dict[str, float]:
    try:
        pairs = (word.split("=") for word in words("=".join(map(str.strip, text.split("=")))))
        return {name: float(weight) for name, weight in pairs}
    except ValueError:
        raise InputError(f"weights are written like king=3,man=1, not {quoted(text)}") from None


def _print_depth(result: "Result") -> None:
    from tqdm import tqdm

    effort = f"{result.nodes:>13,} nodes {result.seconds:7.2f} s"
    row = f"depth {result.depth:3}  {result.value:+.4f} {effort}  {' '.join(result.line[:12])}"
    tqdm.write(row, sys.stdout)  # It keeps clear of the progress bar.


def add_label(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "label", run_label, "prove the values of many positions")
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


def run_label(options: Options) -> int:
    from solver.support.files import check_writable
    from solver.support.reports import is_same_file, print_csv
    from solver.tools.label.labels import csv_rows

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
    if labels.trusted:
        from solver.results import resting_on

        shared.complain(resting_on(labels.trusted))
    if options.output is not None:
        labels.save(options.output)

    if agent is not None:
        found = solver.grade(agent, labels)
        shared.report(options, found.as_dict(), found)
    elif options.output is not None:
        fields = {"positions": len(labels), "nodes": labels.nodes, "seconds": labels.seconds}
        words = f"Labelled {len(labels):,} positions in {labels.seconds:.2f} s: {options.output}"
        shared.report(options, fields | {"path": options.output, "trusted": labels.trusted}, words)
    elif options.json:
        for fields in labels.as_dicts():
            shared.report(options, fields, "")
    else:
        print_csv(csv_rows(labels), sys.stdout)
    return shared.BAD_INPUT if labels.rejected else shared.DONE


def add_checkpoint(verbs: Verbs) -> None:
    parser = shared.add_verb(
        verbs, "checkpoint", run_checkpoint, "show how far a long solve has come"
    )
    parser.add_argument("folder", metavar="DIR", help="as given to solve --checkpoint")


def run_checkpoint(options: Options) -> int:
    found = solver.read_checkpoint(options.folder)
    value = f"is {found.lower:.10g}"
    if found.lower != found.upper:
        value = f"lies between {found.lower:.10g} and {found.upper:.10g}"
    words = (
        f"{found.game} at {found.position}: the value {value}.\n"
        f"{found.jobs:,} jobs have searched {found.nodes:,} nodes in {found.seconds:,.1f} s."
    )
    return shared.report(options, vars(found), words)
