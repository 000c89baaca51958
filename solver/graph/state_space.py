"""A game's positions as a graph: packing states, unpacking keys, and making every move of many."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import CELLS_LIMIT, CHANCE, Game, State
from games.base.position import Position, replies_to
from solver.binding.binding import Binding
from solver.core import rules
from solver.core.nodes import finish
from solver.core.workspace import BAD_SCORE, RUNNING, TOO_MANY_MOVES, Workspace, state_words
from solver.graph.packing import (
    Keys,
    Packing,
    normalise,
    packs_afresh,
    start_keys,
    unpack,
    update_keys,
    write_least,
)
from solver.jit.intrinsics import copy_state, load_word
from solver.jit.records import Words
from solver.support.watch import COMPILING, Watch

Rows = NDArray[Any]
"""States, each a record whose ``state`` is padded with zeros to whole words."""
Answer = TypeVar("Answer")

# How much an expansion is to find. Each includes those before it.
DEGREES, CHILDREN, EVERYTHING = range(3)

_UNEVEN = -1  # In place of a degree: the round's moves make no matrix.
_MISFITS = 256  # Enough to show how a packing must widen.
_WORDS_A_CALL = 1 << 19  # Of children.
_RANDOM_GAMES, _RANDOM_PLIES = 128, 100


def row_type(game: Game) -> np.dtype[Any]:
    """The padding is a field, or NumPy would not copy it."""
    fields: list[Any] = [("state", game.initial.dtype, game.initial.shape)]
    fields += [("padding", np.uint8, (size,)) for size in [-game.initial.nbytes % 8] if size]
    kind: np.dtype[Any] = np.dtype((np.record, np.dtype(fields, align=True)))
    return kind


def rows_of(game: Game, states: State) -> Rows:
    """One state or an array of them."""
    rows = np.zeros(states.size // game.initial.size, row_type(game))
    rows["state"] = states.reshape(-1, *game.initial.shape)
    return rows


class Packed(NamedTuple):
    keys: Keys
    fits: NDArray[np.bool_]
    """Where it is false, the key means nothing."""
    movers: NDArray[np.int8]
    forms: Rows
    """The normal forms."""


class Expansion(NamedTuple):
    """Some positions' moves. The first three arrays go by position, and the next four by move.

    Where two players choose at once, a move is a cell of their matrix, row by row.
    """

    degrees: NDArray[np.int16]
    """How many moves there are: 0 if the game is over."""
    movers: NDArray[np.int8]
    scores: NDArray[np.int32]
    """Of a finished game, for its mover. In a game with rounds, less what is banked."""
    passes: NDArray[np.bool_]
    """Whether the move passes the turn to the other player."""
    weights: NDArray[np.int32]
    """0 for a player's move, and for a cell the matrix's width. Empty in a game without chance."""
    gains: NDArray[np.int32]
    """What the move banks for the first player. Empty in a game without rounds."""
    children: Keys
    misfits: Rows
    """If there are any, the rest means nothing."""


class Successors(NamedTuple):
    degrees: Words
    moves: Words
    children: Rows


class StateSpace:
    """History is ignored, and counters are zeroed unless kept. Any thread may call the methods.

    If it ``joins_rounds``, an expansion passes over the position between two simultaneous moves.
    If the ``watch`` stops, expansions are cut short and mean nothing.
    """

    def __init__(
        self,
        game: Game,
        watch: Watch | None = None,
        *,
        threads: int = 1,
        keeps_counters: bool = False,
        joins_rounds: bool = True,
        is_timed: bool = False,
    ) -> None:
        self.game, self.watch, self.threads = game, watch or Watch(), threads
        self.tasks = threads
        """How many calls of ``delegate`` may run at once."""
        self.binding = Binding(game, is_timed=is_timed, only_plays=True)
        self.has_rounds = joins_rounds and game.is_simultaneous is not None
        if game.is_simultaneous:
            self.binding = self.binding.with_values(HAS_ROUNDS=joins_rounds)
        if keeps_counters:
            self.binding = self.binding.with_values(zero_counters=rules.zero_counters)
        self._no_rows = np.zeros(0, row_type(game))
        self.rows_type = numba.typeof(self._no_rows)
        self._has_weights = self.binding.names().get("HAS_CHANCE", False)
        self._kernels: dict[object, Callable[..., Any]] = {}
        self._idle, self._compiling = list[Workspace](), threading.Lock()

    def delegate(self, task: Callable[..., Answer], *arguments: Any) -> Answer:
        """Call ``task`` with this space, or with its like on some other machine."""
        return task(self, *arguments)

    def shared(self, value: Any) -> Any:
        """What to give ``delegate`` in place of a large argument that many tasks need."""
        return value

    # Packing.

    def random_play(self, roots: State, plies: int | None = None) -> State:
        """The roots, and the positions of some games from them. They never vary."""
        met, chance = [rows_of(self.game, roots)], np.random.default_rng(0)
        for _ in range(min(_RANDOM_PLIES, _RANDOM_PLIES if plies is None else plies)):
            if len(met[-1]) and not self.watch.stopped:
                met.append(_sample(self.successors(_sample(met[-1], chance)).children, chance))
        return np.concatenate([each["state"] for each in met])

    def pack(self, packing: Packing, rows: Rows, *, are_normal: bool = False) -> Packed:
        keys, count = np.empty((len(rows), packing.words), np.int64), len(rows)
        made = Packed(keys.ravel(), np.empty(count, bool), np.empty(count, np.int8), rows.copy())
        self.call(_pack, packing, _twins(packing), made, are_normal)
        return made._replace(keys=keys)

    def unpack(self, packing: Packing, keys: Keys) -> Rows:
        rows = np.empty(len(keys), self._no_rows.dtype)
        self.call(_unpack, packing, keys.flatten(), rows)
        return rows

    def repack(self, keys: Keys, old: Packing, wider: Packing) -> Keys:
        if old == wider:
            return keys
        return self.pack(wider, self.unpack(old, keys), are_normal=True).keys

    def leads(self, rows: Rows) -> Words:
        """In a game with rounds: what the first player has banked in each."""
        self.call(_leads, None, rows, leads := np.empty(len(rows), np.int64))
        return leads

    # Making moves.

    def expand(self, packing: Packing, parents: Keys | Rows, wanted: int = EVERYTHING) -> Expansion:
        """Rows are expanded as they are, and not by way of their normal forms."""
        pieces = [self._expand_some(packing, parents, wanted)]
        done = len(pieces[0].degrees)
        while done < len(parents) and not len(pieces[-1].misfits) and not self.watch.stopped:
            pieces.append(self._expand_some(packing, parents[done:], wanted))
            done += len(pieces[-1].degrees)
        if len(pieces) == 1:
            return pieces[0]
        return Expansion(*map(np.concatenate, zip(*pieces, strict=True)))

    def _expand_some(self, packing: Packing, parents: Keys | Rows, wanted: int) -> Expansion:
        count, words = len(parents), packing.words
        most = _most_children(self.game.max_moves, self.has_rounds)
        room = most + min(count * most, _WORDS_A_CALL // words)
        made = Expansion(
            np.empty(count, np.int16),
            np.empty(count, np.int8),
            np.empty(count, np.int32),
            np.empty(room, bool),
            np.empty(room * self._has_weights, np.int32),
            np.empty(room * self.has_rounds, np.int32),
            np.empty(room * words, np.int64),
            np.zeros(_MISFITS, self._no_rows.dtype),
        )
        keys, rows = (made.children[:0], parents) if parents.ndim == 1 else (parents, self._no_rows)
        given = np.require(keys, requirements=("C", "W")).ravel(), np.ascontiguousarray(rows)
        twins = _twins(packing), _twins(packing)
        done, moves, misfits = self.call(_expand, packing, *twins, *given, made, wanted)
        if done and made.degrees[done - 1] == _UNEVEN:
            last: Rows = (
                rows[done - 1 :] if len(rows) else self.unpack(packing, keys[done - 1 : done])
            )
            replies_to(Position(self.game, last["state"][0]))  # It raises, and says why.
        made = made._replace(children=made.children.reshape(-1, words))
        sizes = *[done] * 3, *[moves] * 4, misfits
        columns: tuple[NDArray[Any], ...] = made
        return Expansion(*(column[:size] for column, size in zip(columns, sizes, strict=True)))

    def successors(self, parents: Rows) -> Successors:
        """The children, whole, of as many parents as there is room for."""
        most = self.game.max_moves
        room = most + min(len(parents) * most, _WORDS_A_CALL // state_words(self.game))
        degrees, moves = np.empty(len(parents), np.int64), np.empty(room, np.int64)
        made = Successors(degrees, moves, np.empty(room, parents.dtype))
        done, count = self.call(_successors, None, np.ascontiguousarray(parents), made)
        return Successors(degrees[:done], moves[:count], made.children[:count])

    def all_successors(self, parents: Rows) -> Successors:
        pieces = [self.successors(parents)]
        while len(parents := parents[len(pieces[-1].degrees) :]):
            pieces.append(self.successors(parents))
        return Successors(*map(np.concatenate, zip(*pieces, strict=True)))

    # Running the kernels.

    def compile_for(self, packing: Packing) -> None:
        """Before threads start, so that the wait is put down to compiling."""
        self.expand(packing, np.zeros((0, packing.words), np.int64))

    def call(self, kernel: Callable[..., Any], packing: Packing | None, *arguments: Any) -> Any:
        """Run a kernel that takes a workspace, then any packing's fields, and then these."""
        constants = packing.constants if packing else {}
        arguments = (packing.fields, *arguments) if packing else arguments
        if (name := (kernel, *constants.values())) not in self._kernels:
            with self._compiling, self.watch.doing(COMPILING):
                kinds = map(numba.typeof, arguments)
                self._kernels[name] = self.binding.with_values(**constants).compile(kernel, *kinds)
        with self.workspace() as work:
            return self._kernels[name](work, *arguments)

    @contextlib.contextmanager
    def workspace(self) -> Iterator[Workspace]:
        try:
            work = self._idle.pop()
        except IndexError:
            work = self.binding.workspace()
        work["stop"], work["halted"] = self.watch.stop_address, RUNNING
        yield work
        self._idle.append(work)


