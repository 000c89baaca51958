"""``solve`` and ``Solver``: a stored answer, a proof here, or jobs that can be resumed."""

import dataclasses
from typing import Any

from games.errors import InputError
from games.game import Game
from games.position import MovesLike, PositionLike, read_position
from solver.engine.prover import Prover
from solver.engine.results import Result
from solver.files import PathLike
from solver.solutions.stored import StoredAnswers
from solver.table import Table
from solver.watch import Watch


class Solver:
    """Solves positions of one game, and keeps its table and database from one to the next.

    ``table`` is a ``Table`` or a size, and ``database`` a number of seeds (0 for none). Left
    out, each grows with the job. ``threads`` is all cores by default.
    """

    def __init__(
        self,
        game: Game,
        *,
        table: Table | int | str | None = None,
        database: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._game = game
        self._prover = Prover(game, table=table, database=database, threads=threads)
        self._stored = StoredAnswers(game) if database is None else None

    def solve(
        self,
        position: PositionLike = None,
        *,
        moves: MovesLike = (),
        all_moves: bool = False,
        outcome_only: bool = False,
        seconds: float | None = None,
        progress: bool = True,
    ) -> Result:
        """Prove the value of a position. The options are those of ``solver.solve``."""
        watch = Watch(seconds=seconds, progress=progress)
        root = read_position(self._game, position, moves=moves)
        if self._stored and (known := self._stored.look_up(root, all_moves)):
            signs = {move: (value > 0) - (value < 0) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs) if outcome_only else known
        return self._prover.prove(root, watch, all_moves=all_moves, outcome_only=outcome_only)


def solve(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    all_moves: bool = False,
    outcome_only: bool = False,
    seconds: float | None = None,
    table: Table | int | str | None = None,
    database: int | None = None,
    threads: int | None = None,
    checkpoint: PathLike | None = None,
    cluster: Any = None,
    job_nodes: int | None = None,
    progress: bool = True,
) -> Result:
    """Prove the value of a position (the start by default), after any ``moves``.

    ``all_moves`` values every move too. ``outcome_only`` stops at who wins, which is quicker.
    After ``seconds`` the result holds the bounds proven so far, and so does the ``Interrupted``
    that Ctrl-C raises. ``progress`` shows a bar if standard error is a terminal. ``Solver``
    describes ``table``, ``database`` and ``threads``.

    ``checkpoint`` is a folder that lets the same call resume. ``cluster`` is a Dask ``Client``, a
    scheduler's address or ``"local"``. With either, the work is split into jobs of ``job_nodes``.

    >>> from solver import load
    >>> solve(load("tictactoe"), "XO.......").outcome
    'win'
    """
    if checkpoint is None and cluster is None:
        if job_nodes is not None:
            raise InputError("job_nodes needs a checkpoint or a cluster")
        return Solver(game, table=table, database=database, threads=threads).solve(
            position,
            moves=moves,
            all_moves=all_moves,
            outcome_only=outcome_only,
            seconds=seconds,
            progress=progress,
        )

    from solver.jobs.long_solves import solve_by_jobs
    from solver.jobs.messages import Equipment

    return solve_by_jobs(
        read_position(game, position, moves=moves),
        Equipment(table, database, threads),
        Watch(seconds=seconds, progress=progress),
        checkpoint=checkpoint,
        cluster=cluster,
        job_nodes=job_nodes,
        all_moves=all_moves,
        outcome_only=outcome_only,
    )
