"""Bit tricks on 64-bit words. In compiled code each is one machine instruction.

A word is a *signed* 64-bit integer, as in an ``int64`` array. Numba turns a variable that is
sometimes signed and sometimes unsigned into a float, so the project never mixes the two.
"""

import numpy as np

_ALL_64 = (1 << 64) - 1


def word(number: int) -> int:
    """The low 64 bits of a Python integer as a signed word, for building constants."""
    return ((int(number) + (1 << 63)) & _ALL_64) - (1 << 63)


def _as_int64(number: int) -> int:
    # NumPy's integers wrap as compiled code does, and Python's do not.
    return np.int64(word(number))  # type: ignore[return-value]


def bit(index: int) -> int:
    """The word with only bit ``index`` set."""
    return _as_int64(1 << int(index))


def popcount(bits: int) -> int:
    """How many bits are set."""
    return (int(bits) & _ALL_64).bit_count()


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit, or 64 if there is none."""
    return (int(bits) & -int(bits)).bit_length() - 1 if bits else 64


def bit_length(bits: int) -> int:
    """One more than the index of the highest set bit, or 0 if there is none."""
    return (int(bits) & _ALL_64).bit_length()


def shift_right(bits: int, places: int) -> int:
    """Shift in zeros, where ``>>`` would copy the sign bit."""
    return _as_int64((int(bits) & _ALL_64) >> int(places))


def swap_bytes(bits: int) -> int:
    """Reverse the order of the eight bytes."""
    return _as_int64(int.from_bytes((int(bits) & _ALL_64).to_bytes(8, "little"), "big"))


def extract(bits: int, mask: int) -> int:
    """Pack the bits that ``mask`` selects into the low end of a word."""
    places = (place for place in range(64) if int(mask) >> place & 1)
    return _as_int64(sum((int(bits) >> place & 1) << index for index, place in enumerate(places)))


def select(condition: bool, chosen: int, otherwise: int) -> int:
    """``chosen if condition else otherwise`` without a jump, for what cannot be predicted."""
    return chosen if condition else otherwise
