"""Where a solve's effort goes: how good its move order and its table are, and what takes the time.

Time is sampled. In a build of its own, each of the game's functions sets a marker while it runs,
and another thread reads the marker at intervals. An ordinary solve has none of this.
"""

import contextlib
import dataclasses
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import Position
from solver.binding.binding import Binding
from solver.core.table import Table
from solver.engine.claims import Confirmer
from solver.engine.methods import base
from solver.engine.methods.base import Method, Request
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


class ProfiledSearch(Method):
    """The search on one thread, whatever is stored. It fills in the result's ``profile``."""

    needs = frozenset({base.PROFILE})
    allows = frozenset({base.DRAWS_BY_REPETITION, base.OUTCOME, base.DATABASE})

    def solve(self, root: Position, request: Request, watch: Watch) -> Result:
        settings, binding = self.settings, Binding(self.game)
        if settings.threads is not None and checked_threads(settings.threads) > 1:
            raise InputError("a profile is taken on one thread; leave out threads")
        resources = _CountingResources(binding, settings.table, settings.database)
        marked = Binding(self.game, is_timed=True).wrapped(partial(_marked, self.game))
        team, samples = Team(marked, resources, 1), Counter[str]()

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
                result = Confirmer(binding).prove(proof, request.all_moves, request.outcome_only)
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


def _marked(game: Game, name: str, rule: Callable[..., Any]) -> Callable[..., Any]:
    activity = {"successor": "play", "some_moves": "moves"}.get(name, name)
    if activity not in _ACTIVITIES or not getattr(game, activity, None):
        return rule
    number = _ACTIVITIES.index(activity)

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
