"""The transposition table: one open-addressing array that threads share without locks.

The array is ``[bucket, slot, 2]`` words, and a bucket is one 64-byte cache line. A slot is::

    word 0    hash XOR data
    word 1    data:  63          62         56      48     40      20       0
                      | estimated | priority | depth | move | upper | lower |

``move`` is the best move's place in its list. The replacement policy compares ``priority``.

Hashing is a bijection and the slot holds the whole hash, so a one-word key is identified exactly.
An entry with a two-word hash takes two slots, which carry the same data. A slot is read and
written with one instruction. If a processor tears that, the XOR no longer gives the hash, as in
Hyatt and Mann's lockless table.

Where scores are too large for 20 bits, every entry takes two slots. Its data is then marked by
bit 63, and the second slot has the bounds instead, in 31 bits each.
"""

import math
from numbers import Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from games.base.bits import select, shift_right, word
from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import PositionLike
from games.base.text import quoted, whole_number
from solver.core import rules
from solver.core.values import INFINITY, MAX_DEPTH, TO_THE_END, as_fraction, from_fraction
from solver.jit.intrinsics import fetch_add, load_pair, multiply_high, store_pair
from solver.jit.records import Record
from solver.support.memory import allocate, format_size, parse_size

POLICIES = ("always", "deepest", "two-tier", "largest-subtree")
ALWAYS, DEEPEST, TWO_TIER, LARGEST_SUBTREE = range(4)

SLOTS, SLOT_BYTES, BUCKET_BYTES = 4, 16, 64
UPPER_AT, MOVE_AT, DEPTH_AT, PRIORITY_AT = 20, 40, 48, 56
BOUND_MASK, BYTE_MASK, MAX_PRIORITY = (1 << 20) - 1, 255, 63
ESTIMATED = 1 << 62  # The bounds rest on a heuristic.
NO_MOVE = 255
NO_HASH = 0
_EDGE = BOUND_MASK // 2  # It stands for INFINITY.
EMPTY = 0  # Bounds are stored plus _EDGE + 1, so no entry's data is 0.
_LARGE, _LARGE_BITS = word(1 << 63), 31
_WIDEST = 2 * INFINITY << _LARGE_BITS
NOTHING_KNOWN = 1 | BOUND_MASK << UPPER_AT | NO_MOVE << MOVE_AT  # The widest bounds, and no move.
_SAME_POSITION, _FREE, _UNTOUCHABLE = -2, -1, MAX_PRIORITY + 1  # As replacement priorities.

SEED = -1, 0  # The hash of no words.
_MIXERS = word(0xBF58476D1CE4E5B9), word(0x94D049BB133111EB)  # SplitMix64's: both are odd.

COUNTERS = ("probes", "hits", "cutoffs", "evictions")


class Handle(Record):
    """One thread's view of a table. It counts privately, so that threads share no cache line."""

    address: int
    buckets: int
    policy: int
    totals: int
    """The address of the table's own ``COUNTERS``."""
    probes: int
    hits: int
    cutoffs: int
    evictions: int


class Prober(Protocol):
    """What finds a position's entry as one game's kernels would. Bounds are on their scale."""

    game: Game

    def probe(self, table: "Table", position: PositionLike, depth: int) -> tuple[int, int]: ...

    def store(
        self, table: "Table", position: PositionLike, depth: int, lower: int, upper: int
    ) -> None: ...


