"""A solve's answers on disk, in SQLite. ``docs/internals/formats.md`` gives the format."""

import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
import uuid
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
from xxhash import xxh3_128_hexdigest

from games.base.atomic import replacing
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position
from games.base.text import quoted
from solver.core.values import sign
from solver.db import old_identity
from solver.db.identity import OWN_GAME, RULES_VERSION, hooks_of, rules_of
from solver.engine.distributed.jobs import Answer
from solver.engine.distributed.planner import key_of
from solver.engine.distributed.replay import contradicted, sample_of
from solver.support.files import PathLike

FORMAT = 3
_FILE, _LOCK = "checkpoint.sqlite", "checkpoint.lock"
_LOGS = ("-journal", "-wal")  # What SQLite may keep beside a file, until it is next opened.
_PATIENCE = 60  # Seconds for which a solve and a reader wait for each other.
_UNWRITABLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")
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

    def replay(self, root: Position, header: dict[str, Any]) -> None:
        """Refuse it if the rules as they are now deny a sample of what it holds."""
        name = root.game.name
        if self._header["sample"] != header["sample"]:
            raise _refusal(self._folder, f"other rules for {name}: they play otherwise")
        if position := contradicted(root, self._answers):
            answer = f"its answer for {quoted(str(position))}"
            if header["hooks"]:
                cause = f"what {' or '.join(header['hooks'])} says is false, or a rule has changed"
                raise RulesError(f"{name}: {cause}: the checkpoint is wrong in {answer}")
            raise _refusal(self._folder, f"other rules for {name}: they deny {answer}")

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
            found, is_unproved = records[0], _is_unproved(records[0])
            _require_match(
                folder, found, header | _old_names(root, found) if is_unproved else header
            )
            # Earlier versions kept a write-ahead log, which cannot be read from another host.
            connection.execute("PRAGMA journal_mode = DELETE")
            if is_unproved:
                _warn_unproved(folder)
                _set_aside(connection, header)
                records = [header]
        checkpoint = Checkpoint(folder, connection, records)
        if records[0]["format"] == FORMAT:  # A built-in game's in format 1 has no sample.
            checkpoint.replay(root, header)
        yield checkpoint


def read_checkpoint(path: PathLike) -> CheckpointSummary:
    """How far a solve has come, whether or not it is still running."""
    if not os.path.isfile((folder := _folder(path)) / _FILE):  # Even if the name is too long.
        raise InputError(f"there is no checkpoint in {quoted(path)}")
    with _explained(folder, "read"), _snapshot(folder) as connection:
        header, *answers = _records(folder, connection)
        tables = _tables_set_aside(connection)
        unproved = [each for table in tables for each in _records(folder, connection, table)[1:]]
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
    return {
        "format": FORMAT,
        "rules": rules_of(root.game),
        "rules_version": RULES_VERSION,
        "key": key_of(root),
        "position": str(root),
        "max_score": root.game.max_score,
        "score_scale": root.game.score_scale,
        "hooks": hooks_of(root.game),
        "sample": sample_of(root),
    }


def _old_names(root: Position, found: dict[str, Any]) -> dict[str, Any]:
    """What the version that wrote a header would call this game. Format 1 has no hooks."""
    hooks = old_identity.hooks_of(root.game) if "hooks" in found else {}
    return {"rules": old_identity.rules_of(root.game), "hooks": hooks}


def _is_unproved(header: dict[str, Any]) -> bool:
    """Whether an earlier version ran a user's code, so that any answer may be false.

    Its names missed some edits, and its machine code could differ from the rules. A sample would
    not show one false bound among many, and only a search can check one.
    """
    return header["format"] < FORMAT and (OWN_GAME in header["rules"] or "hooks" in header)


def _warn_unproved(folder: Path) -> None:
    notice = f"the answers that an earlier version left in {folder} must be proved again to count"
    warnings.warn(notice, RuntimeWarning, stacklevel=1)


