"""Two-player endgames: the mover's chance of winning, with a tie as half a win.

A *stage* holds every pair of cards at the start of one turn, with each lead that is both
possible and undecided. It depends only on the next stage, so just two are in memory at once.
"""

from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games import yahtzee
from games.base.text import big_number
from games.yahtzee import HOLDS_FIFTY, OPEN_SHIFT, POINTS, UPPER_TARGET, UPPER_TOTAL, YAHTZEE, Rules
from solver.jit import compile_function
from solver.jit.intrinsics import load_word
from solver.special.yahtzee.cards import CARD_LIMIT, Cards, Crew, Worth, layers_from
from solver.special.yahtzee.lanes import LANES, Rows
from solver.special.yahtzee.turn import (
    FIRST_ENDING,
    NOTHING_KEPT,
    Turn,
    list_endings,
    new_turn,
    play_turn,
    read_ending,
)
from solver.support.memory import allocate, require_memory
from solver.support.watch import COMPILING, Watch


class Side(NamedTuple):
    """The cards that one player may hold after some number of turns."""

    cards: Cards
    room: NDArray[np.int64]  # The most that each can still gain.
    places: NDArray[np.int32]  # From a card to its place in ``cards``.
    best_lead: int  # If this player gained the most possible, and the other nothing more.


class Stage(NamedTuple):
    mover: Side
    waiter: Side


def solve_duel(
    rules: Rules, card: int, opponent: int, lead: int, threads: int, watch: Watch
) -> Worth:
    stages = _stages(_sides(rules, card, lead), _sides(rules, opponent, -lead))
    sizes = [int(np.prod(_shape(stage))) for stage in stages]
    what = f"this endgame of {big_number(sum(sizes))} positions"
    require_memory(8 * max(map(sum, pairwise([*sizes, 0]))), what)

    def table(stage: Stage) -> Rows:
        shape = _shape(stage)
        return allocate(8 * int(np.prod(shape)), what).view(np.float64).reshape(shape)

    known = table(stages[-1])
    known[...] = 0.5  # Both cards are full, so the only undecided lead is a tie.
    with watch.doing(COMPILING):
        example = (new_turn(), rules, stages[-1], known, stages[-1], known, 0, 0, 0)
        kernel = compile_function(value_stage, [*map(numba.typeof, example)])
    crew = Crew(threads, watch, sum(sizes[:-1]))

    def solve_stage(stage: Stage, following: Stage, known: Rows) -> Rows:
        values = table(stage)
        job = (rules, stage, values, following, known, watch.stop_address)
        crew.share(
            lambda part: kernel(new_turn(), *job, part.start, part.stop),
            len(values),
            values[0].size,
        )
        return values

    for stage, following in reversed([*pairwise(stages)]):
        known = solve_stage(stage, following, known)
    reply = stages[0]
    return lambda after, gain: float(_chance_after(reply, known, after, 0, lead + gain))


def _sides(rules: Rules, card: int, lead: int) -> list[Side]:
    layers, places = layers_from(card), np.zeros(CARD_LIMIT, np.int32)
    rooms = [_room(rules, cards) for cards in layers]
    for cards in layers:
        places[cards] = np.arange(len(cards))
    best_lead = lead + int(rooms[0][0])
    return [Side(cards, room, places, best_lead) for cards, room in zip(layers, rooms, strict=True)]


def _room(rules: Rules, cards: Cards) -> NDArray[np.int64]:
    """A bound on what each card of a layer can gain. A turn lowers it by at least its gain."""
    boxes = cards >> OPEN_SHIFT
    turns = int(boxes[0]).bit_count()
    points = sum((boxes >> box & 1) * int(most) for box, most in enumerate(POINTS.max(axis=(0, 1))))
    bonuses = np.where(cards & HOLDS_FIFTY, turns, (boxes >> YAHTZEE & 1) * (turns - 1))
    upper_bonus = rules.upper_bonus * (cards & UPPER_TOTAL < UPPER_TARGET)
    return np.asarray(points + rules.yahtzee_bonus * bonuses + upper_bonus, np.int64)


def _stages(first: list[Side], second: list[Side]) -> list[Stage]:
    """From the second player's first turn to the end. A player with a full card passes."""
    stages: list[Stage] = []
    while not stages or len(first) > 1 or len(second) > 1:
        first, second = second, first[1:] or first
        stages.append(Stage(first[0], second[0]))
    return stages


def _shape(stage: Stage) -> tuple[int, int, int]:
    """The movers, the waiters, and enough leads for any pair of them."""
    mover, waiter = stage
    undecided = mover.room.max() + waiter.room.max()
    possible = mover.best_lead - mover.room.min() + waiter.best_lead - waiter.room.min()
    spread = min(undecided, possible, mover.best_lead, waiter.best_lead)
    return len(mover.cards), len(waiter.cards), max(0, int(spread)) + 1


def _leads(stage: Stage, mover: int, waiter: int) -> tuple[int, int]:
    """The lowest and the highest lead that a pair stores."""
    own, other = stage.mover.room[mover], stage.waiter.room[waiter]
    return max(-own, other - stage.waiter.best_lead), min(other, stage.mover.best_lead - own)


def _chance_after(following: Stage, known: Rows, card: int, opponent: int, lead: int) -> float:
    """The chance of a player who ends a turn with this card and lead. ``opponent`` is a place."""
    place = following.waiter.places[card]
    lowest, _ = _leads(following, opponent, place)
    if lead > following.mover.room[opponent]:
        return 1.0
    if -lead > following.waiter.room[place]:
        return 0.0
    return float(1 - known[opponent, place, -lead - lowest])


def value_stage(
    turn: Turn,
    rules: Rules,
    stage: Stage,
    values: Rows,
    following: Stage,
    known: Rows,
    stop: int,
    first_mover: int,
    end_mover: int,
) -> None:
    """Fill some movers' part of ``values``, given the following stage's ``known`` values.

    Each lead takes a lane. It gives up once the word at address ``stop`` is set.
    """
    for mover in range(first_mover, end_mover):
        card = stage.mover.cards[mover]
        endings = list_endings(turn, rules, card)
        for waiter in range(len(stage.waiter.cards)):
            if load_word(stop):
                return
            lowest, highest = _leads(stage, mover, waiter)
            for lead in range(lowest, highest + 1, LANES):
                lanes = min(LANES, highest + 1 - lead)
                for ending in range(endings):
                    box, points, bonus = read_ending(turn, ending)
                    after, gain = yahtzee.fill(rules, card, box, points)
                    for lane in range(lanes):
                        turn.rows[FIRST_ENDING + ending, lane] = _chance_after(
                            following, known, after, waiter, lead + lane + gain + bonus
                        )
                if endings:
                    play_turn(turn)
                for lane in range(lanes):
                    values[mover, waiter, lead + lane - lowest] = (
                        turn.rows[NOTHING_KEPT, lane]
                        if endings
                        else _chance_after(following, known, card, waiter, lead + lane)
                    )
