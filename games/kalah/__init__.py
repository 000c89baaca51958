"""Kalah, with any number of holes and seeds, under either capture rule."""

from math import comb

from games.base.contract import Game
from games.base.errors import InputError
from games.base.text import quoted, whole_number
from games.kalah import hooks, notation, numbering, rules

CAPTURE_RULES = ("standard", "empty")


def kalah(holes: int = 6, seeds: int = 4, *, capture: str = "standard") -> Game:
    """Kalah with ``holes`` pits a side and ``seeds`` in each at the start.

    A last seed that lands in an empty pit of one's own captures the facing pit. Under
    ``standard`` that needs seeds in the facing pit; under ``empty`` it always happens.
    """
    holes = whole_number(holes, "Kalah's holes", 1, rules.MAX_HOLES)
    seeds = whole_number(
        seeds, f"the seeds a hole on {holes} holes", 1, rules.MAX_SEEDS // (2 * holes)
    )
    if capture not in CAPTURE_RULES:
        raise InputError(f"capture must be standard or empty, not {quoted(capture)}")
    places = 2 * holes + 2
    return Game(
        name=f"kalah:{holes},{seeds}" + (",capture=empty" if capture == "empty" else ""),
        initial=rules.make_state([[seeds] * holes] * 2, [0, 0], 0),
        player=rules.player,
        moves=rules.make_moves(holes),
        play=rules.make_play(holes, capture == "empty"),
        score=rules.score,
        max_moves=holes,
        max_plies=4096,
        max_score=rules.MAX_SEEDS,
        key=hooks.make_key(holes),
        banked=hooks.banked,
        bounds=hooks.bounds,
        priority=hooks.make_priority(holes),
        endgames=numbering.endgames(holes, capture),
        heuristics={"stores": hooks.store_difference, "margin": hooks.make_margin(hooks.bounds)},
        notation=notation.notation(holes),
        position_bound=2 * comb(2 * holes * seeds + places - 1, places - 1),
    )
