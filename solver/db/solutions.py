"""A strongly solved game: every reachable position with its value, in memory or on disk."""

import contextlib
import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import MovesLike, Position, PositionLike
from games.base.reading import read_position
from solver.binding.chance import has_chance, refuse_chance
from solver.db import old_identity, store
from solver.db.identity import MAX_NAME, OWN_GAME, RULES_VERSION, Nameless, rules_of
from solver.db.replay import AnyTable, Contradicted, replay_line, replay_sample
from solver.db.store import Header, Subject, Unusable
from solver.graph.expectation import TOLERANCE, Expectations, expect, is_sound
from solver.graph.expectation_table import ExpectationTable
from solver.graph.position_sets import row_type, words_of
from solver.graph.retrograde import Analysis, analyse
from solver.graph.solution_table import SolutionTable, analyse_from, hashes_of, sorted_by_hash
from solver.results import Result
from solver.support.watch import ANALYSING, Watch

# The two kinds of file, and the types of the columns that lie between their hashes and their rows.
SOLUTION, EXPECTATIONS = "solution", "expectations"
_COLUMNS = {SOLUTION: (np.int32, np.int32), EXPECTATIONS: (np.float64, np.float64, np.int64)}


class Solution:
    """Positions with their values. Move counters and history play no part in those."""

    def __init__(self, table: AnyTable) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Solution of {len(self):,} positions of {self._table.game.name}>"

    @property
    def states(self) -> NDArray[Any]:
        """The positions, in no useful order."""
        return self._table.analysis.rows["state"]

    @property
    def scores(self) -> NDArray[Any]:
        """Each one's value for the first player: integers, or floats in a game with half points.

        With chance it is the expected score, or not a number where the bounds on that do not meet.
        """
        game, found = self._table.game, self._table.analysis
        if isinstance(found, Expectations):
            have_met = found.upper - found.lower <= TOLERANCE * game.max_score
            return np.where(have_met, (found.lower + found.upper) / 2 / game.score_scale, np.nan)
        return found.scores if game.score_scale == 1 else found.scores / game.score_scale

    @property
    def plies(self) -> NDArray[np.int32]:
        """How long each lasts if the winner hurries and the loser delays, or -1 for a draw."""
        refuse_chance(self._table.game, "a solution's plies")
        assert isinstance(self._table, SolutionTable)
        return self._table.analysis.plies

    def solve(
        self, position: PositionLike = None, *, moves: MovesLike = (), all_moves: bool = False
    ) -> Result:
        """The result that ``solver.solve`` would give, by looking it up."""
        root = read_position(self._table.game, position, moves=moves)
        if (result := self._table.answer(root, all_moves)) is None:
            known = self._table.row_of(root) is not None
            cause = "its history or move count could draw it" if known else "it cannot be reached"
            raise InputError(f"this solution does not value {root}: {cause}")
        return result


def solve_all(
    game: Game, position: PositionLike = None, *, moves: MovesLike = (), progress: bool = True
) -> Solution:
    """Value every position that can be reached from one, in memory.

    >>> from solver import load
    >>> solution = solve_all(load("tictactoe"))
    >>> [int((solution.scores == score).sum()) for score in (1, -1, 0)]
    [2936, 1474, 1068]
    """
    root, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    table = watch.run(lambda: tabulate(root, watch))
    assert table is not None  # Only Ctrl-C stops it, and that is raised.
    return Solution(table)


def tabulate(root: Position, watch: Watch, old: AnyTable | None = None) -> AnyTable | None:
    """Solve all that a root leads to, and add an old table's positions. ``None`` after a stop."""
    with watch.doing(ANALYSING):
        game = root.game
        found = expect(game, root.state, watch) if has_chance(game) else analyse_from(root, watch)
    if found is None or watch.stopped:
        return None
    analyses: list[Any] = [found, old.analysis] if old else [found]
    return _table(game, *sorted_by_hash(*analyses))


def confirm(table: AnyTable, watch: Watch) -> None:
    """Solve all of a table's positions again, and raise if any differs. A stop proves nothing."""
    game, old = table.game, table.analysis
    replay_sample(table)  # Other rules might lead from these positions to countless more.
    if not np.array_equal(hashes_of(old.rows), table.hashes):
        raise Contradicted
    if isinstance(old, Expectations):
        agrees = is_sound(game, old, watch)
    else:
        new = analyse(game, old.rows["state"], watch)
        agrees = new is None or all(map(np.array_equal, new, old))
    if not agrees:
        raise Contradicted


def _table(game: Game, hashes: NDArray[np.uint64], found: Analysis | Expectations) -> AnyTable:
    if isinstance(found, Expectations):
        return ExpectationTable(game, hashes, found)
    return SolutionTable(game, hashes, found)


# On disk, a game's solution is one file, which grows with each root that is added.


