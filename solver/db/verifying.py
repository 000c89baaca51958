"""Checking a stored database: first its files, then each entry against its children."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.catalog import load_built_in
from games.base.contract import Game, MoveList, State
from games.base.errors import InputError
from solver.core.layers import LIMIT, Layer, ceiling_of, clamp, describe, look_up, lowest_ceiling
from solver.db import store
from solver.db.deriving import make_derive
from solver.db.endgames import CHECKING, ENDGAMES, FAMILIES, StoredLayers, endgames_of
from solver.db.identity import OWN_GAME
from solver.db.inventory import Summary, Survey, Target, game_or_path, locate
from solver.db.solution_files import EXPECTATIONS, SOLUTION, StoredSolution, confirm
from solver.db.store import Subject, Unusable
from solver.graph.state_space import StateSpace
from solver.jit.compiler import compile_function
from solver.jit.records import Words
from solver.support.watch import COMPILING, Watch, checked_threads, parallel_map

SAMPLE = 1 << 20
_BATCH = 1 << 16  # Entries in one call: few enough to answer Ctrl-C in between.

UNCHECKED = "no entry was checked; give the game, as in `solver db verify GAME.py`"

Payloads = Sequence[NDArray[np.int8]]


@dataclass(frozen=True, kw_only=True)
class Verification(Summary):
    """A database after its checksums and its entries have been checked too."""

    passed: bool
    rederived: int
    """How many entries were worked out again from their children."""
    seconds: float


def verify(
    target: Target, *, every_entry: bool = False, threads: int | None = None, progress: bool = True
) -> Verification:
    """Check a database's checksums, and work out its entries again from their children.

    ``target`` is a game, a game's name, or the path of a database or of any file in it. Of a
    large layer or solution about a million entries are worked out, unless ``every_entry`` is set.
    Those of a user's game are worked out only if the game is given, and it cannot pass otherwise.
    """
    given = game_or_path(target)
    game = given if isinstance(given, Game) else None
    path, watch = locate(given)[0], Watch(progress=progress)
    survey = Survey(path if path.is_dir() else path.parent)
    verifier = _Verifier(survey, game, every_entry, checked_threads(threads), watch)
    start = time.perf_counter()
    watch.run(verifier.run)
    if not verifier.rederived and not survey.problems:
        survey.problems.append(UNCHECKED)
    return Verification(
        **vars(survey.summary()),
        passed=not survey.problems,
        rederived=verifier.rederived,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
    )


class _Verifier:
    """Checks the contents of a survey's files, and adds what is wrong to its problems."""

    def __init__(
        self, survey: Survey, game: Game | None, every_entry: bool, threads: int, watch: Watch
    ) -> None:
        self._survey, self._game, self._watch = survey, game, watch
        self._every_entry, self._threads = every_entry, threads
        self.rederived = 0
        watch.unit = "entries"

    def run(self) -> None:
        survey = self._survey
        checks = {
            ENDGAMES: self._check_endgames,
            SOLUTION: self._check_solution,
            EXPECTATIONS: self._check_solution,
        }
        with self._watch.doing(CHECKING):
            payloads = self._sound_payloads()
            if survey.subject is None:
                survey.problems.append("no layer can be used")
            elif survey.subject.kind not in checks:
                survey.problems.append(f"this version does not know the kind {survey.subject.kind}")
            elif not self._watch.stopped:
                try:
                    checks[survey.subject.kind](survey.subject, payloads)
                except InputError:
                    rules = survey.subject.rules
                    survey.problems.append(f"this version does not know the rules {rules}")

    def _sound_payloads(self) -> Payloads:
        """Check every checksum, and return the endgames' payloads below the first gap."""
        payloads = {}
        for file, header in list(self._survey.headers.items()):
            try:
                payload = store.read(file, header, self._watch)
                payloads[header.level] = payload if header.subject.kind == ENDGAMES else None
            except Unusable as fault:
                self._survey.reject(file, fault)
        wanted = (payloads[level] for level in range(self._survey.first_gap))
        return [payload for payload in wanted if payload is not None]

    def _check_solution(self, subject: Subject, payloads: Payloads) -> None:
        """A user's own game cannot be found from its name."""
        if self._survey.problems or (self._game is None and OWN_GAME in subject.rules):
            return
        game, watch = self._game or load_built_in(subject.rules), self._watch
        own = StoredSolution(game)
        named = (each for each in own.under_other_names() if each.folder == self._survey.path)
        stored = next(named, own).at(self._survey.path)
        try:
            table = stored.kind(game, [*stored.parts(watch, is_lazy=True)])
            space = StateSpace(game, watch, threads=self._threads)
            self.rederived = confirm(table, space, None if self._every_entry else SAMPLE)
        except Unusable as fault:
            self._survey.reject(fault.path or store.layer_path(self._survey.path, 0), fault)

    def _check_endgames(self, subject: Subject, payloads: Payloads) -> None:
        survey, watch, game = self._survey, self._watch, load_built_in(subject.rules)
        stored = StoredLayers(endgames_of(game))
        files = [store.layer_path(survey.path, level) for level in range(len(payloads))]
        headers = [survey.headers[file] for file in files]
        layers = [*map(Layer, payloads, (header.limit for header in headers))]
        with watch.doing(COMPILING):
            rederiver = Rederiver(game, layers)
        watch.report = lambda: (rederiver.entries_done, "")
        for level, (file, header) in enumerate(zip(files, headers, strict=True)):
            if watch.stopped:
                break
            try:
                store.require_match(header, stored.header(level, header.limit))
                if ceiling_of(level, header.limit) > lowest_ceiling(layers[:level]):
                    raise Unusable("says more than the packed layers below it; build it again")
                wrong = rederiver.first_wrong(level, self._every_entry, self._threads, watch)
                if wrong is not None:
                    raise Unusable(
                        f"is wrong at entry {wrong:,}; remove the database and rebuild it"
                    )
            except Unusable as fault:
                survey.reject(file, fault)
                break  # The layers above rest on this one.
        self.rederived = rederiver.entries_done


