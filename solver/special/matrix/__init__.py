"""Games in which both players move at once."""
