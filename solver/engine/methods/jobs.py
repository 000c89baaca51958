"""The search, split into jobs that a checkpoint can resume and a cluster can share."""

import contextlib

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import Position
from games.base.text import whole_number
from solver.binding.binding import Binding
from solver.db import store
from solver.engine.claims import Confirmer
from solver.engine.distributed.checkpoint import Journal, open_checkpoint
from solver.engine.distributed.cluster import ClusterRunner, Remote
from solver.engine.distributed.coordinator import Coordinator
from solver.engine.distributed.jobs import Equipment, Runner, Worker
from solver.engine.distributed.shares import label_on_cluster
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request, Settings
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.graph.findings import Findings
from solver.results import Result
from solver.support.cluster.connecting import connect
from solver.support.watch import Watch, checked_threads


class Jobs(Method):
    allows = frozenset(
        {base.DRAWS_BY_REPETITION, base.OUTCOME, base.CHECKPOINT, base.CLUSTER, base.DATABASE}
    )

    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        self._binding = Binding(game)
        self._equipment = Equipment(settings.table, settings.database, settings.threads)

    def solve(self, root: Position, request: Request, watch: Watch) -> Result:
        binding, settings, nodes = self._binding, self.settings, self.settings.job_nodes
        nodes = None if nodes is None else whole_number(nodes, "job_nodes", 1, 10**15)
        runner: Runner
        with contextlib.ExitStack() as stack:
            if settings.cluster is None:
                table, database, threads = self._equipment
                threads = checked_threads(threads)
                runner = Worker(binding, Resources(binding, table, database, threads), threads)
            journal = Journal()
            if settings.checkpoint is not None:
                journal = stack.enter_context(open_checkpoint(settings.checkpoint, root))
            if settings.cluster is not None:
                remote = Remote(self.game, self._equipment)
                client = stack.enter_context(connect(settings.cluster, store.finished_in_cache()))
                runner = ClusterRunner(client, remote)
            proof = Proof(root, Coordinator(binding, runner, journal, nodes), watch)
            confirmer = Confirmer(binding, by_jobs=True)
            return confirmer.prove(proof, request.all_moves, request.outcome_only)

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings:
        game = self.game
        if game.repetition:
            raise InputError(
                f"{game.name} has a repetition rule, so it is labelled without a cluster"
            )
        remote = Remote(game, self._equipment)
        found = label_on_cluster(self.settings.cluster, remote, batch.states, all_moves, watch)
        return Confirmer(self._binding).confirm_many(batch.states, found, all_moves, watch)
