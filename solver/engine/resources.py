"""The memory that a solver works in, sized by the user or grown with the job.

Nobody knows how hard a position is before it is solved. So the table and the database start
small, and whenever the search has doubled they grow in proportion. An easy position never pays
for a large database, and a hard one wastes little by starting without it.
"""

import copy
from collections.abc import Callable

import numba

from games.base.contract import Game
from solver.core.binding import Binding
from solver.core.table import SLOT_BYTES, Table, move_entries
from solver.db.endgames import Database, checked_level
from solver.jit.compiler import compile_function
from solver.support.memory import GB, MB, free_memory
from solver.support.watch import COMPILING, Watch

_FIRST_TABLE, _LARGEST_TABLE, _TABLE_GROWTH = 4 * MB, 4 * GB, 4
_TABLE_SHARE, _DATABASE_SHARE = 0.25, 0.4  # Of the memory that is free at the start.
_ENTRIES_A_NODE = 25  # Building this many database entries takes about half as long as a node.
_STORED_SHARE = 1 - _TABLE_SHARE  # The system can take these pages back.
_STORED_ENTRIES_A_NODE = 800  # A stored entry costs only its checksum.
_ASIDE_SHARE = 1 / 16  # Of the table's size.
_BUCKETS_A_MOVE = 1 << 18  # Few enough to answer Ctrl-C in between.


def checked_table(table: Table | int | str, binding: Binding) -> Table:
    """A user's table, or a new one of the user's size."""
    if not isinstance(table, Table):
        return Table(table)
    binding.reserve(table)
    return table


class Resources:
    """A table and, if the game has one, a database. ``None`` lets either grow.

    ``store`` may put the database on disk up to a level, before that is built in memory.
    """

    def __init__(
        self,
        binding: Binding,
        table: Table | int | str | None,
        database: int | None,
        threads: int,
        store: Callable[[int], object] = lambda level: None,
    ) -> None:
        game: Game = binding.game
        self._key_words, self._threads = binding.key_words, threads
        self._level = None if database is None else checked_level(game, database)
        self._table_grows = table is None
        self._free, self._store = 0, store
        self.table = Table(_FIRST_TABLE) if table is None else checked_table(table, binding)
        self.database = Database(game.endgames) if game.endgames and self._level != 0 else None

    @property
    def can_grow(self) -> bool:
        return self._table_grows or (self.database is not None and self._level is None)

    def aside(self) -> "Resources":
        """The same database, with a small, empty table. It makes neither grow."""
        other, size = copy.copy(self), self.table.size
        other.table = Table(min(size, max(_FIRST_TABLE, int(size * _ASIDE_SHARE))))
        other._table_grows, other._level = False, 0
        return other

    def prepare(self, watch: Watch) -> None:
        """Read or build a database whose size the user chose."""
        if self.database and self._level and self.database.level < self._level:
            self._store(self._level)
            self.database.extend(self._level, self._threads, watch)

    def grow(self, nodes: int, useful_level: int, watch: Watch) -> None:
        """Suit a search that has taken ``nodes`` and may take as many again."""
        self._free = self._free or free_memory()
        if self.database and self._level is None:
            self._grow_database(self.database, nodes, useful_level, watch)
        size = self.table.size * _TABLE_GROWTH
        is_crowded = nodes * SLOT_BYTES * self._key_words > 1.5 * self.table.size
        fits = size <= min(_LARGEST_TABLE, _TABLE_SHARE * self._free, free_memory() // 2)
        if self._table_grows and is_crowded and fits:
            self._grow_table(size, watch)

    def _grow_database(self, database: Database, nodes: int, useful: int, watch: Watch) -> None:
        room = min(_DATABASE_SHARE * self._free, database.size(database.level) + free_memory() // 2)
        worth_building = min(room, nodes * _ENTRIES_A_NODE / database.entry_cost)
        worth_reading = min(_STORED_SHARE * self._free, nodes * _STORED_ENTRIES_A_NODE)
        while database.level < min(useful, database.endgames.max_level) and not watch.stopped:
            size = database.size(database.level + 1)
            if size <= worth_reading and database.reuse_next(watch):
                continue
            if size > worth_building:
                return
            self._store(database.level + 1)
            if not database.reuse_next(watch):
                database.build_next(self._threads, watch)

    def _grow_table(self, size: int, watch: Watch) -> None:
        old, larger = self.table.array, Table(size)
        with watch.doing(COMPILING):
            move = compile_function(move_entries, [numba.typeof(old)] * 2 + [numba.int64])
        for first in range(0, len(old), _BUCKETS_A_MOVE):
            if watch.stopped:
                return
            move(old[first : first + _BUCKETS_A_MOVE], larger.array, self._key_words)
        self.table = larger
