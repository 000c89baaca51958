"""A picture of any game's board: by its ``Notation``, or else guessed from a little random play.

A wrong guess spoils only the picture. The page gets each cell as one string: a kind, then a label.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import groupby, islice, pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np

from games.base.contract import FIRST, SECOND, Game, State
from games.base.errors import RulesError
from games.base.position import Position, random_moves
from games.base.symmetry import declared
from games.base.user_files import describe_error, file_behind

GAP, SQUARE, CAPTION, BLOCK = " ", ".", "'", "#"  # The other two kinds are the players' numbers.

Marks = Sequence[Sequence[Any]]
"""A board as the game has it. A *mark* is what stands in one cell."""
Reader = Callable[[State], tuple[Marks, str]]
"""Gives the marks, and words for the rest of the state."""

_BLANKS = frozenset([0, "", ".", "-", "_", "·", "+"])
_GAMES, _PLIES = 12, 40
_BITBOARD = 1 << 8  # A cell that ranges further than this may be one.
_WIDEST_ROW, _FEWEST_SQUARES, _MOST_BESIDE = 12, 6, 3


class Picture(NamedTuple):
    rows: tuple[tuple[str, ...], ...]
    note: str = ""


class Artist:
    """Draws positions of one game."""

    def __init__(self, game: Game) -> None:
        self._game, self.look = game, game.notation.look
        games = [_random_game(game, seed) for seed in range(_GAMES)]
        samples = [position for line in games for position in line]
        if game.notation.board:
            self._read: Reader = self._from_hook
        elif declared(game.canonical) or not game.notation.draw:
            self._read = _state_reader(game, samples)
        elif all(_grid_in(each.draw()) for each in samples):
            self._read = lambda state: _grid_in(Position(game, state).draw()) or ((), "")
        else:
            self._read, self.look = self._from_text, "text"
        self._cells = _Legend(_pieces(self._read, games))

    def __call__(self, state: State) -> Picture:
        marks, note = self._read(state)
        cell = self._cells.__getitem__
        return Picture(tuple([tuple(map(cell, row)) for row in marks]), note)

    def _from_hook(self, state: State) -> tuple[Marks, str]:
        assert self._game.notation.board
        try:
            rows = self._game.notation.board(state.copy())
            marks = rows.tolist() if isinstance(rows, np.ndarray) else rows
            marks = [(*row,) for row in marks]
            hash((*marks,))
        except Exception as error:
            reason = describe_error(error, file_behind(error))
            raise RulesError(
                f"{self._game.name}: board must give rows of cells: {reason}"
            ) from None
        return marks, ""

    def _from_text(self, state: State) -> tuple[Marks, str]:
        lines = Position(self._game, state).draw().expandtabs().splitlines()
        return [[(None, letter) for letter in line] for line in lines], ""


def _random_game(game: Game, seed: int) -> list[Position]:
    start = Position(game, game.initial.copy())
    return [start, *(each for _, each in islice(random_moves(start, random.Random(seed)), _PLIES))]


# What the marks mean.


class _Legend(dict[Any, str]):
    """From a mark to its cell."""

    def __missing__(self, mark: Any) -> str:
        if isinstance(mark, tuple) and len(mark) == 2 and mark[0] in (None, FIRST, SECOND):
            cell = (CAPTION if mark[0] is None else str(int(mark[0]))) + str(mark[1])
        else:
            cell = GAP if mark is None else SQUARE if mark in _BLANKS else f"{SQUARE}{mark}"
        self[mark] = cell
        return cell


def _pieces(read: Reader, games: list[list[Position]]) -> dict[Hashable, str]:
    """The marks that are pieces. A piece belongs to whoever most often puts one down."""
    seen, lead, squares = set[Any](), Counter[Any](), 0
    for line in games:
        boards = [[mark for row in read(each.state)[0] for mark in row] for each in line]
        seen, squares = seen.union(*boards), max(squares, *map(len, boards))
        for position, (before, after) in zip(line, pairwise(boards), strict=False):
            for old, new in zip(before, after, strict=False):
                lead[new] += (old != new) * {FIRST: 1, SECOND: -1}.get(position.player, 0)
    marks = {each for each in seen - _BLANKS - {None} if not isinstance(each, tuple)}
    if any(isinstance(each, str) and each.isdigit() for each in marks):
        return {}  # As text, a number is a count.
    if (
        len(marks) == 1
        and squares >= _FEWEST_SQUARES
        and not any(isinstance(each, tuple) for each in seen)
    ):
        return dict.fromkeys(marks, BLOCK)
    if len(marks) == 2 and math.prod(lead[each] for each in marks) < 0:
        return {each: str(int(lead[each] < 0)) for each in marks}
    for side, label in ((lambda n: n < 0, abs), (str.islower, str.upper)):
        if all(isinstance(each, str) == (label is str.upper) for each in marks):
            leads = [sum(lead[each] for each in marks if side(each) == own) for own in (0, 1)]
            if math.prod(leads) < 0:
                return {each: f"{int(leads[int(side(each))] < 0)}{label(each)}" for each in marks}
    return {}


# Where the board is.


def _grid_in(drawing: str) -> tuple[Marks, str] | None:
    """The longest run of lines with as many one-letter cells, and the other lines as a note."""
    lines = [line for line in drawing.splitlines() if re.search(r"[^-+=|\s]", line)]
    rows = [re.sub(r"[\s|]", "", line) if _is_row(line) else "" for line in lines]
    runs = [[*run] for width, run in groupby(range(len(rows)), lambda n: len(rows[n])) if width > 1]
    if not runs or len(run := max(runs, key=len)) < 2:
        return None
    marks = [[int(each) if each in "0123456789" else each for each in rows[n]] for n in run]
    if len({mark for row in marks for mark in row}) > 1 + len(marks) * len(marks[0]) // 2 > 5:
        return None
    return marks, "\n".join(line.strip() for n, line in enumerate(lines) if n not in run)


def _is_row(line: str) -> bool:
    return bool(re.fullmatch(r"[\s|]*([^\s|][\s|]+)*[^\s|][\s|]*|[-._\w]+\s*", line))


def _state_reader(game: Game, samples: list[Position]) -> Reader:
    """Lay the state's numbers out, less whose turn it is."""
    flat = np.array([each.state.ravel() for each in samples]).astype(np.int64)
    players = np.array([each.player for each in samples])
    cells = np.arange(game.initial.size - game.counters)
    varies = np.ptp(flat, axis=0) != 0
    is_turn = [len({*zip(flat[:, n], players, strict=True)}) == 2 and varies[n] for n in cells]
    shown = cells[~np.array(is_turn)]
    words = [n for n in shown if not -_BITBOARD < flat[:, n].min() <= flat[:, n].max() < _BITBOARD]
    if (group := declared(game.canonical)) is not None:
        board = _side_by_side(cells[: math.prod(group.shape)].reshape(group.shape))
    elif 0 < len(words) <= 2 and len(shown) <= len(words) + _MOST_BESIDE:
        return _bitboard_reader(game, flat[:, words], words)
    elif game.initial.ndim > 1:
        board = np.arange(game.initial.size).reshape(game.initial.shape)
        is_spare = len(board) > 1 and 2 * varies[board[-1]].sum() <= board[-1].size
        is_spare |= len(board) > 1 and not {*board[-1].flat} <= {*shown}
        board = _side_by_side(board[:-1] if is_spare else board)
    else:
        board = _folded(game, shown if len(shown) else cells)
    rest = [n for n in shown if varies[n] and n not in board]

    def read(state: State) -> tuple[Marks, str]:
        numbers = [*state.ravel().tolist(), None]
        others = [int(numbers[n]) for n in rest]
        note = f"Off the board: {' '.join(map(str, others))}" if any(others) else ""
        return [[numbers[n] for n in row] for row in board.tolist()], note

    return read


