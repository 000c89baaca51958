"""Packing a position into a *key* of a word or two, whatever its array's type.

Each number of a state, a *cell*, is held as the bits of ``cell - low`` that its ``mask`` selects.
That suits a small range of values and a bitboard alike. The cells lie side by side, from bit 0 up,
and one that would straddle two words starts the next. Then the words are put widest first.

Samples choose the lows and the masks, but every position is checked against them. One that does
not fit is a *misfit*, and calls for a wider packing. So a key loses nothing, and is no hash.

Symmetric twins share the key of their *normal form*. In that the first player is to move, if the
game has ``swap_players``, and ``canonical`` has been applied. A declared symmetry is not called:
each twin's key follows from its parent's by the few cells that changed, and the least is taken.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import repeat
from typing import Any, Self

import numpy as np

from games.base.bits import extract, lowest_bit, shift_right, word
from games.base.contract import SECOND, Game, State
from games.base.symmetry import Permutation, declared
from solver.core import rules
from solver.core.workspace import Workspace
from solver.jit.intrinsics import (
    copy_state,
    deposit,
    exact_word,
    state_word,
    store_word,
    unequal_words,
)
from solver.jit.records import Words

Keys = Words
"""A row of words for each position."""
Symmetries = tuple[str, ...]
SYMMETRIES = CANONICAL, SWAP_PLAYERS = "canonical", "swap_players"

# Compiled code finds these for each cell, and then the cell's first bit in each twin's key.
_LOW, _MASK, _PLACES = range(3)


@dataclass(frozen=True)
class Packing:
    """All that decides a position's key, but for the game's own functions."""

    symmetries: Symmetries
    twins: tuple[Permutation, ...]
    """Of a declared symmetry: where each twin has each cell. Otherwise only the identity."""
    lows: tuple[int, ...]
    masks: tuple[int, ...]

    @classmethod
    def of(
        cls, game: Game, states: State, symmetries: Symmetries = (), calls_canonical: bool = False
    ) -> Self:
        """The tightest that holds these states. It ``calls_canonical`` even if that is declared,
        for a caller that needs each normal form to stay the same twin as the packing widens.
        """
        is_inlined = CANONICAL in symmetries and not calls_canonical
        group = declared(game.canonical) if is_inlined else None
        boards = group.sources.tolist() if group else [[]]
        twins = tuple((*board, *range(len(board), game.initial.size)) for board in boards)
        return cls(symmetries, twins, (), ()).covering(states)

    def covering(self, states: State) -> Self:
        """One that holds these states too."""
        twins = np.array(self.twins)
        cells = states.reshape(-1, twins.shape[1]).view(f"i{states.itemsize}")
        folds = np.minimum, np.maximum, np.bitwise_or
        # Cells that a symmetry exchanges must be packed alike.
        seen = (fold.reduce(fold.reduce(cells)[twins]).tolist() for fold in folds)
        before = zip(self.lows, self.masks, strict=True) if self.lows else repeat(None)
        lows, masks = zip(*map(partial(_field, 8 * states.itemsize), before, *seen), strict=True)
        return replace(self, lows=lows, masks=masks)

    @cached_property
    def _layout(self) -> tuple[list[int], list[int]]:
        """Each cell's first bit in a key, and the bits that each word uses."""
        places, widths = [], [0]
        for width in map(int.bit_count, self.masks):
            if widths[-1] + width > 64:
                widths.append(0)
            places.append((len(widths) - 1, widths[-1] % 64))
            widths[-1] += width
        order = sorted(range(len(widths)), key=lambda index: -widths[index])
        return [64 * order.index(at) + shift for at, shift in places], sorted(widths, reverse=True)

    @property
    def widths(self) -> list[int]:
        return self._layout[1]

    @property
    def words(self) -> int:
        return len(self.widths)

    @cached_property
    def fields(self) -> Words:
        """For compiled code."""
        places = np.array(self._layout[0])[np.array(self.twins)]
        return np.vstack([self.lows, [*map(word, self.masks)], places]).T.ravel()

    @property
    def constants(self) -> dict[str, Any]:
        """For ``rules``. A hook that is not to be called is not compiled either."""
        calls = {
            CANONICAL: CANONICAL in self.symmetries and len(self.twins) == 1,
            SWAP_PLAYERS: SWAP_PLAYERS in self.symmetries,
        }
        return {
            "PACKED_WORDS": self.words,
            "TWINS": len(self.twins),
            "CALLS_CANONICAL": calls[CANONICAL],
            "SWAPS_PLAYERS": calls[SWAP_PLAYERS],
            **{name: getattr(rules, name) for name, is_called in calls.items() if not is_called},
        }


