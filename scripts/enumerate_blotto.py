"""List Colonel Blotto's pure strategies, and set their number beside the formula."""

import argparse
import time

import solver
from pipes import end_with_the_reader
from solver import blotto

MAX_LISTED = 10**8

end_with_the_reader()
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("units", nargs="?", type=int, default=10)
parser.add_argument("fields", nargs="?", type=int, default=4)
options = parser.parse_args()
units, fields = options.units, options.fields

try:
    count = blotto.count(units, fields)
except solver.SolverError as error:
    parser.exit(2, f"{error}\n")

for rank in sorted({0, 1 % count, 2 % count, count - 1}):
    print(f"plan {rank:,}: {blotto.unrank(rank, units, fields)}")
if count * fields <= MAX_LISTED:
    start = time.perf_counter()
    listed = sum(len(chunk) for chunk in blotto.chunks(units, fields))
    print(f"Listed {listed:,} plans in {time.perf_counter() - start:.4f} s")
print(f"In theory: C({units + fields - 1}, {fields - 1}) = {count:,} plans")
