"""The table that turns another framework's positions into states, and back.

A state is three words: a 128-bit hash of the position, which is its *key*, and the player to move.
The table records how each key was first reached. The positions themselves are only cached, since
they can be made again from that.
"""

import re
import struct
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from xxhash import xxh3_128_digest

from games.base.errors import InputError, RulesError
from solver.binding.frameworks.framework import Framework
from solver.binding.frameworks.freezing import is_flat
from solver.support.memory import MB, OutOfMemory, free_memory

Key = bytes
"""A state's bytes."""

_WORD = struct.Struct("=q")
_MOST_KEPT, _MOST_OPEN = 1 << 18, 1 << 10
_MEMORY_CHECKS, _RESERVE = 1 << 13, 256 * MB
_BYTES_A_KEY = 100  # What a dict takes at once when it grows.
_LONG_WALK, _SHORT_WALK = 300_000, 20_000  # Moves.
NOT_REPEATABLE = (
    "one move from one position has had two results; rules may not be random, nor depend on "
    "anything but the position's contents"
)


class Opened:
    """A position whose moves have been listed."""

    __slots__ = ("child", "moves", "names", "places", "position", "score", "weights")

    def __init__(self, framework: Framework, position: Any) -> None:
        self.position, self.moves = position, framework.moves(position)
        self.score = None if self.moves else framework.score(position)
        self.places = dict(zip(map(framework.number, self.moves), range(len(self.moves))))  # noqa: B905
        """For each move's number, its place in ``moves``."""
        if len(self.places) < len(self.moves):
            self.places = _told_apart(framework, self.moves)
        self.child: Callable[[int], Any] | None = None
        self.names: dict[int, str] | None = None
        self.weights: Sequence[int] | None = None


def _told_apart(framework: Framework, moves: Sequence[Any]) -> dict[int, int]:
    """Drop a plain move that is listed twice. Others may look alike and be different pieces."""
    places: dict[int, int] = {}
    for place, move in enumerate(moves):
        number = framework.number(move)
        if not (number in places and is_flat([move]) and move == moves[places[number]]):
            while number in places:
                number += 1 << 32
            places[number] = place
    return places


class Positions:
    def __init__(self, framework: Framework) -> None:
        self.framework = framework
        self._origins: dict[Key, bytes] = {}
        """The parent and the move, packed: the garbage collector would keep visiting tuples."""
        self._given: dict[Key, Any] = {}
        """The start, and any that the user handed in. They have no origin."""
        self._forget()
        self.start = self.root = self.add(framework.start)
        """The ``root`` is the position that was last asked about."""

    def _forget(self) -> None:
        self._kept: dict[Key, Any] = {}
        self._opened: dict[Key, Opened] = {}
        self._walks: dict[tuple[Key, int], Iterator[Key]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}, "_opened": {}, "_walks": {}}

    def key_of(self, position: Any) -> tuple[Key, Any]:
        framework = self.framework
        contents, kept = framework.keep(position)
        key = xxh3_128_digest(contents) + _WORD.pack(framework.player(position))
        framework.check()
        return key, kept

    def add(self, position: Any) -> Key:
        key, kept = self.key_of(position)
        if key not in self._origins:
            self._origins[key], self._given[key] = b"", kept
        return key

    def opened(self, key: Key) -> Opened:
        if not (found := self._opened.get(key)):
            found = Opened(self.framework, self.framework.copy(self._recall(key)))
            self.framework.check()
            if len(self._opened) >= _MOST_OPEN:
                self._opened = dict(islice(self._opened.items(), _MOST_OPEN // 2, None))
            self._opened[key] = found
        return found

    def child(self, key: Key, move: int) -> Key:
        parent = self.opened(key)
        if not parent.child:
            parent.child = self.framework.children(parent.position, parent.moves)
        found, kept = self.key_of(parent.child(parent.places[move]))
        if found not in self._origins:
            self._origins[found] = key + _WORD.pack(move)
            if not len(self._origins) % _MEMORY_CHECKS:
                self._make_room()
        self._kept[found] = kept
        return found

    def _make_room(self) -> None:
        needed = _RESERVE + _BYTES_A_KEY * len(self._origins)
        if len(self._kept) > _MOST_KEPT or free_memory() < 2 * needed:
            self._kept.clear()
        if free_memory() < needed:
            raise OutOfMemory(f"the record of {len(self._origins):,} positions has filled memory")

    def _recall(self, key: Key) -> Any:
        if key in self._kept:
            return self._kept[key]
        self.require(key)
        missing = []
        while key not in self._kept and key not in self._given:
            parent, move = self._origin(key)
            missing.append((parent, move, key))
            key = parent
        for parent, move, key in reversed(missing):
            if self.child(parent, move) != key:
                raise RulesError(NOT_REPEATABLE)
        return self._kept[key] if key in self._kept else self._given[key]

    def _origin(self, key: Key) -> tuple[Key, int]:
        packed = self._origins[key]
        return packed[: len(key)], _WORD.unpack_from(packed, len(key))[0]

    def position(self, key: Key) -> Any:
        """A copy for people and their agents."""
        return self.framework.copy(self._recall(key), is_for_rules=False)

    def moves(self, key: Key) -> dict[int, Any]:
        """Likewise, by number."""
        moves = self.framework.moves(self.position(key))
        return {number: moves[place] for number, place in self.opened(key).places.items()}

    def names(self, key: Key) -> dict[int, str]:
        if (opened := self.opened(key)).names is None:
            position, uses, names = self.position(key), Counter[str](), {}
            for number, move in self.moves(key).items():
                text = re.sub(r" at 0x\w+", "", self.framework.name(position, move))
                uses[name := " ".join(text.split()) or repr(text)] += 1
                names[number] = name if uses[name] == 1 else f"{name}#{uses[name]}"
            opened.names = names
        return opened.names

    # States also come from files and other processes. Only a walk can find their positions.

    def require(self, key: Key) -> None:
        if key not in self._origins and not any(
            self._meets(key, origin, _LONG_WALK) for origin in (self.root, self.start)
        ):
            raise InputError(
                f"the state #{key.hex()} is not among the positions near the start; give the "
                "position as its moves, or as the game's own object"
            )

    def route(self, key: Key) -> tuple[Key, list[tuple[Key, int]]]:
        """The start, or else a given position, and each position and move from there to this."""
        self.require(key)
        steps: list[tuple[Key, int]] = []
        while self._origins[key] or (
            key != self.start and self._meets(key, self.start, _SHORT_WALK)
        ):
            steps.append(self._origin(key))
            key = steps[-1][0]
        return key, steps[::-1]

    def _meets(self, key: Key, origin: Key, length: int) -> bool:
        """Whether a walk of so many moves comes to a key. It goes on from where it last stopped."""
        return key in self._walks.setdefault(
            (origin, length), islice(self._breadth_first(origin), length)
        )

    def _breadth_first(self, origin: Key) -> Iterator[Key]:
        seen, waiting = {origin}, deque([origin])
        while waiting:
            for move in self.opened(parent := waiting.popleft()).places:
                if (key := self.child(parent, move)) not in seen:
                    seen.add(key)
                    waiting.append(key)
                    if origin == self.start:
                        self._origins[key] = parent + _WORD.pack(move)
                yield key
