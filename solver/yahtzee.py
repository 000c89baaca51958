"""Yahtzee: solitaire, advice on a roll, and two-player endgames, all exact."""

from games.yahtzee import BOXES, Scorecard
from solver.special.yahtzee.advice import Choice, Solution, solve

__all__ = ["BOXES", "Choice", "Scorecard", "Solution", "solve"]
