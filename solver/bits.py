"""Bit tricks for a game's rules, on signed 64-bit words. Compiled, each is one instruction."""

from games.base.bits import bit, bit_length, lowest_bit, popcount, shift_right, word

__all__ = ["bit", "bit_length", "lowest_bit", "popcount", "shift_right", "word"]
