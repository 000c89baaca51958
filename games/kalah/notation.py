"""Reading, writing and drawing Kalah positions."""

import re
from functools import partial

import numpy as np
from numpy.typing import NDArray

from games.base import grids
from games.base.contract import FIRST, SECOND, Notation, State
from games.base.errors import InputError
from games.base.text import quoted, whole_number, words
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

ORDERS = ("store-last", "store-first")
_WRAPPED_WIDTH = 68
_SIDES = ("first player", "second player")
_LISTS = (
    "each player's pits, then store",
    "the second player's store, the first's pits and store, the second's pits",
)


def notation(holes: int, order: str = ORDERS[0]) -> Notation:
    """Under ``store-first`` a list starts with the second player's store, as OpenSpiel's does."""
    if order not in ORDERS:
        raise InputError(f"order must be {' or '.join(ORDERS)}, not {quoted(order)}")
    store_first = order == "store-first"
    return Notation(
        parse=partial(_parse, holes, store_first),
        format=partial(_format, holes, store_first),
        draw=partial(_draw, holes),
        board=partial(_board, holes),
        look="pits",
        are_valid=partial(_are_valid, holes),
        move_name=lambda state, move: str(move + 1),
    )


def _parse(holes: int, store_first: bool, text: str) -> State:
    """A list of the pits and stores, then perhaps who moves; a picture; or the Protocol's form."""
    text, name = grids.split_mover(grids.without_numpy(text))
    fields, places = words(text), 2 * holes + 2
    if not _is_flat(holes, store_first, text):
        fields = _from_picture(holes, text, has_mover=name is not None)
    elif "<" in text and len(fields) != places:
        fields = _from_game_protocol(holes, fields)
    elif store_first and len(fields) >= places:
        fields.insert(places - 1, fields.pop(0))
    if name is not None and len(fields) == places:
        fields.append(str(_SIDES.index(name) + 1) if name in _SIDES else name.split()[-1])
    elif name is not None:
        raise InputError(f"a position on {holes} holes has {places} numbers before who moves")
    if len(fields) not in (places, places + 1):
        raise InputError(
            f"a position on {holes} holes has {places} numbers ({_LISTS[store_first]}) "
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


def _is_flat(holes: int, store_first: bool, text: str) -> bool:
    """Whether the numbers are one list. Rows could run either way, and be either player's."""
    lines = [line for line in text.splitlines() if words(line)]
    sizes = [len(row) for part in re.split(r"[\r\n\[\]()]", text) if (row := words(part))]
    if len(sizes) < 2 or sizes[0] >= 2 * holes + 2 or {*sizes} == {1}:
        return True
    is_nested = re.match(r"\s*[\[(]\s*[\[(]", text)
    if len(lines) == 1 and sizes[:2] == [holes + 1] * 2 and not is_nested:
        raise grids.BoardError(
            "two groups of numbers could each run either way, and be either player's; give one "
            f"flat list of {2 * holes + 2} numbers: {_LISTS[store_first]}"
        )
    if len(lines) == 1:
        return sizes[:4] == ([1, holes] if store_first else [holes, 1]) * 2
    # NumPy wraps a long list, but only where a line is full.
    return len(lines[0]) > _WRAPPED_WIDTH and text.count("[") == lines[0].count("[") == 1


def _from_picture(holes: int, text: str, has_mover: bool) -> list[str]:
    """The second player's pits from right to left, the two stores, and the first player's pits."""
    lines = [line for line in grids.row_texts(text, 2) if words(line)]
    rows = [words(line) for line in lines]
    is_labelled = len(rows) == 3 and (" ".join(rows[2][-2:]), " ".join(rows[0][-2:])) == _SIDES
    if is_labelled:
        rows = [rows[0][:-2], rows[1], rows[2][:-2]]
    # Nested lists are no picture, and on two holes only brackets tell the stores from a row.
    is_drawn = "\n" in text and not text.lstrip().startswith(("[", "("))
    if [*map(len, rows)] != [holes, 2, holes] or (holes == 2 and "[" not in text) or not is_drawn:
        counts = [len(re.findall(r"[0-9]+", line)) for line in lines]
        is_one_board = max(counts, default=0) < 2 * holes + 2 <= sum(counts) <= 2 * holes + 3
        raise (grids.BoardError if is_one_board else InputError)(
            f"a Kalah board in rows has three lines: the second player's {holes} pits from right "
            f"to left, [second's store] [first's store], and the first player's {holes} pits; "
            f"or give one flat list of {2 * holes + 2} numbers"
        )
    if is_labelled and not has_mover:
        raise grids.missing_mover(_SIDES)
    top, (second_store, first_store), bottom = rows
    return [*bottom, first_store, *top[::-1], second_store]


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


def _format(holes: int, store_first: bool, state: State) -> str:
    first, second = _rows(holes, state)
    counts = [second[-1], *first, *second[:-1]] if store_first else [*first, *second]
    return " ".join(map(str, [*counts, int(state[PLAYER]) + 1]))


def _board(holes: int, state: State) -> list[list[object]]:
    first, second = _rows(holes, state)
    return [[*((SECOND, n) for n in second[::-1]), None], [None, *((FIRST, n) for n in first)]]


def _draw(holes: int, state: State) -> str:
    (*first, first_store), (*second, second_store) = _rows(holes, state)

    def row(counts: list[int]) -> str:
        return " " * 5 + "".join(f"{count:3} " for count in counts)

    stores = f"[{second_store:3}]{' ' * 4 * holes} [{first_store:3}]"
    top, bottom = f"{row(second[::-1])}        {_SIDES[1]}", f"{row(first)}        {_SIDES[0]}"
    return "\n".join([top, stores, bottom, grids.mover_line(_SIDES[state[PLAYER]])])