def _side_by_side(board: Any) -> Any:
    """The planes of a board in one grid, where -1 is a gap."""
    planes = board.reshape(-1, *np.atleast_2d(board).shape[-2:])
    return np.hstack([np.pad(each, ((0, 0), (1, 0)), constant_values=-1) for each in planes])[:, 1:]


def _sides(game: Game, fits: Callable[[int, int], bool]) -> tuple[int, int] | None:
    """The rows and columns of a board that fits: as in the game's name, or else square."""
    named = [*map(int, re.findall(r"\d+", game.name.partition(":")[2]))]
    squares = ((side, side) for side in range(_WIDEST_ROW, 2, -1))
    return next((each for each in (*pairwise(named), *squares) if min(each) and fits(*each)), None)


def _folded(game: Game, cells: Any) -> Any:
    if sides := _sides(
        game, lambda rows, columns: 0 <= len(cells) - rows * columns <= _MOST_BESIDE
    ):
        return cells[: math.prod(sides)].reshape(sides)
    width = min(len(cells), _WIDEST_ROW)
    return np.array([*zip_longest(*[iter(cells)] * width, fillvalue=-1)])


def _bitboard_reader(game: Game, samples: Any, words: list[int]) -> Reader:
    """A cell shows which of the words has its bit. If all start set, it shows those now clear."""
    used = int(np.bitwise_or.reduce(samples, axis=None)) % 2**64
    is_inverted = int(samples[0, 0]) % 2**64 == used
    runs = [len(run) for run in f"{used:b}".split("0") if run]
    if len(runs) > 1 and len({*runs}) == 1:  # Spare bits lie between the rows.
        board = np.array([n for n in range(64) if used >> n & 1]).reshape(len(runs), -1)
    else:
        board = _folded(game, np.arange(used.bit_length()))

    def read(state: State) -> tuple[Marks, str]:
        sets = [int(state.flat[n]) ^ used * (is_inverted and n == words[0]) for n in words]
        marks = [sum((bits >> n & 1) << at for at, bits in enumerate(sets)) for n in range(64)]
        return [[marks[n] if n >= 0 else None for n in row] for row in board.tolist()], ""

    return read
