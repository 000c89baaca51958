"""The ``solver`` command: it parses and prints, and does nothing more.

Each verb has an ``add_`` function that declares its flags, beside the function that runs it.
A verb imports the engine only when it runs, so that ``--help`` answers at once.
"""

import argparse
import atexit
import errno
import gc
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import NoReturn

from games import __version__
from games.base.errors import InputError, SolverError
from games.base.user_files import describe_error, file_behind
from solver.cli import blotto, db, playing, solving, special, studying
from solver.cli.shared import (
    BAD_INPUT,
    CLOSED_PIPE,
    INTERRUPTED,
    complain,
    is_closed_pipe,
    tolerate_any_bytes,
)

# In the order that --help lists them.
VERBS = (
    solving.add_solve,
    solving.add_verify,
    solving.add_search,
    playing.add_explore,
    playing.add_play,
    studying.add_count,
    studying.add_games,
    studying.add_sizes,
    solving.add_label,
    playing.add_match,
    studying.add_sweep,
    studying.add_tree,
    special.add_matrix,
    special.add_normal_form,
    blotto.add_blotto,
    special.add_yahtzee,
    db.add_db,
    solving.add_checkpoint,
    studying.add_check,
    playing.add_uci,
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: object) -> None:
        # An abbreviation that works today would break when a later flag shares its start.
        super().__init__(allow_abbrev=False, **options)  # type: ignore[arg-type]

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")

    def print_help(self, file: object = None) -> None:
        print(self.format_help(), end="", flush=True)  # While a closed pipe can still be caught.


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="solver", description="Exact values of two-player games.")
    parser.add_argument("--version", action="version", version=f"solver {__version__}")
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True)
    for add_verb in VERBS:
        add_verb(verbs)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    tolerate_any_bytes()
    # Or Python would search all of Numba for garbage, often as it loads and again on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        if sys.stdout is None:
            raise InputError("standard output is closed")
        options = build_parser().parse_args(arguments)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(str(message))
            status: int = options.run(options)
        sys.stdout.flush()
    except SolverError as error:
        complain(str(error))
        return BAD_INPUT
    except MemoryError:
        complain("there is not enough memory for this job")
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("interrupted")
        if any(thread.name == "solver" for thread in threading.enumerate()):
            sys.stdout.flush()
            os._exit(INTERRUPTED)  # Nothing else stops a compilation.
        return INTERRUPTED
    except Exception as error:
        if is_closed_pipe(error):
            _discard_output()
            return CLOSED_PIPE
        if file := file_behind(error):
            complain(describe_error(error, file))
        elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
            complain(f"cannot write the output: {error.strerror}")
            _discard_output()
        else:
            raise
        return BAD_INPUT
    return status


def _discard_output() -> None:
    """Or Python would try to write it again on the way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
