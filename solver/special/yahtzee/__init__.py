"""Games with dice, solved by expectimax: Yahtzee."""
