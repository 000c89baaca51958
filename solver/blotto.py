"""Colonel Blotto: two players share their units among weighted fields, both at once."""

from games.blotto import chunks, count, rank, unrank
from solver.special.blotto.contest import payoff_matrix, strategies
from solver.special.blotto.equilibria import Equilibrium, Exploit, solve, verify
from solver.special.blotto.responding import Response, respond
from solver.special.blotto.tournaments import Standing, Tournament, tournament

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
