"""Proving values in the background, for as long as a page keeps asking for them."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from types import SimpleNamespace
from typing import Any

from games.base.errors import InputError, SolverError
from games.base.position import Position
from games.base.reading import read_position
from games.base.text import big_number
from games.base.user_files import describe_error
from solver.binding.interpreting import ONE_AT_A_TIME
from solver.engine.methods.base import Request
from solver.engine.methods.chooser import Chooser
from solver.engine.search import Searcher
from solver.results import Result
from solver.support.watch import Watch, start_thread
from solver.tools.explorer.boards import Artist
from solver.tools.explorer.views import Worth, for_first, in_public

PATIENCE = 2.0
"""Seconds. A page that has not asked for so long has gone."""
_GRACE = 0.06  # A request waits this long, so that a quick proof needs no second one.
_FIRST_TRY, _GLANCE = 0.5, 0.05  # Seconds for a position with all its moves, and for each move.
_STUDIES = 256

ITSELF = None  # In place of a move's name.


class Study:
    """One position and its children, with what is known of each so far.

    Half-way through a round it holds nothing that depends on the hidden move, not even children.
    """

    def __init__(self, position: Position, before: Position | None, draw: Artist) -> None:
        moves = {} if position.is_over else position.moves
        self.positions: dict[str | None, Position] = {ITSELF: position}
        for name, move in moves.items():
            self.positions[name] = position if position.hidden_from else position.after(move)
        self.is_round = position.is_simultaneous or position.hidden_from is not None
        self.mix: Mapping[str, float] = {}
        self.worths = {name: Worth.before_search(each) for name, each in self.positions.items()}
        self.open = [name for name, each in self.positions.items() if not each.is_over]
        self.estimates: dict[str | None, tuple[float, int | None]] = {}
        self.best: str | None = None
        self.notice, self.trusted = "", set[str]()
        self.asked_at, self.done = -math.inf, threading.Event()
        self._pictures = {
            name: draw(in_public(each).state) for name, each in self.positions.items()
        }
        self._previous, self._weights = before and draw(in_public(before).state), position.weights
        self._text, self._mover = (
            str(in_public(position)),
            None if position.is_over else position.player,
        )
        if not self.open:
            self.done.set()

    def view(self) -> dict[str, Any]:
        def facts(name: str | None) -> dict[str, Any]:
            worth = self.worths[name]._asdict() | {"estimate": self.estimates.get(name)}
            return {"picture": self._pictures[name]._asdict(), "worth": worth}

        is_done, (_, *names) = self.done.is_set(), self.positions
        return facts(ITSELF) | {
            "text": self._text,
            "mover": self._mover,
            "previous": self._previous and self._previous._asdict(),
            "moves": [facts(n) | {"name": n, "weight": self._weights.get(n or "")} for n in names],
            "best": self.best,
            "mix": self.mix if self.is_round else None,
            "isHalfWay": self.positions[ITSELF].hidden_from is not None,
            "trusted": sorted(self.trusted),
            "notice": self.notice,
            "isPending": not is_done,
        }

    def note(self, name: str | None, result: Result, is_final: bool) -> None:
        old, new = self.worths[name], Worth.of(result)
        tighter = Worth(max(old.lower, new.lower), min(old.upper, new.upper), new.plies)
        self.worths[name] = new if is_final else tighter
        self.trusted.update(result.trusted)
        if not is_final:
            return
        self.open.remove(name)
        if name is ITSELF:
            self.best = result.best_move
            self.mix = result.strategies[result.position.player] if result.strategies else {}
            for move in [each for each in result.moves if each in self.open]:
                value, plies = for_first(result.position, result.moves[move]), result.move_plies
                self.worths[move] = Worth(value, value, (n := plies.get(move)) and n - 1)
                self.open.remove(move)


class Analyst:
    """It works on one study at a time: the one most lately opened, of those still asked for."""

    def __init__(self, chooser: Chooser, start: Position) -> None:
        self._chooser, self._start = chooser, start
        self.game, self.artist = start.game, Artist(start.game)
        self._study = lru_cache(_STUDIES)(self._new_study)
        self._queue: list[Study] = []
        self._lock, self._wake = threading.RLock(), threading.Event()
        self._task: tuple[Study, str | None, Watch] | None = None
        self._is_closed = self._is_reading = False
        start_thread(self._work)

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()

    @property
    def is_idle(self) -> bool:
        return self._task is None

    def view(self, text: str | None, moves: Sequence[str], is_new: bool) -> dict[str, Any]:
        """What is known now of the position after these moves. Asking keeps the work going."""
        with self._lock:
            study = self._study(text, (*moves,))
            study.asked_at = time.monotonic()
            if is_new or study not in self._queue:
                self._queue = [study, *(each for each in self._wanted() if each is not study)]
        self._wake.set()
        study.done.wait(_GRACE)
        return study.view() | {"progress": self._progress(study)}

    def _new_study(self, text: str | None, moves: tuple[str, ...]) -> Study:
        self._is_reading = True  # Rules that run as Python may not be shared, so the search yields.
        try:
            with ONE_AT_A_TIME:
                start = self._start if text is None else text
                before = read_position(self.game, start, moves=moves[:-1])
                if not moves:
                    return Study(before, None, self.artist)
                if before.is_over:
                    raise InputError(f"move {len(moves)} cannot be played: the game is over")
                return Study(before.play(moves[-1]), before, self.artist)
        finally:
            self._is_reading = False

    def _wanted(self) -> list[Study]:
        earliest = time.monotonic() - PATIENCE
        return [each for each in self._queue if each.asked_at > earliest and not each.done.is_set()]

    def _progress(self, study: Study) -> str:
        if not (task := self._task) or task[0] is not study:
            return "Waiting to start"
        _, name, watch = task
        done, remark = watch.report()
        subject = "" if name is ITSELF else f" after {name}"
        facts = [f"{big_number(done)} {watch.unit}"] * bool(done) + [remark] * bool(remark)
        return ", ".join([watch.activity.capitalize() + subject, *facts])

    # The rest runs on the worker's thread.

    def _work(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            if not (wanted := self._wanted()) or self._is_reading:
                self._wake.wait(_GRACE if wanted else None)
                continue
            study = wanted[0]
            try:
                for step in self._steps(study):
                    step()
                    if self._is_unwanted(study):
                        break
                else:
                    study.done.set()
            except Exception as error:
                study.notice = (
                    str(error) if isinstance(error, SolverError) else describe_error(error)
                )
                study.done.set()
            self._task = None

    def _is_unwanted(self, study: Study) -> bool:
        return self._is_closed or self._is_reading or self._wanted()[:1] != [study]

    def _steps(self, study: Study) -> Iterator[Callable[[], None]]:
        """What is quick comes first. Then the position has no limit, since some methods cannot
        resume, and what they find for it serves its moves too.
        """
        if study.is_round:  # Its moves are valued only along with it.
            yield partial(self._prove, study, ITSELF, None)
            return
        yield partial(self._prove, study, ITSELF, _FIRST_TRY, all_moves=True)
        for name in [*study.open]:
            yield partial(self._prove, study, name, _GLANCE)
        for name in [each for each in study.open[::-1] if each not in study.estimates]:
            yield partial(self._estimate, study, name)
        yield partial(self._prove, study, ITSELF, None)
        for doubling in itertools.takewhile(lambda _: study.open, itertools.count()):
            for name in [*study.open]:
                yield partial(self._prove, study, name, _FIRST_TRY * 2**doubling)

    def _prove(
        self, study: Study, name: str | None, seconds: float | None, all_moves: bool = False
    ) -> None:
        if name not in study.open:  # Some methods value every move along with the position.
            return
        watch = Watch(
            seconds=seconds, stop=SimpleNamespace(is_set=lambda: self._is_unwanted(study))
        )
        self._task = study, name, watch
        request = Request(all_moves=all_moves, is_brief=True)
        result = self._chooser.solve(study.positions[name], request, watch)
        assert result is not None
        study.note(name, result, is_final=not watch.stopped)

    def _estimate(self, study: Study, name: str | None) -> None:
        self._task = study, name, Watch()
        self._task[2].activity = "estimating"
        if self._searcher:
            found = self._searcher.search(study.positions[name], seconds=_GLANCE, progress=False)
            study.estimates[name] = for_first(found.position, found.value or 0), found.depth

    @cached_property
    def _searcher(self) -> Searcher | None:
        return (
            Searcher(self.game) if self.game.heuristics and not self.game.is_simultaneous else None
        )
