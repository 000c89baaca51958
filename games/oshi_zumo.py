"""Oshi-Zumo: both players bid coins at once, and the higher bid pushes a wrestler one step.

Both bids are spent, and a player who has coins must bid at least one. Pushing the wrestler off the
opponent's end wins. Otherwise, when no coins are left, so does having him in the opponent's half.
"""

import re
from functools import partial

import numpy as np

from games.base.contract import FIRST, SECOND, Game, MoveList, Notation, State
from games.base.errors import InputError
from games.base.text import quoted, whole_number

MAX_COINS, MAX_STEPS = 180, 20

# A state starts with each player's coins. The first player pushes the wrestler upwards from 0.
WRESTLER, BID = 2, 3
NO_BID = -1

_POSITION = re.compile(r"(?:first )?(\d+) (?:second )?(\d+) (?:at )?([-+]?\d+)(?: bid (\d+))?")


def oshi_zumo(coins: int = 50, steps: int = 3) -> Game:
    """The ring has ``steps`` places on each side of its middle."""
    coins = whole_number(coins, "the coins", 1, MAX_COINS)
    steps = whole_number(steps, "the steps", 1, MAX_STEPS)

    def moves(state: State, out: MoveList) -> int:
        if abs(state[WRESTLER]) > steps or state[FIRST] + state[SECOND] == 0:
            return 0
        purse, out[0] = state[player(state)], 0
        for bid in range(purse):
            out[bid] = bid + 1
        return int(max(purse, 1))

    return Game(
        name=f"oshi-zumo:{coins},{steps}",
        initial=np.array([coins, coins, 0, NO_BID]),
        player=player,
        moves=moves,
        play=play,
        score=score,
        is_simultaneous=is_simultaneous,
        max_moves=coins,
        max_plies=2 * coins,
        notation=Notation(
            parse=partial(_parse, coins, steps),
            format=_format,
            draw=partial(_draw, steps),
            board=partial(_board, steps),
        ),
    )


def player(state: State) -> int:
    return int(state[BID] != NO_BID)


def is_simultaneous(state: State) -> bool:
    return bool(state[BID] == NO_BID)


def play(state: State, bid: int) -> None:
    if state[BID] == NO_BID:
        state[BID] = bid
        return
    state[WRESTLER] += int(state[BID] > bid) - int(state[BID] < bid)
    state[FIRST] -= state[BID]
    state[SECOND] -= bid
    state[BID] = NO_BID


def score(state: State) -> int:
    return int(state[WRESTLER] > 0) - int(state[WRESTLER] < 0)


def _format(state: State) -> str:
    bid = f" bid {state[BID]}" * player(state)
    return f"{state[FIRST]} {state[SECOND]} {state[WRESTLER]}{bid}"


def _ring(steps: int, state: State) -> str:
    return "".join("W" if at == state[WRESTLER] else "." for at in range(-steps, steps + 1))


def _draw(steps: int, state: State) -> str:
    bid = f", bid {state[BID]}" * player(state)
    purses = f"First: {state[FIRST]}, second: {state[SECOND]}"
    return f"|{' '.join(_ring(steps, state))}|\n{purses}, at {state[WRESTLER]}{bid}"


def _board(steps: int, state: State) -> list[list[object]]:
    gap = [None] * (2 * steps - 1)
    return [
        [*_ring(steps, state)],
        [],
        [(FIRST, f"{state[FIRST]}¢"), *gap, (SECOND, f"{state[SECOND]}¢")],
        [(None, "pushes →"), *gap, (None, "← pushes")],
    ]


def _parse(coins: int, steps: int, text: str) -> State:
    plain = " ".join(re.findall(r"[^\s,:;()\[\]]+", re.sub(r"\|[ .W]*\|", "", text).lower()))
    if not (found := _POSITION.fullmatch(plain)):
        raise InputError(
            "a position of Oshi-Zumo is each player's coins and the wrestler's place, such as "
            f"'12 9 -1', not {quoted(text)}"
        )
    first, second = (whole_number(each, "a player's coins", 0, coins) for each in found.group(1, 2))
    reach = steps + (found[4] is None)
    place = whole_number(found[3], "the wrestler's place", -reach, reach)
    bid = NO_BID if found[4] is None else whole_number(found[4], "the bid", min(first, 1), first)
    return np.array([first, second, place, bid])
