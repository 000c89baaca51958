"""``solve`` and ``Solver``: the way in to a proof.

Unless a stored solution knows the position, a ``Proof`` drives the search. It runs on this
machine's threads (``threads.py``), in turn with other methods (``portfolio.py``), or as jobs that
can be resumed or shared (``distributed/``).
"""

import dataclasses
from typing import Any

from games.base.contract import Game
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike, read_position
from solver.core.binding import Binding
from solver.core.results import Interrupted, Result, signed
from solver.core.table import Table
from solver.core.values import sign
from solver.db.certificates.trust import Names, checked_trust, require_certifiable
from solver.db.solutions import StoredAnswers
from solver.engine import certifying
from solver.engine.portfolio import Portfolio
from solver.engine.profiling import solve_with_profile
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.support.files import PathLike, check_writable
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
        self._game, binding, threads = game, Binding(game), checked_threads(threads)
        team = Team(binding, Resources(binding, table, database, threads), threads)
        self._binding, self._team = binding, team
        self._prover = Portfolio(game, team, may_analyse=database is None)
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
        if certificate is not None:
            require_certifiable(self._game)
            if outcome_only and not self._game.is_win_loss:
                raise InputError("a certificate is of the whole value, not of the outcome only")
            return self._certify(root, certificate, trust, watch, all_moves, outcome_only)
        if trust:
            raise InputError("trust says what a certificate may lean on, so it needs one")
        if self._stored and (known := self._stored.look_up(root, all_moves)):
            signs = {move: sign(value) for move, value in known.moves.items()}
            return dataclasses.replace(known, moves=signs, move_plies={}) if outcome_only else known
        return Proof(root, self._prover, watch).run(all_moves, outcome_only)

    def _certify(
        self, root: Position, path: PathLike, trust: Names, watch: Watch, *request: bool
    ) -> Result:
        """``request`` is ``all_moves`` and ``outcome_only``."""
        game, prover, alone = self._game, self._prover, Position(self._game, root.state)
        trusted = checked_trust(game, trust)
        check_writable(path)
        last_node = prover.nodes + certifying.most_nodes(game, trusted)
        watch.stop_if(lambda: prover.nodes > last_node)
        result = proven = Proof(root, prover, watch).run(*request)
        if root.history and result.exact:
            proven = Proof(alone, prover, watch := watch.rest()).run(False, False)

        def write() -> bool:
            with prover.ready(watch), watch.doing("writing the certificate"):
                prover.open(alone)
                analysis, work = prover.analysis(watch), self._team.equipped()
                certifier = certifying.Certifier(self._binding, work, analysis, trusted, watch)
                return certifier.write(alone, round(result.lower * game.score_scale), path)

        try:
            if not proven.exact and prover.nodes > last_node:
                raise certifying.too_large(game, trusted)
            if proven.exact and proven.value != result.value:
                raise LimitError(
                    "only because of the moves before this position, which a certificate cannot "
                    "hold; certify an earlier position"
                )
            if not (proven.exact and (watch := watch.rest()).run(write)):
                raise LimitError("time ran out before a certificate was written")
        except KeyboardInterrupt:
            raise Interrupted(result) from None
        except LimitError as error:
            span = f"from {signed(result.lower)} to {signed(result.upper)}"
            known = signed(result.lower) if result.exact else span
            raise LimitError(f"the value is {known}, but {error}") from None
        return result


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
