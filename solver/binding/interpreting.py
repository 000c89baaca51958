"""Running as Python those of a game's functions that do not compile.

The kernels stay compiled, and call back through the function's guard. Each answer is remembered,
so a rule is asked about a position, or a position and a move, once.
"""

import ctypes
import itertools
import sys
import threading
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from games.base.adapters import Adapted, adapted
from games.base.contract import Game
from solver.binding.faults import Mistake
from solver.binding.obstacles import Obstacle, in_one_line
from solver.binding.referee import (
    MOVE,
    MOVE_LIST,
    NEW_STATE,
    PART_LIST,
    Referee,
    RuleFailure,
    array_for,
)
from solver.jit.refereeing import PYTHON_RULES
from solver.support.digests import Opaque, digest
from solver.support.memory import free_memory

Function = Callable[..., Any]
Effect = bytes | float | tuple[int, int]
"""What a rule wrote, which is a list or a state, or else its answer."""

ONE_AT_A_TIME = threading.RLock()
"""Held by a kernel that calls Python. Threads would only fight over the interpreter's lock."""

_MEMORY_SHARE, _BYTES_AN_ANSWER = 1 / 8, 120  # For each rule; and beside the answer itself.
_ASKED_AGAIN = 1024  # One remembered answer in so many.


def contents_of(functions: Iterable[Function]) -> str:
    """A digest of all that the functions can reach, or else one that matches no other."""
    try:
        return digest((*functions,), is_lasting=False)
    except Opaque:
        return uuid.uuid4().hex


class _Verdict(NamedTuple):
    obstacles: tuple[Obstacle, ...]
    contents: str
    """What the function could reach at the time. After an edit, it may compile."""
    numbers: dict[object, int]
    """For each way in which it is called, the number by which machine code finds it."""


_verdicts = weakref.WeakKeyDictionary[Game, dict[tuple[str, int], _Verdict]]()
_notices = weakref.WeakKeyDictionary[Game, str]()
_numbers = itertools.count()


def note_obstacles(game: Game, name: str, function: Function, found: Iterable[Obstacle]) -> None:
    """From now on, the function runs as Python in this game."""
    verdict = _Verdict((*found,), contents_of([function]), {})
    _verdicts.setdefault(game, {})[_key(name, function)] = verdict


def review(game: Game, functions: Mapping[str, Function]) -> None:
    """Before new work: note what is known not to compile, and forget what has since been edited."""
    for name, function in functions.items():
        verdict, original = _verdict(game, name, function), adapted(function)
        if verdict and verdict.contents == contents_of([function]):
            continue
        _verdicts.get(game, {}).pop(_key(name, function), None)
        if original and original.obstacle:
            note_obstacles(game, name, function, [Obstacle(original.obstacle)])


def run_as_python(game: Game, functions: Mapping[str, Function]) -> list[str]:
    return [name for name, function in functions.items() if _verdict(game, name, function)]


def give_notice(game: Game, functions: Mapping[str, Function]) -> None:
    verdicts = {name: _verdict(game, name, function) for name, function in functions.items()}
    if slow := {name: verdict.obstacles for name, verdict in verdicts.items() if verdict}:
        notice = f"{game.name}: {in_one_line(slow)}"
        if _notices.get(game) != notice:  # Python's own record is lost whenever Numba compiles.
            warnings.warn(notice, RuntimeWarning, stacklevel=1)
            _notices[game] = notice


def _key(name: str, function: Function) -> tuple[str, int]:
    """A function need not be hashable. If its ``id`` is used again, its contents will differ."""
    return name.partition(" ")[0], id(function)


def _verdict(game: Game, name: str, function: Function) -> _Verdict | None:
    return _verdicts.get(game, {}).get(_key(name, function))


