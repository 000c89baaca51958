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
from solver.binding.chance import has_chance, note_chance, restarting_for_chance
from solver.db import old_identity, store
from solver.db.identity import MAX_NAME, OWN_GAME, RULES_VERSION, Nameless, rules_of
from solver.db.replay import Contradicted, replay_sample
from solver.db.store import Header, Subject, Unusable
from solver.graph.expectation_table import ExpectationTable
from solver.graph.position_sets import row_type, words_of
from solver.graph.solution_table import SolutionTable
from solver.graph.solved import SolvedPositions, hashes_of
from solver.results import Result
from solver.support.watch import ANALYSING, Watch

SOLUTION, EXPECTATIONS = SolutionTable.KIND, ExpectationTable.KIND


class Solution:
    """Positions with their values. Move counters and history play no part in those."""

    def __init__(self, table: SolvedPositions) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Solution of {len(self):,} positions of {self._table.game.name}>"

    @property
    def states(self) -> NDArray[Any]:
        """The positions, in no useful order."""
        states: NDArray[Any] = self._table.analysis.rows["state"]
        return states

    @property
    def scores(self) -> NDArray[Any]:
        """Each one's value for the first player: integers, or floats in a game with half points.

        With chance it is the expected score, or not a number where the bounds on that do not meet.
        """
        return self._table.scores()

    @property
    def plies(self) -> NDArray[np.int32]:
        """How long each lasts if the winner hurries and the loser delays, or -1 for a draw."""
        return self._table.plies()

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


@restarting_for_chance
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


def tabulate(
    root: Position, watch: Watch, old: SolvedPositions | None = None
) -> SolvedPositions | None:
    """Solve all that a root leads to, and add an old table's positions. ``None`` after a stop."""
    kind = _table_for(root.game)
    table = kind.solved_from(root, watch)
    return kind.of(root.game, table.analysis, old.analysis) if table and old else table


def confirm(table: SolvedPositions, watch: Watch) -> None:
    """Solve all of a table's positions again, and raise if any differs. A stop proves nothing."""
    replay_sample(table)  # Other rules might lead from these positions to countless more.
    is_sorted = np.array_equal(hashes_of(table.analysis.rows), table.hashes)
    if not is_sorted or not table.is_right(watch):
        raise Contradicted


def _table_for(game: Game) -> type[SolvedPositions]:
    return ExpectationTable if has_chance(game) else SolutionTable


class StoredSolution:
    """The file for one set of rules, whether it exists yet or not. ``rules`` names another.

    A game has one file, which grows with each root that is added.
    """

    def __init__(self, game: Game, rules: str | None = None) -> None:
        self._game, self._rules = game, rules
        if rules is None and _table_for(game) is SolutionTable and self._has_expectations():
            note_chance(game)  # It comes too late in the game for a brief look to find it.
        self._kind = _table_for(game)
        self._types = [*map(np.dtype, (np.uint64, *self._kind.TYPES)), row_type(game)]

    def _has_expectations(self) -> bool:
        with contextlib.suppress(Nameless):
            for name_of in (
                (rules_of, old_identity.rules_of) if self.may_exist(EXPECTATIONS) else ()
            ):
                subject = Subject(EXPECTATIONS, name_of(self._game), RULES_VERSION)
                if store.own_files(store.folder_of(subject)):
                    return True
        return False

    def may_exist(self, kind: str | None = None) -> bool:
        """A quick look, which spares most solves the work of a digest."""
        subject = Subject(kind or self._kind.KIND, self._game.name[:MAX_NAME], 0)
        start = store.folder_of(subject).name.removesuffix("v0")
        return any(path.name.startswith(start) for path in store.in_cache())

    @cached_property
    def subject(self) -> Subject:
        return Subject(self._kind.KIND, self._rules or rules_of(self._game), RULES_VERSION)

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

    def read(self, watch: Watch) -> SolvedPositions | None:
        """The table, if there is one. A user's game must bear a sample of it out."""
        table = self._load(watch)
        if table and self.is_users:
            replay_sample(table)
        return table

    def inherit(self, watch: Watch) -> SolvedPositions | None:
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

    def read_or_warn(self, watch: Watch) -> SolvedPositions | None:
        """What is inherited is filed under this name, so that it is checked in full only once."""
        try:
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

    def _load(self, watch: Watch) -> SolvedPositions | None:
        if not os.path.isfile(self.path):
            return None
        header = self.header(store.read_header(self.path).entries)
        payload = store.read(self.path, header, watch, may_be_replaced=True)
        return None if payload is None else self.unpack(payload)

    def unpack(self, payload: NDArray[np.int8]) -> SolvedPositions:
        count = len(payload) // self.header(1).size
        parts = np.split(payload, count * np.cumsum([kind.itemsize for kind in self._types[:-1]]))
        hashes, *columns, rows = map(np.ndarray.view, parts, self._types)
        return self._kind(self._game, hashes, [rows, *columns])

    def write(self, table: SolvedPositions, watch: Watch) -> None:
        header = self.header(len(table))
        store.require_disk(self.folder, header.size, f"a solution of {len(table):,} positions")
        parts = table.hashes, *table.analysis[1:], words_of(table.analysis.rows).ravel()
        store.write(self.path, header, np.concatenate([p.view(np.int8) for p in parts]), watch)