def _field(
    cell_bits: int, before: tuple[int, int] | None, least: int, most: int, bits: int
) -> tuple[int, int]:
    """A cell's low and mask. They allow for the values seen, and for all that they did before."""
    whole = (1 << cell_bits) - 1
    bits &= whole
    if before:
        low, mask = before
        if mask & mask + 1:  # It has gaps, as a bitboard's does.
            return 0, mask | bits
        if low <= least and most <= low + mask:
            return before
        least, most = min(least, low), max(most, low + mask)
        any_value = whole if low < 0 else (1 << (low + mask).bit_length()) - 1
        bits |= (any_value if mask else low) & whole
    width = min((most - least).bit_length(), cell_bits)
    if bits.bit_count() < width or width == cell_bits:
        return 0, bits if bits.bit_count() < width else whole
    # Any room to spare goes to both sides, but not below zero for a cell that is never negative.
    spare = (1 << width) - 1 - (most - least)
    return max(least - spare // 2, 0 if least >= 0 else -1 << cell_bits - 1), (1 << width) - 1


# The rest is compiled. Keys are flat arrays, since the linker fixes their length.


def _cell_mask() -> int:
    return shift_right(-1, 64 - rules.CELL_BITS)


def unpack(fields: Words, keys: Words, first: int, state: State) -> None:
    """Make ``state`` the position whose key starts at ``keys[first]``."""
    cells_a_word = 64 >> lowest_bit(rules.CELL_BITS)
    for index in range(rules.STATE_WORDS):
        cells = 0
        for cell in range(index * cells_a_word, min((index + 1) * cells_a_word, rules.CELLS)):
            at = cell * (_PLACES + rules.TWINS)
            mask, place = fields[at + _MASK], fields[at + _PLACES]
            code = shift_right(keys[first + _word_at(place)], place & 63)
            value = fields[at + _LOW] + (deposit(code, mask) if mask & mask + 1 else code & mask)
            cells |= (value & _cell_mask()) << (cell * rules.CELL_BITS & 63)
        store_word(state.ctypes.data + 8 * index, cells)


def _word_at(place: int) -> int:
    return place >> 6 if rules.PACKED_WORDS > 1 else 0


def start_keys(fields: Words, twins: Words, state: State) -> None:
    """Set the key of every twin to zero, and make ``state`` the position that has those keys."""
    for index in range(rules.TWINS * rules.PACKED_WORDS):
        twins[index] = 0
    unpack(fields, twins, 0, state)


def update_keys(fields: Words, twins: Words, old: State, new: State) -> bool:
    """Turn the keys of the twins of ``old``, which fits, into those of ``new``, if that fits.

    Both states must lie in a workspace, where it does no harm to read a little past them.
    """
    overflow = 0
    for first in range(0, rules.STATE_WORDS, 64):
        count, changed = min(64, rules.STATE_WORDS - first), 0
        for index in range(0, count, 4):
            changed |= exact_word(unequal_words(old, new, first + index) << index)
        changed &= shift_right(-1, 64 - count)
        while changed:
            index, changed = first + lowest_bit(changed), changed & changed - 1
            before, after = state_word(old, index), state_word(new, index)
            overflow |= _update_by_word(fields, twins, index, before, after)
    return overflow == 0


def _update_by_word(fields: Words, twins: Words, index: int, before: int, after: int) -> int:
    """Allow for the cells that differ in one word of a state. Returns any bits that do not fit."""
    different, overflow = before ^ after, 0
    while True:
        shift = lowest_bit(different) & -rules.CELL_BITS & 63
        at = (64 * index + shift >> lowest_bit(rules.CELL_BITS)) * (_PLACES + rules.TWINS)
        low, mask = fields[at + _LOW], fields[at + _MASK]
        offset = (after >> shift) - low & _cell_mask()
        overflow |= offset & ~mask
        change = offset ^ (before >> shift) - low & _cell_mask()
        change = extract(change, mask) if mask & mask + 1 else change
        for twin in range(rules.TWINS):
            place = fields[at + _PLACES + twin]
            twins[twin * rules.PACKED_WORDS + _word_at(place)] ^= change << (place & 63)
        different &= ~(_cell_mask() << shift)
        if not different:
            return exact_word(overflow)


def write_least(twins: Words, keys: Words, first: int) -> None:
    """Put the least of the twins' keys at ``keys[first]``."""
    words, least = rules.PACKED_WORDS, 0
    if words == 1:
        key = twins[0]
        for twin in range(1, rules.TWINS):
            key = min(key, twins[twin])
        keys[first] = key
        return
    for other in range(words, rules.TWINS * words, words):
        index = 0
        while index < words - 1 and twins[other + index] == twins[least + index]:
            index += 1
        least = other if twins[other + index] < twins[least + index] else least
    for index in range(words):
        keys[first + index] = twins[least + index]


def normalise(work: Workspace, state: State) -> None:
    """Turn a state into its normal form, but for any declared symmetry."""
    twin = work.scratch.state
    rules.zero_counters(state)
    if rules.SWAPS_PLAYERS and rules.player(state) == SECOND:
        rules.swap_players(state, twin)
        copy_state(state, twin, rules.STATE_WORDS)
    if rules.CALLS_CANONICAL:
        rules.canonical(state, twin)
        copy_state(state, twin, rules.STATE_WORDS)
