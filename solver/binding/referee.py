"""The Python side of a guard. The user's own function, untouched, says what a rule means.

``jit/refereeing.py`` calls a ``Referee`` when the rule's machine code raises, and for a sample of
its other calls. It answers where the machine code is in doubt, and refuses the game where the rule
is at fault or the two disagree.
"""

import contextlib
import ctypes
import linecache
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from games.base.contract import Game, State, most_parts
from games.base.errors import RulesError
from solver.binding.faults import Mistake, raised_at, raised_by
from solver.jit.records import Words
from solver.jit.refereeing import CompiledRule, Overruled, StateChanged
from solver.jit.semantics.arithmetic import TOO_NARROW
from solver.jit.semantics.doubts import Doubt
from solver.support.memory import OutOfMemory

STATE, MOVE, MOVE_LIST, NEW_STATE = "state", "move", "list of moves", "new state"
PART_LIST = "list of parts"
"""What an argument can be. A rule writes the last three."""

_SLOW_SECONDS = 2.0
_SHOWN = 12  # Numbers.


class RuleFailure(RulesError):
    """One of a user's functions has failed in this state. ``check/checks.py`` finds the words."""

    def __init__(self, mistake: Mistake, state: State) -> None:
        super().__init__(mistake.message)
        self.mistake, self.state = mistake, state

    def __reduce__(self) -> tuple[Any, ...]:
        return RulesError, self.args


@contextlib.contextmanager
def referees_errors() -> Iterator[None]:
    """Raise a referee's own error, in place of the one that machine code stands in for it."""
    try:
        yield
    except Overruled as overruled:
        raise (overruled.error or overruled) from None


def array_for(game: Game, kind: str) -> State:
    """A new one for an argument of this kind."""
    if kind == MOVE_LIST:
        return np.zeros(game.max_moves, np.int64)
    rows = (most_parts(game),) if kind == PART_LIST else ()
    return np.zeros((*rows, *game.initial.shape), game.initial.dtype)


class Referee:
    """``function`` calls the user's, and raises ``WrongAnswer`` at an answer out of range."""

    def __init__(
        self,
        game: Game,
        name: str,
        function: Callable[..., Any],
        parameters: Sequence[str],
        answer: type | None,
        is_in_place: bool,
        is_advice: bool,
        is_cut_short: bool,
    ) -> None:
        self._game, self.name, self._function = game, name, function
        self.parameters, self._answer, self._is_in_place = parameters, answer, is_in_place
        self._states = [place for place, kind in enumerate(parameters) if kind == STATE]
        self.is_advice, self._is_cut_short, self._has_warned = is_advice, is_cut_short, False

    def __call__(self, frame: Words, raised: BaseException | None, rule: CompiledRule) -> None:
        """Compare the answer in the frame with Python's, or after ``raised`` put that there."""
        count = len(self.parameters)
        actual = [*map(self._argument, self.parameters, frame[:count].tolist())]
        given = [*map(self._argument, self.parameters, frame[count:-2].tolist())]
        own, state = [each.copy() for each in given], given[0].copy()
        if raised is None:
            try:
                self._compare(self._effect(self._read(frame[-2:]), actual), own)
            except RuleFailure:
                if rule.is_current():
                    raise
            return

        if not rule.is_current():
            raise RulesError(
                f"{self._game.name}: {self.name} or what it reads has changed since it was "
                "compiled; keep all that changes in the state, and after an edit make a new Solver"
            )
        # A user's own @njit function checks nothing when Python calls it, and might crash.
        if isinstance(raised, IndexError | RecursionError):
            raise RuleFailure(raised_by(self.name, raised, None), state)
        is_narrow = isinstance(raised, Doubt) and raised.reason == TOO_NARROW
        answer = self.ask(own, vars(raised)["code"] if is_narrow else None)
        if isinstance(raised, ArithmeticError):  # NumPy lets some of these pass.
            raise RuleFailure(raised_by(self.name, raised, None), state)
        self._write(answer, frame[-2:])
        for target, source in zip(actual, own, strict=True):
            if isinstance(target, np.ndarray):
                target[...] = source
        if rule.doubted_seconds > _SLOW_SECONDS and not self._has_warned:
            self._has_warned = True
            notice = f"{self._game.name}: {self.name} often has to run as Python, which is slow"
            warnings.warn(f"{notice}: {raised}", RuntimeWarning, stacklevel=1)

    def ask(self, arguments: Sequence[Any], suspect: str | None = None) -> Any:
        """Python's answer. An overflow is a fault in the ``suspect`` line, and elsewhere a hash."""

        def on_overflow(kind: str, flags: int) -> None:
            frame = sys._getframe(1)
            if linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip() == suspect:
                raise OverflowError(TOO_NARROW)

        before = [arguments[place].tobytes() for place in self._states]
        try:
            with np.errstate(all="ignore", over="call", call=on_overflow):
                answer = self._function(*arguments)
        except (Exception, SystemExit) as error:
            raise self.failure(error, before[0]) from error
        if not self._is_in_place and before != [arguments[n].tobytes() for n in self._states]:
            raise self.failure(StateChanged(), before[0])
        return answer

    def failure(self, error: BaseException, state: bytes) -> Exception:
        if isinstance(error, OutOfMemory):  # No fault of the rule's.
            return OutOfMemory(*error.args)
        like = self._game.initial
        mistake = raised_by(self.name, error, raised_at(error))
        return RuleFailure(mistake, np.ndarray(like.shape, like.dtype, bytearray(state)))

    def _compare(self, compiled: Any, arguments: Sequence[Any]) -> None:
        state = arguments[0].copy()
        plain = self._effect(self.ask(arguments), arguments)
        if plain != compiled:
            message = (
                f"{self.name} gives {_brief(plain)} as Python but {_brief(compiled)} compiled; "
                "write it with plain loops and integers, and keep all that it needs in the state"
            )
            raise RuleFailure(Mistake("arithmetic", self.name, message), state)

    def _effect(self, answer: Any, arguments: Sequence[Any]) -> Any:
        """What a call did, in plain numbers."""
        if self._is_cut_short:
            return min(answer, 1)
        if self.parameters[-1] in (MOVE_LIST, PART_LIST):
            return arguments[-1][:answer].tolist()
        if self._answer is None:
            return arguments[0 if self._is_in_place else -1].ravel().tolist()
        return [*map(int, answer)] if self._answer is tuple else self._answer(answer)

    # The frame's words.

    def _argument(self, kind: str, word: int) -> Any:
        if kind == MOVE:
            return np.int64(word)
        like = array_for(self._game, kind)
        memory = (ctypes.c_char * like.nbytes).from_address(word)
        return np.frombuffer(memoryview(memory), like.dtype).reshape(like.shape)

    def _read(self, words: Words) -> Any:
        return {tuple: words, bool: words[0] & 1}.get(self._answer, words[0])  # type: ignore[arg-type]

    def _write(self, answer: Any, words: Words) -> None:
        if self._answer is not None:
            words.view(np.float64 if self._answer is float else np.int64)[:] = answer


def _brief(effect: Any) -> str:
    is_long = isinstance(effect, list) and len(effect) > _SHOWN
    return f"{effect[:_SHOWN]}".replace("]", ", ...]") if is_long else f"{effect}"
