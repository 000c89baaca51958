"""Storing work on a game, editing it, and asking again with the same caches and checkpoints."""

import solver

from generated.comparing import CHECKPOINTS, Comparison
from generated.differences import Repeated


class EditComparison(Comparison):
    def run(self, certifies):
        resumed = self._most_changed()
        self._answer("before the edit", resumed)
        self._store("before the edit")

        self.load()
        self._store("with no edit", is_stored=True)
        self._answer("with no edit", resumed, is_stored=True)

        self.load(is_edited=True)
        self._answer("after the edit", resumed, is_edited=True)
        self.label()
        self._store("after the edit")
        self._answer("from the new store", [], is_stored=True)

    def _most_changed(self):
        """Positions with no past, and so of both games. Those whose values change come first."""
        self.load(is_edited=True)
        edited = self.naive
        self.load()
        roots = dict.fromkeys(case.without_past() for case in self.cases)
        cases = [case for case in roots if edited.moves(case.situation)]

        def is_unchanged(case):
            return self.naive.move_outcomes(case.situation) == edited.move_outcomes(case.situation)

        return sorted(cases, key=is_unchanged)[:CHECKPOINTS]

    def _store(self, when, is_stored=False):
        for variant in self.variants:
            with self._trying(f"db.build {when}", f"variant {variant}", self._needs_history):
                built = solver.db.build(self.game, self.start(variant), progress=False)
                if is_stored and built.new_entries:
                    raise Repeated(f"{built.new_entries} positions were solved again")

    def _answer(self, when, resumed, is_stored=False, is_edited=False):
        # A history or a counter may send a stored position to the search.
        must_look_up = is_stored and not (self.design.repetition or self.design.counters)
        each = None
        for case in [*resumed, *self.cases]:
            with self._trying(f"solve {when}", case):
                each = each or solver.Solver(self.game, threads=1)
                result = self._ask(each.solve, case)
                self._check(result, case)
                if must_look_up and result.nodes:
                    raise Repeated(f"a stored position took {result.nodes} nodes")
        for index, case in enumerate(resumed):
            with self._trying(f"checkpoint {when}", case, may_refuse=is_edited):
                position, options = self._position(case), self._checkpointing(index)
                # With a database size, the stored solution cannot answer for the checkpoint.
                result = solver.solve(self.game, position, all_moves=True, database=0, **options)
                self._check(result, case)
