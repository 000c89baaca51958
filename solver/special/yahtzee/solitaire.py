"""The points that perfect solitaire play can still expect, from the last turn backwards."""

import numba
import numpy as np

from games import yahtzee
from games.yahtzee import UPPER_TOTAL, Rules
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
from solver.support.watch import COMPILING, Watch


def solve_solitaire(rules: Rules, card: int, threads: int, watch: Watch) -> Worth:
    layers, values = layers_from(card)[1:-1], np.zeros(CARD_LIMIT)
    with watch.doing(COMPILING):
        example = (new_turn(), rules, np.zeros(0, np.int64), values, 0)
        kernel = compile_function(value_cards, [*map(numba.typeof, example)])
    crew = Crew(threads, watch, sum(map(len, layers)))

    def solve_layer(cards: Cards) -> None:
        stop = watch.stop_address
        crew.share(lambda part: kernel(new_turn(), rules, cards[part], values, stop), len(cards))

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
