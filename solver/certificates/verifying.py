"""``solver.verify``: reading a certificate with care, and running the checker as machine code."""

import contextlib
import json
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, BinaryIO

import numba
import numpy as np

from games.base.contract import Game, State, in_points
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position, checked_game
from games.base.reading import read_position
from games.base.text import AsJson, InWords, big_number, quoted, reading, whole_number
from games.base.user_files import describe_error, run_file
from solver.binding.binding import Binding
from solver.binding.check.callers import functions_of
from solver.binding.guards import guarded
from solver.certificates import checker, exporting, trust
from solver.certificates.trust import ENDGAMES, KEY, MAX_DATABASE, STOP_ADDRESS, SYMMETRY
from solver.core import rules
from solver.core.layers import Layer
from solver.db.endgames import Database, endgames_of
from solver.db.verifying import Rederiver
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.results import signed
from solver.support.files import PathLike
from solver.support.memory import require_memory
from solver.support.watch import COMPILING, Watch, checked_threads

_MAX_HEADER = 1 << 16
_SHAPE = {"state": list, "is_start": bool, "value": int, "trusted": list, "strategies": list}
_STRATEGY_SHAPE: dict[str, type] = dict.fromkeys(checker.SIZE_KEYS, int)


@dataclass(frozen=True, kw_only=True)
class Verdict(InWords, AsJson):
    """Whether a certificate proves its claim."""

    passed: bool
    position: Position
    value: float | None
    """For the player to move. ``None`` unless it passed."""
    positions: int
    """How many the two strategies were followed through."""
    trusted: tuple[str, ...]
    """What it leans on besides the rules, of what the caller named."""
    untrusted: tuple[str, ...]
    """What it leans on that the caller did not name. If anything, it was not checked."""
    seconds: float

    def _json(self) -> dict[str, Any]:
        plain = {item.name: getattr(self, item.name) for item in fields(self)}
        plain["position"] = str(self.position)
        plain |= {"trusted": [*self.trusted], "untrusted": [*self.untrusted]}
        return {"game": self.position.game.name, **plain}

    def __str__(self) -> str:
        game = self.position.game
        if self.untrusted:
            needed = ",".join(trust.checked_trust(game, self.trusted + self.untrusted))
            return (
                f"Not passed: the certificate leans on the game's {', '.join(self.untrusted)}, "
                f"which you did not name; to take that on trust, give --trust {needed}"
            )
        if self.value is None:
            return f"Failed: by the rules of {game.name}, the certificate does not prove its claim."
        trusted = ", ".join(["the rules", *self.trusted]) if self.trusted else "only the rules"
        mover = game.notation.players[self.position.player]
        return (
            f"{self.position.draw()}\n\n"
            f"Verified. The value for {mover}, to move, is {signed(self.value)}.\n"
            f"Trusted: {trusted}\n"
            f"Checked {self.positions:,} positions in {self.seconds:.2f} s"
        )


def verify(
    game: Game,
    path: PathLike,
    *,
    trust: trust.Names = (),
    output: PathLike | None = None,
    progress: bool = True,
) -> Verdict:
    """Check a certificate from ``solve`` against a game's rules, with none of the search.

    It may lean only on what ``trust`` names: ``key``, ``symmetry``, ``bounds`` or ``endgames``.
    If it passes, its moves are written to ``output``, a .csv or .json file.
    """
    replay = Replay(game, path, trust, keeps_moves=output is not None)
    if output is None:
        return replay.run(progress)
    exporting.check_output(output, path)
    verdict = replay.run(progress, max_moves=exporting.MAX_EXPORTED)
    if verdict.passed:
        exporting.export(game, replay.played, output)
    return verdict


