"""Kalah, with any number of holes and seeds, under the usual rules or a variant."""

from math import comb

from games.base.contract import Game
from games.base.text import true_or_false, whole_number
from games.kalah import hooks, notation, numbering, rules, variants
from games.kalah.pie import with_pie_rule


def kalah(
    holes: int = 6,
    seeds: int = 4,
    *,
    capture: str | None = None,
    sowing: str = "single",
    leftovers: str = "owner",
    end: str = "either",
    pie: bool = False,
    order: str = "store-last",
) -> Game:
    """Kalah with ``holes`` pits a side and ``seeds`` in each at the start.

    ``docs/games/kalah.md`` gives each rule's choices. ``capture`` is by default ``standard``, or
    ``none`` with relay sowing. ``order`` changes only how a list of the pits is written.
    """
    holes = whole_number(holes, "Kalah's holes", 1, rules.MAX_HOLES)
    seeds = whole_number(
        seeds, f"the seeds a hole on {holes} holes", 1, rules.MAX_SEEDS // (2 * holes)
    )
    variant = variants.read_variant(capture, sowing, leftovers, end)
    ending, places = variants.make_ending(holes, variant), 2 * holes + 2
    choices = "".join(f",{rule}={choice}" for rule, choice in variant.departures().items())
    choices += ",order=store-first" if order == "store-first" else ""
    game = Game(
        name=f"kalah:{holes},{seeds}{choices}",
        initial=rules.make_state([[seeds] * holes] * 2, [0, 0], 0),
        player=rules.player,
        moves=ending.moves,
        play=variants.make_play(holes, variant),
        score=ending.score,
        max_moves=holes,
        max_plies=4096,
        max_score=rules.MAX_SEEDS,
        key=hooks.make_key(holes),
        banked=hooks.banked,
        bounds=ending.bounds,
        priority=hooks.make_priority(holes),
        endgames=numbering.endgames(holes, variant),
        heuristics={"stores": hooks.store_difference, "margin": hooks.make_margin(ending.bounds)},
        notation=notation.notation(holes, order),
        position_bound=2 * comb(2 * holes * seeds + places - 1, places - 1),
    )
    return with_pie_rule(game) if true_or_false(pie, "pie") else game
