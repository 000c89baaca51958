"""Solve tic-tac-toe with each kernel, and set the work beside the size of the game."""

import math
import time

import solver
from pipes import end_with_the_reader

end_with_the_reader()
game = solver.load("tictactoe")
print(solver.solve(game), end="\n\n")

print(f"{'kernel':14}{'value':>6}{'nodes':>10}{'seconds':>10}")
kernels = solver.compile(game)
work = kernels.workspace()
for name in ("minimax", "alpha_beta", "table_minimax", "solve"):
    kernel = getattr(kernels, name)
    kernel(work, game.initial)  # The first call compiles.
    kernels.table.clear()
    start = time.perf_counter()
    value = kernel(work, game.initial)
    print(f"{name:14}{value:6}{work.nodes:10,}{time.perf_counter() - start:10.4f}")

print(f"\nIn theory: 3^9 = {game.position_bound:,} boards, and 9! = {math.factorial(9):,} games")
