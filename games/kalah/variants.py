"""The other rules that people play: no captures, relay sowing, and other ways to end.

``rules`` and ``hooks`` keep the usual game's own functions, which are quicker. Each function here
returns those wherever the variant agrees with them.
"""

from collections.abc import Callable
from typing import NamedTuple

from games.base.bits import select
from games.base.contract import FIRST, MoveList, State
from games.base.errors import InputError
from games.base.text import quoted
from games.kalah import hooks, rules
from games.kalah.hooks import banked
from games.kalah.rules import (
    ADD_OTHER,
    ADD_OWN,
    LAST,
    OTHER,
    OTHER_STORE,
    OWN,
    OWN_STORE,
    PLAYER,
    STORED,
    in_play,
    pit,
    seeds,
)

CHOICES = {
    "capture": ("standard", "empty", "none"),
    "sowing": ("single", "relay"),
    "leftovers": ("owner", "emptier", "nobody"),
    "end": ("either", "mover"),
}

# What a seed that is left at the end is worth to the player on whose side it lies.
LEFTOVER_WORTH = {"owner": 1, "emptier": -1, "nobody": 0}


class Variant(NamedTuple):
    """One choice for each rule."""

    capture: str = "standard"
    sowing: str = "single"
    leftovers: str = "owner"
    end: str = "either"

    def departures(self) -> dict[str, str]:
        """The choices that a name must spell out."""
        usual = Variant(capture=_usual_capture(self.sowing))._asdict()
        return {rule: choice for rule, choice in self._asdict().items() if choice != usual[rule]}

    @property
    def ends_as_usual(self) -> bool:
        return self.leftovers == "owner" and self.end == "either"


def read_variant(capture: str | None, sowing: str, leftovers: str, end: str) -> Variant:
    capture = _usual_capture(sowing) if capture is None else capture
    variant = Variant(capture, sowing, leftovers, end)
    for rule, choice in variant._asdict().items():
        if choice not in CHOICES[rule]:
            *others, last = CHOICES[rule]
            raise InputError(f"{rule} must be {', '.join(others)} or {last}, not {quoted(choice)}")
    return variant


def _usual_capture(sowing: str) -> str:
    return "none" if sowing == "relay" else "standard"


def make_play(holes: int, variant: Variant) -> Callable[[State, int], None]:
    relays, may_capture = variant.sowing == "relay", variant.capture != "none"
    captures_empty = variant.capture == "empty"
    if may_capture and not relays:
        return rules.make_play(holes, captures_empty)
    sowings = rules.tabulate_sowing(holes, from_any_pit=relays)

    def play(state: State, move: int) -> None:
        own, other, store = state[OWN], state[OTHER], state[OWN_STORE]
        place, count = move, pit(own, move)
        while True:  # Every lap leaves a seed in the store, so a relay cannot go on for ever.
            sowing = sowings[place, count]
            own, other = own + sowing[ADD_OWN], other + sowing[ADD_OTHER]
            store, place = store + sowing[STORED], sowing[LAST]
            if place == holes:
                state[OWN], state[OTHER], state[OWN_STORE] = own, other, store
                return
            count = pit(select(place < holes, own, other), place % (holes + 1))
            if count == 1 or not relays:
                break

        if may_capture and place < holes:
            facing = holes - 1 - place
            taken = pit(other, facing)
            if taken or captures_empty:
                own, other = own - (1 << 8 * place), other - (taken << 8 * facing)
                store += taken + 1
        state[OWN], state[OTHER] = other, own
        state[OWN_STORE], state[OTHER_STORE] = state[OTHER_STORE], store
        state[PLAYER] ^= 1

    return play


class Ending(NamedTuple):
    """The functions that depend on when the game ends, and on who takes what is left."""

    moves: Callable[[State, MoveList], int]
    score: Callable[[State], int]
    bounds: Callable[[State], tuple[int, int]]


def make_ending(holes: int, variant: Variant) -> Ending:
    if variant.ends_as_usual:
        return Ending(rules.make_moves(holes), rules.score, hooks.bounds)
    worth, either_side_ends = LEFTOVER_WORTH[variant.leftovers], variant.end == "either"

    def is_over(state: State) -> bool:
        return bool(state[OWN] == 0 or (either_side_ends and state[OTHER] == 0))

    def final_margin(state: State) -> int:
        return int(banked(state) + worth * (seeds(state[OWN]) - seeds(state[OTHER])))

    def moves(state: State, out: MoveList) -> int:
        if is_over(state):
            return 0
        own, count = state[OWN], 0
        for index in range(holes):
            out[count] = index
            count += pit(own, index) != 0
        return count

    def score(state: State) -> int:
        return final_margin(state) if state[PLAYER] == FIRST else -final_margin(state)

    def bounds(state: State) -> tuple[int, int]:
        if is_over(state):
            return final_margin(state), final_margin(state)
        return banked(state) - in_play(state), banked(state) + in_play(state)

    return Ending(moves, score, bounds)
