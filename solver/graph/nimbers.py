"""The nimber, or Sprague-Grundy value, of every position that an impartial game can reach.

A position's nimber is the *mex* of its options': the least whole number that is none of them. The
player to move loses if it is 0. A position that falls into independent *parts* is their sum, whose
nimber is the exclusive-or of theirs. So only parts are kept, and each is solved once.

That needs the players to alternate, the last to move to win, and play to end. Each is tested
wherever the table goes. So is impartiality: a position must keep its nimber if the turn is passed.
"""

import contextlib
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State
from games.base.errors import InputError, LimitError
from games.base.position import Position
from solver.core.workspace import TOO_LONG
from solver.graph.impartial import CompiledRules, PlainRules
from solver.jit.compiler import compiled
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.support.memory import require_memory
from solver.support.watch import COMPILING, Watch

Answer = TypeVar("Answer")
Flags = NDArray[np.bool_]
Rules = PlainRules | CompiledRules

CLAIMS = PARTS, CANONICAL = "parts", "canonical"
CYCLIC = "it is cyclic: play can come back to this position"

_PLAIN_SECONDS = 0.5  # Of the processor. Then compiling is likely to pay.
_PLAIN_BATCH, _COMPILED_BATCH = 128, 4096
_BYTES_AN_OPTION = 32  # At the peak, roughly.
_NEW, _OPEN = -1, -2  # In place of a nimber.


class NoNimber(InputError):
    """The game is not of the kind that has one, as a position shows."""

    def __init__(self, game: Game, why: str, state: State) -> None:
        super().__init__(
            f'{game.name} has no nimber, since {why}. The position is "{Position(game, state)}"'
        )
        self.state = state

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError, self.args


class Stopped(Exception):
    """The watch has stopped, or the table's time is up. The table is of no further use."""


