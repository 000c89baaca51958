"""Reading, writing and drawing Kalah positions."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Notation, State
from games.base.errors import InputError
from games.base.text import whole_number, words
from games.kalah.rules import (
    MAX_HOLES,
    MAX_SEEDS,
    OTHER,
    OTHER_STORE,
    OWN,
    OWN_STORE,
    PLAYER,
    make_state,
    pit,
)


def notation(holes: int) -> Notation:
    return Notation(
        parse=partial(_parse, holes),
        format=partial(_format, holes),
        draw=partial(_draw, holes),
        are_valid=partial(_are_valid, holes),
        move_name=lambda state, move: str(move + 1),
    )


def _parse(holes: int, text: str) -> State:
    """Each player's pits and store, then perhaps who moves; or the Kalah Game Protocol's form."""
    fields, places = words(text), 2 * holes + 2
    if "<" in text and len(fields) != places:
        fields = _from_game_protocol(holes, fields)
    if len(fields) not in (places, places + 1):
        raise InputError(
            f"a position on {holes} holes has {places} numbers (each player's pits, then store) "
            f"and perhaps who moves, not {len(fields)}"
        )
    counts = [
        whole_number(field, f"number {place} of the position", 0, MAX_SEEDS)
        for place, field in enumerate(fields[:places], start=1)
    ]
    if sum(counts) > MAX_SEEDS:
        raise InputError(f"a position holds at most {MAX_SEEDS} seeds, not {sum(counts)}")
    mover = whole_number(fields[places], "the player to move", 1, 2) if fields[places:] else 1
    first, second = counts[: holes + 1], counts[holes + 1 :]
    return make_state([first[:-1], second[:-1]], [first[-1], second[-1]], mover - 1)


def _are_valid(holes: int, states: State) -> NDArray[np.bool_]:
    pits = states[:, [OWN, OTHER], None] >> 8 * np.arange(MAX_HOLES) & 255
    stores = states[:, [OWN_STORE, OTHER_STORE]]
    faults = [
        pits[..., holes:].any(axis=(1, 2)),
        ((stores < 0) | (stores > MAX_SEEDS)).any(axis=1),
        pits.sum(axis=(1, 2)) + stores.sum(axis=1) > MAX_SEEDS,
        states[:, PLAYER] >> 1 != 0,
    ]
    return np.asarray(~np.any(faults, axis=0))


def _from_game_protocol(holes: int, fields: list[str]) -> list[str]:
    if len(fields) != 2 * holes + 3 or fields[0] != str(holes):
        raise InputError(f"expected <{holes},store,store, then {2 * holes} pits> for this board")
    return [*fields[3 : 3 + holes], fields[1], *fields[3 + holes :], fields[2]]


def _rows(holes: int, state: State) -> list[list[int]]:
    """The first and the second player's pits, each followed by the store."""
    rows = [
        [*(pit(int(state[side]), index) for index in range(holes)), int(state[store])]
        for side, store in ((OWN, OWN_STORE), (OTHER, OTHER_STORE))
    ]
    return rows[::-1] if state[PLAYER] else rows


def _format(holes: int, state: State) -> str:
    first, second = _rows(holes, state)
    return " ".join(map(str, [*first, *second, int(state[PLAYER]) + 1]))


def _draw(holes: int, state: State) -> str:
    (*first, first_store), (*second, second_store) = _rows(holes, state)

    def row(counts: list[int]) -> str:
        return " " * 5 + "".join(f"{count:3} " for count in counts)

    stores = f"[{second_store:3}]{' ' * 4 * holes} [{first_store:3}]"
    return f"{row(second[::-1])}        second player\n{stores}\n{row(first)}        first player"
