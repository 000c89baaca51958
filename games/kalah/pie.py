"""The pie rule: after the first player's whole first turn, the second may swap sides.

A state gains a word, ``SWAP_OPEN``, which the second player's first move clears. A state is seen
by the player to move, so a swap only changes who that is. From then on the game is the plain one,
with the plain one's keys and endgame database.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import (
    FIRST,
    NO_KEY,
    SECOND,
    Game,
    Heuristic,
    MoveList,
    Notation,
    State,
    values_ends,
    valuing_ends,
)
from games.base.errors import InputError
from games.kalah.hooks import banked
from games.kalah.rules import OTHER_STORE, OWN_STORE, PLAYER

SWAP_OPEN = 5
_MARKS = ("closed", "open")
_MARK = re.compile(r"(?:\bswap\W*)?\b(open|closed)\b", re.IGNORECASE)


def with_pie_rule(plain: Game) -> Game:
    """``plain`` with one more move, the swap, which is numbered after the last pit."""
    assert plain.key and plain.bounds and plain.endgames and plain.position_bound
    swap, plain_moves, plain_play = plain.max_moves, plain.moves, plain.play
    plain_bounds = plain.bounds

    def is_settled(state: State) -> bool:
        """Whether no swap can come: it is closed, or the game is over."""
        lower, upper = plain_bounds(state)
        return _is_closed(state) or lower == upper

    def moves(state: State, out: MoveList) -> int:
        count: int = plain_moves(state, out)
        if count and state[SWAP_OPEN] and state[PLAYER] == SECOND:
            out[count] = swap
            count += 1
        return count

    def play(state: State, move: int) -> None:
        if state[PLAYER] == SECOND:
            state[SWAP_OPEN] = 0
        if move == swap:
            state[PLAYER] = FIRST
        else:
            plain_play(state, move)

    def bounds(state: State) -> tuple[int, int]:
        lower, upper = plain_bounds(state)
        if is_settled(state):
            return lower, upper
        return min(lower, -upper), max(upper, -lower)

    return replace(
        plain,
        name=f"{plain.name},pie=true",
        initial=np.append(plain.initial, 1),
        moves=moves,
        play=play,
        max_moves=swap + 1,
        key=_make_key(plain.key, is_pair=isinstance(plain.key(plain.initial), tuple)),
        banked=_banked,
        bounds=bounds,
        endgames=replace(plain.endgames, covers=_is_closed),
        heuristics={name: _swappable(each, is_settled) for name, each in plain.heuristics.items()},
        notation=_notation(plain.notation, swap),
        position_bound=2 * plain.position_bound,
    )


def _is_closed(state: State) -> bool:
    return bool(state[SWAP_OPEN] == 0)


def _make_key(plain_key: Callable[[State], Any], is_pair: bool) -> Callable[[State], Any]:
    """While the swap is open the stores matter too, and the plain key leaves them out."""
    no_key = (NO_KEY, NO_KEY) if is_pair else NO_KEY

    def key(state: State) -> Any:
        return plain_key(state) if _is_closed(state) else no_key

    return key


def _banked(state: State) -> int:
    """A lead is nobody's until the sides are settled."""
    return banked(state) if _is_closed(state) else 0


def _swappable(plain: Heuristic, is_settled: Callable[[State], bool]) -> Heuristic:
    def heuristic(state: State) -> float:
        """Until the sides are settled, the second player counts on having the better one."""
        lead = plain(state)
        if is_settled(state):
            return lead
        return abs(lead) if state[PLAYER] == SECOND else -abs(lead)

    return valuing_ends(heuristic) if values_ends(plain) else heuristic


def _notation(plain: Notation, swap: int) -> Notation:
    """The plain game's, followed by whether the swap is open or closed."""
    read, write, picture, name = plain.parse, plain.format, plain.draw, plain.move_name
    are_plain_valid = plain.are_valid
    assert read and write and picture and name and are_plain_valid

    def parse(text: str) -> State:
        marks = [mark.lower() for mark in _MARK.findall(text)]
        if len(marks) > 1:
            raise InputError("a position says only once whether the swap is open or closed")
        state = read(_MARK.sub("", text).rstrip())
        second_store = state[OWN_STORE if state[PLAYER] == SECOND else OTHER_STORE]
        return np.append(state, marks == ["open"] if marks else second_store == 0)

    def are_valid(states: State) -> NDArray[np.bool_]:
        return np.asarray(are_plain_valid(states) & (states[:, SWAP_OPEN] >> 1 == 0))

    def mark(state: State) -> str:
        return _MARKS[bool(state[SWAP_OPEN])]

    return replace(
        plain,
        parse=parse,
        format=lambda state: f"{write(state)} {mark(state)}",
        draw=lambda state: f"{picture(state)}\nswap {mark(state)}",
        are_valid=are_valid,
        move_name=lambda state, move: "swap" if move == swap else name(state, move),
    )