def _twins(packing: Packing) -> Words:
    """Room for the keys of one position's twins. No other thread's shares its cache lines."""
    return np.empty(len(packing.twins) * packing.words + 16, np.int64)[8:-8]


def _sample(rows: Rows, chance: np.random.Generator) -> Rows:
    return rows[chance.permutation(len(rows))[:_RANDOM_GAMES]]


# The rest is compiled.


def _most_children(max_moves: int, has_rounds: bool) -> int:
    return min(max_moves * max_moves, CELLS_LIMIT) if has_rounds else max_moves


def _lead(state: State) -> int:
    return rules.banked(state) * (1 - 2 * rules.player(state)) if rules.HAS_ROUNDS else 0


def _leads(work: Workspace, rows: Rows, leads: Words) -> None:
    for row in range(len(rows)):
        copy_state(work.scratch.state, rows[row].state, rules.STATE_WORDS)
        leads[row] = _lead(work.scratch.state)


def _mover(state: State) -> int:
    return CHANCE if rules.is_chance(state) else rules.player(state)


def _list_moves(work: Workspace, state: State, ply: int) -> int:
    count = rules.moves(state, work.moves[ply])
    if not 0 <= count <= rules.MAX_MOVES:
        work.halted, count = TOO_MANY_MOVES, 0
    return count


