"""``solver search``."""

import argparse
import sys
from functools import partial
from typing import TYPE_CHECKING

import solver
from games.base.errors import InputError
from games.base.text import quoted, words
from solver.cli import shared
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from solver.core.results import Result


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "search", run, "estimate a position's value and best move")
    shared.add_position(parser, batches=True)
    parser.add_argument("--depth", metavar="D", help="look this many moves ahead")
    parser.add_argument("--seconds", type=float, metavar="S", help="go deeper until time is up")
    parser.add_argument("--heuristic", metavar="H", help="default: the game's first")
    parser.add_argument("--weights", metavar="NAME=W,...", help="change the heuristic's weights")
    parser.add_argument(
        "--algorithm",
        default="pvs",
        metavar="A",
        help="minimax, negamax, table-minimax, alpha-beta, pvs (default) or mtdf",
    )
    parser.add_argument(
        "--selective",
        action=argparse.BooleanOptionalAction,
        help="vary the depth from line to line; default: only with --seconds",
    )
    parser.add_argument("--reuse", metavar="same|deeper", help="which table entries serve")
    shared.add_table(parser)


def run(options: Options) -> int:
    game = solver.load(options.game)
    searcher = solver.Searcher(
        game,
        heuristic=options.heuristic,
        weights=_weights(options.weights or ""),
        algorithm=options.algorithm,
        selective=options.selective,
        reuse=options.reuse,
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
