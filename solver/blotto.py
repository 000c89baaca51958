"""Colonel Blotto: two players share their units among weighted fields, both at once."""

from games.blotto import chunks, count, rank, unrank
from solver.simultaneous.blotto.equilibria import Equilibrium, Exploit, solve, verify
from solver.simultaneous.blotto.payoffs import payoff_matrix, strategies
from solver.simultaneous.blotto.responding import Response, respond
from solver.simultaneous.blotto.tournaments import Standing, Tournament, tournament

__all__ = [
    "Equilibrium",
    "Exploit",
    "Response",
    "Standing",
    "Tournament",
    "chunks",
    "count",
    "payoff_matrix",
    "rank",
    "respond",
    "solve",
    "strategies",
    "tournament",
    "unrank",
    "verify",
]
