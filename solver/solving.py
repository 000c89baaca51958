"""``solve`` and ``Solver``: the way in to a proof.

Unless a stored solution knows the position, a ``Proof`` drives the search. It runs on this
machine's threads (``threads.py``), in turn with other methods (``portfolio.py``), or as jobs that
can be resumed or shared (``distributed/``). A game with chance goes to ``expecting.py``.
"""

import dataclasses
from functools import partial
from typing import Any

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import MovesLike, PositionLike, checked_game
from games.base.reading import read_position
from solver.binding.binding import Binding
from solver.binding.chance import has_chance, refuse_chance
from solver.certificates.trust import Names, require_certifiable
from solver.certificates.writing import certify
from solver.core.table import Table
from solver.core.values import sign
from solver.db.solutions import StoredAnswers
from solver.engine.claims import Confirmer
from solver.engine.expecting import Expecter
from solver.engine.portfolio import Portfolio
from solver.engine.profiling import solve_with_profile
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.results import Result
from solver.support.files import PathLike
from solver.support.watch import Watch, checked_threads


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
        self._game, threads = checked_game(game), checked_threads(threads)
        binding = Binding(game, allows_chance=True)
        team = Team(binding, Resources(binding, table, database, threads), threads)
        self._prover = Portfolio(game, team, may_analyse=database is None)
        self._confirmer = Confirmer(binding)
        self._expecter = Expecter(game) if has_chance(game) else None
        self._stored = StoredAnswers(game) if database is None else None

    def solve(
        self,
        position: PositionLike = None,
        *,
        moves: MovesLike = (),
        all_moves: bool = False,
        outcome_only: bool = False,
        seconds: float | None = None,
        certificate: PathLike | None = None,
        trust: Names = (),
        progress: bool = True,
    ) -> Result:
        """Prove the value of a position. The options are those of ``solver.solve``."""
        watch = Watch(seconds=seconds, progress=progress)
        root = read_position(self._game, position, moves=moves)
        if outcome_only:
            refuse_chance(self._game, "a solve of the outcome only")
        proof = Proof(root, self._prover, watch)
        prove = partial(self._confirmer.prove, proof, all_moves, outcome_only, self._prover.team)
        if certificate is not None:
            require_certifiable(self._game)
            if outcome_only and not self._game.is_win_loss:
                raise InputError("a certificate is of the whole value, not of the outcome only")
            return certify(root, prove, self._prover, certificate, trust, watch)
        if trust:
            raise InputError("trust says what a certificate may lean on, so it needs one")
        if self._stored and (known := self._stored.look_up(root, all_moves)):
            signs = {move: sign(value) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs, move_plies={}) if outcome_only else known
        if self._expecter:
            return self._expecter.solve(root, watch)
        return prove()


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

    In a game with chance the values are expected scores, and every move is always valued.

    ``certificate`` is a file for a proof that ``solver.verify`` can check. For a large game,
    ``trust`` names what that may lean on: ``key``, ``symmetry``, ``bounds`` or ``endgames``.

    ``checkpoint`` is a folder that lets the same call resume. ``cluster`` is a Dask ``Client``, a
    scheduler's address or ``"local"``. With either, the work is split into jobs of ``job_nodes``.

    >>> from solver import load
    >>> solve(load("tictactoe"), "XO.......").outcome
    'win'
    """
    is_plain = checkpoint is None and cluster is None and not profile
    if (certificate is not None or trust) and not is_plain:
        raise InputError("a certificate comes from a solve with no checkpoint, cluster or profile")
    for name, is_asked in {
        "a profile": profile,
        "a checkpoint": checkpoint,
        "a cluster": cluster,
    }.items():
        if is_asked:
            refuse_chance(checked_game(game), name)
    if profile:
        if any(option is not None for option in (checkpoint, cluster, job_nodes)):
            raise InputError("a profile is of one search, with no checkpoint, cluster or job_nodes")
        return solve_with_profile(
            read_position(game, position, moves=moves),
            Watch(seconds=seconds, progress=progress),
            table=table,
            database=database,
            threads=threads,
            all_moves=all_moves,
            outcome_only=outcome_only,
        )
    if checkpoint is None and cluster is None:
        if job_nodes is not None:
            raise InputError("job_nodes needs a checkpoint or a cluster")
        return Solver(game, table=table, database=database, threads=threads).solve(
            position,
            moves=moves,
            all_moves=all_moves,
            outcome_only=outcome_only,
            seconds=seconds,
            certificate=certificate,
            trust=trust,
            progress=progress,
        )

    from solver.engine.distributed.coordinator import solve_by_jobs
    from solver.engine.distributed.jobs import Equipment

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
