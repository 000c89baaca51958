"""Putting a long solve together from its checkpoint, its runner and the coordinator."""

import contextlib
from collections.abc import Iterator
from typing import Any

from games.position import Position
from games.text import whole_number
from solver.engine.binding import Binding
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.results import Result
from solver.files import PathLike
from solver.jobs import clusters
from solver.jobs.checkpoint import Journal, open_checkpoint
from solver.jobs.coordinator import Coordinator
from solver.jobs.messages import Equipment, Runner
from solver.jobs.remote import Remote
from solver.jobs.worker import Worker
from solver.threads import checked_threads
from solver.watch import COMPILING, Watch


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

        @contextlib.contextmanager
        def ready() -> Iterator[None]:
            if isinstance(runner, Worker):
                with watch.doing(COMPILING):
                    runner.compile()
            watch.start_clock()
            yield

        coordinator = Coordinator(binding, runner, journal, job_nodes)
        return Proof(root, coordinator, watch).run(ready(), all_moves, outcome_only)