class Replay:
    """One run of the checker. If it ``keeps_moves``, they are in ``played`` afterwards."""

    def __init__(
        self, game: Game, path: PathLike, names: trust.Names, *, keeps_moves: bool
    ) -> None:
        self._game, self._path, self._keeps_moves = checked_game(game), path, keeps_moves
        trust.require_certifiable(game)
        self._allowed = trust.read_names(game, names)
        self.played: dict[int, tuple[State, Any]] = {}
        """For each player with a strategy: the states in which it moves, and its slots there."""

    def run(self, progress: bool, *, max_moves: int | None = None) -> Verdict:
        watch, start = Watch(progress=progress), time.perf_counter()
        with reading(self._path):
            file = open(self._path, "rb")  # noqa: SIM115
        with file:
            claim = self._read_claim(file)
            root = self._root(claim)
            needed = self._needed(claim)
            untrusted = tuple(name for name in needed if name not in self._allowed)
            moves = sum(strategy["moves"] for strategy in claim["strategies"])
            if max_moves is not None and moves > max_moves:
                raise LimitError(
                    f"{quoted(self._path)} has {big_number(moves)} moves, and the limit for this "
                    f"use is {max_moves:,}; certify a later position, or trust more"
                )
            with watch.doing("checking"):
                passed = not untrusted and watch.run(
                    lambda: self._check(claim, needed, file, watch)
                )
        return Verdict(
            passed=passed,
            position=root,
            value=in_points(self._game, claim["value"]) if passed else None,
            positions=sum(each["positions"] for each in claim["strategies"]) if passed else 0,
            trusted=tuple(name for name in needed if name in self._allowed),
            untrusted=untrusted,
            seconds=time.perf_counter() - start - watch.spent.get(COMPILING, 0.0),
        )

    @contextlib.contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OverflowError, RecursionError, OSError, zlib.error) as error:
            reason = str(error) if type(error) in (ValueError, InputError) else "it is damaged"
            raise InputError(f"cannot check {quoted(self._path)}: {reason}") from None

    def _read_claim(self, file: BinaryIO) -> dict[str, Any]:
        with self._refusing_damage():
            if (first := file.readline(len(checker.FIRST_LINE) + 9)) != checker.FIRST_LINE:
                is_newer = first.startswith(checker.FIRST_LINE[:-2]) and first[-2:-1].isdigit()
                raise ValueError(
                    "its format is newer than this version" if is_newer else "it is no certificate"
                )
            claim = json.loads(file.readline(_MAX_HEADER))
            if not (
                _has_shape(claim, _SHAPE)
                and all(type(cell) is int for cell in claim["state"])
                and all(type(name) is str for name in claim["trusted"])
                and len(claim["strategies"]) == 2
                and all(_has_shape(each, _STRATEGY_SHAPE) for each in claim["strategies"])
            ):
                raise ValueError("its header is damaged")
        return claim  # type: ignore[no-any-return]

    def _root(self, claim: dict[str, Any]) -> Position:
        game = self._game
        try:
            state = np.array(claim["state"], game.initial.dtype).reshape(game.initial.shape)
            root = read_position(game, state)
            game.player(root.state)
            return root
        except Exception:  # A user's rules may raise anything at a state that is not theirs.
            raise InputError(
                f"{quoted(self._path)} is about {quoted(claim.get('game'))}, "
                f"and its position is none of {game.name}"
            ) from None

    def _needed(self, claim: dict[str, Any]) -> tuple[str, ...]:
        """The hooks that the certificate needs trusted. The caller must allow each one."""
        with self._refusing_damage():
            trusted = trust.checked_trust(self._game, claim["trusted"])
            if ENDGAMES in trusted:
                endgames = endgames_of(self._game)
                level = whole_number(claim.get("database"), "its database", 0, endgames.max_level)
                if Database(endgames).size(level) > MAX_DATABASE:
                    raise ValueError("its endgame database would take over 2 GB")
        return trusted

    def _check(
        self, claim: dict[str, Any], trusted: tuple[str, ...], file: BinaryIO, watch: Watch
    ) -> bool:
        game = self._game
        label = np.zeros(2, np.int64) if KEY in trusted else game.initial
        with self._refusing_damage():  # Before any long work.
            start = file.tell()
            for strategy in claim["strategies"]:
                checker.read_moves(file, strategy, game.initial, label)
            if file.read(1):
                raise ValueError("it goes on after its end")
        file.seek(start)
        for strategy in claim["strategies"]:
            stack_bytes = strategy["depth"] * (game.initial.nbytes + 1)
            table_bytes = strategy["positions"] * (label.nbytes + 12)
            require_memory(stack_bytes + table_bytes, "checking this certificate")

        layers = _rederived(game, claim["database"], watch) if ENDGAMES in trusted else []
        words = trust.as_words(trusted, layers, watch.stop_address)

        def replay(
            stack: State, labels: State, prover: int, goal: int, slots: Any, *_: Any
        ) -> bool:
            rows = max(1, len(slots)) if self._keeps_moves else 1
            require_memory(rows * game.initial.nbytes, "keeping this strategy")
            log = np.zeros((rows, *game.initial.shape), game.initial.dtype)
            if self._keeps_moves:
                self.played[prover] = log[: len(slots)], slots
            arguments = stack, labels, prover, goal, slots, log, words
            with watch.doing(COMPILING):
                compiled = _compiled(game, trusted, arguments)
            try:
                return bool(compiled(*arguments))
            except _Stopped:
                return False
            except (RulesError, MemoryError):
                raise
            except Exception as error:
                cause = f"{describe_error(error)}; `solver check` may find the line"
                raise RulesError(f"{game.name}: a rule raised {cause}") from None

        return checker.check(game, claim, file, replay, label)


