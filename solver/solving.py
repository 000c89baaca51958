"""``solver.solve``: one call, whether it runs here at once or as jobs that can be resumed."""

from typing import Any

from games.errors import InputError
from games.game import Game
from games.position import MovesLike, PositionLike, read_position
from solver.engine.results import Result
from solver.engine.solving import Solver
from solver.files import PathLike
from solver.table import Table
from solver.watch import Watch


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
