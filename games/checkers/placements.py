"""How many ways there are to set checkers on the board, whether or not play can reach them."""

from functools import cache
from itertools import product
from math import comb

from games.checkers.rules import MAX_PIECES

_SQUARES, _ROW = 32, 4


@cache
def placements() -> tuple[int, ...]:
    """The count for each number of pieces, from none to 24. Whose turn it is does not count."""
    counts = [0] * (2 * MAX_PIECES + 1)
    for black, white in product(range(MAX_PIECES + 1), repeat=2):
        men, free = _of_men(black, white), _SQUARES - black - white
        for black_kings in range(MAX_PIECES - black + 1):
            ways, placed = men * comb(free, black_kings), black + white + black_kings
            for white_kings in range(MAX_PIECES - white + 1):
                counts[placed + white_kings] += ways * comb(free - black_kings, white_kings)
    return tuple(counts)


def _of_men(black: int, white: int) -> int:
    """No man stands on its far row, so only Black's men in the middle rows are in White's way."""
    middle = _SQUARES - 2 * _ROW
    return sum(
        comb(_ROW, black - out) * comb(middle, out) * comb(middle + _ROW - out, white)
        for out in range(black + 1)
    )
