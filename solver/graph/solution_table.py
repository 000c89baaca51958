"""The table that retrograde analysis fills, and probing it for a result."""

import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from games.base.contract import (
    FIRST,
    SECOND,
    State,
    compared_size,
    compares_in_part,
    in_points,
)
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position
from games.base.text import big_number
from solver.binding.check.checks import has_unproven_counters
from solver.graph.counters import CounterAudit
from solver.graph.key_sets import KeySet
from solver.graph.key_tables import KeyTable
from solver.graph.merits import ENDLESS, backed_up, merit_of, plies_of, score_of
from solver.graph.packing import Keys, Packing, Symmetries
from solver.graph.position_sets import PositionSet, is_vast
from solver.graph.retrograde import Retrograde
from solver.graph.solved import Found, Part, SolvedPositions, is_new, states_of
from solver.graph.state_space import Rows, StateSpace
from solver.graph.twins import Folding, Refold, Spotter, confirmed_folding
from solver.jit.records import Words
from solver.results import Result, outcome_of
from solver.support.memory import DoesNotFit
from solver.support.watch import ANALYSING, Watch, parallel_map

Outcome = tuple[int, int]
"""A value for the player to move, and its distance."""


class Piece(NamedTuple):
    """Some solved positions, on their way into a part."""

    keys: Keys
    palette: Words
    codes: NDArray[np.unsignedinteger]
    """Each one's merit, as its place in the palette."""
    tally: tuple[int, int, int]

    @classmethod
    def of(cls, keys: Keys, merits: Words, movers: NDArray[Any], kept: Any = slice(None)) -> Self:
        keys, merits, is_first = keys[kept], merits[kept], movers[kept] == FIRST
        codes = (distinct := KeySet(1)).add(merits[:, None])
        palette = distinct.keys(range(len(distinct))).flatten() if len(distinct) else merits
        draws = len(merits) - int(np.count_nonzero(merits))
        firsts = int(np.count_nonzero(((merits > 0) == is_first) & (merits != 0)))
        tally = firsts, len(merits) - firsts - draws, draws
        return cls(keys, palette, codes.astype(np.min_scalar_type(len(palette))), tally)


def _analysed(found: PositionSet, trusted: Symmetries, old: SolvedPositions | None) -> list[Piece]:
    """All that some positions lead to, unless an old table has it. A stop gives nothing."""
    (analysis := Retrograde(found, Spotter(trusted))).run()
    if found.space.watch.stopped:
        return []
    movers = analysis.movers()

    def piece(rows: range) -> Piece:
        keys, own = found.members.keys(rows), movers[rows.start : rows.stop]
        return Piece.of(keys, analysis.merits(rows), own, is_new(old, found.packing, keys))

    return [*parallel_map(piece, found.members.blocks(), found.space.threads)]


def part_of(
    space: StateSpace, packing: Packing, pieces: Iterable[Piece], trusted: Symmetries = ()
) -> Part:
    pieces = [*pieces]
    space.watch.activity = "indexing the solution"
    palette = np.unique(np.concatenate([[0], *(each.palette for each in pieces)]))
    tally = *map(int, np.sum([each.tally for each in pieces], axis=0)), int(plies_of(palette).max())

    def in_palette(index: int) -> tuple[Keys, NDArray[Any]]:
        (keys, own, codes, _), kind = pieces[index], np.min_scalar_type(len(palette) - 1)
        pieces[index] = pieces[index]._replace(codes=codes[:0].copy())
        keys = np.require(keys, requirements=("C", "W"))
        return keys, palette.searchsorted(own).astype(kind).take(codes)

    coded = [*parallel_map(in_palette, range(len(pieces)), space.threads)]
    table = KeyTable.of(packing.widths, coded, space.threads, space.watch)
    return Part(packing=packing, table=table, trusted=trusted, palette=palette, tally=tally)