def _set_aside(connection: sqlite3.Connection, header: dict[str, Any]) -> None:
    """Keep the records under another name and start new ones, all or nothing."""
    with connection:
        connection.execute("BEGIN")
        table = "unproved_again" if _tables_set_aside(connection) else "unproved"
        connection.execute(f"ALTER TABLE records RENAME TO {table}")
        connection.execute(_SCHEMA)
        _append(connection, header, None)


def _tables_set_aside(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE name IN ('unproved', 'unproved_again')"
    return [name for (name,) in connection.execute(query)]


def _require_match(folder: Path, found: dict[str, Any], wanted: dict[str, Any]) -> None:
    def differs(*names: str) -> bool:
        return any(found[name] != wanted[name] for name in names)

    (name, *_), (own_name, *_) = (each["rules"].partition(OWN_GAME) for each in (found, wanted))
    hooks, own_hooks = (each.get("hooks", {}) for each in (found, wanted))
    changed = sorted(hook for hook in hooks | own_hooks if hooks.get(hook) != own_hooks.get(hook))
    if differs("rules", "rules_version", "max_score", "score_scale"):
        subject = f"other rules for {name}" if name == own_name else f"{name}, not {own_name}"
    elif changed:
        subject = f"{name} with other hooks ({', '.join(changed)})"
    elif differs("key"):
        subject = f"the position {found['position']}, not {wanted['position']}"
        subject = subject if differs("position") else "this position with another history"
    else:
        return
    raise _refusal(folder, subject)


def _refusal(folder: Path, subject: str) -> InputError:
    return InputError(f"the checkpoint in {folder} is of {subject}; choose another folder")


def _create(folder: Path, header: dict[str, Any]) -> None:
    """Write it under another name first, so that no sound checkpoint ever lacks its header."""
    partial = folder / f"{_FILE}-partial"
    for suffix in ("", *_LOGS):
        Path(f"{partial}{suffix}").unlink(missing_ok=True)
    # The log of a file that was moved away would ruin this one, but may hold that one's answers.
    for log in _logs(folder):
        log.rename(f"{log}-{uuid.uuid4().hex[:8]}")
    with replacing(folder / _FILE, partial), _connect(partial) as connection:
        connection.execute(_SCHEMA)
        _append(connection, header, None)


def _logs(folder: Path) -> list[Path]:
    return [log for suffix in _LOGS if (log := folder / f"{_FILE}{suffix}").exists()]


def _connect(path: Path) -> "contextlib.closing[sqlite3.Connection]":
    connection = sqlite3.connect(
        path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
    )
    try:
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
    except sqlite3.Error:
        connection.close()
        raise
    return contextlib.closing(connection)


@contextlib.contextmanager
def _snapshot(folder: Path) -> Iterator[sqlite3.Connection]:
    """The checkpoint at one moment, in memory, so that a running solve is hardly kept waiting."""
    with contextlib.closing(sqlite3.connect(":memory:")) as memory:
        try:
            _copy(folder / _FILE, memory)
        except sqlite3.Error as error:
            if not _is_unwritable(error):
                raise
            with tempfile.TemporaryDirectory() as spare:  # SQLite must write to take in a log.
                for file in (folder / _FILE, *_logs(folder)):
                    shutil.copyfile(file, Path(spare, file.name))
                _copy(Path(spare, _FILE), memory)
        yield memory


def _copy(path: Path, target: sqlite3.Connection) -> None:
    with _connect(path) as source:
        source.execute("BEGIN")
        source.execute("SELECT 1 FROM sqlite_master").fetchall()  # Or a backup waits for ever.
        source.backup(target)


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


def _is_unwritable(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(_UNWRITABLE)


@contextlib.contextmanager
def _explained(folder: Path, verb: str = "write") -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise LimitError(f"another solve is using the checkpoint in {folder}") from None
    except OSError as error:
        raise LimitError(f"cannot {verb} a checkpoint in {folder}: {error.strerror}") from None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if _is_unwritable(error) or getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise LimitError(f"cannot {verb} the checkpoint in {folder}: {error}") from None
        raise InputError(
            f"the checkpoint in {folder} is damaged ({quoted(error)}); restore it or start afresh"
        ) from None
