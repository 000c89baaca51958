"""The verbs that study a game or a search of it.

They are ``games``, ``check``, ``count``, ``sizes``, ``sweep`` and ``tree``.
"""

import re
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import solver
from games.base.catalog import CATALOG, read_name
from games.base.errors import InputError
from games.base.text import quoted, whole_number
from solver.cli import shared
from solver.cli.ranges import Rows
from solver.cli.shared import Options, Verbs

_IN_ASCII = str.maketrans(
    {"≥": ">=", "≤": "<=", "∞": "inf", "ε": "e", "├": "|", "│": "|", "└": "`", "─": "-"}
)


def add_games(verbs: Verbs) -> None:
    shared.add_verb(verbs, "games", run_games, "list the games")


def run_games(options: Options) -> int:
    listed = [{"name": name, "usage": e.usage, "about": e.about} for name, e in CATALOG.items()]
    width = max(len(game["usage"]) for game in listed)
    words = "\n".join(f"{game['usage']:{width}}  {game['about']}" for game in listed)
    return shared.report(options, {"games": listed}, words)


def add_check(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "check", run_check, "look for mistakes in a game's rules")
    shared.add_game(parser)
    parser.add_argument("--effort", default=10_000, metavar="N", help="play about N moves in all")
    parser.add_argument("--seed", default=0, metavar="N", help="for the random games")


def run_check(options: Options) -> int:
    found = solver.check(solver.load(options.game), effort=options.effort, seed=options.seed)
    shared.report(options, found.as_dict(), found)
    return shared.DONE if found.passed else shared.CHECK_FAILED


def add_count(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "count", run_count, "count positions or lines of play")
    shared.add_position(parser)
    parser.add_argument("--depth", metavar="D", help="go no further than this many plies")
    parser.add_argument("--symmetry", action="store_true", help="count symmetric twins once")
    parser.add_argument("--tree", action="store_true", help="count every line of play (perft)")
    parser.add_argument("--samples", metavar="N", help="estimate the tree from N random games")
    parser.add_argument("--seed", default=0, metavar="N", help="for those games")
    parser.add_argument("--legal", action="store_true", help="count a Go board's legal positions")
    shared.add_csv_rows(parser)
    shared.add_threads(parser)


def run_count(options: Options) -> int:
    if options.legal:
        return _run_legal(options)
    names = ("position", "moves", "depth", "tree", "symmetry", "samples", "seed", "threads")
    given = {name: getattr(options, name) for name in names}
    count: Callable[..., Any] = partial(solver.count, **given)
    if games := shared.rows_asked(options):
        rows = Rows(options, ["total", "seconds"], ["total", "exact", "seconds"])
        return rows.report(games, lambda game: {"game": game.name} | count(game).as_dict())
    found = count(solver.load(options.game))
    return shared.report(options, found.as_dict(), found)


def _run_legal(options: Options) -> int:
    """The game is not loaded, since boards too large to play on can still be counted."""
    from solver.tools.counting.go import MAX_LONG_SIDE, legal_positions

    entry, parameters = read_name(options.game)
    if entry is not CATALOG["go"] or not parameters.keys() >= {"rows", "columns"}:
        raise InputError("--legal counts the positions of a Go board, given as go:ROWS,COLUMNS")
    others = ("position", "moves", "depth", "symmetry", "tree", "samples", "csv")
    if given := [name for name in others if getattr(options, name)]:
        raise InputError(f"--legal counts the whole board, so it takes no --{given[0]}")
    start = time.perf_counter()
    rows, columns = (
        whole_number(parameters[side], f"Go's {side}", 1, MAX_LONG_SIDE) for side in entry.numbers
    )
    total, bound = legal_positions(rows, columns), 3 ** (rows * columns)
    fields = {"total": total, "bound": bound, "seconds": time.perf_counter() - start}
    words = f"{total:,} legal positions, {100 * total / bound:.3g}% of 3^{rows * columns}"
    return shared.report(options, fields, words)


def add_sizes(verbs: Verbs) -> None:
    shared.add_verb(
        verbs, "sizes", run_sizes, "show the sizes of well-known games, and their cost here"
    )


def run_sizes(options: Options) -> int:
    found = solver.sizes()
    return shared.report(options, found.as_dict(), found)


def add_sweep(verbs: Verbs) -> None:
    parser = shared.add_verb(
        verbs, "sweep", run_sweep, "compare table sizes, policies and algorithms"
    )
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


def run_sweep(options: Options) -> int:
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


def add_tree(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "tree", run_tree, "draw the tree that a search or proof visits")
    shared.add_position(parser)
    parser.epilog = "GAME may also be a nested list such as '[[3,12],[2,4]]', FILE.json or -."
    parser.add_argument("--depth", metavar="D", help="default: as deep as stays readable")
    shared.add_turns(parser)
    parser.add_argument(
        "--algorithm",
        metavar="A",
        help="as for search (a name or FILE.py:kernel), or solve; "
        "default: alpha-beta, or with chance star1",
    )
    parser.add_argument("--heuristic", metavar="H", help="default: the game's first")
    parser.add_argument("--certificate", metavar="FILE", help="draw its strategy, not a search")
    shared.add_trust(parser)
    parser.add_argument("--output", metavar="FILE.svg", help="write the picture here")


def run_tree(options: Options) -> int:
    if options.output is not None and not options.output.lower().endswith(".svg"):
        raise InputError(f"--output names an .svg file, not {quoted(options.output)}")
    picture = solver.tree(
        _subject(options.game),
        options.position,
        moves=options.moves,
        depth=options.depth,
        turns=options.turns,
        algorithm=options.algorithm,
        heuristic=options.heuristic,
        certificate=options.certificate,
        trust=options.trust,
    )
    if options.output is not None:
        picture.save(options.output)
    words = str(picture) if options.output is None else picture.summary()
    if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
        words = words.translate(_IN_ASCII).encode("ascii", "replace").decode()
    return shared.report(options, picture.as_dict(), words)


def _subject(name: str) -> object:
    from solver.support.reading.text_files import read_text
    from solver.tools.trees.parsing import parse_tree

    if re.match(r"\s*([\[{]|\(.*\)[\s,]*$|\w+\s*=\s*[\[{(])", name, re.DOTALL):
        return parse_tree(name)
    if name == "-" or name.lower().endswith((".json", ".txt")):
        return parse_tree(read_text(name))
    return solver.load(name)
