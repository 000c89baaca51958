"""The sizes of well-known games, and what visiting every position would take on this machine."""

import solver

print(solver.sizes())
