"""Finding, listing and removing stored databases of any kind."""

import itertools
import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from games.base.catalog import file_named
from games.base.contract import Game
from games.base.errors import InputError
from games.base.text import quoted
from solver.binding.frameworks.loading import load
from solver.db import store
from solver.db.endgames import ENDGAMES, StoredLayers
from solver.db.solution_files import StoredSolution
from solver.db.store import Header, Subject, Unusable
from solver.support.files import PathLike

Target = Game | PathLike


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A stored database, as its headers describe it."""

    path: Path
    """Its folder."""
    kind: str | None
    rules: str | None
    """A name for ``solver.load``. Like ``kind``, it is ``None`` if no header can be read."""
    seeds: int | None
    """The last layer before any gap."""
    entries: int
    bytes: int
    problems: tuple[str, ...]
    """A line for each fault that was found."""


def stored() -> tuple[Summary, ...]:
    """Every database in the cache. Only headers are read, so this is quick."""
    return tuple(Survey(path).summary() for path in store.in_cache())


def remove(target: Target) -> Summary:
    """Delete a database, or one file of it, and say what it held. No other file is touched.

    A game's solution goes together with any copy under another name, which would take its place.
    """
    first, *copies = map(_remove, locate(target))
    return replace(first, bytes=first.bytes + sum(copy.bytes for copy in copies))


def _remove(path: Path) -> Summary:
    folder, summary = path if path.is_dir() else path.parent, Survey(path).summary()
    with store.changing(folder, on_busy=None):
        # From the top down, so that whatever an interruption leaves is still a database.
        for file in reversed(store.own_files(path)):
            file.unlink(missing_ok=True)
    store.discard_if_empty(folder)
    return summary


def locate(target: Target) -> list[Path]:
    """The folder or file that a game, a game's name or a path stands for, then any older copy."""
    if isinstance(found := game_or_path(target), Path):
        return [found]
    if found.endgames and store.own_files(folder := StoredLayers(found.endgames).folder):
        return [folder]
    solutions = (new := StoredSolution(found)), *new.under_other_names()
    if folders := [each.folder for each in solutions if store.own_files(each.folder)]:
        return folders
    raise InputError(f"no database is stored for {found.name}; see `solver db list`")


def game_or_path(target: Target) -> Game | Path:
    """The game that is given or named, or else the path of a database."""
    if isinstance(target, Game):
        return target
    if not isinstance(target, str | os.PathLike):
        raise InputError(f"expected a game or a database's path, not {quoted(target)}")
    path = Path(os.path.expanduser(target)).absolute()
    if target and store.own_files(path):
        return path
    is_name = not os.path.exists(path) and not os.path.dirname(target)
    if isinstance(target, str) and (is_name or file_named(target)):
        return load(target)
    raise InputError(f"there is no database at {quoted(target)}; see `solver db list`")


class Survey:
    """The headers in a folder, or of one file, and what is wrong with them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[str] = []
        self.headers: dict[Path, Header] = {}
        """Of the files that have shown no fault so far."""
        for file in store.finished_files(path):
            try:
                self.headers[file] = store.read_header(file)
            except Unusable as fault:
                self.reject(file, fault)
        votes = Counter(header.subject for header in self.headers.values())
        self.subject: Subject | None = max(votes, key=votes.__getitem__, default=None)
        if self.subject and path.is_dir():
            self._check_file_names(self.subject)

    def reject(self, file: Path, fault: Unusable) -> None:
        self.headers.pop(file, None)
        self.problems.append(f"{file.name} {fault}")

    @property
    def first_gap(self) -> int:
        """The lowest level that has no sound file."""
        levels = {header.level for header in self.headers.values()}
        return next(level for level in itertools.count() if level not in levels)

    def summary(self) -> Summary:
        kind, rules, _ = self.subject or (None, None, None)
        return Summary(
            path=self.path,
            kind=kind,
            rules=rules,
            seeds=self.first_gap - 1 if kind == ENDGAMES and self.first_gap else None,
            entries=sum(header.entries for header in self.headers.values()),
            bytes=store.disk_use(self.path),
            problems=tuple(self.problems),
        )

    def _check_file_names(self, subject: Subject) -> None:
        for file, header in list(self.headers.items()):
            try:
                store.require_match(header, header._replace(subject=subject))
                if file != store.layer_path(self.path, header.level):
                    raise Unusable(f"is out of place: it holds level {header.level}")
            except Unusable as fault:
                self.reject(file, fault)
        gap = store.layer_path(self.path, self.first_gap)
        if len(self.headers) > self.first_gap and not gap.exists():
            self.problems.append(f"{gap.name} is missing")
        if self.path.parent == store.root() and self.path != store.folder_of(subject):
            self.problems.append(f"the folder's name is not that of its rules, {subject.rules}")
