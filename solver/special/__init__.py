"""Games that no minimax kernel solves: matrix games, Colonel Blotto and Yahtzee."""
