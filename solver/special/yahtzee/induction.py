"""Backward induction over scorecards, a turn at a time from the last: alone, or as a duel.

A *card* is a scorecard packed in an integer, and a *layer* is the cards after some number of turns.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games import yahtzee
from games.base.text import big_number
from games.yahtzee import (
    BOX_COUNT,
    HOLDS_FIFTY,
    OPEN_SHIFT,
    POINTS,
    UPPER_BOXES,
    UPPER_TARGET,
    UPPER_TOTAL,
    YAHTZEE,
    Rules,
)
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.special.yahtzee.turn import (
    FIRST_ENDING,
    LANES,
    NOTHING_KEPT,
    Rows,
    Turn,
    list_endings,
    new_turn,
    play_turn,
    read_ending,
)
from solver.support.memory import allocate, require_memory
from solver.support.watch import COMPILING, Watch, parallel_map

Cards = NDArray[np.int64]
EndValue = Callable[[int, int], float]
"""The value of ending the first turn with this card, having gained these points."""

CARD_LIMIT = 1 << OPEN_SHIFT + BOX_COUNT
_SHARES_A_THREAD = 8  # Slices differ in cost, so small ones balance the threads.


def layers_from(card: int) -> list[Cards]:
    """The cards after no turns, one turn and so on until the card is full, each layer in order."""
    boxes = card >> OPEN_SHIFT
    totals = {left: _totals(card, left) for left in range(UPPER_BOXES + 1) if left & boxes == left}
    layers: list[list[Cards]] = [[] for _ in range(boxes.bit_count() + 1)]
    for left in range(boxes + 1):
        if left & boxes == left:
            filled = boxes ^ left
            cards = totals[left & UPPER_BOXES] + (left << OPEN_SHIFT | card & HOLDS_FIFTY)
            layers[filled.bit_count()].append(cards)
            if filled >> YAHTZEE & 1:
                layers[filled.bit_count()].append(cards + HOLDS_FIFTY)
    return [np.concatenate(layer) for layer in layers]


def _totals(card: int, left: int) -> Cards:
    totals = yahtzee.upper_totals(card >> OPEN_SHIFT & ~left, card & UPPER_TOTAL)
    return np.array(sorted({yahtzee.settled(left, total) for total in totals}), np.int64)


class _LayerRunner:
    """Runs a job on slices of a layer, on threads, and shows its progress on the watch."""

    def __init__(self, threads: int, watch: Watch, positions: int) -> None:
        self._threads, self._watch, self._done = threads, watch, 0
        watch.activity, watch.unit = "solving", "positions"
        watch.report = lambda: (self._done, f"{self._done / max(positions, 1):.0%}")

    def run(self, job: Callable[[slice], None], cards: int, positions_each: int = 1) -> None:
        step = -(-cards // (self._threads * _SHARES_A_THREAD))
        parts = [slice(start, min(start + step, cards)) for start in range(0, cards, step)]
        for part, _ in zip(parts, parallel_map(job, parts, self._threads), strict=True):
            self._done += (part.stop - part.start) * positions_each
        if self._watch.stopped:
            raise KeyboardInterrupt


# Solitaire.


def solve_solitaire(rules: Rules, card: int, threads: int, watch: Watch) -> EndValue:
    """The points that perfect play can still expect."""
    layers, values = layers_from(card)[1:-1], np.zeros(CARD_LIMIT)
    with watch.doing(COMPILING):
        example = (new_turn(), rules, np.zeros(0, np.int64), values, 0)
        kernel = compile_function(value_cards, [*map(numba.typeof, example)])
    runner = _LayerRunner(threads, watch, sum(map(len, layers)))

    def solve_layer(cards: Cards) -> None:
        stop = watch.stop_address
        runner.run(lambda part: kernel(new_turn(), rules, cards[part], values, stop), len(cards))

    for layer in reversed(layers):
        solve_layer(layer)
    return lambda after, gain: gain + float(values[after])


def value_cards(turn: Turn, rules: Rules, cards: Cards, values: Rows, stop: int) -> None:
    """Set ``values[card]`` for some cards of a layer, in order, given the next layer's values.

    Cards that differ only in their upper total have the same endings, so each takes a lane.
    It gives up once the word at address ``stop`` is set.
    """
    first, listed, endings = 0, -1, 0
    while first < len(cards) and not load_word(stop):
        kind, lanes = cards[first] | UPPER_TOTAL, 1
        while lanes < min(LANES, len(cards) - first) and cards[first + lanes] <= kind:
            lanes += 1
        if kind != listed:
            listed, endings = kind, list_endings(turn, rules, kind)
        for ending in range(endings):
            box, points, bonus = read_ending(turn, ending)
            for lane in range(lanes):
                after, gain = yahtzee.fill(rules, cards[first + lane], box, points)
                turn.rows[FIRST_ENDING + ending, lane] = gain + bonus + values[after]
        play_turn(turn)
        for lane in range(lanes):
            values[cards[first + lane]] = turn.rows[NOTHING_KEPT, lane]
        first += lanes


# Two-player endgames.


class PlayerCards(NamedTuple):
    """The cards that one player may hold after some number of turns."""

    cards: Cards
    room: NDArray[np.int64]  # The most that each can still gain.
    places: NDArray[np.int32]  # From a card to its place in ``cards``.
    best_lead: int  # If this player gained the most possible, and the other nothing more.


class Stage(NamedTuple):
    """Every pair of cards at the start of one turn, with each lead that is possible and undecided.

    A stage depends only on the next, so just two are in memory at once.
    """

    mover: PlayerCards
    waiter: PlayerCards


def solve_duel(
    rules: Rules, card: int, opponent: int, lead: int, threads: int, watch: Watch
) -> EndValue:
    """The mover's chance of winning, with a tie as half a win."""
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
    runner = _LayerRunner(threads, watch, sum(sizes[:-1]))

    def solve_stage(stage: Stage, following: Stage, known: Rows) -> Rows:
        values = table(stage)
        job = (rules, stage, values, following, known, watch.stop_address)
        runner.run(
            lambda part: kernel(new_turn(), *job, part.start, part.stop),
            len(values),
            values[0].size,
        )
        return values

    for stage, following in reversed([*pairwise(stages)]):
        known = solve_stage(stage, following, known)
    reply = stages[0]
    return lambda after, gain: float(_chance_after(reply, known, after, 0, lead + gain))


