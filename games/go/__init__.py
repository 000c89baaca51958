"""Go under the Tromp-Taylor rules, on any board that fits in a word."""

import re
from fractions import Fraction

from games.base.contract import Game, Repetition
from games.base.errors import InputError, LimitError
from games.base.text import quoted, whole_number
from games.go import hooks, notation, rules

LONGEST_SIDE = 19
MAX_POINTS = 63
MAX_KOMI = 100


def go(rows: int = 3, columns: int = 3, komi: float | str = 0) -> Game:
    """Go on ``rows`` by ``columns``, with ``komi`` whole or half points added to White's score."""
    rows = whole_number(rows, "Go's rows", 1, LONGEST_SIDE)
    columns = whole_number(columns, "Go's columns", 1, LONGEST_SIDE)
    points, bonus = rows * columns, _checked_komi(komi)
    if points > MAX_POINTS:
        raise LimitError(f"a Go board has at most {MAX_POINTS} points, not {points}")
    board = rules.make_board(rows, columns, bonus)
    return Game(
        name=f"go:{rows},{columns}" + (f",komi={float(bonus):g}" if bonus else ""),
        initial=rules.make_state(0, 0),
        player=rules.player,
        moves=rules.make_moves(board),
        play=rules.make_play(board),
        score=rules.make_score(board),
        max_moves=points + 1,
        # At least 2, since a max_score of 1 declares a win/loss game.
        max_score=max(2, board.scale * points + abs(board.komi)),
        score_scale=board.scale,
        repetition=Repetition(rule="forbidden", compared=rules.STONE_WORDS),
        canonical=hooks.make_canonical(board),
        bounds=hooks.make_bounds(board),
        priority=hooks.make_priority(board),
        heuristics={"influence": hooks.make_influence(board)},
        notation=notation.notation(board),
        position_bound=3**points,
    )


def _checked_komi(komi: object) -> Fraction:
    match = re.fullmatch(r"[+-]?(?=\.?[0-9])[0-9]{0,9}(\.[05]?0{0,9})?", str(komi).strip())
    if not match or abs(Fraction(match[0])) > MAX_KOMI:
        span = f"from {-MAX_KOMI} to {MAX_KOMI}"
        raise InputError(f"komi must be whole or half points {span}, not {quoted(komi)}")
    return Fraction(match[0])
