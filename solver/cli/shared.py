"""Flags and output that several verbs have in common."""

import argparse
import errno
import io
import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from games import __version__
from games.base.errors import InputError

if TYPE_CHECKING:
    from games.base.contract import Game
    from games.base.position import Position
    from solver.results import Result

Options = argparse.Namespace
Parser = argparse.ArgumentParser
Verbs = Any

DONE, CHECK_FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
CLOSED_PIPE = 141


def add_verb(verbs: Verbs, name: str, run: Callable[[Options], int], about: str) -> Parser:
    parser = add_dialogue(verbs, name, run, about)
    parser.add_argument("--json", action="store_true", help="print JSON instead of words")
    return parser


def add_dialogue(verbs: Verbs, name: str, run: Callable[[Options], int], about: str) -> Parser:
    """A verb that holds a conversation, and so has no report to print as JSON."""
    parser: Parser = verbs.add_parser(name, help=about, description=about[0].upper() + about[1:])
    parser.set_defaults(run=run)
    return parser


def add_family(verbs: Verbs, name: str, about: str) -> Verbs:
    """A verb that has verbs of its own."""
    parser = verbs.add_parser(name, help=about, description=about[0].upper() + about[1:])
    return parser.add_subparsers(title="verbs", metavar="VERB", required=True)


def add_game(parser: Parser) -> None:
    parser.add_argument("game", metavar="GAME", help="kalah:6,4 or FILE.py; see `solver games`")


def add_position(parser: Parser, *, batches: bool = False) -> None:
    add_game(parser)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--position", metavar="P", help="start from here")
    if batches:
        source.add_argument(
            "--input", metavar="FILE", help="a position a line; - is standard input"
        )
    parser.add_argument("--moves", default="", metavar='"M M"', help="play these moves first")


def add_csv_rows(parser: Parser) -> None:
    about = "for a range such as kalah:3,1..6: write the rows to FILE, or else print them"
    parser.add_argument("--csv", nargs="?", const="-", metavar="FILE", help=about)


def rows_asked(options: Options) -> dict[str, tuple[int, ...]]:
    """The games of a table, if that is what is wanted, with their numbers from the ranges."""
    from games.base.catalog import games_in_range

    return games_in_range(options.game) or ({options.game: ()} if options.csv is not None else {})


def add_database(parser: Parser) -> None:
    parser.add_argument("--database", metavar="SEEDS", help="the endgame database; 0 for none")


def add_cluster(parser: Parser) -> None:
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, local or local:N")


def add_table(parser: Parser) -> None:
    parser.add_argument("--table", metavar="SIZE", help="the transposition table, such as 256MB")


def add_turns(parser: Parser) -> None:
    parser.add_argument("--turns", action="store_true", help="extra moves cost no depth")


def add_trust(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust",
        default=(),
        metavar="NAME,...",
        help="what the certificate may lean on: key, symmetry, bounds, endgames",
    )


def add_threads(parser: Parser) -> None:
    parser.add_argument("--threads", metavar="N", help="default: one for each core")


def tolerate_any_bytes() -> None:
    """Keep going when a name, a path or a line typed is not of the terminal's encoding."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def is_closed_pipe(error: BaseException) -> bool:
    """Whether a write failed for want of a reader. Windows calls that an invalid argument."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def complain(message: str) -> None:
    print("solver:", " ".join(message.splitlines()), file=sys.stderr, flush=True)


def report(options: Options, fields: dict[str, Any], words: object) -> int:
    """Print the fields as JSON, or else the words."""
    print(json.dumps(fields | {"version": __version__}) if options.json else words, flush=True)
    return DONE


def report_results(options: Options, game: "Game", find: Callable[["Position"], "Result"]) -> int:
    """Print a result for the position in the options, or for each one in their file."""
    from games.base.reading import read_position
    from solver.results import Interrupted
    from solver.support.reading.position_files import read_positions

    def answer(position: "Position", **extra: int) -> None:
        try:
            result = find(position)
        except Interrupted as interruption:
            report(options, extra | interruption.result.as_dict(), interruption.result)
            raise
        words: object = result
        if extra and not options.json:  # Wording a stopped solve's advice takes time.
            words = f"Line {extra['line_number']}: {position}\n{result}\n"
        report(options, extra | result.as_dict(), words)

    if options.input is None:
        answer(read_position(game, options.position, moves=options.moves))
        return DONE
    status = DONE
    for line in read_positions(game, options.input):
        try:
            if line.position is None:
                raise InputError(line.problem)
            position = read_position(game, line.position, moves=options.moves)
        except InputError as error:
            complain(f"line {line.number}: {error}")
            status = BAD_INPUT
        else:
            answer(position, line_number=line.number)
    return status