class SolutionTable(SolvedPositions):
    """Positions with their merits. A ``Solution`` shows one to users, and files can hold one.

    The values were found with no history and with the move counters at 0. So most of this class
    decides whether a draw rule could change the value of the position that is asked about.
    """

    KIND, VALUE = "solution", np.dtype(np.int64)

    @classmethod
    def folding_from(cls, root: Position, space: StateSpace) -> Folding:
        game = root.game
        if is_vast(root):
            bound = big_number(game.position_bound or 0)
            raise DoesNotFit(f"{game.name} may have {bound} positions")
        if game.repetition and game.repetition.rule == "forbidden":
            raise InputError(f"a position of {game.name} has no value apart from its history")
        if has_unproven_counters(game):
            CounterAudit(game, space.watch).require_sound(root.state)
        return confirmed_folding(space, root.state)

    @classmethod
    def solved_from(
        cls,
        root: Position,
        space: StateSpace,
        folding: Folding,
        old: Self | None = None,
    ) -> Self | None:
        game, watch = root.game, space.watch
        with watch.doing(ANALYSING):
            found = PositionSet(space, folding.packing, root.state)
            try:
                pieces = _analysed(found, folding.trusted, old)
            except Refold as instead:
                del found
                return cls.solved_from(root, space, instead.with_traceback(None).folding, old)
            if watch.stopped:
                return None
            part = part_of(space, found.packing, pieces, folding.trusted)
        if watch.stopped:
            return None
        table = cls(game, [*(old.parts if old else ()), part])
        if table._is_ambiguous:
            raise InputError(
                f"{game.name}: three won positions match in the numbers that its repetition has "
                "compared, so their values may depend on history; use solve"
            )
        return table

    @classmethod
    def part_of_columns(cls, space: StateSpace, rows: Rows, columns: Sequence[Any]) -> Part:
        packing = Packing.of(space.game, rows["state"])
        keys, _, movers, _ = space.pack(packing, rows)
        scores, plies = (each.astype(np.int64) for each in columns)
        merits = merit_of(np.where(movers == SECOND, -scores, scores), plies)
        return part_of(space, packing, [Piece.of(keys, merits, movers)])

    def from_children(self, space: StateSpace, packing: Packing, keys: Keys) -> Any:
        """These positions' merits and movers, or ``None`` if any of their children is absent."""
        moves = space.expand(packing, keys)
        if len(moves.misfits) or space.watch.stopped:
            return None
        children = self.look_up_keys(packing, moves.children)
        return (backed_up(moves, children.values), moves.movers) if children.is_whole else None

    def confirm(self, space: StateSpace, most: int | None) -> int | None:
        """If each entry follows from its children's, then all are right, by their distances."""

        def check(piece: tuple[Part, range]) -> int | None:
            part, rows = piece
            found = self.from_children(space, part.packing, part.table.keys(rows))
            return len(rows) if found and np.array_equal(found[0], part.values(rows)) else None

        checked = 0
        space.watch.report = lambda: (checked, "")
        for part in self.parts:
            space.compile_for(part.packing)
        for count in parallel_map(check, self.pieces(most), space.threads):
            if space.watch.stopped:
                break
            if count is None:
                return None
            checked += count
        return checked

    def follows(self, position: Position, children: list[Position]) -> tuple[bool, int | None]:
        found, side = self.look_up(states_of(position, *children)), 1 - 2 * position.player
        if not children:
            return found.values[0] == merit_of((position.score or 0) * side, 0), None
        signs = [1 if child.player == position.player else -1 for child in children]
        best = int(np.argmax(worth := signs * found.values[1:]))
        return found.is_whole and found.values[0] == worth[best] - np.sign(worth[best]), best

    def scores_of(self, found: Found) -> NDArray[Any]:
        scores: Words = score_of(found.values)
        return np.array(np.where(found.movers == SECOND, -scores, scores), np.int32)

    def points_of(self, found: Found) -> NDArray[Any]:
        scores, scale = self.scores_of(found), self.game.score_scale
        return scores if scale == 1 else scores / scale

    def plies_of(self, found: Found) -> NDArray[np.int32]:
        plies: NDArray[np.int32] = plies_of(found.values).astype(np.int32)
        return plies

    def answer(self, root: Position, all_moves: bool, is_brief: bool = False) -> Result | None:
        """``None`` if the root is absent, or its history or counters might change its value."""
        start = time.perf_counter()
        if (found := self.outcome(root, Watch())) is None:
            return None
        (value, plies), line = found, self.principal_variation(root, is_brief)
        outcomes = {
            name: _for_parent(root, child, self._value(child, stored))
            for name, child, stored in (self._children(root) if all_moves else ())
        }
        if line is None or None in outcomes.values():
            return None
        points = in_points(self.game, value)
        ends = {name: end for name, end in outcomes.items() if end}
        distances = {name: 1 + end[1] if end[0] else None for name, end in ends.items()}
        return Result(
            position=root,
            value=points,
            lower=points,
            upper=points,
            exact=True,
            outcome=outcome_of(value, value),
            best_move=line[0] if line else None,
            line=line,
            moves={name: in_points(self.game, end[0]) for name, end in ends.items()},
            move_plies=distances if self.game.is_win_loss else {},
            plies=plies if value and self.game.is_win_loss else None,
            trusted=self.trusted_from(root.state) or (),
            seconds=time.perf_counter() - start,
        )

    def outcome(self, root: Position, watch: Watch) -> Outcome | None:
        """As ``answer``, without the moves. ``None`` too if the watch stops a test of counters."""
        if (stored := self._stored([root])[0]) is None or self.trusted_from(root.state) is None:
            return None
        if self._audit:
            self._audit.obey(watch)
        found = self._value(root, stored) if self._has_sound_counters(root) else None
        return None if watch.stopped else found

    def principal_variation(
        self, position: Position, is_brief: bool = False
    ) -> tuple[str, ...] | None:
        """Best play, to the end or until a draw starts going round. ``None`` if a part is missing.

        The caller has shown that no draw rule changes the root's value, so none cuts a win short.
        """
        line, seen, (outcome,) = list[str](), set[bytes](), self._stored([position])
        size = position.state.size - self.game.counters
        while not position.is_over and (name := position.state.flat[:size].tobytes()) not in seen:
            seen.add(name)
            value, plies = outcome or (0, ENDLESS)
            if not value and len(line) >= self.game.max_plies:
                break
            wanted, children = (value, plies - 1 if value else ENDLESS), self._children(position)
            best = [each for each in children if _for_parent(position, *each[1:]) == wanted]
            if not best:
                return None
            move, position, outcome = best[0]
            line.append(move)
            if is_brief:
                break
        return tuple(line)

    def _children(self, position: Position) -> list[tuple[str, Position, Outcome | None]]:
        moves = {} if position.is_over else position.moves
        children = [*map(position.after, moves.values())]
        return [*zip(moves, children, self._stored(children), strict=True)]

    def _stored(self, positions: list[Position]) -> list[Outcome | None]:
        """As the analysis found them, with no counters and no history."""
        parts, merits, _ = self.look_up(states_of(*positions))
        outcomes = zip(score_of(merits).tolist(), plies_of(merits).tolist(), strict=True)
        return [None if part < 0 else each for part, each in zip(parts, outcomes, strict=True)]

    def _value(self, position: Position, found: Outcome | None) -> Outcome | None:
        """The stored outcome, unless a draw rule might get in the way."""
        if found is None:
            return None
        if position.moves and position.is_over:
            return 0, ENDLESS
        value, plies = found
        if value and plies:  # A draw rule only ever brings a value nearer to 0.
            score = value * (1 - 2 * position.player)
            if self._could_run_out(position, plies) or self._could_repeat(position, score, plies):
                return None
        return found

    @cached_property
    def _audit(self) -> CounterAudit | None:
        return CounterAudit(self.game, Watch()) if has_unproven_counters(self.game) else None

    def _has_sound_counters(self, position: Position) -> bool:
        """Audit the counters from this root, since the analysis may never have met their values."""
        try:
            if self._audit:
                self._audit.require_sound(position.state)
        except (RulesError, LimitError):
            return False
        return True

    def _could_run_out(self, position: Position, plies: int) -> bool:
        """Whether the counters might draw a win before it ends."""
        game = self.game
        if self._audit and plies > game.max_plies:  # The audit goes no further.
            return True
        if not game.is_drawn or not game.counters:
            return False
        # With margins, the loser may prefer a longer line and a worse score.
        if self._audit:
            last_ply = plies - 1 if game.is_win_loss else None
            return self._audit.can_draw_within(position.state, last_ply)
        if not game.is_win_loss:
            return True
        latest = position.state.astype(np.int64)
        latest.reshape(-1)[-game.counters :] += plies - 1  # A built-in game's rise by one at most.
        state = latest.astype(position.state.dtype)
        with np.errstate(over="ignore"):
            return not np.array_equal(state, latest) or game.is_drawn(state)

    def _could_repeat(self, position: Position, score: int, plies: int) -> bool:
        """Whether a win might meet a third appearance.

        Whatever the loser does, each move leads to a larger win or to an equal and nearer one. So
        only such rows lie ahead, and none comes twice.
        """
        if self._is_ambiguous:
            return True
        size = compared_size(self.game)
        for state, like in zip(position.history, self._like(position.history), strict=True):
            gains = (self.scores_of(like) - score) * np.sign(score)
            is_ahead = (gains > 0) | (gains == 0) & (self.plies_of(like) < plies)
            is_here = np.array_equal(state.flat[:size], position.state.flat[:size])
            if position.appearances(state) + is_here + is_ahead.sum() >= 3:
                return True
        return False

    def _like(self, states: Sequence[State]) -> Iterable[Found]:
        """For each state, the entries that would count as a repetition of it."""
        if compares_in_part(self.game):
            compared, found = self._everything
            picks = ((compared == each.flat[: compared.shape[1]]).all(axis=1) for each in states)
        else:
            found = self.look_up(np.array(states))
            picks = ([at] * int(part >= 0) for at, part in enumerate(found.parts))
        return (Found(*(column[pick] for column in found)) for pick in picks)

    @cached_property
    def _everything(self) -> tuple[NDArray[Any], Found]:
        """Each position's numbers that a repetition must match, and its entry."""
        states = self.states()
        return states.reshape(len(states), -1)[:, : compared_size(self.game)], self.look_up(states)

    @cached_property
    def _is_ambiguous(self) -> bool:
        """Whether one winning line might pass through three rows that count as one position."""
        if not compares_in_part(self.game):
            return False
        compared, found = self._everything
        _, likeness = np.unique(compared, axis=0, return_inverse=True)
        scores, plies = self.scores_of(found), self.plies_of(found)
        # A line never has two rows of the same score and distance, and its last is no repetition.
        columns = np.column_stack([likeness.ravel(), np.sign(scores), scores, plies])
        stages = np.unique(columns[plies > 0], axis=0)
        _, counts = np.unique(stages[:, :2], axis=0, return_counts=True)
        return bool((counts >= 3).any())


def _for_parent(parent: Position, child: Position, found: Outcome | None) -> Outcome | None:
    """A move's outcome for the player who makes it."""
    return found if found is None or child.player == parent.player else (-found[0], found[1])
