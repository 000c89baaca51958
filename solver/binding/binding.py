"""Binding the kernels to one game: its functions and constants take the places in ``rules``."""

import contextlib
import copy
import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np

from games.base.contract import (
    Game,
    Heuristic,
    MoveList,
    PartList,
    State,
    most_parts,
)
from games.base.errors import InputError, RulesError, SolverError
from games.base.position import Position, PositionLike, checked_game
from games.base.reading import read_position
from games.base.user_files import describe_error
from solver.binding.chance import ChanceFound, cannot_serve
from solver.binding.check.callers import Compiled, functions_of, has_users_rules
from solver.binding.check.checks import (
    check_if_new,
    counts_appearances,
    explain_crossing,
    explain_failure,
)
from solver.binding.faults import UNFORESEEN, refusal
from solver.binding.interpreting import (
    ONE_AT_A_TIME,
    contents_of,
    give_notice,
    review,
    run_as_python,
)
from solver.binding.places import places_of
from solver.binding.referee import RuleFailure, referees_errors
from solver.binding.rehearsal import play_at_random, rehearse
from solver.core import learning, rules
from solver.core.misuse import Halted
from solver.core.probing import CrossedBounds, probe_root, store_root
from solver.core.table import Table, reserve, serve
from solver.core.workspace import (
    ANY_STATE,
    Node,
    Workspace,
    layout,
    new_workspace,
    open_layout,
    set_past,
)
from solver.jit import cache
from solver.jit.compiler import CompilerError, compile_function, self_contained
from solver.jit.fields import watched
from solver.jit.linking import Definitions, Library, Program, link
from solver.jit.numba_internals import JIT_IS_OFF
from solver.jit.open_types import OpenRecord
from solver.jit.snapshot import fingerprint

Built = TypeVar("Built")

_ANY_WORKSPACE = OpenRecord(*open_layout())
_RECORDS = {Workspace: _ANY_WORKSPACE, Node: _ANY_WORKSPACE.typeof("tree").dtype}
_WITHOUT = {
    "key": {"HAS_KEY": False},
    "canonical": {"HAS_SYMMETRY": False},
    "bounds": {"HAS_BOUNDS": False},
    "candidates": {"HAS_CANDIDATES": False},
    "endgames": {"HAS_ENDGAMES": False},
}
_LATER = ("HAS_SOME_MOVES", "some_moves")  # Only a long search repays compiling the rule again.
_FIXED = ("IS_ESTIMATING", "NEEDS_HORIZON", "CHECKS_STEPS")  # Each value has its own kernels.


def _for_any_game(kind: Any) -> Any:
    """An array of rows, which hold states, becomes one whose rows are any distance apart."""
    if isinstance(kind, numba.types.Array) and isinstance(kind.dtype, numba.types.Record):
        return numba.types.Array(numba.from_dtype(np.dtype([("state", *ANY_STATE)])), 1, "A")
    if isinstance(kind, numba.types.NamedTuple):
        return numba.types.NamedTuple([*map(_for_any_game, kind)], kind.instance_class)
    return kind


class OwnKernel(NamedTuple):
    """What compiling must know of a kernel that is a user's."""

    name: str
    reads_states: bool
    """If not, one compilation serves every game."""


