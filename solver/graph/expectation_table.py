"""The solution table of a game with chance, and probing it for a result."""

import itertools
import time
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from games.base.contract import CHANCE, SECOND, Game
from games.base.errors import InputError
from games.base.position import Position, listed_moves, viewpoint
from solver.graph.expectation import TOLERANCE, Expectations, expect, is_sound
from solver.graph.solved import SolvedPositions
from solver.jit.records import Words
from solver.results import NEVER_MEET, ExpectedResult, Result, outcome_of
from solver.support.watch import ANALYSING, Watch


class ExpectationTable(SolvedPositions):
    """Positions with bounds on their expected scores."""

    KIND, COLUMNS, TYPES = "expectations", Expectations, (np.float64, np.float64, np.int64)
    analysis: Expectations

    @classmethod
    def solved_from(cls, root: Position, watch: Watch) -> Self | None:
        with watch.doing(ANALYSING):
            found = expect(root.game, root.state, watch)
        return cls.of(root.game, found) if found and not watch.stopped else None

    def is_right(self, watch: Watch) -> bool:
        return is_sound(self.game, self.analysis, watch)

    def follows(self, row: int, position: Position, children: list[int]) -> tuple[bool, int | None]:
        """A bound may claim no more than the children's do, and the best move must achieve it."""
        found, best = self.analysis, None
        lowers, uppers, slot = found.lower[children], found.upper[children], found.best[row]
        if not children:
            return found.lower[row] == found.upper[row] == position.score, None
        if position.player == CHANCE:
            weigh = self.game.weight or (lambda state, move: 1)
            weights = [float(weigh(position.state, move)) for move in listed_moves(position)]
            lower, upper = (np.average(each, weights=weights) for each in (lowers, uppers))
        elif not 0 <= slot < len(children):
            return False, None
        elif position.player == SECOND:
            lower, upper, best = lowers.min(), uppers[slot], children[slot]
        else:
            lower, upper, best = lowers[slot], uppers.max(), children[slot]
        error = TOLERANCE * self.game.max_score
        return found.lower[row] <= lower + error and found.upper[row] >= upper - error, best

    def scores_at(self, rows: Words) -> NDArray[Any]:
        """Rounded as ``answer`` rounds them. Not a number where the bounds have not met."""
        (distinct, places), scale = np.unique(rows, return_inverse=True), self.game.score_scale
        ends = ((each[distinct] / scale).tolist() for each in self.analysis[1:3])
        points = [value_between(self.game, *bounds) for bounds in zip(*ends, strict=True)]
        if None in points:
            self._warn()
        return np.array(points, np.float64)[places] * scale

    def scores(self) -> NDArray[Any]:
        game, (_, lower, upper, _) = self.game, self.analysis
        have_met = upper - lower <= TOLERANCE * game.max_score
        return np.where(have_met, (lower + upper) / 2 / game.score_scale, np.nan)

    def plies(self) -> NDArray[np.int32]:
        raise InputError(f"a solution's plies cannot serve {self.game.name}, which has chance")

    def _warn(self) -> None:
        warnings.warn(f"{self.game.name}: {NEVER_MEET}", RuntimeWarning, stacklevel=1)

    def answer(self, root: Position, all_moves: bool = True) -> Result | None:
        """``None`` if the root is absent. Every move is valued, since that costs nothing."""
        if (result := self.bounds_so_far(root)) and not result.exact:
            self._warn()
        return result

    def bounds_so_far(self, root: Position) -> Result | None:
        start, game, player = time.perf_counter(), self.game, viewpoint(root)
        if self.row_of(root) is None:
            return None
        lower, upper = self._bounds(root, player)
        value, line = value_between(game, lower, upper), self._best_line(root)
        moves = {
            name: value_between(game, *self._bounds(root.after(move), player))
            for name, move in ({} if root.is_over else root.moves).items()
        }
        # Short of a sure win or loss, a good expectation does not say how the game will end.
        is_sure = root.is_over or (game.is_win_loss and lower == upper != 0 and abs(lower) == 1)
        return ExpectedResult(
            position=root,
            value=value,
            lower=lower,
            upper=upper,
            exact=value is not None,
            outcome=outcome_of(lower, upper) if is_sure else None,
            best_move=line[0] if line else None,
            line=line,
            moves={name: worth for name, worth in moves.items() if worth is not None},
            seconds=time.perf_counter() - start,
        )

    def _bounds(self, position: Position, player: int) -> tuple[float, float]:
        """In points, for a player."""
        row, scale = self.row_of(position), self.game.score_scale
        lower, upper = (float(each[row]) for each in (self.analysis.lower, self.analysis.upper))
        lower, upper = (0 - upper, 0 - lower) if player else (lower, upper)
        return lower / scale, upper / scale

    def _best_line(self, position: Position) -> tuple[str, ...]:
        """As far as the next chance move."""
        line, seen = [], set[int | None]()
        while position.player != CHANCE and not position.is_over:
            if (row := self.row_of(position)) in seen:
                break
            seen.add(row)
            move = listed_moves(position)[self.analysis.best[row]]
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
