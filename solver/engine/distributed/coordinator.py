"""Proving a value by jobs: ask the planner, keep the runner busy, and record every answer."""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import islice

from games.base.contract import State
from games.base.errors import LimitError
from games.base.position import Position
from solver.core.binding import Binding
from solver.core.values import add_distance, next_beta
from solver.engine.distributed.checkpoint import Journal
from solver.engine.distributed.messages import Answer, Job, Runner
from solver.engine.distributed.planner import Branch, Lead, Planner, Question
from solver.support.watch import COMPILING, Watch

# A job's nodes are a share of all so far, so that the planner's tree stays small.
_FEWEST_JOB_NODES, _MAX_JOB_NODES, _JOBS_A_DOUBLING = 1 << 22, 1 << 30, 1000
_LEADS_COMPARED, _HASTE = 32, 8
# Planning a job costs time in proportion to its depth. So past this depth a job may take the square
# of its depth in nodes, and a long line is not split a ply at a time.
_DEEP = 64
_TICK = 0.05


class Coordinator:
    """It takes the place of a ``Team``, so a proof is driven and reported in the same way."""

    def __init__(
        self, binding: Binding, runner: Runner, journal: Journal, job_nodes: int | None
    ) -> None:
        self._runner, self._journal, self._job_nodes = runner, journal, job_nodes
        self._next_beta = binding.interpret(next_beta)
        self._planner = Planner(journal.recall)
        self._running: dict[Future[Answer], tuple[tuple[Question, ...], Hashable]] = {}
        self._position = Position(binding.game, binding.game.initial)
        self._root = self._first_root = Branch("", self._position, 0, 0)
        self.nodes = 0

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
        if not self._first_root.key:
            self._first_root = self._root

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        root, banked = self._root, self._position.game.banked
        guess = int(banked(root.position.state)) if banked else 0
        try:
            while (low := max(root.lower, alpha)) < (high := min(root.upper, beta)):
                question = Question(root, self._next_beta(low, high, guess))
                while question.is_open:
                    if watch.stopped:
                        return
                    self._employ(question)
                    self._collect()
                guess = root.lower if root.lower >= question.beta else root.upper
        finally:
            for running in self._running:
                self._runner.cancel(running)
        while self._running and not watch.stopped:
            self._collect()

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        """Down the planner's tree while it holds the proof, and then by one more job."""
        position, line = self._position, list[tuple[State, int]]()
        while len(line) < max_moves and self._planner.branch(position).children:
            edges = ((move, self._planner.edge(position, move)) for move in position.moves.values())
            move, edge = next(((m, e) for m, e in edges if e.bounds[0] >= value), (0, None))
            if edge is None:
                break
            line.append((position.state, move))
            position, value = position.after(move), edge.sign * add_distance(value, -1)
        job = Job(position.state, position.history, value, value, 0, max_moves - len(line))
        for move in self._line_from(job, watch) if job.line_length else ():
            line.append((position.state, move))
            position = position.after(move)
        return line

    def _line_from(self, job: Job, watch: Watch) -> Sequence[int]:
        if watch.stopped:
            return ()
        running = self._runner.start(job, next(iter(self._runner.places()), None))
        while not wait([running], _TICK).done:
            if watch.stopped:
                self._runner.cancel(running)
                return ()
        self.nodes += running.result().nodes
        return running.result().line

    def _employ(self, root: Question) -> None:
        """Give idle places the jobs that are most needed, each where it is known if possible."""
        places = self._runner.places()
        while idle := [p for p in places if all(p != busy for _, busy in self._running.values())]:
            taken = {path[-1].branch for path, _ in self._running.values()}
            free = (lead for lead in self._planner.leads(root) if lead.path[-1].branch not in taken)
            leads = [*islice(free, _LEADS_COMPARED if len(places) > 1 else 1)]
            if not leads and not self._running:  # Every open question waits on itself.
                raise LimitError(
                    f"a position of {self._position.game.name} can come round again; "
                    "give the game a Repetition"
                )
            if not leads:
                return
            lead = min(leads, key=partial(_reluctance, idle))
            place = lead.place if lead.place in idle else idle[0]
            (branch, beta), share = lead.path[-1], self._journal.nodes // _JOBS_A_DOUBLING
            nodes = self._job_nodes or max(_FEWEST_JOB_NODES, min(share, _MAX_JOB_NODES))
            if sum(not each.doubt for each in leads) < min(len(idle), _LEADS_COMPARED):
                nodes = max(1, nodes // _HASTE)  # Split sooner, to make work for the others.
            if (depth := len(lead.path)) > _DEEP:
                nodes = max(nodes, depth**2)
            job = Job(branch.position.state, branch.position.history, beta - 1, beta, nodes)
            self._running[self._runner.start(job, place)] = lead.path, place

    def _collect(self) -> None:
        """Take in the answers that have come, and cancel the jobs that those make needless."""
        done, _ = wait([*self._running] or [Future()], _TICK, FIRST_COMPLETED)
        for finished in done:
            (*_, (branch, _)), place = self._running.pop(finished)
            answer, branch.place = finished.result(), place
            self.nodes += answer.nodes
            self._planner.learn(branch, answer)
            self._journal.record(branch.key, answer, self._first_root.lower, self._first_root.upper)
        for running, (path, _) in self._running.items() if done else ():
            if not all(question.is_open for question in path):
                self._runner.cancel(running)


def _reluctance(idle: list[Hashable], lead: Lead) -> tuple[int, int]:
    """A place goes on with its own work. Failing that it takes the largest piece of another's."""
    return lead.doubt, 0 if lead.place in idle else len(lead.path)