def _sides(rules: Rules, card: int, lead: int) -> list[PlayerCards]:
    layers, places = layers_from(card), np.zeros(CARD_LIMIT, np.int32)
    rooms = [_room(rules, cards) for cards in layers]
    for cards in layers:
        places[cards] = np.arange(len(cards))
    best_lead = lead + int(rooms[0][0])
    return [
        PlayerCards(cards, room, places, best_lead)
        for cards, room in zip(layers, rooms, strict=True)
    ]


def _room(rules: Rules, cards: Cards) -> NDArray[np.int64]:
    """A bound on what each card of a layer can gain. A turn lowers it by at least its gain."""
    boxes = cards >> OPEN_SHIFT
    turns = int(boxes[0]).bit_count()
    points = sum((boxes >> box & 1) * int(top) for box, top in enumerate(POINTS.max(axis=(0, 1))))
    bonuses = np.where(cards & HOLDS_FIFTY, turns, (boxes >> YAHTZEE & 1) * (turns - 1))
    upper_bonus = rules.upper_bonus * (cards & UPPER_TOTAL < UPPER_TARGET)
    return np.asarray(points + rules.yahtzee_bonus * bonuses + upper_bonus, np.int64)


def _stages(first: list[PlayerCards], second: list[PlayerCards]) -> list[Stage]:
    """From the second player's first turn to the end. A player with a full card passes."""
    stages: list[Stage] = []
    while not stages or len(first) > 1 or len(second) > 1:
        first, second = second, first[1:] or first
        stages.append(Stage(first[0], second[0]))
    return stages


def _shape(stage: Stage) -> tuple[int, int, int]:
    """A stage's array has an axis for the mover's card, the opponent's card and the lead."""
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
