"""What every method of solving is given, and what it must provide."""

from typing import Any, ClassVar, NamedTuple

from games.base.contract import Game, State
from games.base.position import Position
from solver.binding import chance
from solver.core.table import Table
from solver.graph.findings import Findings
from solver.results import Result
from solver.support.files import PathLike
from solver.support.watch import Watch

# What a game may have, and what a caller may want. Each reads as it does in a refusal.
TRAITS = CHANCE, SIMULTANEOUS, DRAWS_BY_REPETITION, PARTS = (
    "chance",
    chance.SIMULTANEOUS,
    "draws by repetition",
    "parts",
)
WANTS = NIMBER, OUTCOME, CERTIFICATE, PROFILE, CHECKPOINT, CLUSTER, DATABASE = (
    "a nimber",
    "a solve of the outcome only",
    "a certificate",
    "a profile",
    "a checkpoint",
    "a cluster",
    "a chosen database",
)


class Settings(NamedTuple):
    """What holds for every position that a solver is given, as ``solver.solve`` describes it."""

    table: Table | int | str | None = None
    database: int | None = None
    threads: int | None = None
    checkpoint: PathLike | None = None
    cluster: Any = None
    job_nodes: int | None = None
    profile: bool = False


class Request(NamedTuple):
    """What is asked about one position."""

    all_moves: bool = False
    outcome_only: bool = False
    is_certified: bool = False
    is_hurried: bool = False
    """The caller has an estimate to fall back on, so a method may pass where it would be slow."""
    is_brief: bool = False
    """Of the best line only the first move is wanted, so a method may leave out the rest."""
    nimber: bool = False


class Batch(NamedTuple):
    """Many valid states."""

    states: State
    histories: dict[int, tuple[State, ...]]
    """By row, for those positions that have one."""


class Method:
    """One way to prove values. It may keep what it learns from one call to the next."""

    needs: ClassVar[frozenset[str]] = frozenset()
    """The traits and wants without which it does not apply."""
    allows: ClassVar[frozenset[str]] = frozenset()
    """The others that it can serve. It is never asked about one that it does not name."""
    is_shortcut: ClassVar[bool] = False
    """Whether it knows only some positions, so that another method must stand behind it."""

    def __init__(self, game: Game, settings: Settings) -> None:
        self.game, self.settings = game, settings

    @classmethod
    def serves(cls, case: frozenset[str]) -> bool:
        """``case`` has the game's traits and the caller's wants."""
        return cls.needs <= case <= cls.needs | cls.allows | {PARTS}  # Any may ignore a claim.

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        """The value and a best move, and if asked every move's value. ``None`` passes it on.

        Work runs by ``watch.run``, and ends when the watch stops, with the bounds proven so far.
        Ctrl-C raises ``Interrupted``, which holds those.
        """
        raise NotImplementedError

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings | None:
        """``None`` passes the batch on. If every method does, it is solved one by one."""
        return None