class Binding:
    """A game as the kernels will see it. With a ``heuristic`` it serves depth-limited searches.

    If ``is_timed``, compiling waits for the specialised build, whose speed is the one to report.
    One that ``only_plays`` leaves values to its caller, and so may serve simultaneous moves.
    """

    def __init__(
        self,
        game: Game,
        heuristic: Heuristic | None = None,
        *,
        is_timed: bool = False,
        only_plays: bool = False,
    ) -> None:
        self.game, self._heuristic, self._is_timed = checked_game(game), heuristic, is_timed
        if game.is_simultaneous and not only_plays:
            raise cannot_serve(game, "a search")
        self._unrehearsed = check_if_new(game, heuristic)
        self.layout = layout(game, is_compiled=not JIT_IS_OFF)
        self._role = "heuristics or settings" if heuristic else "rules"
        self._users = functions_of(game, {"": heuristic} if heuristic else {}, only_users=True)
        review(game, self._users)
        self._contents = functools.cache(functools.partial(contents_of, self._users.values()))
        self._names = places_of(game, heuristic, self._users)
        self.key_words: int = self._names["KEY_WORDS"]

    @property
    def runs_as_python(self) -> bool:
        """Whether any rule does. That is sure only once something has been compiled."""
        return bool(run_as_python(self.game, self._users))

    def without(self, claims: Collection[str]) -> "Binding":
        """The same rules, for a proof that believes none of these hooks, or not ``max_score``."""
        other = copy.copy(self)
        names = other._names = {n: v for n, v in self._names.items() if n not in claims}
        for claim in claims:
            names |= _WITHOUT.get(claim, {})
        if "key" in claims and "HAS_LARGE_SCORES" not in names:
            other.key_words = names["KEY_WORDS"] = min(2, names["STATE_WORDS"])
        if "max_score" in claims:
            names |= {"MAX_SCORE": self.game.max_score + 1, "IS_WIN_LOSS": False}
        return other

    def with_values(self, **values: Any) -> "Binding":
        """The same game, with these in some of the places in ``rules``."""
        other = copy.copy(self)
        other._names = self._names | values
        return other

    def wrapped(self, wrap: Callable[[str, Any], Any]) -> "Binding":
        """The same game, with ``wrap(name, function)`` in place of each of its functions."""
        return self.with_values(**{n: wrap(n, v) for n, v in self._names.items() if callable(v)})

    def rehearse(self) -> None:
        """Compare a new game's machine code with its Python, before any work is done with it."""
        name, self._unrehearsed = self._unrehearsed, None

        def compare() -> None:
            set_root(work := self.workspace(), Position(self.game, self.game.initial))
            rehearse(self.compile(play_at_random, numba.int64), work)

        if name and has_users_rules(self.game) and not JIT_IS_OFF:
            try:
                cache.once(f"{name}.compared", compare)
            except BaseException:
                self._unrehearsed = name
                raise

    def names(self, own: OwnKernel | None = None) -> dict[str, Any]:
        """What takes the places in ``rules``."""
        names = {name: value for name, value in self._names.items() if name not in _LATER}
        return names | {"CHECKS_STEPS": own is not None}

    def compile(
        self, entry: Callable[..., Any], *argument_types: Any, own: OwnKernel | None = None
    ) -> Callable[..., Any]:
        """An entry point that takes a workspace and then these Numba types, for Python to call."""
        if JIT_IS_OFF:
            plain = compile_function(entry, (), substitutes={rules: self.names(own)})
            return self.explained(plain, own)
        program = self._link(entry, argument_types, own)
        if self._is_timed and entry is not play_at_random:
            program.specialise()
        return self.explained(program, own) if self._users or own else program

    def compile_for_numba(
        self, entry: Callable[..., Any], *argument_types: Any, own: OwnKernel | None = None
    ) -> Any:
        """The same entry point, for a user's own compiled code to call with one tuple."""
        return self._link(entry, argument_types, own).for_numba()

    def _link(
        self, entry: Callable[..., Any], argument_types: Sequence[Any], own: OwnKernel | None
    ) -> Program:
        self.rehearse()
        game, workspace = self.game, _ANY_WORKSPACE
        if own:  # A user may negate a ply, so indices are signed.
            state = (game.initial.dtype, game.initial.shape) if own.reads_states else ANY_STATE
            workspace = OpenRecord(*open_layout(state, np.int32))
        else:
            argument_types = (*map(_for_any_game, argument_types),)
        arrays = {
            State: np.dtype((game.initial.dtype, game.initial.shape)),
            MoveList: np.dtype((np.int64, (game.max_moves,))),
            PartList: np.dtype((game.initial.dtype, (most_parts(game), *game.initial.shape))),
        }
        places = _ANY_WORKSPACE.layout(self.layout)
        library = Library(learning, _RECORDS, self._names.get("LEARNS_ORDER", False))
        names, signature = self.names(own), [workspace, *argument_types]
        shortcuts = {name: self._names[name] for name in _LATER if name in self._names}

        def linked() -> Program:
            is_slow = self.runs_as_python
            known, later = names | {"RUNS_AS_PYTHON": is_slow}, None if is_slow else shortcuts
            definitions = Definitions(rules, known, _FIXED, arrays, places, library, later)
            return link(entry, signature, definitions, own is not None)

        return self.falling_back(linked, own)

    def falling_back(self, build: Callable[[], Built], own: OwnKernel | None = None) -> Built:
        """Compile something that calls the rules. Any of those that fail are to run as Python."""
        slow = run_as_python(self.game, self._users)
        try:
            built = build()
        except (CompilerError, MemoryError):
            raise
        except Exception as error:  # Not all of Numba's refusals are NumbaErrors.
            Compiled(self.game, self._users)
            if run_as_python(self.game, self._users) != slow:
                return self.falling_back(build, own)
            if isinstance(error, SolverError):
                raise
            if not own:
                raise CompilerError.of(error) from error
            if isinstance(error, KeyError):  # Numba says no more than the name.
                raise InputError(f"in {own.name}, the node has no field {error}") from None
            source, reason = refusal(error)
            where = source.prefix if source else ""
            raise InputError(f"{where}in {own.name}, Numba cannot compile {reason}") from error
        give_notice(self.game, self._users)
        return built

    def explained(self, entry: Callable[..., Any], own: OwnKernel | None) -> Callable[..., Any]:
        """The entry point, with whatever goes wrong in a user's code told in one line."""
        alone = ONE_AT_A_TIME if self.runs_as_python else contextlib.nullcontext()

        @functools.wraps(entry, updated=())
        def call(*arguments: Any) -> Any:
            if own and not isinstance(entry, Program):  # It is plain Python, which nothing typed.
                arguments = watched(arguments[0]), *arguments[1:]
            try:
                with alone, self.explaining():
                    return entry(*arguments)
            except Halted:
                return 0
            except Exception as error:
                if not own or isinstance(error, SolverError | MemoryError):
                    raise
                raise InputError(f"the kernel {own.name} raised {describe_error(error)}") from error

        return call

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the failure of a guard into a line that names the function and the position."""
        try:
            with referees_errors():
                yield
        except RuleFailure as failure:
            if failure.mistake.kind == UNFORESEEN:
                raise ChanceFound.of(self.game) from None
            reason = explain_failure(self.game, self._heuristic, failure)
            raise RulesError(f"{self.game.name}: {reason}") from None
        except CrossedBounds as crossed:
            raise RulesError(f"{self.game.name}: {explain_crossing(self.game, crossed)}") from None

    def interpret(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function bound to the game, but left as plain Python."""
        return self_contained(function, {rules: self._names})

    def digest(self, *settings: object) -> str:
        """Of all that the kernels see."""
        return fingerprint((*sorted(self._names.items()), settings), self._contents)

    def reserve(self, table: Table, *settings: object) -> None:
        """Make sure that a user's table holds nothing from other rules or settings."""
        reserve(table, self._role, self.digest(*settings))
        self.offer(table)

    def offer(self, table: Table) -> None:
        """Let ``Table.probe`` and ``Table.store`` find positions' entries as the kernels would."""
        serve(table, self._heuristic is not None, self)

    def probe(self, table: Table, position: PositionLike, depth: int) -> tuple[int, int]:
        """The bounds that a table holds, on the kernels' scale."""
        work = self._workspace_at(table, position)
        self._probe(work, depth)
        return int(work.tree[0, 0].lower), int(work.tree[0, 0].upper)

    def store(
        self, table: Table, position: PositionLike, depth: int, lower: int, upper: int
    ) -> None:
        self._store(self._workspace_at(table, position), depth, lower, upper)

    def _workspace_at(self, table: Table, position: PositionLike) -> Workspace:
        set_root(work := self.workspace(table), read_position(self.game, position))
        return work

    @functools.cached_property
    def _probe(self) -> Callable[..., Any]:
        return self.compile(probe_root, numba.int64)

    @functools.cached_property
    def _store(self) -> Callable[..., Any]:
        return self.compile(store_root, *[numba.int64] * 3)

    def workspace(self, table: Table | None = None) -> Workspace:
        """A new workspace that uses this table, or else the smallest that there can be."""
        return new_workspace(self.layout, table)


def set_root(work: Workspace, position: Position) -> None:
    """Put a position, with its past, at the top of a workspace's tree."""
    work["tree"]["state"][0, 0] = position.state
    set_past(work, past_of(position))


def past_of(position: Position) -> Sequence[State]:
    """The earlier states that a search must know of, as ``repetition.py`` describes."""
    if not position.history or not (repetition := position.game.repetition):
        return ()
    if counts_appearances(position.game):
        return position.history
    enough = 2 if repetition.rule == "draw" else 1
    distinct = {state.tobytes(): state for state in position.history}.values()
    return [state for state in distinct if position.appearances(state) >= enough]
