"""Solved positions sorted by hash, and finding a result among them."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.errors import LimitError
from games.game import Game, in_points
from games.position import Position
from games.text import big_number
from solver.counting.counts import is_vast
from solver.counting.sets import rows_of, words_of
from solver.engine.results import Result, outcome_of
from solver.solutions.retrograde import ENDLESS, Analysis, analyse
from solver.steps.values import SPREAD
from solver.watch import Watch


class Atlas:
    """What a ``Solution`` shows to users and a stored solution holds."""

    def __init__(self, game: Game, hashes: NDArray[np.uint64], analysis: Analysis) -> None:
        self.game, self.hashes, self.analysis = game, hashes, analysis

    def __len__(self) -> int:
        return len(self.hashes)

    def answer(self, root: Position, all_moves: bool) -> Result | None:
        """``None`` if the root is absent, or its history might change its value."""
        start = time.perf_counter()
        if (found := self._value(root)) is None:
            return None
        (value, plies), names = found, [] if root.is_over or not all_moves else [*root.moves]
        outcomes = {name: self._after(root, name) for name in names}
        if None in outcomes.values():
            return None
        line, points = self._line(root), in_points(self.game, value)
        return Result(
            position=root,
            value=points,
            lower=points,
            upper=points,
            exact=True,
            outcome=outcome_of(value, value),
            best_move=line[0] if line else None,
            line=line,
            moves={name: in_points(self.game, end[0]) for name, end in outcomes.items() if end},
            plies=plies if value and self.game.is_win_loss else None,
            seconds=time.perf_counter() - start,
        )

    def _line(self, position: Position) -> tuple[str, ...]:
        """Best play, to the end or until a draw starts going round."""
        line, seen = [], set[int | None]()
        while not position.is_over and (row := self.row_of(position)) not in seen:
            seen.add(row)
            value, plies = self._value(position) or (0, ENDLESS)
            wanted = value, plies - 1 if value else ENDLESS
            line.append(next(n for n in position.moves if self._after(position, n) == wanted))
            position = position.play(line[-1])
        return tuple(line)

    def _after(self, position: Position, name: str) -> tuple[int, int] | None:
        child = position.after(position.moves[name])
        if (found := self._value(child)) is None or child.player == position.player:
            return found
        return -found[0], found[1]

    def _value(self, position: Position) -> tuple[int, int] | None:
        """The mover's value and its distance, unless a draw rule might get in the way."""
        if (row := self.row_of(position)) is None:
            return None
        score, plies = int(self.analysis.scores[row]), int(self.analysis.plies[row])
        if position.moves and position.is_over:
            return 0, ENDLESS
        if score and plies and self._could_be_drawn(position, plies):
            return None
        return score * (1 - 2 * position.player), plies

    def _could_be_drawn(self, position: Position, plies: int) -> bool:
        """Whether a win might meet a move counter that rises every ply, or a third repetition."""
        game = self.game
        twice = [state for state in position.history if position.appearances(state) >= 2]
        is_counted = game.is_drawn is not None and game.counters > 0
        if not game.is_win_loss:  # The loser may prefer a longer line, with a worse margin.
            return is_counted or bool(twice)
        if game.is_drawn and is_counted:
            latest = position.state.astype(np.int64)
            latest.reshape(-1)[-game.counters :] += plies - 1
            state = latest.astype(position.state.dtype)
            with np.errstate(over="ignore"):
                if not np.array_equal(state, latest) or game.is_drawn(state):
                    return True
        rows = (self.row_of(Position(game, state)) for state in twice)
        return any(row is not None and 0 <= self.analysis.plies[row] < plies for row in rows)

    def row_of(self, position: Position) -> int | None:
        wanted = rows_of(self.game, position.state)
        (hashed,) = hashes_of(wanted)
        span = (int(np.searchsorted(self.hashes, hashed, side)) for side in ("left", "right"))
        rows = self.analysis.rows
        return next((row for row in range(*span) if rows[row] == wanted[0]), None)


def hashes_of(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """What an atlas is sorted by. It is part of the stored format."""
    hashes = np.zeros(len(rows), np.uint64)
    for column in words_of(rows).T:
        hashes = (hashes ^ column.view(np.uint64)) * np.int64(SPREAD).view(np.uint64)
        hashes ^= hashes >> 32
    return hashes


def sorted_atlas(game: Game, *analyses: Analysis) -> Atlas:
    """One atlas with all these positions."""
    words = np.concatenate([words_of(each.rows) for each in analyses])
    hashes = hashes_of(words)
    order = np.argsort(hashes)
    if len(analyses) > 1:
        order = order[np.r_[True, (words[order[1:]] != words[order[:-1]]).any(axis=1)]]
    scores, plies = (np.concatenate(part)[order] for part in [*zip(*analyses, strict=True)][1:])
    rows = words[order].view(analyses[0].rows.dtype).ravel()
    return Atlas(game, hashes[order], Analysis(rows, scores, plies))


def analyse_from(root: Position, watch: Watch) -> Analysis | None:
    if is_vast(root):
        bound = big_number(root.game.position_bound or 0)
        raise LimitError(f"{root.game.name} may have {bound} positions; start from a later one")
    with watch.doing("solving every position"):
        return analyse(root.game, root.state, watch)
