"""A solve's answers on disk, in SQLite. ``docs/guide/long-solves.md`` gives the format."""

import contextlib
import json
import os
import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
from xxhash import xxh3_128_hexdigest

from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position
from games.base.text import quoted
from solver.core.values import sign
from solver.db.identity import OWN_GAME, RULES_VERSION, hooks_of, rules_of
from solver.engine.distributed.jobs import Answer
from solver.engine.distributed.planner import key_of
from solver.support.files import PathLike

FORMAT = 2
_FILE, _LOCK = "checkpoint.sqlite", "checkpoint.lock"
_SCHEMA = (
    "CREATE TABLE records (id INTEGER PRIMARY KEY, record TEXT NOT NULL, checksum TEXT NOT NULL)"
)


@dataclass(frozen=True, kw_only=True)
class CheckpointSummary:
    """What a checkpoint holds so far, from every run."""

    game: str
    position: str
    lower: float
    upper: float
    jobs: int
    nodes: int
    seconds: float
    """The sum of the jobs' own times."""


class Journal:
    """Where answers are recorded. This one only counts nodes; a ``Checkpoint`` keeps them all."""

    def __init__(self) -> None:
        self.nodes = 0

    def recall(self, key: str) -> list[Answer]:
        return []

    def record(self, key: str, answer: Answer, lower: int, upper: int) -> None:
        """``lower`` and ``upper`` are the root's bounds with this answer."""
        self.nodes += answer.nodes


class Checkpoint(Journal):
    def __init__(self, folder: Path, connection: sqlite3.Connection, records: list[Any]) -> None:
        self._folder, self._connection, (self._header, *answers) = folder, connection, records
        self._answers: defaultdict[str, list[Answer]] = defaultdict(list)
        for each in answers:
            fields = (each[name] for name in ("lower", "upper", "nodes", "seconds", "children"))
            self._answers[each["key"]].append(Answer(*fields))
        self.nodes = sum(each["nodes"] for each in answers)

    def recall(self, key: str) -> list[Answer]:
        return self._answers.pop(key, [])

    def record(self, key: str, answer: Answer, lower: int, upper: int) -> None:
        super().record(key, answer, lower, upper)
        record = {"key": key, **answer._asdict(), "root": [lower, upper]}
        del record["line"]
        with _explained(self._folder):
            _append(self._connection, record, self._header)


@contextlib.contextmanager
def open_checkpoint(path: PathLike, root: Position) -> Iterator[Checkpoint]:
    """Start or resume the checkpoint of this position, which no other solve may be using."""
    folder, header = _folder(path), _header(root)
    with contextlib.ExitStack() as stack:
        with _explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(folder / _LOCK).acquire(blocking=False))
            if not (folder / _FILE).exists():
                _create(folder, header)
            connection = stack.enter_context(_connect(folder / _FILE))
            records = _records(folder, connection)
            _require_match(folder, records[0], header)
            connection.execute("PRAGMA journal_mode = WAL")
            if _is_unproved(records[0]):
                _warn_unproved(folder)
                _set_aside(connection, header)
                records = [header]
        yield Checkpoint(folder, connection, records)


def read_checkpoint(path: PathLike) -> CheckpointSummary:
    """How far a solve has come, whether or not it is still running."""
    if not os.path.isfile((folder := _folder(path)) / _FILE):  # Even if the name is too long.
        raise InputError(f"there is no checkpoint in {quoted(path)}")
    with _explained(folder), _connect(folder / _FILE) as connection:
        connection.execute("BEGIN")  # Both tables as they are at one moment.
        header, *answers = _records(folder, connection)
        unproved = _answers_set_aside(folder, connection)
    if _is_unproved(header):
        _warn_unproved(folder)
        answers, unproved = [], answers
    work = unproved + answers
    limit, scale = header["max_score"], header["score_scale"]
    bounds = answers[-1]["root"] if answers else (-limit, limit)
    lower, upper = (sign(b) if limit == 1 else b if scale == 1 else b / scale for b in bounds)
    return CheckpointSummary(
        game=header["rules"].partition(OWN_GAME)[0],
        position=header["position"],
        lower=lower,
        upper=upper,
        jobs=len(work),
        nodes=sum(each["nodes"] for each in work),
        seconds=sum(each["seconds"] for each in work),
    )


def _folder(path: PathLike) -> Path:
    if not isinstance(path, str | Path) or not str(path) or "\0" in str(path):
        raise InputError(f"a checkpoint is a folder, not {quoted(path)}")
    return Path(path).expanduser()


