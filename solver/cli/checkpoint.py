"""``solver checkpoint``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "checkpoint", run, "show how far a long solve has come")
    parser.add_argument("folder", metavar="DIR", help="as given to solve --checkpoint")


def run(options: Options) -> int:
    found = solver.read_checkpoint(options.folder)
    value = f"is {found.lower:g}"
    if found.lower != found.upper:
        value = f"lies between {found.lower:g} and {found.upper:g}"
    words = (
        f"{found.game} at {found.position}: the value {value}.\n"
        f"{found.jobs:,} jobs have searched {found.nodes:,} nodes in {found.seconds:,.1f} s."
    )
    return shared.report(options, vars(found), words)