def _has_shape(found: object, shape: dict[str, type]) -> bool:
    return isinstance(found, dict) and all(type(found.get(n)) is kind for n, kind in shape.items())


class _Stopped(Exception):
    """Ctrl-C."""


def _poll(state: State, prover: int, goal: int, trusted: Words) -> bool:
    if load_word(trusted[STOP_ADDRESS]):
        raise _Stopped
    return False


def _poll_or_settle(state: State, prover: int, goal: int, trusted: Words) -> bool:
    return _poll(state, prover, goal, trusted) or trust.is_settled(state, prover, goal, trusted)


def _by_symmetry(game: Game) -> Callable[..., int]:
    canonical = game.canonical

    def by_symmetry(state: State, prover: int, goal: int, label: State) -> int:
        for cell in range(state.size):
            label.flat[cell] = state.flat[cell]
        canonical(label)  # type: ignore[misc]
        return trust.tag_of(state, prover, goal)

    return by_symmetry


def _compiled(game: Game, trusted: tuple[str, ...], arguments: tuple[Any, ...]) -> Any:
    """The checker is run as a user's file would be, so that its every index is checked."""
    binding, game = Binding(game), _guarded(game)
    binding.rehearse()
    hooks: dict[str, Any] = {"is_settled": _poll_or_settle if trusted else _poll}
    if KEY in trusted or SYMMETRY in trusted:
        hooks["identify"] = trust.by_key if KEY in trusted else _by_symmetry(game)
    replay = run_file(checker.__file__)["make_replay"](game, **hooks)
    build = partial(
        compile_function,
        replay,
        [*map(numba.typeof, arguments)],
        substitutes={rules: binding.names()} if trusted else {},
        checks_ours=True,
    )
    return binding.explained(binding.falling_back(build), None)


def _guarded(game: Game) -> Game:
    """The game, with a guard round each of a user's functions.

    The guards allow any score, since the checker tests ``max_score`` itself.
    """
    users = functions_of(game, {}, only_users=True)
    called = users.keys() & {"player", "moves", "play", "score", "is_drawn", "canonical"}
    guards: dict[str, Any] = {
        name: guarded(game, name, users[name], allows_any_score=True) for name in called
    }
    return replace(game, **guards)


def _rederived(game: Game, level: int, watch: Watch) -> list[Layer]:
    """Build the endgame database afresh, and check every entry against its children."""
    database, threads = Database(endgames_of(game)), checked_threads(None)
    require_memory(database.size(level), f"a database of {level} seeds")
    while database.level < level and not watch.stopped:
        database.build_next(threads, watch)
    with watch.doing(COMPILING):
        rederiver = Rederiver(game, database.layers)
    watch.unit, watch.report = "entries", lambda: (rederiver.entries_done, "")
    for each in range(len(database.layers)):
        if rederiver.first_wrong(each, True, threads, watch) is not None:
            raise LimitError(f"the endgame database of {game.name} does not follow from its rules")
    return database.layers
