"""The one place where a method is chosen. To add one, write a ``Method`` and list it here."""

from itertools import combinations

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import Position, checked_game
from solver.advice import hooks, remedies
from solver.binding.chance import has_chance, restarting_for_chance
from solver.binding.check.callers import functions_of
from solver.binding.check.checks import can_forget_history, check_if_new
from solver.binding.interpreting import run_as_python
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request, Settings
from solver.engine.methods.expectation import Equilibria, Expectation
from solver.engine.methods.jobs import Jobs
from solver.engine.methods.nimbers import Nimbers, SumOfParts
from solver.engine.methods.profiling import ProfiledSearch
from solver.engine.methods.retrograde import Retrograde
from solver.engine.methods.search import Search
from solver.engine.methods.stored import Stored
from solver.graph.findings import Findings, findings_of, joined
from solver.results import Result
from solver.support.watch import Watch, checked_threads

METHODS: list[type[Method]] = [
    Stored,
    SumOfParts,
    Nimbers,
    Expectation,
    Equilibria,
    Retrograde,
    Search,
    ProfiledSearch,
    Jobs,
]
"""Of those that serve a case, any shortcuts are tried in turn, and then the first other."""


def case_of(game: Game, settings: Settings, request: Request) -> frozenset[str]:
    """The game's traits, and the caller's wants."""
    facts = {
        base.CHANCE: has_chance(game) and not game.is_simultaneous,
        base.SIMULTANEOUS: game.is_simultaneous,
        base.DRAWS_BY_REPETITION: game.repetition and game.repetition.rule == "draw",
        base.PARTS: game.parts,
        base.NIMBER: request.nimber,
        base.OUTCOME: request.outcome_only,
        base.CERTIFICATE: request.is_certified,
        base.PROFILE: settings.profile,
        base.CHECKPOINT: settings.checkpoint is not None,
        base.CLUSTER: settings.cluster is not None,
        base.DATABASE: settings.database is not None,
    }
    return frozenset(name for name, holds in facts.items() if holds)


class Chooser:
    """Solves positions of one game by whichever methods serve, and keeps those between calls."""

    def __init__(self, game: Game, settings: Settings) -> None:
        self.game, self._settings = checked_game(game), settings
        self._methods: dict[type[Method], Method] = {}
        checked_threads(settings.threads)
        if settings.job_nodes is not None and settings.checkpoint is settings.cluster is None:
            raise InputError("job_nodes needs a checkpoint or a cluster")
        self.methods_for(Request())  # Faulty rules and settings are refused at once.

    @restarting_for_chance
    def methods_for(self, request: Request) -> list[Method]:
        """In the order in which to try them. Only the last is no shortcut."""
        case = case_of(self.game, self._settings, request)
        if (last := _first_to_serve(case)) is None:
            check_if_new(self.game)  # It may be the game that is at fault.
            raise _refusal(self.game, case)
        kinds = [*(each for each in METHODS if each.is_shortcut and each.serves(case)), last]
        for kind in reversed(kinds):  # The last checks the rules, before a shortcut runs them.
            if kind not in self._methods:
                self._methods[kind] = kind(self.game, self._settings)
        return [self._methods[kind] for kind in kinds]

    @restarting_for_chance
    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        """``None`` only if the request ``is_hurried``."""
        results = (method.solve(root, request, watch) for method in self.methods_for(request))
        return next(filter(None, results), None)

    @restarting_for_chance
    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings:
        for method in self.methods_for(Request(all_moves)):
            if found := method.solve_many(batch, all_moves, watch):
                return found
        rows = enumerate(batch.states)
        positions = (Position(self.game, each, batch.histories.get(row, ())) for row, each in rows)
        results = (self.solve(each, Request(all_moves), watch.rest()) for each in positions)
        return joined([findings_of(result, all_moves) for result in filter(None, results)])

    def remedies(self, request: Request) -> frozenset[str]:
        """The hooks that the method would heed, and the options that the caller has yet to try."""
        game, case = self.game, case_of(self.game, self._settings, request)
        if request.nimber or SumOfParts.serves(case):
            return frozenset({hooks.PARTS, hooks.CANONICAL})
        is_analysed = _first_to_serve(case) in (Expectation, Equilibria, Retrograde)
        is_folded = is_analysed and not game.is_simultaneous
        is_tabled = not is_analysed and not game.repetition
        forgets = can_forget_history(game) and base.CHECKPOINT not in case  # Jobs have a past.
        shares_twins = forgets or (is_tabled and not game.key)

        def could_add(want: str) -> bool:
            return want not in case and _first_to_serve(case | {want}) is not None

        facts = {
            remedies.REWRITING: run_as_python(game, functions_of(game, {})),
            hooks.BANKED: is_tabled,
            hooks.PARTS: SumOfParts.serves(case | {base.PARTS}),
            hooks.CANONICAL: is_folded or shares_twins,
            hooks.SWAP_PLAYERS: is_folded,
            remedies.OUTCOME: could_add(base.OUTCOME),
            # With a checkpoint there is no analysis, which alone is likely to prove a draw.
            remedies.CHECKPOINT: could_add(base.CHECKPOINT) and not is_analysed,
            remedies.ESTIMATE: not game.is_simultaneous,
        }
        return frozenset(name for name, holds in facts.items() if holds)


def _first_to_serve(case: frozenset[str]) -> type[Method] | None:
    return next((each for each in METHODS if each.serves(case) and not each.is_shortcut), None)


def _refusal(game: Game, case: frozenset[str]) -> InputError:
    """It names two things that no method serves together."""
    wants = [each for each in base.WANTS if each in case]
    traits = [each for each in base.TRAITS if each in case]
    for want, other in combinations([*wants, *traits], 2):
        if want in wants and not _first_to_serve(frozenset([want, other])):
            if other in wants:
                return InputError(f"{want} does not go with {other}")
            return InputError(f"{want} cannot serve {game.name}, which has {other}")
    return InputError(f"{game.name} cannot be solved with {' and '.join([*traits, *wants])}")
