"""Choosing the two things that would most help a job, and saying them in one line."""

import contextlib
import ctypes
import threading
from collections.abc import Callable, Collection, Iterator
from itertools import islice

import numpy as np

from games.base.adapters import adapted
from games.base.catalog import is_built_in
from games.base.position import Position
from solver.advice.hooks import suggested_hooks
from solver.advice.sizes import smaller_games
from solver.advice.trials import Trials
from solver.support.memory import DoesNotFit, OutOfMemory

OUTCOME, CHECKPOINT, MEMORY, ESTIMATE = "outcome", "checkpoint", "memory", "estimate"
REWRITING = "rewriting"

_MOST_SAID = 2
_LONGEST_WAIT = 3.0  # Seconds, for rules that are slow, or never return from a made-up state.


def advice(root: Position, usable: Collection[str]) -> str:
    """``usable`` names the hooks that the job would heed, and the options that it could take."""
    return f"What might help: {'; or '.join(islice(_remedies(root, usable), _MOST_SAID))}."


@contextlib.contextmanager
def advising(root: Position, usable: Collection[str]) -> Iterator[None]:
    """Within the block, a refusal for want of room goes on to say what might help."""
    try:
        yield
    except DoesNotFit as error:
        more = [MEMORY] if isinstance(error, OutOfMemory) else []
        raise type(error)(f"{error}. {advice(root, [*usable, *more])}") from None


def _remedies(root: Position, usable: Collection[str]) -> Iterator[str]:
    """The most help first, and those that keep the question before those that change it."""
    game = root.game
    marks = map(adapted, (game.moves, game.play, game.score, game.player))
    if obstacle := next((mark.obstacle for mark in marks if mark and mark.obstacle), None):
        yield f"rewriting the rules on an array of integers, so that they compile ({obstacle})"
    elif REWRITING in usable:  # Such rules may share objects, so only their job may run them.
        yield "rewriting the lines that do not compile, which the warning lists"
    elif not is_built_in(game):
        yield from _briefly(lambda: suggested_hooks(Trials(root), usable))
    if OUTCOME in usable and not game.is_win_loss:
        yield "`--outcome-only`, to prove only who wins"
    if np.array_equal(root.state, game.initial):
        for name in _briefly(lambda: islice(smaller_games(game), 1)):
            yield f"a smaller size, such as `{name}`"
    if CHECKPOINT in usable:
        yield "more time, with `--checkpoint DIR` to resume from"
    if MEMORY in usable:
        yield "more memory"
    yield "a position with less play left"
    if ESTIMATE in usable:
        yield "`solver search`, for an estimate"


def _briefly(find: Callable[[], Iterator[str]]) -> list[str]:
    """What is found before a rule fails, or before its thread has to be stopped."""
    found = list[str]()

    def run() -> None:
        with contextlib.suppress(BaseException), np.errstate(all="ignore"):
            found.extend(find())

    (thread := threading.Thread(target=run, daemon=True)).start()
    try:
        thread.join(_LONGEST_WAIT)
    finally:
        if thread.is_alive():
            stop = ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(*stop)
    return found.copy()
