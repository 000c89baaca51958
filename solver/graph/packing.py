"""Packing a position into a *key* of a word or two, whatever its array's type.

Each number of a state, a *cell*, is held as the bits of ``cell - low`` that its ``mask`` selects.
That suits a small range of values and a bitboard alike. The cells lie side by side, from bit 0 up,
and one that would straddle two words starts the next. Then the words are put widest first.

Samples choose the lows and the masks, but every position is checked against them. One that does
not fit is a *misfit*, and calls for a wider packing. So a key loses nothing, and is no hash.

Symmetric twins share the key of their *normal form*. In that the first player is to move, if the
game has ``swap_players``, and ``canonical`` has been applied. A declared symmetry is not called:
every twin's key is worked out, and the least is taken. Each follows from the parent's by the few
cells that changed, unless the state is so plain that vector instructions are quicker still.
"""

import operator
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
from solver.jit.intrinsics import copy_state, exact_word, state_word, store_word
from solver.jit.records import Words
from solver.jit.vectors import deposit, shifted_sum, stray_bits, unequal_words

Keys = Words
"""A row of words for each position."""
Symmetries = tuple[str, ...]
SYMMETRIES = CANONICAL, SWAP_PLAYERS = "canonical", "swap_players"

# Compiled code finds a row of lows, a row of masks, and for each twin a row of the cells' places.
_LOW, _MASK, _PLACES = range(3)
_FEW_TERMS = 256  # Cells times twins.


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
        """For compiled code. The lows' ``shifted_sum`` comes last, and then some padding."""
        places = np.array(self._layout[0])[np.array(self.twins)]
        rows = np.vstack([self.lows, [*map(word, self.masks)], places])
        of_lows = word(sum(map(operator.lshift, self.lows, self._layout[0])))
        return np.array([*rows.ravel(), of_lows, 0, 0])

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
            "HAS_GAPS": any(mask & mask + 1 for mask in self.masks),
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
            mask, place = _entry(fields, _MASK, cell), _entry(fields, _PLACES, cell)
            code = shift_right(keys[first + _word_at(place)], place & 63)
            value = _entry(fields, _LOW, cell) + (
                deposit(code, mask) if _has_gaps(mask) else code & mask
            )
            cells |= (value & _cell_mask()) << (cell * rules.CELL_BITS & 63)
        store_word(state.ctypes.data + 8 * index, cells)


def _entry(fields: Words, row: int, cell: int) -> int:
    return exact_word(fields[row * rules.CELLS + cell])


def _has_gaps(mask: int) -> bool:
    return rules.HAS_GAPS and mask & mask + 1 != 0


def packs_afresh() -> bool:
    """Whether ``update_keys`` has no use for the old state or its keys."""
    is_plain = rules.CELL_BITS == 64 and rules.PACKED_WORDS == 1 and not rules.HAS_GAPS
    return is_plain and rules.CELLS * rules.TWINS <= _FEW_TERMS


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
    if packs_afresh():
        of_lows = _entry(fields, _PLACES + rules.TWINS, 0)
        for twin in range(rules.TWINS):
            twins[twin] = (
                shifted_sum(new, rules.CELLS, fields, (_PLACES + twin) * rules.CELLS) - of_lows
            )
        return stray_bits(new, rules.CELLS, fields) == 0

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
        cell = 64 * index + shift >> lowest_bit(rules.CELL_BITS)
        low, mask = _entry(fields, _LOW, cell), _entry(fields, _MASK, cell)
        offset = (after >> shift) - low & _cell_mask()
        overflow |= offset & ~mask
        change = offset ^ (before >> shift) - low & _cell_mask()
        change = extract(change, mask) if _has_gaps(mask) else change
        for twin in range(rules.TWINS):
            place = _entry(fields, _PLACES + twin, cell)
            twins[twin * rules.PACKED_WORDS + _word_at(place)] ^= change << (place & 63)
        different &= ~(_cell_mask() << shift)
        if not different:
            return overflow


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
