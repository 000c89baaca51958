"""The rules of Yahtzee."""

from math import comb

DICE, FACES, ROLLS_A_TURN = 5, 6, 3
BOXES = (
    *("ones", "twos", "threes", "fours", "fives", "sixes"),
    *("three_kind", "four_kind", "full_house", "small_straight", "large_straight"),
    *("yahtzee", "chance"),
)
UPPER_TARGET = 63
HIGHEST_SCORE = 1575


def two_player_positions() -> int:
    """A bound on the positions of two-player Yahtzee: about 3.3e18.

    It counts two scorecards, the mover's lead, and a moment of the turn. A scorecard is 12 boxes
    open or filled, a Yahtzee box that is open, 0 or 50, and an upper total from 0 to 63. The lead
    is from -1,575 to 1,575. A turn has its start, 252 rolls three times and 462 keeps twice.
    Like 3^9 for tic-tac-toe, it includes combinations that no game reaches.
    """
    scorecards: int = 2 ** (len(BOXES) - 1) * 3 * (UPPER_TARGET + 1)
    rolls, keeps = comb(DICE + FACES - 1, DICE), comb(DICE + FACES, DICE)
    moments = 1 + ROLLS_A_TURN * rolls + (ROLLS_A_TURN - 1) * keeps
    return scorecards**2 * (2 * HIGHEST_SCORE + 1) * moments
