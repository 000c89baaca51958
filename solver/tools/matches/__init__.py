"""Matches between two agents: fair openings, the games, and what they show."""
