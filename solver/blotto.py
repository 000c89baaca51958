"""Colonel Blotto: two players share their units among weighted fields, both at once."""

from games.blotto import chunks, count, rank, unrank
from solver.simultaneous.blotto.equilibria import Equilibrium, Exploit, solve, verify
from solver.simultaneous.blotto.payoffs import payoff_matrix, strategies

__all__ = [
    "Equilibrium",
    "Exploit",
    "chunks",
    "count",
    "payoff_matrix",
    "rank",
    "solve",
    "strategies",
    "unrank",
    "verify",
]