class Rederiver:
    """Works out endgame entries again from their children, with the game's own rules.

    This shares nothing with the sweep but the numbering. No position can recur, so if every
    entry agrees with its children then every entry is right. Making one compiles the check.
    """

    def __init__(self, game: Game, layers: Sequence[Layer]) -> None:
        self._game, self._layers = game, layers
        self.entries_done = 0
        example = self._arguments(0, np.zeros(0, np.int64))
        self._first_wrong = compile_function(_make_check(game), [*map(numba.typeof, example)])

    def first_wrong(self, level: int, every_entry: bool, threads: int, watch: Watch) -> int | None:
        """The index of an entry that its children contradict, if one is found."""
        size = endgames_of(self._game).layer_size(level)
        stride = 1 if every_entry else -(-size // SAMPLE)

        def check(start: int) -> tuple[int, int]:
            # One entry from each stride. The same ones every time, so a failure repeats.
            indices = np.arange(start, min(size, start + _BATCH * stride), stride)
            indices += np.random.default_rng(start).integers(np.minimum(stride, size - indices))
            return len(indices), self._first_wrong(*self._arguments(level, indices))

        for count, wrong in parallel_map(check, range(0, size, _BATCH * stride), threads):
            self.entries_done += count
            if wrong >= 0 or watch.stopped:
                return wrong if wrong >= 0 else None
        return None

    def _arguments(self, level: int, indices: Words) -> tuple[object, ...]:
        # Start from zeros. The initial state may hold a flag that the database does not cover, such
        # as the pie rule's open swap.
        state, child = np.zeros_like(self._game.initial), np.zeros_like(self._game.initial)
        moves = np.zeros(self._game.max_moves, np.int64)
        return describe(self._layers), level, indices, state, child, moves


def _make_check(game: Game) -> Callable[..., int]:
    endgames = endgames_of(game)
    unrank = FAMILIES[endgames.family].make_unrank(endgames)
    level_of, index_of, derive = endgames.level, endgames.index, make_derive(game, endgames)

    def first_wrong(
        layers: Words, level: int, indices: Words, state: State, child: State, moves: MoveList
    ) -> int:
        for index in indices:
            unrank(level, index, state)
            if level_of(state) != level or index_of(state) != index:
                return int(index)
            derived = clamp(derive(layers, state, child, moves), layers[level, LIMIT])
            if look_up(layers, level, index) != derived:
                return int(index)
        return -1

    return first_wrong
