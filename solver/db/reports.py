"""What the verbs of ``solver.db`` return."""

from dataclasses import dataclass
from pathlib import Path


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


@dataclass(frozen=True, kw_only=True)
class Build:
    """What was asked for, whether it is new or was already there."""

    path: Path
    seeds: int | None
    entries: int
    bytes: int
    new_entries: int
    seconds: float
    """Checking, building and writing, but neither compiling nor waiting for another build."""
    first_wins: int | None = None
    """Of a solution: how many of its positions the first player wins."""
    second_wins: int | None = None
    draws: int | None = None
    longest_plies: int | None = None


@dataclass(frozen=True, kw_only=True)
class Verification(Summary):
    """A database after its checksums and its entries have been checked too."""

    passed: bool
    rederived: int
    """How many entries were worked out again from their children."""
    seconds: float
