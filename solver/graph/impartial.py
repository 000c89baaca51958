"""What finding nimbers asks of a game's rules, many states at a time.

Most entries of a table over sizes take less time than compiling would. So there are two ways to
run the rules, which give the same answers: ``PlainRules`` as Python, and ``CompiledRules``.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State, most_parts
from solver.binding.guards import on_zeros
from solver.binding.referee import PART_LIST, array_for
from solver.core import rules
from solver.core.nodes import finish
from solver.core.workspace import Workspace
from solver.graph.position_sets import PositionSet
from solver.graph.state_space import Rows, StateSpace, rows_of
from solver.jit.intrinsics import copy_state
from solver.jit.records import Words
from solver.support.watch import Watch

_BYTES_A_CALL = 1 << 22  # Of parts.


class PlainRules:
    """It has no guards. At any exception, the caller is to ask ``CompiledRules`` what is wrong."""

    def __init__(self, game: Game) -> None:
        self._game, self._rows, self._keys = game, dict[bytes, int](), list[bytes]()

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, states: State) -> Words:
        """Each one's row. A new state gets the next."""
        rows, found = self._rows, []
        for key in np.frombuffer(states.tobytes(), f"V{self._game.initial.nbytes}").tolist():
            if (row := rows.get(key)) is None:
                row = rows[key] = len(rows)
                self._keys.append(key)
            found.append(row)
        return np.array(found, np.int64)

    def states(self, rows: range) -> State:
        like, content = self._game.initial, b"".join(self._keys[rows.start : rows.stop])
        return np.frombuffer(content, like.dtype).reshape(-1, *like.shape)

    def successors(self, states: State) -> tuple[Words, Words, State]:
        """How many moves each has, then all those moves, and the states after them."""
        out, degrees, moves = np.zeros(self._game.max_moves, np.int64), [], []
        list_moves, play, is_drawn = self._game.moves, self._game.play, self._game.is_drawn
        for state in _to_read(states):
            count = _count(list_moves(state, out), out)
            degrees.append(count := 0 if count and is_drawn and is_drawn(state) else count)
            moves += out[:count].tolist()
        children, numbers = np.repeat(states, degrees, axis=0), np.array(moves, np.int64)
        for child, move in zip(children, numbers, strict=True):
            play(child, move)
        return np.array(degrees, np.int64), numbers, children

    def movers(self, states: State) -> NDArray[Any]:
        return np.array([*map(self._game.player, _to_read(states))], np.float64)

    def scores(self, finished: State) -> NDArray[Any]:
        """For the first player."""
        game, out = self._game, np.zeros(self._game.max_moves, np.int64)
        scores = [
            0 if game.is_drawn and game.moves(state, out) else game.score(state)
            for state in _to_read(finished)
        ]
        return np.array(scores, np.float64)

    def parts(self, states: State) -> tuple[Words, State]:
        """How many parts each has, and then all those parts."""
        assert self._game.parts
        sizes, found = [], [states[:0]]
        parts, out = on_zeros(self._game.parts), array_for(self._game, PART_LIST)
        for state in _to_read(states):
            sizes.append(_count(parts(state, out), out))
            found.append(out[: sizes[-1]].copy())
        return np.array(sizes, np.int64), np.concatenate(found)

    def canonical(self, states: State) -> State:
        assert self._game.canonical
        for twin in (twins := states.copy()):
            self._game.canonical(twin)
        return twins


def _to_read(states: State) -> Iterator[State]:
    """A rule may make a trial move in each, but must take it back."""
    yield from (copies := states.copy())
    if not np.array_equal(copies, states):
        raise ValueError("a rule changes the state")


def _count(answer: Any, out: NDArray[Any]) -> int:
    return range(len(out) + 1).index(int(answer) if isinstance(answer, np.integer) else answer)


class CompiledRules:
    """The same methods. It takes over the states that have been ``met``, which keep their rows."""

    def __init__(self, game: Game, met: State, watch: Watch) -> None:
        self._game, self.space = game, StateSpace(game, watch, keeps_counters=True)
        self._found = PositionSet.of(self.space, met if len(met) else game.initial)
        if not len(met):
            self._found = PositionSet(self.space, self._found.packing)

    def __len__(self) -> int:
        return len(self._found)

    def add(self, states: State) -> NDArray[Any]:
        return self._found.add_states(states)

    def states(self, rows: range) -> State:
        states: State = self._found.rows(rows)["state"]
        return states

    def successors(self, states: State) -> tuple[Words, Words, State]:
        degrees, moves, children = self.space.all_successors(rows_of(self._game, states))
        return degrees, moves, children["state"]

    def movers(self, states: State) -> NDArray[Any]:
        return self._numbers(_movers, states)

    def scores(self, finished: State) -> NDArray[Any]:
        return self._numbers(_scores, finished)

    def _numbers(self, kernel: Any, states: State) -> Words:
        numbers = np.empty(len(states), np.int64)
        self.space.call(kernel, None, rows_of(self._game, states), numbers)
        return numbers

    def parts(self, states: State) -> tuple[Words, State]:
        like, rows = self._game.initial, rows_of(self._game, states)
        sizes, found, done = np.empty(len(rows), np.int64), [states[:0]], 0
        while done < len(rows):
            out = np.empty(_BYTES_A_CALL + most_parts(self._game) * like.nbytes, np.uint8)
            more, used = self.space.call(_parts, None, rows[done:], sizes[done:], out, like.nbytes)
            found.append(out[:used].view(like.dtype).reshape(-1, *like.shape))
            done += more
        return sizes, np.concatenate(found)

    def canonical(self, states: State) -> State:
        self.space.call(_canonical, None, rows := rows_of(self._game, states))
        twins: State = rows["state"]
        return twins


# The rest is compiled.


def _movers(work: Workspace, rows: Rows, movers: Words) -> None:
    for row in range(len(rows)):
        movers[row] = rules.player(rows[row].state)


def _scores(work: Workspace, rows: Rows, scores: Words) -> None:
    for row in range(len(rows)):
        is_drawn = rules.moves(rows[row].state, work.moves[0]) > 0
        scores[row] = 0 if is_drawn else rules.score(rows[row].state)


def _parts(work: Workspace, rows: Rows, sizes: Words, out: Any, state_bytes: int) -> Any:
    """Returns how many states there was room for, and the bytes that their parts take."""
    row = used = 0
    while row < len(rows) and used <= _BYTES_A_CALL:
        sizes[row] = rules.parts(rows[row].state, out[used:])
        row, used = row + 1, used + int(sizes[row]) * state_bytes
    return finish(work, (row, used))


def _canonical(work: Workspace, rows: Rows) -> None:
    for row in range(len(rows)):
        rules.canonical(rows[row].state, work.scratch.state)
        copy_state(rows[row].state, work.scratch.state, rules.STATE_WORDS)
