"""Finding the mistakes in a game's rules before machine code trusts them.

``checks`` has the entry points. A ``playtest`` plays random games and holds each position to the
``contract``, calling the game's functions through ``callers``. What it finds is one of ``faults``.
"""
