"""``solver count``."""

import time

import solver
from games.base.catalog import CATALOG, read_name
from games.base.errors import InputError
from games.base.text import whole_number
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
    parser.add_argument("--legal", action="store_true", help="count a Go board's legal positions")


def run(options: Options) -> int:
    if options.legal:
        return _run_legal(options)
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


def _run_legal(options: Options) -> int:
    """The game is not loaded, since boards too large to play on can still be counted."""
    from solver.tools.counting.go import MAX_LONG_SIDE, legal_positions

    entry, parameters = read_name(options.game)
    if entry is not CATALOG["go"] or not parameters.keys() >= {"rows", "columns"}:
        raise InputError("--legal counts the positions of a Go board, given as go:ROWS,COLUMNS")
    others = ("position", "moves", "depth", "symmetry", "tree", "samples")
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
