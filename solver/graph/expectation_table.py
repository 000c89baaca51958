"""The solution table of a game with chance, and probing it for a result."""

import dataclasses
import itertools
import time
import warnings
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from games.base.contract import CHANCE, FIRST, SECOND, Game, State
from games.base.foreign import ForeignNotation
from games.base.position import Position, listed_moves, viewpoint
from solver.binding.chance import cannot_serve
from solver.graph.expectation import TOLERANCE, expect, explore
from solver.graph.fractions import MAX_POSITIONS, Fractions
from solver.graph.key_tables import KeyTable
from solver.graph.packing import CANONICAL, Packing
from solver.graph.position_sets import PositionSet
from solver.graph.solved import Found, Part, SolvedPositions, is_new, states_of
from solver.graph.state_space import Rows, StateSpace, rows_of
from solver.graph.twins import Folding, Refold, Spotter, confirmed_folding
from solver.results import NEVER_MEET, ExpectedResult, Result, outcome_of
from solver.support.watch import ANALYSING, Watch


class ExpectationTable(SolvedPositions):
    """Positions with bounds on their expected scores, as ``expectation.Bounds`` describes them."""

    KIND, VALUE = "expectations", np.dtype([("lower", "<f8"), ("upper", "<f8"), ("best", "<i2")])

    @classmethod
    def folding_from(cls, root: Position, space: StateSpace) -> Folding:
        return cls._folding(space, root.state)

    @classmethod
    def _folding(cls, space: StateSpace, roots: State) -> Folding:
        """Expected scores are the first player's, so the players are not exchanged. A best move is
        kept as its place in the normal form's list, so that form must not change with the packing.
        """
        return confirmed_folding(space, roots, (CANONICAL,), calls_canonical=True)

    @classmethod
    def solved_from(
        cls,
        root: Position,
        space: StateSpace,
        folding: Folding,
        old: Self | None = None,
    ) -> Self | None:
        table = cls.bounded_from(root.state, space, old, folding)
        return None if space.watch.stopped else table

    @classmethod
    def bounded_from(
        cls,
        roots: State,
        space: StateSpace,
        old: Self | None = None,
        folding: Folding | None = None,
        on_found: Callable[[int], object] = int,
    ) -> Self | None:
        """A stop leaves wider bounds, or at first ``None``. ``on_found`` is told the positions."""
        with space.watch.doing(ANALYSING):
            folding = folding or cls._folding(space, roots)
            found = PositionSet(space, folding.packing, roots)
            try:
                solved = expect(found, Spotter(folding.trusted), on_found)
            except Refold as instead:
                return cls.bounded_from(roots, space, old, instead.folding, on_found)
            if solved is None:
                return None
            bounds, places, pieces = solved.bounds, solved.places, []
            del solved
            for rows in found.members.blocks():
                keys, own = found.members.keys(rows), places[rows.start : rows.stop]
                kept = is_new(old, found.packing, keys)
                pieces.append((keys[kept], cls._values([each[own[kept]] for each in bounds])))
            del bounds, places
            table = KeyTable.of(found.packing.widths, pieces, space.threads, Watch())
        part = Part(packing=found.packing, table=table, trusted=folding.trusted)
        return cls(space.game, [*(old.parts if old else ()), part])

    @classmethod
    def part_of_columns(cls, space: StateSpace, rows: Rows, columns: Sequence[Any]) -> Part:
        packing = Packing.of(space.game, rows["state"])
        piece = space.pack(packing, rows).keys, cls._values(columns)
        return Part(packing=packing, table=KeyTable.of(packing.widths, [piece], 1, space.watch))

    @classmethod
    def _values(cls, columns: Sequence[Any]) -> NDArray[Any]:
        values = np.empty(len(columns[0]), cls.VALUE)
        values["lower"], values["upper"], values["best"] = columns
        return values

    def confirm(self, space: StateSpace, most: int | None) -> int | None:
        """Round a cycle, wrong bounds can follow from each other. So all are solved again."""
        return len(self) if all(self._is_right(part, space) for part in self.parts) else None

    def _is_right(self, part: Part, space: StateSpace) -> bool:
        found, rows = PositionSet(space, part.packing), range(len(part.table))
        found.members.add(part.table.keys(rows))
        if not (solved := expect(found, Spotter(()))) or space.watch.stopped:
            return True
        (graph, (lower, upper, _), _, gains), stored = solved, part.values(rows)
        places = solved.places[: len(rows)]
        others = range(len(rows), len(found))
        if others and not self.look_up_keys(found.packing, found.members.keys(others)).is_whole:
            return False
        degrees, movers = np.diff(graph.starts)[places], graph.movers[places]
        is_choice = (degrees > 0) & (np.append(graph.weights, 0)[graph.starts[places]] == 0)
        choosers, slots = places[is_choice], stored["best"][is_choice]
        if ((slots < 0) | (slots >= degrees[is_choice])).any():
            return False
        edges = graph.starts[choosers] + slots
        chosen, gain = graph.children[edges], gains[edges] if len(gains) else 0
        shortfalls = (each[choosers] - each[chosen] - gain for each in (lower, upper))
        regret = np.where(movers[is_choice] == FIRST, *shortfalls)
        errors = stored["lower"] - lower[places], stored["upper"] - upper[places], regret
        return all((abs(error) <= TOLERANCE * self.game.max_score).all() for error in errors)

    def follows(self, position: Position, children: list[Position]) -> tuple[bool, int | None]:
        """A bound may claim no more than the children's do, and the best move must achieve it."""
        found, best = self.look_up(states_of(position, *children)), None
        own, lowers, uppers = found.values[0], found.values["lower"][1:], found.values["upper"][1:]
        if not children:
            return own["lower"] == own["upper"] == position.score, None
        if position.player == CHANCE:
            weigh = self.game.weight or (lambda state, move: 1)
            weights = [float(weigh(position.state, move)) for move in listed_moves(position)]
            lower, upper = (np.average(each, weights=weights) for each in (lowers, uppers))
        elif (best := self._best_slot(position)) is None:
            return False, None
        elif position.player == SECOND:
            lower, upper = lowers.min(), uppers[best]
        else:
            lower, upper = lowers[best], uppers.max()
        error = TOLERANCE * self.game.max_score
        holds = own["lower"] <= lower + error and own["upper"] >= upper - error
        return found.is_whole and holds, best

    def _best_slot(self, position: Position) -> int | None:
        found, moves = self.look_up(position.state), listed_moves(position)
        if not found.is_whole or not 0 <= (slot := int(found.values["best"][0])) < len(moves):
            return None
        packing = self.parts[found.parts[0]].packing
        return self._slot_in(position, packing, slot) if packing.symmetries else slot

    def _slot_in(self, position: Position, packing: Packing, slot: int) -> int | None:
        """The stored one is of the normal form, whose moves may be listed in another order."""
        moves = listed_moves(position)
        form = Position(self.game, self.normal_forms(packing, position.state)[0])
        children = form.after(listed_moves(form)[slot]), *map(position.after, moves)
        wanted, *twins = self.normal_forms(packing, states_of(*children))
        return next((at for at, twin in enumerate(twins) if np.array_equal(twin, wanted)), None)

    def normal_forms(self, packing: Packing, states: State) -> State:
        forms: State = self.space.pack(packing, rows_of(self.game, states)).forms["state"]
        return forms

    def scores_of(self, found: Found) -> NDArray[Any]:
        """Rounded as ``answer`` rounds them. Not a number where the bounds have not met."""
        pairs, scale = found.values["lower"] + 1j * found.values["upper"], self.game.score_scale
        distinct, places = np.unique(pairs, return_inverse=True)
        ends = ((each / scale).tolist() for each in (distinct.real, distinct.imag))
        points = [value_between(self.game, *bounds) for bounds in zip(*ends, strict=True)]
        if None in points:
            self._warn()
        return np.array(points, np.float64)[places] * scale

    def points_of(self, found: Found) -> NDArray[Any]:
        game, lower, upper = self.game, found.values["lower"], found.values["upper"]
        have_met = upper - lower <= TOLERANCE * game.max_score
        return np.where(have_met, (lower + upper) / 2 / game.score_scale, np.nan)

    def plies_of(self, found: Found) -> NDArray[np.int32]:
        raise cannot_serve(self.game, "a solution's plies")

    def _warn(self) -> None:
        warnings.warn(f"{self.game.name}: {NEVER_MEET}", RuntimeWarning, stacklevel=1)

    def answer(
        self, root: Position, all_moves: bool = True, is_brief: bool = False
    ) -> Result | None:
        """``None`` if the root is absent. Every move is valued, since that costs nothing."""
        if (result := self.bounds_so_far(root)) and not result.exact:
            self._warn()
        if result and result.exact and not is_brief:
            return dataclasses.replace(result, fraction=self._fraction(root))
        return result

    def _fraction(self, root: Position) -> Fraction | None:
        is_rounded = isinstance(self.game.notation, ForeignNotation)  # Its odds were floats.
        if len(self) > MAX_POSITIONS or self.game.is_simultaneous or is_rounded:
            return None
        found, fractions = self._fractions
        score = fractions.of(int(found.add_states(root.state)[0]))
        return score and score * (1 - 2 * viewpoint(root)) / self.game.score_scale

    @cached_property
    def _fractions(self) -> tuple[PositionSet, Fractions]:
        """The moves are found again, since a table does not keep them."""
        found = PositionSet(self.space, self.parts[0].packing, self.states())
        graph, scores, _ = explore(found, Spotter(()))
        found.members.reindex(len(found))
        bounds = self.look_up(found.rows(range(len(found)))["state"]).values
        return found, Fractions(graph, scores, bounds["lower"], bounds["upper"])

    def bounds_so_far(self, root: Position) -> Result | None:
        start, game, player = time.perf_counter(), self.game, viewpoint(root)
        legal = {} if root.is_over else root.moves
        if not (found := self.look_up(states_of(root, *map(root.after, legal.values())))).is_whole:
            return None
        if (trusted := self.trusted_from(root.state)) is None:
            return None
        (lower, upper), *by_move = (self._in_points(each, player) for each in found.values)
        moves = {n: value_between(game, *each) for n, each in zip(legal, by_move, strict=True)}
        return self._result(
            root,
            lower,
            upper,
            self._best_line(root),
            moves={name: worth for name, worth in moves.items() if worth is not None},
            trusted=trusted,
            seconds=time.perf_counter() - start,
        )

    def _result(
        self, root: Position, lower: float, upper: float, line: tuple[str, ...], **fields: Any
    ) -> Result:
        value = value_between(self.game, lower, upper)
        # Short of a sure win or loss, a good expectation does not say how the game will end.
        is_sure = root.is_over or (self.game.is_win_loss and lower == upper and abs(lower) == 1)
        return ExpectedResult(
            position=root,
            value=value,
            lower=lower,
            upper=upper,
            exact=value is not None,
            outcome=outcome_of(lower, upper) if is_sure else None,
            best_move=line[0] if line else None,
            line=line,
            **fields,
        )

    def _in_points(self, entry: Any, player: int) -> tuple[float, float]:
        """Its bounds, for a player."""
        lower, upper, scale = float(entry["lower"]), float(entry["upper"]), self.game.score_scale
        lower, upper = (0 - upper, 0 - lower) if player else (lower, upper)
        return lower / scale, upper / scale

    def _best_line(self, position: Position) -> tuple[str, ...]:
        """As far as the next chance move, or simultaneous moves."""
        line, seen = [], set[bytes]()
        while position.player != CHANCE and not (position.is_over or position.is_simultaneous):
            if position.state.tobytes() in seen or (slot := self._best_slot(position)) is None:
                break
            seen.add(position.state.tobytes())
            move = listed_moves(position)[slot]
            line.append(position.name_of(move))
            position = position.after(move)
        return tuple(line)


def margin_of_error(game: Game) -> float:
    """In points: expected scores that are no further apart than this count as equal."""
    return TOLERANCE * game.max_score / game.score_scale


def value_between(game: Game, lower: float, upper: float) -> float | None:
    """The number with the fewest digits between bounds that have met: 3.5, and not 3.4999..."""
    if upper - lower > margin_of_error(game):
        return None
    roundings = (round((lower + upper) / 2, digits) for digits in itertools.count())
    return next(value for value in roundings if lower <= value <= upper) + 0.0  # Never -0.0.