def _header(root: Position) -> dict[str, Any]:
    rules, hooks = rules_of(root.game), hooks_of(root.game)
    header = {
        "format": 1,
        "rules": rules,
        "rules_version": RULES_VERSION,
        "key": key_of(root),
        "position": str(root),
        "max_score": root.game.max_score,
        "score_scale": root.game.score_scale,
    }
    # A built-in game's name says all there is to say, so any version can resume its checkpoint.
    return header | {"format": FORMAT, "hooks": hooks} if hooks or OWN_GAME in rules else header


def _is_unproved(header: dict[str, Any]) -> bool:
    """Format 1 does not say which hooks a user's game had, so its answers may be false."""
    return header["format"] == 1 and OWN_GAME in header["rules"]


def _warn_unproved(folder: Path) -> None:
    notice = f"the answers that an earlier version left in {folder} must be proved again to count"
    warnings.warn(notice, RuntimeWarning, stacklevel=1)


def _set_aside(connection: sqlite3.Connection, header: dict[str, Any]) -> None:
    """Keep the records under another name and start new ones, all or nothing."""
    with connection:
        connection.execute("BEGIN")
        connection.execute("ALTER TABLE records RENAME TO unproved")
        connection.execute(_SCHEMA)
        _append(connection, header, None)


def _answers_set_aside(folder: Path, connection: sqlite3.Connection) -> list[Any]:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'unproved'").fetchone():
        return []
    return _records(folder, connection, "unproved")[1:]


def _require_match(folder: Path, found: dict[str, Any], wanted: dict[str, Any]) -> None:
    def differs(*names: str) -> bool:
        return any(found[name] != wanted[name] for name in names)

    (name, *_), (own_name, *_) = (each["rules"].partition(OWN_GAME) for each in (found, wanted))
    hooks, own_hooks = (each.get("hooks", {}) for each in (found, wanted))
    changed = sorted(hook for hook in hooks | own_hooks if hooks.get(hook) != own_hooks.get(hook))
    if differs("rules", "rules_version", "max_score", "score_scale"):
        subject = f"other rules for {name}" if name == own_name else f"{name}, not {own_name}"
    elif changed and not _is_unproved(found):
        subject = f"{name} with other hooks ({', '.join(changed)})"
    elif differs("key"):
        subject = f"the position {found['position']}, not {wanted['position']}"
        subject = subject if differs("position") else "this position with another history"
    else:
        return
    raise InputError(f"the checkpoint in {folder} is of {subject}; choose another folder")


def _create(folder: Path, header: dict[str, Any]) -> None:
    """Write it under another name first, so that no sound checkpoint ever lacks its header."""
    partial = folder / f"{_FILE}-partial"
    for leftover in [*folder.glob(f"{_FILE}-*")]:
        leftover.unlink()
    with _connect(partial) as connection:
        connection.execute(_SCHEMA)
        _append(connection, header, None)
    partial.replace(folder / _FILE)


def _connect(path: Path) -> "contextlib.closing[sqlite3.Connection]":
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
    return contextlib.closing(connection)


def _checksum(text: str, header: dict[str, Any] | None) -> str:
    """An answer's checksum covers the header too, so that no other solve can use it."""
    return xxh3_128_hexdigest(((json.dumps(header) if header else "") + text).encode())


def _append(connection: sqlite3.Connection, record: dict[str, Any], header: Any) -> None:
    text = json.dumps(record)
    connection.execute("INSERT INTO records VALUES (NULL, ?, ?)", (text, _checksum(text, header)))


def _records(folder: Path, connection: sqlite3.Connection, table: str = "records") -> list[Any]:
    records: list[Any] = []
    for text, checksum in connection.execute(f"SELECT record, checksum FROM {table} ORDER BY id"):
        if not isinstance(text, str) or checksum != _checksum(text, next(iter(records), None)):
            raise sqlite3.DatabaseError(f"record {len(records) + 1} fails its checksum")
        records.append(json.loads(text))
        if records[0]["format"] > FORMAT:
            raise InputError(f"the checkpoint in {folder} has a newer format; upgrade to resume it")
    if not records or connection.execute("PRAGMA quick_check").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("part of it is missing")
    if not _is_unproved(records[0]) and any(map(_is_crossed, records[1:])):
        raise RulesError(f"the checkpoint in {folder} holds bounds that cross; start afresh")
    return records


def _is_crossed(answer: dict[str, Any]) -> bool:
    children = (child[1:] for child in answer["children"])
    bounds = [(answer["lower"], answer["upper"]), answer["root"], *children]
    return any(lower > upper for lower, upper in bounds)


@contextlib.contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise LimitError(f"another solve is using the checkpoint in {folder}") from None
    except OSError as error:
        raise LimitError(f"cannot write a checkpoint in {folder}: {error.strerror}") from None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            raise LimitError(f"cannot write the checkpoint in {folder}: {error}") from None
        raise InputError(
            f"the checkpoint in {folder} is damaged ({quoted(error)}); restore it or start afresh"
        ) from None