class Fallback:
    """A guard's way to its ``function`` as Python. The answers last as long as any guard does."""

    def __init__(self, game: Game, function: Function, referee: Referee, way: object) -> None:
        self._game, self._function, self._referee, self._way = game, function, referee, way
        self._kept: list[PythonRule] = []

    def __call__(self) -> int | None:
        """The rule's number in ``PYTHON_RULES``, or ``None`` while it is thought to compile."""
        if not (verdict := _verdict(self._game, self._referee.name, self._function)):
            return None
        if self._way not in verdict.numbers:
            verdict.numbers[self._way] = next(_numbers)
        number = verdict.numbers[self._way]
        rule: Any = PYTHON_RULES.get(number)
        rule = rule or PythonRule(self._game, self._referee, adapted(self._function))
        PYTHON_RULES[number] = rule
        self._kept += [rule] * (rule not in self._kept)
        return number


class PythonRule:
    """Takes a rule's arguments as words, in which an array is its address, and gives its answer."""

    def __init__(self, game: Game, referee: Referee, mark: Adapted | None) -> None:
        self._on_bytes = mark.on_bytes if mark else None
        self._like, self._referee, kinds = game.initial, referee, referee.parameters
        self._out = array_for(game, PART_LIST if PART_LIST in kinds else MOVE_LIST)
        self._has_move, self._lists = MOVE in kinds, kinds[-1] in (MOVE_LIST, PART_LIST)
        self._written = len(kinds) - 1 if self._lists or NEW_STATE in kinds else 0
        # A new state is written in whole words, as machine code would: keys are made from those.
        self._padding = bytes(-game.initial.nbytes % 8 * (NEW_STATE in kinds))
        self._source = ctypes.c_char * game.initial.nbytes
        most = self._out.nbytes if self._lists else game.initial.nbytes + len(self._padding)
        self._target, self._item_bytes = ctypes.c_char * most, self._out[0].nbytes
        self._effects: dict[bytes, Effect] = {}
        """By state and move. In tuples, these would keep the garbage collector busy."""
        self._room, self._recalled = _MEMORY_SHARE * free_memory(), 0

    def __call__(self, *words: int) -> Any:
        state = self._source.from_address(words[0]).raw
        question = state + words[1].to_bytes(8, signed=True) if self._has_move else state
        if (effect := self._effects.get(question)) is None:
            effect = self._ask_briefly(state, words) if self._on_bytes else self._ask(words)
            self._remember(question, effect)
        else:
            self._recalled += 1
            if not self._recalled % _ASKED_AGAIN or self._recalled.bit_count() == 1:
                self._confirm(effect, words)
        if not isinstance(effect, bytes):
            return effect
        self._target.from_address(words[self._written]).raw = effect + self._padding
        return len(effect) // self._item_bytes if self._lists else 0

    def _ask_briefly(self, state: bytes, words: tuple[int, ...]) -> Effect:
        assert self._on_bytes
        try:
            written = self._on_bytes(state, words[1]) if self._has_move else self._on_bytes(state)
        except (Exception, SystemExit) as error:
            raise self._referee.failure(error, state) from error
        return written if len(written) <= ctypes.sizeof(self._target) else self._ask(words)

    def _ask(self, words: tuple[int, ...]) -> Effect:
        arguments = [*map(self._argument, self._referee.parameters, words)]
        answer = self._referee.ask(arguments)
        if self._lists:
            return self._out[:answer].tobytes()
        effect: Effect = arguments[self._written].tobytes() if answer is None else answer
        return effect

    def _argument(self, kind: str, word: int) -> Any:
        if kind == MOVE:
            return np.int64(word)
        if kind in (MOVE_LIST, PART_LIST):
            return self._out
        memory = bytearray(self._source.from_address(word))
        return np.ndarray(self._like.shape, self._like.dtype, memory)

    def _remember(self, question: bytes, effect: Effect) -> None:
        if self._referee.is_advice:  # It may be random.
            return
        self._room -= _BYTES_AN_ANSWER + len(question) + sys.getsizeof(effect)
        if self._room < 0:
            self._effects.clear()
            self._room = _MEMORY_SHARE * free_memory()
        self._effects[question] = effect

    def _confirm(self, effect: Effect, words: tuple[int, ...]) -> None:
        """Nothing stops Python from keeping part of a position outside the state."""
        if self._ask(words) != effect:
            name = self._referee.name
            message = (
                f"{name} gives two answers for one position; keep all that changes in the state"
            )
            raise RuleFailure(Mistake("arithmetic", name, message), self._argument("", words[0]))
