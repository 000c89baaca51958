"""Solve Kalah, and set the work beside the number of positions."""

import argparse

import solver
from pipes import end_with_the_reader

end_with_the_reader()
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("holes", nargs="?", default=6)
parser.add_argument("seeds", nargs="?", default=4)
parser.add_argument("--capture", choices=("standard", "empty"), default="standard")
options = parser.parse_args()

try:
    game = solver.load(f"kalah:{options.holes},{options.seeds},capture={options.capture}")
    print(solver.solve(game))
except solver.SolverError as error:
    parser.exit(2, f"{error}\n")
except solver.Interrupted as interruption:
    parser.exit(130, f"{interruption.result}\n")
print(f"In theory: at most {game.position_bound:,} positions")
