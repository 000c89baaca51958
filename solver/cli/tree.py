"""``solver tree``."""

import sys

import solver
from games.base.errors import InputError
from games.base.text import quoted
from solver.cli import shared
from solver.cli.shared import Options, Verbs

_IN_ASCII = str.maketrans(
    {"≥": ">=", "≤": "<=", "∞": "inf", "ε": "e", "├": "|", "│": "|", "└": "`", "─": "-"}
)


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "tree", run, "draw the tree that a search visits")
    shared.add_position(parser)
    parser.epilog = "GAME may also be a nested list such as '[[3,12],[2,4]]', FILE.json or -."
    parser.add_argument("--depth", metavar="D", help="default: as deep as stays readable")
    parser.add_argument(
        "--algorithm", default="alpha-beta", metavar="A", help="as for search; default: alpha-beta"
    )
    parser.add_argument("--heuristic", metavar="H", help="default: the game's first")
    parser.add_argument("--output", metavar="FILE.svg", help="write the picture here")


def run(options: Options) -> int:
    if options.output is not None and not options.output.lower().endswith(".svg"):
        raise InputError(f"--output names an .svg file, not {quoted(options.output)}")
    picture = solver.tree(
        _subject(options.game),
        options.position,
        moves=options.moves,
        depth=options.depth,
        algorithm=options.algorithm,
        heuristic=options.heuristic,
    )
    if options.output is not None:
        picture.save(options.output)
    words = str(picture) if options.output is None else picture.summary()
    if not (sys.stdout.encoding or "utf").lower().startswith("utf"):
        words = words.translate(_IN_ASCII).encode("ascii", "replace").decode()
    return shared.report(options, picture.as_dict(), words)


def _subject(name: str) -> object:
    from solver.support.files import read_text
    from solver.tools.trees.reading import parse_tree

    if name.lstrip().startswith(("[", "{")):
        return parse_tree(name)
    if name == "-" or name.lower().endswith(".json"):
        return parse_tree(read_text(name))
    return solver.load(name)
