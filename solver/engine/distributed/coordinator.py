"""Proving a value by jobs: keep the workers busy with the planner's tests, and record answers."""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice

from games.base.contract import State
from games.base.errors import LimitError
from games.base.position import Position
from solver.binding.binding import Binding
from solver.core.values import add_distance, next_beta
from solver.engine.distributed.checkpoint import Journal
from solver.engine.distributed.jobs import Answer, Job, Runner
from solver.engine.distributed.planner import Branch, Leaf, NullWindowTest, Planner
from solver.engine.far_windows import FarWindows
from solver.support.watch import COMPILING, Watch

# A job may take a fixed fraction of all the nodes so far, so that the planner's tree stays small.
_MIN_JOB_NODES, _MAX_JOB_NODES, _JOBS_A_DOUBLING = 1 << 22, 1 << 30, 1000
_LEAVES_COMPARED = 32
_HASTE = 8  # Jobs are this many times smaller while there are too few to go round.
# Planning a job costs time in proportion to its depth. So past this depth a job may take the square
# of its depth in nodes, and a long line is not split a ply at a time.
_DEEP = 64
_JOBS_BEFORE_FAR_WINDOWS = 256
_FAR_SHARE = 1 / 8  # Of all the nodes.
_TICK = 0.05


class Coordinator:
    """A ``Prover`` like ``Team``, so that a proof by jobs is driven and reported as any other."""

    def __init__(
        self, binding: Binding, runner: Runner, journal: Journal, job_nodes: int | None
    ) -> None:
        self._runner, self._journal, self._job_nodes = runner, journal, job_nodes
        self._next_beta = binding.interpret(next_beta)
        self._planner = Planner(journal.recall)
        self._running: dict[Future[Answer], tuple[tuple[NullWindowTest, ...], Hashable]] = {}
        self._position = Position(binding.game, binding.game.initial)
        self._root = self._first_root = Branch("", self._position, 0, 0)
        self.nodes = self._far_nodes = 0
        self._far = FarWindows()

    @property
    def bounds(self) -> tuple[int, int]:
        return self._root.lower, self._root.upper

    @contextlib.contextmanager
    def ready(self, watch: Watch) -> Iterator[None]:
        with watch.doing(COMPILING):
            self._runner.compile()
        watch.start_clock()
        yield

    def open(self, position: Position) -> None:
        self._position, self._root = position, self._planner.branch(position)
        self._far = FarWindows()
        if not self._first_root.key:
            self._first_root = self._root

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        root, banked = self._root, self._position.game.banked
        guess, windows = int(banked(root.position.state)) if banked else 0, 0
        try:
            while (low := max(root.lower, alpha)) < (high := min(root.upper, beta)):
                test = NullWindowTest(root, self._next_beta(low, high, guess, windows))
                while test.is_open:
                    if watch.stopped:
                        return
                    far = self._far_window(alpha, beta)
                    self._start_jobs(far or test, is_far=far is not None)
                    self._collect(main=test)
                guess = root.lower if root.lower >= test.beta else root.upper
                windows += 1
        finally:
            for running in self._running:
                self._runner.cancel(running)
        while self._running and not watch.stopped:
            self._collect()

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        """Follow the planner's tree as far as it holds the proof. One more job finds the rest."""
        position, line = self._position, list[tuple[State, int]]()
        while len(line) < max_moves and self._planner.branch(position).children:
            edges = ((move, self._planner.edge(position, move)) for move in position.moves.values())
            move, edge = next(((m, e) for m, e in edges if e.bounds[0] >= value), (0, None))
            if edge is None:
                break
            line.append((position.state, move))
            position, value = position.after(move), edge.sign * add_distance(value, -edge.plies)
        job = Job(position.state, position.history, value, value, 0, max_moves - len(line))
        for move in self._line_from(job, watch) if job.line_length else ():
            line.append((position.state, move))
            position = position.after(move)
        return line

    def _line_from(self, job: Job, watch: Watch) -> Sequence[int]:
        if watch.stopped:
            return ()
        running = self._runner.start(job, next(iter(self._runner.workers()), None))
        while not wait([running], _TICK).done:
            if watch.stopped:
                self._runner.cancel(running)
                return ()
        self.nodes += running.result().nodes
        return running.result().line

    def _far_window(self, alpha: int, beta: int) -> NullWindowTest | None:
        """A test that moves a bound of a margin inwards, if it is the turn of one."""
        jobs = self._journal.nodes // (self._job_nodes or _MIN_JOB_NODES)
        is_due = jobs >= _JOBS_BEFORE_FAR_WINDOWS and self._far_nodes < self.nodes * _FAR_SHARE
        if not is_due or self._position.game.is_win_loss:
            return None
        _, far = self._far.choose(max(self._root.lower, alpha), min(self._root.upper, beta))
        return NullWindowTest(self._root, far)

    def _start_jobs(self, root: NullWindowTest, *, is_far: bool) -> None:
        """Give each idle worker the leaf that is most needed."""
        workers = self._runner.workers()
        while idle := self._idle(workers):
            taken = {path[-1].branch for path, _ in self._running.values()}
            leaves = self._planner.open_leaves(root)
            free = (leaf for leaf in leaves if leaf.path[-1].branch not in taken)
            choices = [*islice(free, _LEAVES_COMPARED if len(workers) > 1 else 1)]
            if not choices and not self._running:  # Every open test is its own descendant.
                raise LimitError(
                    f"a position of {self._position.game.name} can come round again; "
                    "give the game a Repetition"
                )
            if not choices:
                return
            leaf = min(choices, key=partial(_priority, idle))
            worker = leaf.worker if leaf.worker in idle else idle[0]
            needed = sum(not each.speculation for each in choices)
            nodes = self._budget(len(leaf.path), needed < min(len(idle), _LEAVES_COMPARED))
            branch, beta = leaf.path[-1]
            position = branch.position
            job = Job(position.state, position.history, beta - 1, beta, nodes, is_far=is_far)
            self._running[self._runner.start(job, worker)] = leaf.path, worker

    def _idle(self, workers: list[Hashable]) -> list[Hashable]:
        busy = {worker for _, worker in self._running.values()}
        return [worker for worker in workers if worker not in busy]

    def _budget(self, depth: int, is_work_scarce: bool) -> int:
        """The nodes that a job may take before it is split."""
        share = self._journal.nodes // _JOBS_A_DOUBLING
        nodes = self._job_nodes or max(_MIN_JOB_NODES, min(share, _MAX_JOB_NODES))
        if is_work_scarce:
            nodes = max(1, nodes // _HASTE)
        return max(nodes, depth**2) if depth > _DEEP else nodes

    def _collect(self, main: NullWindowTest | None = None) -> None:
        """Take in the answers that have come, and cancel the jobs that those make needless."""
        done, _ = wait([*self._running] or [Future()], _TICK, FIRST_COMPLETED)
        for finished in done:
            path, worker = self._running.pop(finished)
            branch = path[-1].branch
            answer, branch.worker = finished.result(), worker
            self.nodes += answer.nodes
            self._planner.learn(branch, answer)
            self._far_nodes += answer.nodes if main and path[0].beta != main.beta else 0
            for end in self._far.ends:
                if end.beta == path[0].beta:
                    end.charge(answer.nodes, is_finished=not path[0].is_open)
            self._journal.record(branch.key, answer, self._first_root.lower, self._first_root.upper)
        for running, (path, _) in self._running.items() if done else ():
            if not all(test.is_open for test in path):
                self._runner.cancel(running)


def _priority(idle: list[Hashable], leaf: Leaf) -> tuple[int, int]:
    """Lowest first: the least speculative, then one in an idle worker's table, then the largest."""
    return leaf.speculation, 0 if leaf.worker in idle else len(leaf.path)
