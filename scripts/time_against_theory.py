"""Time four searches on a family of growing games or depths, beside what theory expects."""

import argparse

import solver
from pipes import end_with_the_reader

KALAH = "kalah:3,1..6"  # These share one compilation.

end_with_the_reader()
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=KALAH, help=f"default: {KALAH}")
parser.add_argument("--depths", nargs="+", metavar="D", help="default: to the end of the game")
parser.add_argument("--algorithm", action="append", metavar="A", help="add this, or FILE.py:kernel")
parser.add_argument("--seconds", type=float, default=1.0, help="for each search; default: 1")
parser.add_argument("--table", default="64MB", metavar="SIZE", help="default: 64MB")
parser.add_argument("--csv", metavar="FILE", help="write the figures here")
parser.add_argument("--plot", metavar="FILE", help="draw them in this .png, .svg or .pdf")

try:
    print(solver.time_against_theory(**vars(parser.parse_args())))
except solver.SolverError as error:
    parser.exit(2, f"{error}\n")
except KeyboardInterrupt:
    parser.exit(130, "interrupted\n")