def _pack(work: Workspace, fields: Words, twins: Words, made: Packed, are_normal: bool) -> None:
    """Each key follows from the one before, since neighbours are often alike."""
    state, before = work.tree[0, 0].state, work.tree[1, 0].state
    start_keys(fields, twins, before)
    for row in range(len(made.forms)):
        copy_state(state, made.forms[row].state, rules.STATE_WORDS)
        if not are_normal:
            made.movers[row] = _mover(state)
            normalise(work, state)
            copy_state(made.forms[row].state, state, rules.STATE_WORDS)
        made.fits[row] = update_keys(fields, twins, before, state)
        write_least(twins, made.keys, row * rules.PACKED_WORDS)
        copy_state(before, state, rules.STATE_WORDS)
        if not made.fits[row]:
            start_keys(fields, twins, before)


def _unpack(work: Workspace, fields: Words, keys: Words, rows: Rows) -> None:
    for row in range(len(rows)):
        unpack(fields, keys, row * rules.PACKED_WORDS, rows[row].state)


def _expand(
    work: Workspace,
    fields: Words,
    parents_twins: Words,
    twins: Words,
    keys: Words,
    rows: Rows,
    made: Expansion,
    wanted: int,
) -> Any:
    """Expand ``keys``, or else ``rows``, while there is room. Counts parents, moves and misfits."""
    state, before = work.tree[0, 0].state, work.tree[2, 0].state
    parent = edge = misfits = 0
    most = _most_children(rules.MAX_MOVES, rules.HAS_ROUNDS)
    start_keys(fields, parents_twins, before)
    while parent < len(made.degrees) and edge + most <= len(made.passes):
        if misfits == _MISFITS or load_word(work.stop):
            break

        # Step 1. Look at the position itself.
        if len(rows):
            copy_state(state, rows[parent].state, rules.STATE_WORDS)
            made.movers[parent] = _mover(state)
        else:
            made.movers[parent] = _open(work, fields, keys, parent, state)
        count, mover, score = _list_moves(work, state, 0), rules.player(state), 0
        if count == 0 and wanted == EVERYTHING:
            score = rules.score(state) * (1 - 2 * mover)
            work.halted = BAD_SCORE if abs(score) > rules.MAX_SCORE else work.halted
            score -= _lead(state) * (1 - 2 * mover)
        count = 0 if count and rules.is_drawn(state) else count
        made.degrees[parent], made.scores[parent], parent = count, score, parent + 1
        if count == 0 or wanted == DEGREES:
            continue

        # Step 2. Get its keys from the last parent's.
        if not packs_afresh():
            if not update_keys(fields, parents_twins, before, state):
                misfits = _note_misfit(made, misfits, state)
            copy_state(before, state, rules.STATE_WORDS)

        # A round has a row of children for each of the mover's moves. Any other position has one.
        is_round = rules.HAS_ROUNDS and not rules.is_chance(state) and rules.is_simultaneous(state)
        source, width = work.tree[3 * is_round, 0].state, count
        for row in range(count if is_round else 1):
            if is_round:
                rules.successor(state, work.moves[0, row], source)
                width = _list_replies(work, source, mover, row, width)
                if not 0 < count * width <= CELLS_LIMIT:
                    made.degrees[parent - 1] = _UNEVEN
                    return finish(work, (parent, edge, misfits))
                made.degrees[parent - 1] = count * width

            # Step 3. Make all the children before reading any, so that no read waits for a write.
            for slot in range(width):
                child, move = work.tree[1, slot].state, work.moves[int(is_round), slot]
                rules.successor(source, move, child)
                made.passes[edge + slot] = rules.player(child) != mover
                if rules.HAS_ROUNDS:
                    made.gains[edge + slot] = _lead(child) - _lead(state)
                normalise(work, child)
                if rules.HAS_CHANCE:
                    is_weighed = wanted == EVERYTHING and rules.is_chance(state)
                    weight = rules.weight(state, move) if is_weighed else width * is_round
                    made.weights[edge + slot] = weight

            # Step 4. Get each child's keys from its parent's.
            for slot in range(width):
                for index in range(rules.TWINS * rules.PACKED_WORDS):
                    twins[index] = parents_twins[index]
                if not update_keys(fields, twins, state, work.tree[1, slot].state):
                    misfits = _note_misfit(made, misfits, work.tree[1, slot].state)
                write_least(twins, made.children, (edge + slot) * rules.PACKED_WORDS)
            edge += width
    return finish(work, (parent, edge, misfits))


