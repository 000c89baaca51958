"""The positions that an exported page holds, and how they are written for ``page/sources.js``.

An archive is JSON, gzipped and in base 64. It has a column for each fact of a position, and for
each fact of a move. Positions are sorted by their pictures, and a move's target is counted from
that of the last move of its kind. Both make neighbours alike, which is what gzip needs.
"""

import base64
import gzip
import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from games.base.catalog import is_built_in
from games.base.contract import SECOND, Game, compares_in_part
from games.base.position import Position
from solver.tools.explorer.boards import Artist
from solver.tools.explorer.views import Worth, in_public

Item = TypeVar("Item", bound=Hashable)

ABSENT = -1
_FIRST_LETTER = 0x23  # Each distinct cell is one letter, from here on, and a row ends with a space.
_SURROGATES = range(0xD800, 0xE000)


class Frame(NamedTuple):
    """What an entry leaves out of a position, in a game that ``has_stores``."""

    own: int = 0
    """The mover's store."""
    other: int = 0
    is_turned: bool = False
    """Whether the second player is to move. The entry has the board turned round."""


@dataclass(slots=True)
class Entry:
    cells: str
    note: str
    text: str
    frame: Frame
    """Of the position that the worth is for."""
    mover: int | None = None
    """``None`` if the game is over."""
    worth: Worth | None = None
    best: str | None = None
    moves: list[tuple[int, int]] = field(default_factory=list)
    """For each: its kind, and its target or ``ABSENT``."""
    round: dict[str, Any] | None = None
    """If both choose at once: the mover's ``mix``, the moves' ``worths``, and ``isHalfWay``."""


class _Numbering(dict[Item, int], Generic[Item]):
    def __missing__(self, item: Item) -> int:
        self[item] = len(self)
        return self[item]


def heeds_history(game: Game) -> bool:
    """Whether its rules need more of the past than the page can tell for itself."""
    rule = game.repetition and game.repetition.rule
    return rule == "forbidden" or bool(rule and (game.counters or compares_in_part(game)))


def has_stores(game: Game) -> bool:
    """Whether it is a board of pits where, as its database shows, the players are alike and the
    stores only add to the value. Positions that differ only so share an entry.
    """
    is_banked = game.endgames is not None and game.endgames.covers is None
    return is_built_in(game) and game.notation.look == "pits" and is_banked


class Archive:
    """The first entry is the start."""

    def __init__(self, start: Position, artist: Artist) -> None:
        self.game, self.entries, self._artist = start.game, list[Entry](), artist
        self._has_stores, self._heeds_history = has_stores(self.game), heeds_history(self.game)
        self._places, self._cells = dict[Hashable, int](), _Numbering[str]()
        self._kinds = _Numbering[tuple[str, int, int, int, bool]]()
        self._rows: dict[tuple[str, ...], str] = {}
        self.place(start)

    def __len__(self) -> int:
        return len(self.entries)

    def place(self, position: Position) -> tuple[int, Frame]:
        """Its entry's index, adding one if need be."""
        if self._has_stores:
            name, frame = _for_the_mover(position)
        else:
            past, frame = position.history if self._heeds_history else (), Frame()
            past = (position.hidden_from.state,) if position.hidden_from else past
            name = (b"".join(each.tobytes() for each in (position.state, *past)),)
        if (index := self._places.setdefault(name, len(self))) == len(self):
            self.entries.append(self._entry(position, name, frame))
        return index, frame

    def _entry(self, position: Position, name: tuple[Any, ...], frame: Frame) -> Entry:
        if self._has_stores:
            pits, half = [*map(str, name)], len(name) // 2
            return Entry(self._spelt((*pits[:half],), (*pits[half:],)), "", "", frame)
        picture = self._artist(in_public(position).state)
        text = "" if position.hidden_from else str(position)
        return Entry(self._spelt(*picture.rows), picture.note, text, frame)

    def kind_of(self, name: str, weight: int, before: Frame, after: Frame) -> int:
        """All that a move has but its target: also what each store gains, and if it turns."""
        turns = before.is_turned != after.is_turned
        own, other = (after.other, after.own) if turns else (after.own, after.other)
        return self._kinds[name, weight, own - before.own, other - before.other, turns]

    def _spelt(self, *rows: tuple[str, ...]) -> str:
        for row in rows:
            if row not in self._rows:
                self._rows[row] = "".join(_letter(self._cells[cell]) for cell in row)
        return " ".join(map(self._rows.__getitem__, rows))

    def written(self, count: int) -> str:
        """The first so many entries. Moves to any others lead nowhere."""
        order = sorted(range(count), key=lambda index: self.entries[index].cells)
        places = {index: place for place, index in enumerate(order)}
        entries = [self.entries[index] for index in order]
        worths, names, targets = _Numbering[Worth | None](), _Numbering[str](), list[int | None]()
        moves, last = [move for entry in entries for move in entry.moves], [0] * len(self._kinds)
        for kind, index in moves:
            targets.append(places[index] - last[kind] if index in places else None)
            last[kind] = places.get(index, last[kind])
        columns: dict[str, Any] = {
            "start": places[0],
            "frame": self.entries[0].frame._asdict() if self._has_stores else None,
            "repeats": bool(self.game.repetition) and not self._heeds_history,
            "cells": [entry.cells for entry in entries],
            "notes": [entry.note for entry in entries],
            "texts": None if self._has_stores else [entry.text for entry in entries],
            "movers": [entry.mover and entry.mover - entry.frame.is_turned for entry in entries],
            "worths": [worths[_unframed(entry.worth, entry.frame)] for entry in entries],
            "bests": [None if entry.best is None else names[entry.best] for entry in entries],
            "rounds": {place: entry.round for place, entry in enumerate(entries) if entry.round},
            "degrees": [len(entry.moves) for entry in entries],
            "kinds": [kind for kind, _ in moves],
            "targets": targets,
            "cellList": {_letter(number): cell for cell, number in self._cells.items()},
            "worthList": [*worths],
            "nameList": [*names],
            "kindList": [*self._kinds],
        }
        text = json.dumps(columns, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _letter(number: int) -> str:
    code = _FIRST_LETTER + number
    return chr(code + len(_SURROGATES) * (code >= _SURROGATES.start))


def _for_the_mover(position: Position) -> tuple[tuple[Any, ...], Frame]:
    """The seeds in the mover's pits and then in the opponent's, in the order of sowing."""
    game = position.game
    assert game.notation.board
    top, bottom = game.notation.board(position.state)
    first, second = [seeds for _, seeds in bottom[1:]], [seeds for _, seeds in top[-2::-1]]
    is_turned = bool(game.player(position.state) == SECOND)
    own, other = (second, first) if is_turned else (first, second)
    return (*own[:-1], *other[:-1]), Frame(own[-1], other[-1], is_turned)


def _unframed(worth: Worth | None, frame: Frame) -> Worth | None:
    if not worth or not any(frame):
        return worth
    lower, upper = (-worth.upper, -worth.lower) if frame.is_turned else (worth.lower, worth.upper)
    return Worth(lower - frame.own + frame.other, upper - frame.own + frame.other, worth.plies)
