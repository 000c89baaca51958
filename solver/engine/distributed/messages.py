"""What the planner asks of a worker, and what comes back. Values are for the job's own mover."""

from collections.abc import Hashable, Sequence
from concurrent.futures import Future
from typing import NamedTuple, Protocol

from games.base.contract import State
from solver.core.table import Table


class Equipment(NamedTuple):
    """What each worker is to search with, as the user gave it."""

    table: Table | int | str | None
    database: int | None
    threads: int | None


class Job(NamedTuple):
    """Close a position's bounds as far as they lie between ``alpha`` and ``beta``."""

    state: State
    history: tuple[State, ...]
    alpha: int
    beta: int
    max_nodes: int
    line_length: int = 0
    """If not 0, find instead a line of up to this many moves that keeps the value ``beta``."""


class Answer(NamedTuple):
    lower: int
    upper: int
    nodes: int
    seconds: float
    children: Sequence[Sequence[int]] = ()
    """If the job ran too long: each move, the most promising first, and its child's own bounds."""
    line: Sequence[int] = ()


class Runner(Protocol):
    """Somewhere to run jobs. Each of its places takes one at a time, and keeps its own table."""

    def compile(self) -> object: ...

    def places(self) -> list[Hashable]: ...

    def start(self, job: Job, place: Hashable) -> Future[Answer]: ...

    def cancel(self, running: Future[Answer]) -> None:
        """Ask a job to end early. It still answers, with what it has."""
