"""What the kernels are made of, and binding them to a game's rules."""
