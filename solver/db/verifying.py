"""Checking a stored database: first its files, then what its kind says they must hold."""

import time
from collections.abc import Sequence

import numpy as np

from games.base.catalog import load_built_in
from games.base.contract import Game
from games.base.errors import InputError
from solver.db import container, folders, layers
from solver.db.container import Subject, Unusable
from solver.db.endgames import CHECKING
from solver.db.identity import OWN_GAME
from solver.db.inventory import Survey, Target, game_or_path, locate
from solver.db.layers import Layer, StoredLayers, endgames_of
from solver.db.rederiving import Rederiver
from solver.db.reports import Verification
from solver.db.retrograde import analyse
from solver.db.solution_table import hashes_of
from solver.db.stored_solutions import KIND as SOLUTION
from solver.db.stored_solutions import StoredSolution
from solver.support.watch import COMPILING, Watch, checked_threads


def verify(
    target: Target, *, every_entry: bool = False, threads: int | None = None, progress: bool = True
) -> Verification:
    """Check a database's checksums, and work out its entries again from their children.

    ``target`` is a game, a game's name, or the path of a database or of any file in it. Of a
    large layer about a million entries are worked out, unless ``every_entry`` is set. The entries
    of a user's game are worked out only if the game is given, and ``rederived`` is otherwise 0.
    """
    given = game_or_path(target)
    game = given if isinstance(given, Game) else None
    path, watch = locate(given), Watch(progress=progress)
    survey = Survey(path if path.is_dir() else path.parent)
    audit = _Audit(survey, game, every_entry, checked_threads(threads), watch)
    start = time.perf_counter()
    watch.run(audit.run)
    return Verification(
        **vars(survey.summary()),
        passed=not survey.problems,
        rederived=audit.rederived,
        seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
    )


class _Audit:
    """Adds what it finds to a survey."""

    def __init__(
        self, survey: Survey, game: Game | None, every_entry: bool, threads: int, watch: Watch
    ) -> None:
        self._survey, self._game, self._watch = survey, game, watch
        self._every_entry, self._threads = every_entry, threads
        self.rederived = 0
        watch.unit = "entries"

    def run(self) -> None:
        survey, checks = (
            self._survey,
            {layers.KIND: self._check_endgames, SOLUTION: self._check_solution},
        )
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

    def _sound_payloads(self) -> list[Layer]:
        """Check every checksum, and return the payloads below the first gap."""
        payloads = {}
        for file, header in list(self._survey.headers.items()):
            try:
                payloads[header.level] = container.read(file, header, self._watch)
            except Unusable as fault:
                self._survey.reject(file, fault)
        wanted = (payloads[level] for level in range(self._survey.first_gap))
        return [payload for payload in wanted if payload is not None]

    def _check_solution(self, subject: Subject, payloads: Sequence[Layer]) -> None:
        """Solve its positions again. A user's own game cannot be found from its name."""
        if not payloads or (self._game is None and OWN_GAME in subject.rules):
            return
        game = self._game or load_built_in(subject.rules)
        file = folders.layer_path(self._survey.path, 0)
        stored, header = StoredSolution(game), self._survey.headers[file]
        try:
            container.require_match(header, stored.header(header.entries))
            old = stored.unpack(payloads[0])
            if new := analyse(game, old.analysis.rows["state"], self._watch):
                is_same = np.array_equal(hashes_of(new.rows), old.hashes)
                if not is_same or not np.array_equal(new[1:], old.analysis[1:]):
                    raise Unusable("is wrong; remove the database and rebuild it")
                self.rederived = len(old)
        except Unusable as fault:
            self._survey.reject(file, fault)

    def _check_endgames(self, subject: Subject, payloads: Sequence[Layer]) -> None:
        survey, watch, game = self._survey, self._watch, load_built_in(subject.rules)
        stored = StoredLayers(endgames_of(game))
        with watch.doing(COMPILING):
            rederiver = Rederiver(game, payloads)
        watch.report = lambda: (rederiver.entries_done, "")
        for level in range(len(payloads)):
            if watch.stopped:
                break
            file = folders.layer_path(survey.path, level)
            try:
                container.require_match(survey.headers[file], stored.header(level))
                wrong = rederiver.first_wrong(level, self._every_entry, self._threads, watch)
                if wrong is not None:
                    raise Unusable(
                        f"is wrong at entry {wrong:,}; remove the database and rebuild it"
                    )
            except Unusable as fault:
                survey.reject(file, fault)
                break  # The layers above rest on this one.
        self.rederived = rederiver.entries_done
