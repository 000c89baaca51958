"""What every game is made of: the contract, positions, errors, bit tricks and loading."""
