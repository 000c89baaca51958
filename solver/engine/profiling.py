"""Where a solve's effort goes: how good its move order and its table are, and what takes the time.

Time is sampled. In a build of its own, each of the game's functions sets a marker while it runs,
and another thread reads the marker at intervals. An ordinary solve has none of this.
"""

import contextlib
import dataclasses
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import Position
from solver.binding.binding import Binding
from solver.core.table import Table
from solver.engine.claims import Confirmer
from solver.engine.proof import Proof
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.jit.marker import MARKER, mark
from solver.results import Interrupted, Result
from solver.support.watch import SEARCHING, Watch, checked_threads

# What the marker can say. The first is whatever is not one of the game's functions.
_ACTIVITIES = (
    *("search", "player", "moves", "play", "score", "is_drawn"),
    *("priority", "bounds", "candidates", "canonical", "key", "banked"),
)
_INTERVAL = 0.0005  # Seconds between samples.
_one_at_a_time = threading.Lock()  # A process has one marker.


def solve_with_profile(
    root: Position,
    watch: Watch,
    *,
    table: Table | int | str | None,
    database: int | None,
    threads: int | None,
    all_moves: bool,
    outcome_only: bool,
) -> Result:
    """Search on one thread, whatever is stored, and fill in the result's ``profile``."""
    if threads is not None and checked_threads(threads) > 1:
        raise InputError("a profile is taken on one thread; leave out threads")
    binding = _MarkedBinding(root.game)
    resources = _CountingResources(binding, table, database)
    team, samples = Team(binding, resources, 1), Counter[str]()

    def with_profile(result: Result) -> Result:
        work, counts = team.leader, resources.counts()
        profile = {
            "first_move_cutoffs": _share(work.first_move_cutoffs, work.cutoffs),
            "table_hits": _share(counts["hits"], counts["probes"]),
            "time": {name: count / samples.total() for name, count in samples.most_common()},
            "samples": samples.total(),
        }
        return dataclasses.replace(result, profile=profile)

    try:
        with _one_at_a_time, _sampling(watch, samples):
            proof = Proof(root, team, watch)
            result = Confirmer(binding.unmarked).prove(proof, all_moves, outcome_only)
    except Interrupted as interruption:
        raise Interrupted(with_profile(interruption.result)) from None
    return with_profile(result)


def _share(part: int, whole: int) -> float | None:
    return int(part) / int(whole) if whole else None


@contextlib.contextmanager
def _sampling(watch: Watch, samples: Counter[str]) -> Iterator[None]:
    done = threading.Event()

    def sample() -> None:
        while not done.wait(_INTERVAL):
            if watch.activity == SEARCHING:
                samples[_ACTIVITIES[MARKER[0]]] += 1

    mark(0)  # A function that failed has left its mark.
    sampler = threading.Thread(target=sample, name="solver profile", daemon=True)
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()


class _MarkedBinding(Binding):
    """A game whose functions set the marker."""

    def __init__(self, game: Game) -> None:
        super().__init__(game, is_timed=True)
        self.unmarked = Binding(game)
        for number, activity in enumerate(_ACTIVITIES):
            name = "successor" if activity == "play" else activity
            if getattr(game, activity, None) and name in self._names:
                self._names[name] = _marked(self._names[name], number)

    def digest(self, *settings: object) -> str:
        """Marks change no value, so a user's table may serve this and an ordinary solve."""
        return self.unmarked.digest(*settings)


def _marked(rule: Callable[..., Any], number: int) -> Callable[..., Any]:
    def marked(*arguments: Any) -> Any:
        mark(number)
        answer = rule(*arguments)
        mark(0)
        return answer

    return marked


class _CountingResources(Resources):
    """Counts this solve's probes and hits, in a user's old table or in each one that it grows."""

    def __init__(
        self, binding: Binding, table: Table | int | str | None, database: int | None
    ) -> None:
        super().__init__(binding, table, database, 1)
        self._probes, self._hits = -self.table.probes, -self.table.hits

    def _grow_table(self, size: int, watch: Watch) -> None:
        old = self.table
        super()._grow_table(size, watch)
        self._probes += old.probes - self.table.probes
        self._hits += old.hits - self.table.hits

    def counts(self) -> dict[str, int]:
        return {"probes": self._probes + self.table.probes, "hits": self._hits + self.table.hits}
