"""Colonel Blotto: two players share their units among weighted fields, both at once."""

from games.blotto import chunks, count, rank, unrank
from solver.simultaneous.payoffs import payoff_matrix, strategies

__all__ = ["chunks", "count", "payoff_matrix", "rank", "strategies", "unrank"]