class Table:
    """A transposition table of about ``size`` bytes, such as ``1024`` or ``"256MB"``.

    When a bucket is full, ``policy`` picks the entry to give up:

    - ``always``: any, so that the newest entries stay;
    - ``deepest``: the shallowest, unless the new entry is shallower still;
    - ``two-tier``: as ``deepest`` in half of the bucket, and as ``always`` in the other half;
    - ``largest-subtree``: the one that took the fewest nodes to search.
    """

    def __init__(self, size: int | str = "16MB", *, policy: str = "largest-subtree") -> None:
        buckets = parse_size(size) // BUCKET_BYTES
        if buckets == 0:
            raise InputError(f"a table needs at least {BUCKET_BYTES} bytes, not {quoted(size)}")
        if policy not in POLICIES:
            raise InputError(f"policy must be one of {', '.join(POLICIES)}, not {quoted(policy)}")
        memory = allocate(buckets * BUCKET_BYTES, "the table")
        self._array = memory.view(np.int64).reshape(buckets, SLOTS, 2)
        self._policy = policy
        self._totals = np.zeros(len(COUNTERS), np.int64)
        self._owners: dict[str, str] = {}
        self._bindings: dict[bool, Prober] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bindings": {}}  # They hold machine code.

    def __repr__(self) -> str:
        return f"Table({format_size(self.size)!r}, policy={self.policy!r})"

    @property
    def array(self) -> NDArray[np.int64]:
        """The table itself, as ``[bucket, slot, 2]`` words."""
        return self._array

    @property
    def size(self) -> int:
        """Its size in bytes."""
        return self._array.nbytes

    @property
    def policy(self) -> str:
        return self._policy

    @property
    def probes(self) -> int:
        """How many times a position was looked up."""
        return int(self._totals[0])

    @property
    def hits(self) -> int:
        """How many probes found their position."""
        return int(self._totals[1])

    @property
    def cutoffs(self) -> int:
        """How many hits made a search of the position needless."""
        return int(self._totals[2])

    @property
    def evictions(self) -> int:
        """How many entries gave way to another position."""
        return int(self._totals[3])

    @property
    def fill(self) -> float:
        """The share of the slots in use, from 0 to 1."""
        data = self._array[..., 1]
        return int(np.count_nonzero(data)) / data.size

    def entries(self) -> NDArray[Any]:
        """Each slot in use, decoded into ``key``, ``depth``, ``lower``, ``upper`` and ``move``."""
        slots = self._array.reshape(-1, 2)
        used = np.flatnonzero((slots[:, 1] != EMPTY) & (np.roll(slots[:, 1], 1) >= 0))
        (check, data), large = slots[used].T, _large_bounds(slots[(used + 1) % len(slots), 1])
        move = np.where(move_of(data) == NO_MOVE, -1, move_of(data))
        columns = [check ^ data, depth_of(data), *np.where(data < 0, large, _bounds(data)), move]
        names = ("key", "depth", "lower", "upper", "move")
        return np.rec.fromarrays(columns, dtype=[(name, np.int64) for name in names])

    def probe(self, position: PositionLike, depth: int | None = None) -> tuple[float, float] | None:
        """The least and the most that the table says a position is worth, if it says anything.

        Values are for the player to move: scores, or with a ``depth`` from -1 to 1.
        """
        binding, plies = self._binding_for(depth)
        bounds = binding.probe(self, position, plies)
        if bounds == (-INFINITY, INFINITY):
            return None
        most = binding.game.max_score
        if depth is None:
            return max(-most, min(bounds[0], most)), max(-most, min(bounds[1], most))
        return as_fraction(bounds[0]), as_fraction(bounds[1])

    def store(
        self, position: PositionLike, lower: float, upper: float, depth: int | None = None
    ) -> None:
        """Say that a position is worth from ``lower`` to ``upper``, in the units of ``probe``."""
        binding, plies = self._binding_for(depth)
        if not (isinstance(lower, Real) and isinstance(upper, Real) and lower <= upper):
            bounds = f"{quoted(lower)} and {quoted(upper)}"
            raise InputError(f"lower and upper must be numbers in that order, not {bounds}")
        if depth is None:
            most = binding.game.max_score
            low, high = (max(-most, min(bound, most)) for bound in (lower, upper))
            binding.store(self, position, plies, math.floor(low), math.ceil(high))
        else:
            low = from_fraction(lower) if lower > -1 else -INFINITY
            high = from_fraction(upper) if upper < 1 else INFINITY
            binding.store(self, position, plies, low, high)

    def _binding_for(self, depth: int | None) -> tuple[Prober, int]:
        plies = TO_THE_END if depth is None else whole_number(depth, "depth", 0, MAX_DEPTH)
        if (binding := self._bindings.get(depth is not None)) is None:
            raise InputError("the table does not know its game; give it to solver.compile first")
        return binding, plies

    def clear(self) -> None:
        """Forget every entry, and zero the counters."""
        self._array[...] = EMPTY
        self._totals[...] = 0


def reserve(table: Table, role: str, fingerprint: str) -> None:
    """Tie the table to one owner, such as a game: one key can mean other things in another."""
    if table._owners.setdefault(role, fingerprint) != fingerprint:
        raise InputError(f"this table has served other {role}; make a new one")


def forget_game(table: Table) -> None:
    """Empty it, and let it serve other rules."""
    table.clear()
    table._owners.clear()


def serve(table: Table, is_estimating: bool, binding: Prober) -> None:
    """Keys differ with a depth and without, so a table keeps a binding for each."""
    table._bindings[is_estimating] = binding


def attach(table: Table, handle: Handle) -> None:
    """Point a workspace's handle at a table."""
    handle.address, handle.buckets = table.array.ctypes.data, len(table.array)
    handle.policy, handle.totals = POLICIES.index(table.policy), table._totals.ctypes.data


# The rest is compiled into the kernels.


def mix(hashed: tuple[int, int], key_word: int) -> tuple[int, int]:
    """Add a word to a 128-bit hash. From ``SEED``, no two keys of up to two words collide."""
    mixed = hashed[0] ^ key_word
    mixed = (mixed ^ shift_right(mixed, 30)) * _MIXERS[0]
    mixed = (mixed ^ shift_right(mixed, 27)) * _MIXERS[1]
    mixed ^= shift_right(mixed, 31)
    return hashed[1] + mixed, mixed


def pack(lower: int, upper: int, move: int, depth: int, priority: int) -> int:
    """An entry's data. A bound that does not fit is weakened."""
    bounds = _within(lower, _EDGE) + _EDGE + 1 | _within(upper, _EDGE) + _EDGE + 1 << UPPER_AT
    return bounds | min(move, NO_MOVE) << MOVE_AT | depth << DEPTH_AT | priority << PRIORITY_AT


def _within(bound: int, most: int) -> int:
    return max(-most, min(bound, most))


