"""The Universal Chess Interface, through which a chess GUI uses the search."""
