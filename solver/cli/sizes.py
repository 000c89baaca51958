"""``solver sizes``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    shared.add_verb(verbs, "sizes", run, "show the sizes of well-known games, and their cost here")


def run(options: Options) -> int:
    found = solver.sizes()
    return shared.report(options, found.as_dict(), found)
