"""The memory that a solver works in, sized by the user or grown with the job.

Nobody knows how hard a position is before it is solved. So the table and the database start
small, and grow in proportion to the nodes searched so far. An easy position never pays for a large
database, and a hard one wastes little by starting without it. A seed more in the database saves
far more nodes than the same memory would in the table, so the database grows first and fastest.
"""

import contextlib
import copy
from collections.abc import Callable, Sequence

import numba

from games.base.contract import Game
from games.base.errors import LimitError
from solver.binding.binding import Binding
from solver.core.table import SLOT_BYTES, Table, move_entries
from solver.core.workspace import Workspace, equip
from solver.db.endgames import DATABASE_SHARE, Database, checked_level
from solver.jit.compiler import compile_function
from solver.support.memory import GB, MB, free_memory
from solver.support.watch import COMPILING, Watch

_FIRST_TABLE, _SMALL_TABLE, _LARGEST_TABLE, _TABLE_GROWTH = 4 * MB, 64 * MB, 4 * GB, 4
_TABLE_SHARE = 0.25  # Of the memory that is free at the start.
_NODES_AN_ENTRY = 1.5  # At this many, the table grows.
_ORDERED_NODES_AN_ENTRY = 24  # Past a small table, a game with its own move order gains little.
_ASIDE_SHARE = 1 / 16  # Of the table's size.
_BUCKETS_A_MOVE = 1 << 18  # Few enough to answer Ctrl-C in between.

# Bytes of database that each node searched so far pays for.
_BUILT_A_NODE = 64  # Building takes about as long again as the search that paid for it.
_STORED_A_NODE = 800  # A stored byte costs only its checksum.
_LARGE_A_NODE = 4  # Beyond the size below, which is all that a laptop can spare.
_LARGE_DATABASE = 6 * GB
_STORED_SHARE = 1 - _TABLE_SHARE  # The system can take these pages back.


def checked_table(table: Table | int | str, binding: Binding) -> Table:
    """A user's table, or a new one of the user's size."""
    if not isinstance(table, Table):
        return Table(table)
    binding.reserve(table)
    return table


class Resources:
    """A table and, if the game has one, a database. ``None`` lets either grow.

    ``store`` may put the database on disk, given a level and a ceiling, to save building it here.
    """

    def __init__(
        self,
        binding: Binding,
        table: Table | int | str | None,
        database: int | None,
        threads: int,
        store: Callable[[int, int], object] = lambda level, ceiling: None,
    ) -> None:
        game: Game = binding.game
        self._key_words, self._threads = binding.key_words, threads
        self._level = None if database is None else checked_level(game, database)
        self._table_grows, self._is_ordered = table is None, game.priority is not None
        self._free, self._store = 0, store
        self.table = Table(_FIRST_TABLE) if table is None else checked_table(table, binding)
        self.database = Database(game.endgames) if game.endgames and self._level != 0 else None

    @property
    def can_grow(self) -> bool:
        return self._table_grows or self._database_grows

    @property
    def _database_grows(self) -> bool:
        return self.database is not None and self._level is None

    def next_growth(self, nodes: int) -> int:
        """When to ``grow`` again. A database's levels lie closer together than a table's sizes."""
        return nodes + nodes // 4 if self._database_grows else 2 * nodes

    def equip(self, work: Workspace) -> None:
        """Point a workspace at the table and the database, unless it has them."""
        layers, held = self.database.layers if self.database else (), work.base.layers
        if work.base.table is not self.table or [*map(id, held[-1:])] != [*map(id, layers[-1:])]:
            equip(work, self.table, layers)

    def aside(self) -> "Resources":
        """The same database, with a small, empty table. It makes neither grow."""
        other, size = copy.copy(self), self.table.size
        other.table = Table(min(size, max(_FIRST_TABLE, int(size * _ASIDE_SHARE))))
        other._table_grows, other._level = False, 0
        return other

    def prepare(self, watch: Watch) -> None:
        """Read or build a database whose size the user chose."""
        if (database := self.database) and self._level and database.level < self._level:
            self._extend(database, self._level, database.fitting_ceiling(self._level), watch)

    def grow(
        self, nodes: int, useful_level: int, watch: Watch, users: Sequence[Workspace] = ()
    ) -> None:
        """Suit a search that has taken ``nodes`` and may take as many again, and its workspaces."""
        self._free = self._free or free_memory()
        if self.database and self._level is None:
            for work in users:  # Or they would keep alive any layers that get replaced.
                equip(work, self.table, ())
            self._grow_database(self.database, nodes, useful_level, watch)
        if self._table_grows and self._is_crowded(nodes):
            size = self.table.size * _TABLE_GROWTH
            if size <= min(_LARGEST_TABLE, _TABLE_SHARE * self._free, free_memory() // 2):
                self._grow_table(size, watch)
        for work in users:
            self.equip(work)

    def _is_crowded(self, nodes: int) -> bool:
        is_ample = self._is_ordered and self.table.size >= _SMALL_TABLE
        entries = self.table.size // (SLOT_BYTES * self._key_words)
        return nodes > entries * (_ORDERED_NODES_AN_ENTRY if is_ample else _NODES_AN_ENTRY)

    def _grow_database(self, database: Database, nodes: int, useful: int, watch: Watch) -> None:
        worth_reading = min(_STORED_SHARE * self._free, nodes * _STORED_A_NODE)
        level = min(useful, database.level_within(worth_reading, ceiling=None))
        while database.level < level and database.reuse_next(watch):
            pass

        # Packed layers are made to suit the last one, so plan for all that may be built.
        held = sum(len(layer.payload) for layer in database.layers)
        room = DATABASE_SHARE * min(self._free, held + free_memory())
        room = min(room, max(_LARGE_DATABASE, nodes * _LARGE_A_NODE))
        ceiling = database.ceiling_within(room)
        worth_building = min(room, nodes * _BUILT_A_NODE / database.entry_cost)
        if (level := min(useful, database.level_within(worth_building, ceiling))) > database.level:
            with contextlib.suppress(LimitError):  # Short of scratch space, it does with less.
                self._extend(database, level, ceiling, watch)

    def _extend(self, database: Database, level: int, ceiling: int, watch: Watch) -> None:
        if database.absent(level):
            self._store(level, ceiling)
        database.extend(level, self._threads, watch, ceiling)

    def _grow_table(self, size: int, watch: Watch) -> None:
        old, larger = self.table.array, Table(size)
        with watch.doing(COMPILING):
            move = compile_function(move_entries, [numba.typeof(old)] * 2 + [numba.int64])
        for first in range(0, len(old), _BUCKETS_A_MOVE):
            if watch.stopped:
                return
            move(old[first : first + _BUCKETS_A_MOVE], larger.array, self._key_words)
        self.table = larger
