"""Goofspiel, the game of pure strategy.

Each player holds the cards from 1 up, and the prizes are a third such suit. A prize is turned up,
and both bid a card for it at once. The higher bid takes it, and a tie discards it.
"""

import re
from functools import partial

import numpy as np

from games.base.bits import extract, lowest_bit
from games.base.contract import CHANCE, FIRST, SECOND, Game, MoveList, Notation, State
from games.base.errors import InputError
from games.base.text import quoted, whole_number, words

MAX_CARDS = 13
ORDERS = ("random", "ascending", "descending")

# A state starts with each player's hand. A set of cards has bit 0 for the ace, and a 0 is no card.
DECK, PRIZE, BID, LEAD = 2, 3, 4, 5

_FIELDS = ("first", "second", "deck", "prize", "bid", "lead")
_EXAMPLE = "first 2 4, second 1 3, deck 3, prize 4, lead -1"


def goofspiel(cards: int = 5, *, order: str = "random") -> Game:
    """For the margin. In any ``order`` but ``random``, chance has only one prize to turn up."""
    cards = whole_number(cards, "the cards", 1, MAX_CARDS)
    if order not in ORDERS:
        raise InputError(f"order must be one of {', '.join(ORDERS)}, not {quoted(order)}")
    suit, is_random, is_ascending = (1 << cards) - 1, order == "random", order == "ascending"

    def moves(state: State, out: MoveList) -> int:
        left, count = state[int(state[BID] != 0)] if state[PRIZE] else state[DECK], 0
        while left:
            out[count] = lowest_bit(left) + 1
            left, count = left & left - 1, count + 1
        if is_random or state[PRIZE] or count == 0:
            return count
        out[0] = out[0 if is_ascending else count - 1]
        return 1

    return Game(
        name=f"goofspiel:{cards}" + f",order={order}" * (not is_random),
        initial=np.array([suit, suit, suit, 0, 0, 0]),
        player=player,
        moves=moves,
        play=play,
        score=score,
        is_simultaneous=is_simultaneous,
        max_moves=cards,
        max_plies=3 * cards,
        max_score=max(2, cards * (cards + 1) // 2),
        banked=banked,
        canonical=canonical,
        notation=Notation(
            parse=partial(_parse, cards),
            format=lambda state: ", ".join(_facts(state)),
            draw=lambda state: "\n".join(map(str.capitalize, _facts(state))),
            board=partial(_board, cards),
        ),
    )


def player(state: State) -> int:
    return CHANCE if state[DECK] and not state[PRIZE] else int(state[BID] != 0)


def is_simultaneous(state: State) -> bool:
    return bool(state[PRIZE] != 0 and state[BID] == 0)


def play(state: State, card: int) -> None:
    if not state[PRIZE]:
        state[DECK] ^= 1 << card - 1
        state[PRIZE] = card
    elif not state[BID]:
        state[BID] = card
    else:
        state[FIRST] ^= 1 << state[BID] - 1
        state[SECOND] ^= 1 << card - 1
        state[LEAD] += state[PRIZE] * (int(state[BID] > card) - int(state[BID] < card))
        state[PRIZE] = state[BID] = 0


def score(state: State) -> int:
    return int(state[LEAD])


def banked(state: State) -> int:
    return int(-state[LEAD] if state[BID] else state[LEAD])


def canonical(state: State) -> None:
    """Only the order of the cards in hand matters, so they close ranks."""
    state[LEAD] = 0
    if not state[BID]:
        held = state[FIRST] | state[SECOND]
        state[FIRST], state[SECOND] = extract(state[FIRST], held), extract(state[SECOND], held)


def _cards(state: State, field: int) -> list[int]:
    return [card for card in range(1, MAX_CARDS + 1) if state[field] >> card - 1 & 1]


def _facts(state: State) -> list[str]:
    sets = [" ".join(map(str, _cards(state, field))) or "none" for field in range(PRIZE)]
    shown = zip(_FIELDS, [*sets, *state[PRIZE:LEAD], f"{state[LEAD]:+}"], strict=True)
    return [f"{name} {value}" for name, value in shown if value]


def _board(cards: int, state: State) -> list[list[object]]:
    def row(title: str, field: int) -> list[object]:
        held = _cards(state, field)
        marks = {card: (field, card) if field < DECK else str(card) for card in held}
        return [(None, title), *(marks.get(card, "") for card in range(1, cards + 1))]

    facts = (None, "prize"), str(state[PRIZE] or ""), (None, "first leads"), f"{state[LEAD]:+}"
    return [row("second", SECOND), [], row("deck", DECK), [], [*facts], [], row("first", FIRST)]


def _parse(cards: int, text: str) -> State:
    before, *parts = re.split(rf"\b({'|'.join(_FIELDS)})\b:?", text.lower())
    given = dict(zip(parts[::2], parts[1::2], strict=True))
    if words(before) or 2 * len(given) < len(parts) or not {"first", "second"} <= given.keys():
        raise InputError(f"a position of Goofspiel is like '{_EXAMPLE}', not {quoted(text)}")
    first, second, deck, prize, bid = (
        [whole_number(word, f"a card of {name}", 1, cards) for word in found if word != "none"]
        for name in _FIELDS[:LEAD]
        for found in [words(given.get(name, ""))]
    )
    prizes = deck + prize
    if any(len({*each}) < len(each) for each in (first, second, prizes)):
        raise InputError("a card of Goofspiel is named twice")
    if not len(first) == len(second) == len(prizes) or len(prize) > 1:
        raise InputError("each hand needs as many cards as the deck and the one prize together")
    if bid and not (prize and len(bid) == 1 and bid[0] in first):
        raise InputError("a bid is one of the first player's cards, for a prize that is turned up")
    gone = cards * (cards + 1) // 2 - sum(prizes)
    lead = whole_number(" ".join(words(given.get("lead", "0"))), "the lead", -gone, gone)
    sets = (sum(1 << card - 1 for card in each) for each in (first, second, deck))
    return np.array([*sets, sum(prize), sum(bid), lead])
