"""A state space whose moves are made on a Dask cluster. The sets of positions stay here."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from games.base.contract import Game
from solver.binding.sending import SentGame
from solver.graph.state_space import Answer, StateSpace
from solver.support.cluster.connecting import reporting_failure, submit
from solver.support.watch import MAX_THREADS, Watch

_TASKS_A_THREAD = 3  # One runs while the others travel.


class ClusterSpace(StateSpace):
    def __init__(self, game: Game, watch: Watch, threads: int, client: Any) -> None:
        super().__init__(game, watch, threads=threads)
        self._client, self._sent = client, SentGame(game)
        with reporting_failure():
            self.tasks = min(_TASKS_A_THREAD * max(1, sum(client.nthreads().values())), MAX_THREADS)

    def delegate(self, task: Callable[..., Answer], *arguments: Any) -> Answer:
        answer: Future[Answer] = submit(self._client, _do, self._sent, task, *arguments)
        while not self.watch.stopped:
            try:
                return answer.result(timeout=0.1)
            except TimeoutError:
                continue
        return super().delegate(task, *arguments)  # This ends at once, being stopped.

    def shared(self, value: Any) -> Any:
        with reporting_failure():
            return self._client.scatter([_Parcel(value)], broadcast=True, hash=False)[0]


class _Parcel:
    """Dask would take a list apart."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _do(sent: SentGame, task: Callable[..., Answer], *arguments: Any) -> Answer:
    opened = (each.value if isinstance(each, _Parcel) else each for each in arguments)
    return task(sent.keep(StateSpace), *opened)
