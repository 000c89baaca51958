"""Putting a long solve together from its checkpoint, its runner and the coordinator."""

import contextlib
from typing import Any

from games.base.position import Position
from games.base.text import whole_number
from solver.core.binding import Binding
from solver.core.results import Result
from solver.engine.distributed import clusters
from solver.engine.distributed.checkpoint import Journal, open_checkpoint
from solver.engine.distributed.coordinator import Coordinator
from solver.engine.distributed.messages import Equipment, Runner
from solver.engine.distributed.remote import Remote
from solver.engine.distributed.worker import Worker
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.support.files import PathLike
from solver.support.watch import Watch, checked_threads


def solve_by_jobs(
    root: Position,
    equipment: Equipment,
    watch: Watch,
    *,
    checkpoint: PathLike | None,
    cluster: Any,
    job_nodes: int | None,
    all_moves: bool,
    outcome_only: bool,
) -> Result:
    binding = Binding(root.game)
    job_nodes = None if job_nodes is None else whole_number(job_nodes, "job_nodes", 1, 10**15)
    runner: Runner
    with contextlib.ExitStack() as stack:
        if cluster is None:
            threads = checked_threads(equipment.threads)
            resources = Resources(binding, equipment.table, equipment.database, threads)
            runner = Worker(binding, resources, threads)
        journal = Journal()
        if checkpoint is not None:
            journal = stack.enter_context(open_checkpoint(checkpoint, root))
        if cluster is not None:
            remote = Remote(root.game, equipment)
            runner = clusters.ClusterRunner(stack.enter_context(clusters.connect(cluster)), remote)

        coordinator = Coordinator(binding, runner, journal, job_nodes)
        return Proof(root, coordinator, watch).run(all_moves, outcome_only)
