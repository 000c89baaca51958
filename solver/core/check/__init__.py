"""Finding the mistakes in a game's rules before unchecked machine code runs them."""
