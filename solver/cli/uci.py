"""``solver uci``."""

import os
import sys
from functools import partial

from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    shared.add_dialogue(verbs, "uci", run, "be a chess engine for a GUI")


def run(options: Options) -> int:
    from solver.tools.uci import Session

    session = Session(partial(print, flush=True))
    session.run(sys.stdin)
    if session.is_compiling:
        os._exit(shared.DONE)  # Nothing else stops a compilation.
    return shared.DONE