def _kind(game: Game) -> str:
    return EXPECTATIONS if has_chance(game) else SOLUTION


def _may_be_stored(game: Game) -> bool:
    """A quick look, which spares most solves the work of a digest."""
    start = store.folder_of(Subject(_kind(game), game.name[:MAX_NAME], 0)).name.removesuffix("v0")
    return any(path.name.startswith(start) for path in store.in_cache())


class StoredSolution:
    """The file for one set of rules, whether it exists yet or not. ``rules`` names another."""

    def __init__(self, game: Game, rules: str | None = None) -> None:
        self._game, self._rules = game, rules
        self._types = [*map(np.dtype, (np.uint64, *_COLUMNS[_kind(game)])), row_type(game)]

    @cached_property
    def subject(self) -> Subject:
        return Subject(_kind(self._game), self._rules or rules_of(self._game), RULES_VERSION)

    @property
    def folder(self) -> Path:
        return store.folder_of(self.subject)

    @property
    def path(self) -> Path:
        return store.layer_path(self.folder, 0)

    @property
    def is_users(self) -> bool:
        return OWN_GAME in self.subject.rules

    def under_old_name(self) -> "StoredSolution | None":
        """The file that an earlier version left for a user's game, if there is one."""
        if not self.is_users:
            return None
        old = StoredSolution(self._game, old_identity.rules_of(self._game))
        return old if old.is_users and store.own_files(old.folder) else None

    def header(self, entries: int) -> Header:
        return Header(self.subject, 0, entries, entries * sum(t.itemsize for t in self._types))

    def read(self, watch: Watch) -> AnyTable | None:
        """The table, if there is one. A user's game must bear a sample of it out."""
        table = self._load(watch)
        if table and self.is_users:
            replay_sample(table)
        return table

    def inherit(self, watch: Watch) -> AnyTable | None:
        """The table under the old name, if this file is absent and every row of that is right.

        That name missed some edits, and the machine code of its day could differ from the rules.
        """
        if os.path.isfile(self.path) or not (old := self.under_old_name()):
            return None
        try:
            if table := old._load(watch):
                with watch.doing(ANALYSING):
                    confirm(table, watch)
        except Unusable as fault:
            old.warn(fault)
        except (LimitError, RulesError) as error:
            old.warn(Unusable(f"cannot be checked: {error}"))
        else:
            return None if watch.stopped else table
        return None

    def read_or_warn(self, watch: Watch) -> AnyTable | None:
        """What is inherited is filed under this name, so that it is checked in full only once."""
        try:
            if not _may_be_stored(self._game):
                return None
            if not (table := self.inherit(watch)):
                return self.read(watch)
        except Nameless:
            return None
        except Unusable as fault:
            self.warn(fault)
            return None
        with contextlib.suppress(LimitError), store.changing(self.folder, on_busy=None):
            if not os.path.isfile(self.path):
                self.write(table, watch)
        return table

    def warn(self, fault: Unusable) -> None:
        warnings.warn(f"skipped {self.path}, which {fault}", RuntimeWarning, stacklevel=1)

    def _load(self, watch: Watch) -> AnyTable | None:
        if not os.path.isfile(self.path):
            return None
        header = self.header(store.read_header(self.path).entries)
        payload = store.read(self.path, header, watch, may_be_replaced=True)
        return None if payload is None else self.unpack(payload)

    def unpack(self, payload: NDArray[np.int8]) -> AnyTable:
        count = len(payload) // self.header(1).size
        parts = np.split(payload, count * np.cumsum([kind.itemsize for kind in self._types[:-1]]))
        hashes, *columns, rows = map(np.ndarray.view, parts, self._types)
        found = Expectations if self.subject.kind == EXPECTATIONS else Analysis
        return _table(self._game, hashes, found._make([rows, *columns]))

    def write(self, table: AnyTable, watch: Watch) -> None:
        header = self.header(len(table))
        store.require_disk(self.folder, header.size, f"a solution of {len(table):,} positions")
        parts = table.hashes, *table.analysis[1:], words_of(table.analysis.rows).ravel()
        store.write(self.path, header, np.concatenate([p.view(np.int8) for p in parts]), watch)


class StoredAnswers:
    """Results from a game's stored solution, which is read when the first is wanted."""

    def __init__(self, game: Game) -> None:
        self._file, self._is_unread = StoredSolution(game), _may_be_stored(game)
        self._table: AnyTable | None = None

    def look_up(self, root: Position, all_moves: bool = False) -> Result | None:
        if self._is_unread:
            watch = Watch()
            self._table = watch.run(lambda: self._file.read_or_warn(watch))
            self._is_unread = False
        try:
            if self._table and self._file.is_users:
                replay_line(self._table, root)
        except Contradicted as fault:
            self._file.warn(fault)
            self._table = None
        return self._table.answer(root, all_moves) if self._table else None