class NimberTable:
    """It believes the hooks named in ``claims``, and stops after ``seconds`` of its own work.

    ``turn`` has the bits of a state that say who is to move, if it has such bits.
    """

    def __init__(
        self,
        game: Game,
        claims: Collection[str],
        turn: State | None,
        watch: Watch,
        seconds: float = np.inf,
    ) -> None:
        self._game, self._claims, self.turn, self.watch = game, claims, turn, watch
        self._rules: Rules = PlainRules(game)
        self._nimbers, self._solved = np.zeros(0, np.int32), 0
        self._seconds, self._spent = seconds, 0.0

    def __len__(self) -> int:
        return len(self._rules)

    def nimbers(self, states: State) -> Words:
        first, (nimbers, is_live) = self._solved, self._unchecked_nimbers(states)
        for rows in self._batches(first, self._solved) if self.turn is not None else ():
            self._require_impartial(rows, is_live[rows.start - first : rows.stop - first])
        return nimbers

    def options(self, state: State) -> tuple[Words, State]:
        """A position's moves, and the states after them."""
        return self._ask(lambda rules: rules.successors(state[None]))[1:]

    def _require_impartial(self, rows: range, is_live: Flags) -> None:
        """A finished game need only stay so, since its state may name its winner."""
        states, nimbers = self._rules.states(rows), self._nimbers[rows.start : rows.stop][is_live]
        live, finished = states[is_live], states[~is_live]
        degrees = self._ask(lambda rules: rules.successors(finished ^ self.turn))[0]
        for state in finished[degrees > 0][:1]:
            raise NoNimber(self._game, "it is partisan: only the other player can move", state)
        try:
            passed, _ = self._unchecked_nimbers(live ^ self.turn)
        except NoNimber as fault:
            why = "it is partisan: it ends otherwise if the turn is passed"
            raise NoNimber(self._game, why, fault.state) from None
        for row in np.flatnonzero(passed != nimbers)[-1:]:
            why = f"this is *{nimbers[row]} for its mover, but *{passed[row]} for the other player"
            raise NoNimber(self._game, f"it is partisan: {why}", live[row])

    def _unchecked_nimbers(self, states: State) -> tuple[Words, Flags]:
        """Theirs, and which of the rows that they add to the table have a move."""
        sizes, rows = self._split(states)
        is_live = self._solve_new_rows() if self._solved < len(self) else np.zeros(0, bool)
        return np.bitwise_xor.reduceat(self._nimbers[rows], np.cumsum(sizes) - sizes), is_live

    def _solve_new_rows(self) -> Flags:
        # Step 1. Go forwards, to find every part and its options.
        pieces, done, ply, options = [], self._solved, 0, 0
        while done < len(self):
            if (ply := ply + 1) > self._game.max_plies + 1:
                raise LimitError(TOO_LONG)
            for rows in self._batches(done, done := len(self)):
                degrees, children = self._expand(self._rules.states(rows))
                pieces.append((degrees, *self._split(children)))
                options += len(pieces[-1][2])
                if len(rows) == _COMPILED_BATCH:
                    require_memory(_BYTES_AN_OPTION * options, f"solving {len(self):,} positions")
        degrees, sizes, parts = map(np.concatenate, zip(*pieces, strict=True))
        del pieces

        # Step 2. Go backwards from the finished games.
        if len(self._nimbers) < done:
            self._nimbers = np.pad(self._nimbers, (0, 2 * done), constant_values=_NEW)
        graph = np.r_[0, np.cumsum(degrees)], np.r_[0, np.cumsum(sizes)], parts
        scratch = *np.zeros((2, len(degrees)), np.int64), np.full(self._game.max_moves + 1, -1)
        cyclic = self._mex_kernel()(
            *graph, self._nimbers[: self._solved + len(degrees)], *scratch, self.watch.stop_address
        )
        if cyclic >= 0:
            raise NoNimber(self._game, CYCLIC, self._rules.states(range(cyclic, cyclic + 1))[0])
        if self.watch.stopped:
            raise Stopped
        self._solved = done
        return np.asarray(degrees > 0)

    def _expand(self, states: State) -> tuple[Words, State]:
        """Each one's number of moves, and then the states after those, if play there is normal."""
        degrees, _, children = self._ask(lambda rules: rules.successors(states))
        movers = self._ask(lambda rules: rules.movers(states))
        following = self._ask(lambda rules: rules.movers(children))
        parents = np.repeat(np.arange(len(states)), degrees)
        for row in parents[following != 1 - movers[parents]][:1]:
            raise NoNimber(self._game, "a move here does not pass the turn", states[row])
        finished, sides = states[degrees == 0], 1 - 2 * movers[degrees == 0]
        scores = sides * self._ask(lambda rules: rules.scores(finished))
        for row in np.flatnonzero(scores != -1)[:1]:
            why = "it is misère: the last to move loses here"
            if scores[row] != 1:
                why = f"it ends here in {'a margin' if scores[row] else 'a draw'}, and not in a win"
            raise NoNimber(self._game, why, finished[row])
        return degrees, children

    def _split(self, states: State) -> tuple[Words, NDArray[np.uint32]]:
        """How many parts each state has, and then their rows. One with none is its own part."""
        sizes, parts = np.ones(len(states), np.int64), states
        if PARTS in self._claims:
            sizes, parts = self._ask(lambda rules: rules.parts(states))
            parts = np.insert(parts, np.cumsum(sizes)[sizes == 0], states[sizes == 0], axis=0)
        if CANONICAL in self._claims:
            parts = self._ask(lambda rules: rules.canonical(parts))
        return np.maximum(sizes, 1), self._ask(lambda rules: rules.add(parts)).astype(np.uint32)

    # Running the rules.

    def _ask(self, task: Callable[[Rules], Answer]) -> Answer:
        if self.watch.stopped or self._spent > self._seconds:
            raise Stopped
        if isinstance(self._rules, PlainRules) and self._spent <= _PLAIN_SECONDS:
            wraps = list[object]()  # The guards can tell a fault from a hash, and word it.
            noting = np.errstate(all="call", call=lambda *what: wraps.append(what))
            with contextlib.suppress(Exception, SystemExit), noting:
                answer = self._timed(task)
                if not wraps:
                    return answer
        if isinstance(self._rules, PlainRules):
            met = self._rules.states(range(len(self)))
            self._rules = CompiledRules(self._game, met, self.watch)
        self._rules.space.watch = self.watch  # The table may outlive the job that it began in.
        return self._timed(task)

    def _timed(self, task: Callable[[Rules], Answer]) -> Answer:
        start, compiling = time.thread_time(), self.watch.spent.get(COMPILING, 0)
        answer = task(self._rules)
        if compiling == self.watch.spent.get(COMPILING, 0):
            self._spent += time.thread_time() - start
        return answer

    def _batches(self, first: int, end: int) -> Iterator[range]:
        while first < end:
            size = _PLAIN_BATCH if isinstance(self._rules, PlainRules) else _COMPILED_BATCH
            yield range(first, first := min(first + size, end))

    def _mex_kernel(self) -> Callable[..., int]:
        if isinstance(self._rules, PlainRules):
            return lambda *given: _fill_by_mex(*map(memoryview, given[:-1]), given[-1])  # type: ignore[call-arg,arg-type]
        words, parts, nimbers = numba.int64[::1], numba.uint32[::1], numba.int32[::1]
        with self.watch.doing(COMPILING):
            return compiled(_fill_by_mex, words, words, parts, nimbers, *[words] * 3, numba.int64)


def _fill_by_mex(
    options: Words,
    ends: Words,
    parts: NDArray[np.uint32],
    nimbers: NDArray[np.int32],
    path: Words,
    cursors: Words,
    seen: Words,
    stop: int,
) -> int:
    """Find the last rows' nimbers, depth first. Returns a row that lies on a cycle, or else -1.

    The options of the ``n``-th of those rows are from ``options[n]`` up to ``options[n + 1]``, and
    the parts of option ``k`` are in ``parts``, from ``ends[k]`` up to ``ends[k + 1]``.
    """
    first = len(nimbers) - len(path)
    for root in range(len(path)):
        path[0], depth = root, 0 if nimbers[first + root] == _NEW else -1
        while depth >= 0:
            own = path[depth]
            if nimbers[first + own] == _NEW:
                nimbers[first + own], cursors[own] = _OPEN, ends[options[own]]
                if own % 4096 == 0 and load_word(stop):
                    return -1

            # Step 1. Go down to the first part that is not yet solved.
            at, end = cursors[own], ends[options[own + 1]]
            while at < end and nimbers[parts[at]] >= 0:
                at += 1
            if at < end:
                if nimbers[parts[at]] == _OPEN:
                    return int(parts[at])
                cursors[own], path[depth + 1], depth = at, parts[at] - first, depth + 1
                continue

            # Step 2. Mark each option's nimber as seen from this row, and take the mex.
            for option in range(options[own], options[own + 1]):
                total = 0
                for at in range(ends[option], ends[option + 1]):
                    total ^= nimbers[parts[at]]
                if total < len(seen):
                    seen[total] = own
            mex = 0
            while seen[mex] == own:
                mex += 1
            nimbers[first + own], depth = mex, depth - 1
    return -1
