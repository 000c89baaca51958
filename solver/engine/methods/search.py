"""The production search, on this machine's threads."""

from functools import cached_property, partial

from games.base.contract import Game
from games.base.position import Position
from solver.binding.binding import Binding
from solver.engine.claims import Confirmer
from solver.engine.far_windows import WithFarWindows
from solver.engine.labeller import Labeller
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request, Settings
from solver.engine.proof import Proof, Prover
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.graph.findings import Findings
from solver.graph.solution_table import SolutionTable
from solver.results import Result
from solver.support.watch import Watch, checked_threads


class Search(Method):
    """It keeps its table and its endgame database."""

    allows = frozenset({base.DRAWS_BY_REPETITION, base.OUTCOME, base.CERTIFICATE, base.DATABASE})

    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        self._binding, self._threads = Binding(game), checked_threads(settings.threads)
        self._resources = Resources(self._binding, settings.table, settings.database, self._threads)
        self._confirmer = Confirmer(self._binding)
        self.team = Team(self._binding, self._resources, self._threads)

    @cached_property
    def prover(self) -> Prover:
        is_margin = not self.game.repetition and not self.game.is_win_loss
        return WithFarWindows(self.team) if is_margin else self.team

    def analysis(self, watch: Watch) -> SolutionTable | None:
        """For a certificate: a table that values the prover's root, if this method has one."""
        return None

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        if request.is_hurried and self.game.repetition:
            return None  # A short proof finds little there that an estimate would not.
        proof = Proof(root, self.prover, watch)
        return self._confirmer.prove(proof, request.all_moves, request.outcome_only, self.team)

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings | None:
        if self.game.repetition:  # Each position has its own history.
            return None
        labeller = Labeller(self._binding, self._resources, self._threads)
        found = watch.run(partial(labeller.label, batch.states, all_moves, watch))
        return self._confirmer.confirm_many(batch.states, found, all_moves, watch)