def _bounds(data: Any) -> tuple[Any, Any]:
    lower, upper = (data & BOUND_MASK) - _EDGE - 1, (data >> UPPER_AT & BOUND_MASK) - _EDGE - 1
    beyond = INFINITY - _EDGE
    return lower - beyond * (lower == -_EDGE), upper + beyond * (upper == _EDGE)


def _large_bounds(both: Any) -> tuple[Any, Any]:
    return (both & (1 << _LARGE_BITS) - 1) - INFINITY, (both >> _LARGE_BITS) - INFINITY


def move_of(data: Any) -> Any:
    """The best move's place in the position's list of moves, or ``NO_MOVE``."""
    return data >> MOVE_AT & BYTE_MASK


def depth_of(data: Any) -> Any:
    return data >> DEPTH_AT & BYTE_MASK


def _priority_of(data: int) -> int:
    return data >> PRIORITY_AT & MAX_PRIORITY


def bucket_of(table: Handle, hashed: int) -> int:
    """The address of a hash's bucket. Multiplying maps it to any number of buckets."""
    return int(table.address + BUCKET_BYTES * multiply_high(hashed, table.buckets))


def probe(table: Handle, hashed: int, second: int) -> tuple[int, int, int]:
    """The data stored for a hash (and any second word), or ``NOTHING_KNOWN``; then its bounds."""
    table.probes += 1
    bucket, found, large = bucket_of(table, hashed), NOTHING_KNOWN, _WIDEST
    for slot in range(0, SLOTS, rules.KEY_WORDS):
        entry = bucket + slot * SLOT_BYTES
        check, data = load_pair(entry)
        is_here = check ^ data == hashed
        if rules.HAS_LARGE_SCORES:
            check, both = load_pair(entry + SLOT_BYTES)
            is_here &= (check ^ data ^ both == second) & (data < 0)
            large = select(is_here, both, large)
        elif rules.KEY_WORDS == 2:
            is_here &= load_pair(entry + SLOT_BYTES) == (second ^ data, data)
        found = select(is_here, data, found)
    table.hits += found != NOTHING_KNOWN
    lower, upper = _large_bounds(large) if rules.HAS_LARGE_SCORES else _bounds(found)
    return found, lower, upper


def store(table: Handle, hashed: int, second: int, data: int, lower: int, upper: int) -> None:
    """Store data, packed from these bounds, over the position's old entry or as the policy says."""
    bucket = bucket_of(table, hashed)
    guarded = SLOTS // 2 if table.policy == TWO_TIER else SLOTS
    # A slot's claim to stay is ``priority * SLOTS + slot``, so that a minimum finds the weakest.
    least, old_priority = _UNTOUCHABLE * SLOTS, 0
    for slot in range(0, SLOTS, rules.KEY_WORDS):
        check, old = load_pair(bucket + slot * SLOT_BYTES)
        is_same = check ^ old == hashed
        priority = select(
            old == EMPTY, _FREE, _priority_of(old) if slot < guarded else _UNTOUCHABLE
        )
        least = min(least, select(is_same, _SAME_POSITION, priority) * SLOTS + slot)
        old_priority = select(is_same, _priority_of(old), old_priority)
    data += max(0, old_priority - _priority_of(data)) << PRIORITY_AT
    least, weakest = divmod(least, SLOTS)

    if least >= 0:
        outranked = _priority_of(data) < least
        if table.policy == DEEPEST and outranked:
            return
        if table.policy == ALWAYS:
            weakest = hashed & (SLOTS - rules.KEY_WORDS)
        elif table.policy == TWO_TIER and outranked:
            weakest = guarded + (hashed & (guarded - rules.KEY_WORDS))
        table.evictions += 1

    entry = bucket + weakest * SLOT_BYTES
    if rules.HAS_LARGE_SCORES:
        data |= _LARGE
        both = _within(lower, INFINITY) + INFINITY
        both |= _within(upper, INFINITY) + INFINITY << _LARGE_BITS
        store_pair(entry + SLOT_BYTES, second ^ data ^ both, both)
    elif rules.KEY_WORDS == 2:
        store_pair(entry + SLOT_BYTES, second ^ data, data)
    store_pair(entry, hashed ^ data, data)


def report_counts(table: Handle) -> None:
    """Move this thread's counts to the table's totals."""
    fetch_add(table.totals, table.probes)
    fetch_add(table.totals + 8, table.hits)
    fetch_add(table.totals + 16, table.cutoffs)
    fetch_add(table.totals + 24, table.evictions)
    table.probes = table.hits = table.cutoffs = table.evictions = 0


def move_entries(old: NDArray[np.int64], new: NDArray[np.int64], key_words: int) -> None:
    """Copy buckets into a table that is a whole multiple of theirs, where none can collide."""
    for bucket in range(len(old)):
        for slot in range(0, SLOTS, key_words):
            if old[bucket, slot, 1] != EMPTY:
                target = multiply_high(old[bucket, slot, 0] ^ old[bucket, slot, 1], len(new))
                for part in range(slot, slot + key_words):
                    new[target, part, 0] = old[bucket, part, 0]
                    new[target, part, 1] = old[bucket, part, 1]
