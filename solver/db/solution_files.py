"""A game's stored solution: a folder with a file for each part, numbered as they were added."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from games.base.contract import Game
from games.base.errors import LimitError, RulesError
from games.base.position import Position
from solver.binding.chance import has_chance, note_chance
from solver.db import bundles, old_identity, store
from solver.db.bundles import Bundle, Paged
from solver.db.identity import MAX_NAME, OWN_GAME, RULES_VERSION, Nameless, rules_of, twins_of
from solver.db.replay import Contradicted, replay_line, replay_sample
from solver.db.store import Header, Subject, TooNew, Unreadable, Unusable
from solver.graph.equilibrium_table import EquilibriumTable
from solver.graph.expectation_table import ExpectationTable
from solver.graph.key_tables import KeyTable
from solver.graph.packing import Packing
from solver.graph.solution_table import SolutionTable
from solver.graph.solved import Part, SolvedPositions
from solver.graph.state_space import StateSpace, row_type
from solver.jit.records import Words
from solver.support.watch import ANALYSING, Watch

Answer = TypeVar("Answer")

SOLUTION, EXPECTATIONS = SolutionTable.KIND, ExpectationTable.KIND
# In format 1, the columns between the hashes and the states.
_COLUMNS = {SOLUTION: ("<i4", "<i4"), EXPECTATIONS: ("<f8", "<f8", "<i8")}


def table_for(game: Game) -> type[SolvedPositions]:
    if game.is_simultaneous:
        return EquilibriumTable
    return ExpectationTable if has_chance(game) else SolutionTable


def confirm(table: SolvedPositions, space: StateSpace, most: int | None = None) -> int:
    """Check up to so many entries against the rules, and count them. A stop proves nothing."""
    replay_sample(table)  # Other rules might lead from these positions to countless more.
    if (checked := table.confirm(space, most)) is None:
        raise Contradicted
    return checked


class StoredSolution:
    """The folder for one set of rules, whether it exists yet or not. ``rules`` names another."""

    def __init__(self, game: Game, rules: str | None = None) -> None:
        self._game, self._rules = game, rules
        if rules is None and table_for(game) is SolutionTable and self._has_expectations():
            note_chance(game)  # It comes too late in the game for a brief look to find it.
        self.kind = table_for(game)

    def _has_expectations(self) -> bool:
        with contextlib.suppress(Nameless):
            for name in self._names() if self._may_exist(EXPECTATIONS) else ():
                if store.own_files(store.folder_of(Subject(EXPECTATIONS, name, RULES_VERSION))):
                    return True
        return False

    def _may_exist(self, kind: str) -> bool:
        """A quick look, which spares most solves the work of a digest."""
        start = store.folder_of(Subject(kind, self._game.name[:MAX_NAME], 0)).name
        return any(path.name.startswith(start.removesuffix("v0")) for path in store.in_cache())

    def _names(self) -> list[str]:
        """Its own; that of the same rules with no symmetry; and theirs before version 0.3."""
        bare = rules_of(self._game)
        old = [old_identity.rules_of(self._game)] if OWN_GAME in bare else []
        return [*dict.fromkeys([bare + twins_of(self._game), bare, *old])]

    @cached_property
    def subject(self) -> Subject:
        rules = self._rules or rules_of(self._game) + twins_of(self._game)
        return Subject(self.kind.KIND, rules, RULES_VERSION)

    @cached_property
    def folder(self) -> Path:
        return store.folder_of(self.subject)

    def at(self, folder: Path) -> "StoredSolution":
        """The same, for a copy that lies outside the cache."""
        other = StoredSolution(self._game, self.subject.rules)
        other.folder = folder
        return other

    @property
    def is_users(self) -> bool:
        return OWN_GAME in self.subject.rules

    def under_other_names(self) -> list["StoredSolution"]:
        """What was stored for a user's game before it had its symmetry, or by an older version."""
        names = [name for name in self._names()[1:] if OWN_GAME in name] if self.is_users else []
        others = (StoredSolution(self._game, name) for name in names)
        return [each for each in others if store.own_files(each.folder)]

    # Reading.

    def parts(self, watch: Watch, *, is_lazy: bool = False) -> Iterator[Part]:
        """In order, as far as a stop or a fault. Each needs only those before it."""
        for level in range(len(store.finished_files(self.folder))):
            if (part := self.part(level, watch, is_lazy=is_lazy)) is None:
                return
            yield part

    def part(self, level: int, watch: Watch, *, is_lazy: bool) -> Part | None:
        path = store.layer_path(self.folder, level)
        try:
            return self._read_part(path, level, watch, is_lazy)
        except Unusable as fault:
            fault.path = path
            raise

    def _read_part(self, path: Path, level: int, watch: Watch, is_lazy: bool) -> Part | None:
        if not (header := store.read_header(path)).is_bundle:
            return self._read_format_1(path, level, header.entries, watch)
        if not (bundle := bundles.read(path, self.subject, level, watch, is_lazy=is_lazy)):
            return None
        try:
            return _part_in(bundle, self._game, self.kind.VALUE)
        except (ValueError, KeyError, TypeError, OverflowError):
            raise Contradicted from None

    def _read_format_1(self, path: Path, level: int, count: int, watch: Watch) -> Part | None:
        kinds = [*map(np.dtype, ("<u8", *_COLUMNS[self.kind.KIND])), row_type(self._game)]
        ends = count * np.cumsum([kind.itemsize for kind in kinds])
        header = Header(self.subject, level, count, int(ends[-1]))
        if (payload := store.read(path, header, watch, may_be_replaced=True)) is None:
            return None
        _, *columns, rows = map(np.ndarray.view, np.split(payload, ends[:-1]), kinds)
        return self.kind.part_of_columns(StateSpace(self._game, watch), rows, columns)

    def read(self, watch: Watch, *, is_lazy: bool = False) -> SolvedPositions | None:
        """The table, if there is one. A user's game must bear a sample of it out."""
        parts = [*self.parts(watch, is_lazy=is_lazy)]
        if not parts or watch.stopped:
            return None
        table = self.kind(self._game, parts)
        if self.is_users:
            replay_sample(table)
        return table

    def sound_parts(self, root: Position, watch: Watch) -> list[Part]:
        """For a build: those that need not be replaced. It warns of the others."""
        parts = list[Part]()
        try:
            for level, part in enumerate(self.parts(watch)):
                # Having been checked whole, a file is mapped afresh, so as to take no memory.
                is_mapped = isinstance(part.table, _MappedTable)
                parts.append((is_mapped and self.part(level, watch, is_lazy=True)) or part)
        except (TooNew, Unreadable):
            raise
        except Unusable as fault:
            self._warn_of_replacing(f"{fault.path} and any later files, since it {fault}")
        try:
            if parts and self.is_users:
                replay_sample(table := self.kind(self._game, parts))
                replay_line(table, root)
        except Contradicted:
            self._warn_of_replacing(f"{self.folder}, which is wrong for these rules")
            return []
        return parts

    def _warn_of_replacing(self, what: str) -> None:
        warnings.warn(f"replacing {what}", RuntimeWarning, stacklevel=1)

    def inherit(self, watch: Watch) -> SolvedPositions | None:
        """The table under another name, if this folder is empty and every entry of that is right.

        The oldest name missed some edits, and the machine code of its day could differ from Python.
        """
        for other in [] if store.finished_files(self.folder) else self.under_other_names():
            try:
                if table := other.read(watch):
                    with watch.doing(ANALYSING):
                        confirm(table, StateSpace(self._game, watch))
                    return None if watch.stopped else table
            except Unusable as fault:
                other.warn(fault)
            except (LimitError, RulesError) as error:
                other.warn(Unusable(f"cannot be checked: {error}"))
        return None

    def ask(
        self,
        roots: Iterable[Position],
        question: Callable[[SolvedPositions], Answer],
        is_brief: bool = False,
    ) -> Answer | None:
        """``None`` if nothing is stored, if it is damaged, or if a user's rules deny the best line
        from one of the roots. A fault is told once, and the table is then left alone.
        """
        try:
            if table := self._table:
                for root in roots if self.is_users else ():
                    replay_line(table, root, is_brief)
                return question(table)
        except Unusable as fault:
            self.warn(fault)
            self._table = None
        return None

    @cached_property
    def _table(self) -> SolvedPositions | None:
        with contextlib.suppress(Nameless):
            if self._may_exist(self.kind.KIND):
                return (watch := Watch()).run(partial(self._open, watch))
        return None

    def _open(self, watch: Watch) -> SolvedPositions | None:
        """What is inherited is filed under this name, so that it is checked in full only once."""
        if not (table := self.inherit(watch)):
            return self.read(watch, is_lazy=True)
        with contextlib.suppress(LimitError), store.changing(self.folder, on_busy=None):
            for level, part in enumerate(table.parts) if not self.has_parts else ():
                self.write(level, part, watch)
        return table

    @property
    def has_parts(self) -> bool:
        return os.path.isfile(store.layer_path(self.folder, 0))

    def warn(self, fault: Unusable) -> None:
        notice = f"skipped {fault.path or self.folder}, which {fault}"
        warnings.warn(notice, RuntimeWarning, stacklevel=1)

    # Writing. The caller has the folder's lock.

    def keep_only(self, parts: int) -> None:
        kept = {store.layer_path(self.folder, level) for level in range(parts)}
        for file in reversed(store.finished_files(self.folder)):
            if file not in kept:
                file.unlink()

    def write(self, level: int, part: Part, watch: Watch) -> None:
        """Any later parts go, since they rested on the one that this replaces."""
        path, buckets = store.layer_path(self.folder, level), part.table.buckets
        self.keep_only(level + 1)
        description = {
            "packing": dataclasses.asdict(part.packing),
            "palette": part.palette.tolist(),
            **{name: getattr(part, name) for name in ("trusted", "tally", "layer")},
        }
        header, arrays = Header(self.subject, level, len(part.table), 0), buckets[:2]
        bundles.write(path, header, description, [[each] for each in arrays], watch)


