"""``solve`` and ``Solver``: from a user's options to a result, by the method that serves."""

import dataclasses
from typing import Any

from games.base.contract import Game
from games.base.position import MovesLike, Position, PositionLike
from games.base.reading import read_position
from solver.advice.remedies import OUTCOME, advice
from solver.certificates.trust import Names, refuse_trust
from solver.certificates.writing import certify
from solver.core.table import Table
from solver.engine.methods.base import Request, Settings
from solver.engine.methods.chooser import Chooser
from solver.results import Interrupted, Result
from solver.support.files import PathLike
from solver.support.watch import Watch


class Solver:
    """Solves positions of one game, and keeps its table and database from one to the next.

    ``table`` is a ``Table`` or a size, and ``database`` a number of seeds (0 for none). Left
    out, each grows with the job. ``threads`` is all cores by default. With any ``database``, even
    0, the search alone answers: never a stored solution or retrograde analysis.
    """

    def __init__(
        self,
        game: Game,
        *,
        table: Table | int | str | None = None,
        database: int | None = None,
        threads: int | None = None,
    ) -> None:
        self._chooser = Chooser(game, Settings(table, database, threads))

    def solve(
        self,
        position: PositionLike = None,
        *,
        moves: MovesLike = (),
        all_moves: bool = False,
        outcome_only: bool = False,
        nimber: bool = False,
        seconds: float | None = None,
        certificate: PathLike | None = None,
        trust: Names = (),
        progress: bool = True,
    ) -> Result:
        """Prove the value of a position. The options are those of ``solver.solve``."""
        return solve_with(
            self._chooser,
            position,
            moves=moves,
            all_moves=all_moves,
            outcome_only=outcome_only,
            nimber=nimber,
            seconds=seconds,
            certificate=certificate,
            trust=trust,
            progress=progress,
        )


def solve(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    all_moves: bool = False,
    outcome_only: bool = False,
    nimber: bool = False,
    seconds: float | None = None,
    table: Table | int | str | None = None,
    database: int | None = None,
    threads: int | None = None,
    checkpoint: PathLike | None = None,
    cluster: Any = None,
    job_nodes: int | None = None,
    profile: bool = False,
    certificate: PathLike | None = None,
    trust: Names = (),
    progress: bool = True,
) -> Result:
    """Prove the value of a position (the start by default), after any ``moves``.

    ``all_moves`` values every move too. ``outcome_only`` stops at who wins, which is quicker.
    After ``seconds`` the result holds the bounds proven so far, and so does the ``Interrupted``
    that Ctrl-C raises. ``progress`` shows a bar in a terminal or a notebook. ``Solver``
    describes ``table``, ``database`` and ``threads``. ``profile`` reports where the effort went.

    ``nimber`` finds an impartial game's Sprague-Grundy value, and that of each move.
    In a game with chance the values are expected scores, and every move is always valued.

    ``certificate`` is a file for a proof that ``solver.verify`` can check. For a large game,
    ``trust`` names what that may lean on: ``key``, ``symmetry``, ``bounds`` or ``endgames``.

    ``checkpoint`` is a folder that lets the same call resume. ``cluster`` is a Dask ``Client``, a
    scheduler's address or ``"local"``. With either, the work is split into jobs of ``job_nodes``.

    >>> from solver import load
    >>> solve(load("tictactoe"), "XO.......").outcome
    'win'
    """
    settings = Settings(
        table=table,
        database=database,
        threads=threads,
        checkpoint=checkpoint,
        cluster=cluster,
        job_nodes=job_nodes,
        profile=profile,
    )
    return solve_with(
        Chooser(game, settings),
        position,
        moves=moves,
        all_moves=all_moves,
        outcome_only=outcome_only,
        nimber=nimber,
        seconds=seconds,
        certificate=certificate,
        trust=trust,
        progress=progress,
    )


def solve_with(
    chooser: Chooser,
    position: PositionLike,
    *,
    moves: MovesLike = (),
    all_moves: bool,
    outcome_only: bool,
    nimber: bool,
    seconds: float | None,
    certificate: PathLike | None,
    trust: Names,
    progress: bool = True,
) -> Result:
    watch = Watch(seconds=seconds, progress=progress)
    root = read_position(chooser.game, position, moves=moves)
    request = Request(
        bool(all_moves), bool(outcome_only), certificate is not None, nimber=bool(nimber)
    )
    if certificate is not None:
        return certify(root, chooser, request, certificate, trust, watch)
    refuse_trust(trust)
    return _advised(chooser, root, request, watch)


def _advised(chooser: Chooser, root: Position, request: Request, watch: Watch) -> Result:
    """Solve, and say what might help if that takes long or is stopped short."""

    def with_remedies(result: Result) -> Result:
        if result.exact or not watch.stopped or (request.outcome_only and result.outcome):
            return result
        usable = chooser.remedies(request) - ({OUTCOME} if result.outcome else set())
        return dataclasses.replace(result, _remedies=usable)

    watch.advice = lambda: advice(root, chooser.remedies(request))
    try:
        result = chooser.solve(root, request, watch)
    except Interrupted as interruption:
        raise Interrupted(with_remedies(interruption.result)) from None
    assert result is not None
    return with_remedies(result)