def _list_replies(work: Workspace, half_way: State, mover: int, row: int, width: int) -> int:
    """Count the opponent's moves, or 0 if they are not the first row's, which are kept at ply 1."""
    if _mover(half_way) != 1 - mover or rules.is_drawn(half_way):
        return 0
    count = _list_moves(work, half_way, 2 if row else 1)
    model, replies = work.moves[1], work.moves[2]
    for slot in range(count if row and count == width else 0):
        place = slot  # They may come in another order.
        while place < count and replies[place] != model[slot]:
            place += 1
        if place == count:
            return 0
        replies[place] = replies[slot]
    return count if row == 0 or count == width else 0


def _open(work: Workspace, fields: Words, keys: Words, row: int, state: State) -> int:
    """Unpack a position to be expanded, and return who is to move in its normal form.

    If the players can be exchanged, they are. Most of the children are then normal as they come.
    """
    form = work.scratch.state if rules.SWAPS_PLAYERS else state
    unpack(fields, keys, row * rules.PACKED_WORDS, form)
    if rules.SWAPS_PLAYERS:
        rules.swap_players(form, state)
    return _mover(form)


def _note_misfit(made: Expansion, misfits: int, state: State) -> int:
    copy_state(made.misfits[min(misfits, _MISFITS - 1)].state, state, rules.STATE_WORDS)
    return min(misfits + 1, _MISFITS)


def _successors(work: Workspace, parents: Rows, made: Successors) -> Any:
    """Returns how many parents there was room for, and how many children they have."""
    state, parent, edge = work.scratch.state, 0, 0
    while parent < len(parents) and edge + rules.MAX_MOVES <= len(made.moves):
        copy_state(state, parents[parent].state, rules.STATE_WORDS)
        rules.zero_counters(state)
        count = _list_moves(work, state, 0)
        made.degrees[parent] = count = 0 if count and rules.is_drawn(state) else count
        for slot in range(count):
            made.moves[edge] = work.moves[0, slot]
            rules.successor(state, work.moves[0, slot], made.children[edge].state)
            rules.zero_counters(made.children[edge].state)
            edge += 1
        parent += 1
    return finish(work, (parent, edge))
