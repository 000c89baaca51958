"""``solver matrix``."""

import solver
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "matrix", run, "solve a zero-sum or constant-sum matrix game")
    parser.add_argument("file", metavar="FILE", help="CSV or Gambit .nfg; - is standard input")


def run(options: Options) -> int:
    solution = solver.solve_matrix(options.file, progress=True)
    return shared.report(options, solution.as_dict(), solution)