def packing_in(description: dict[str, Any], game: Game) -> Packing:
    """Compiled code believes it, so it raises a ``ValueError`` unless it suits the game's state."""
    fields, cells = description["packing"], [*range(game.initial.size)]
    twins, symmetries = (*map(tuple, fields["twins"]),), (*fields["symmetries"],)
    packing = Packing(symmetries, twins, (*fields["lows"],), (*fields["masks"],))
    if not (
        all(getattr(game, name, None) for name in symmetries)
        and len(packing.lows) == len(packing.masks) == len(cells)
        and all(sorted(twin) == cells for twin in twins)
        and all(0 <= mask < 1 << 8 * game.initial.itemsize for mask in packing.masks)
        and len(packing.fields)
    ):
        raise ValueError
    return packing


def _part_in(bundle: Bundle, game: Game, kind: np.dtype[Any]) -> Part:
    description, (directory, records) = bundle
    packing, palette = packing_in(description, game), np.array(description["palette"], np.int64)
    kind = np.min_scalar_type(len(palette) - 1) if len(palette) else kind
    return Part(
        packing=packing,
        table=_MappedTable(packing.widths, directory, records, kind),
        palette=palette,
        **{name: (*description[name],) for name in ("trusted", "tally", "layer")},
    )


class _MappedTable(KeyTable):
    def __init__(
        self, widths: list[int], directory: Paged, records: Paged, kind: np.dtype[Any]
    ) -> None:
        super().__init__(widths, directory.data.view(np.uint32), records.data, kind)
        self._directory, self._records = directory, records

    def check(self, buckets: Words | None = None) -> None:
        directory, size = self.buckets.directory, self.buckets.records.shape[1]
        if buckets is None:
            self._directory.check()
            self._records.check()
        else:
            self._directory.check(4 * buckets, 4 * buckets + 8)
            self._records.check(*(size * directory[buckets + n].astype(np.int64) for n in (0, 1)))
