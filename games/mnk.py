"""m,n,k games: the first to get k in a line wins. Tic-tac-toe is 3,3,3.

A state is two words, the crosses and the noughts, with a bit for each cell::

    0 1 2
    3 4 5
    6 7 8

A move is a cell's bit index. In a game that O began, X has passed: it has a stone off the board.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from games.base import grids
from games.base.bits import bit, lowest_bit, popcount, word
from games.base.contract import Game, MoveList, Notation, State, loss_in, win_in
from games.base.text import true_or_false, whole_number

MAX_CELLS = 63
_PASSED = word(1 << MAX_CELLS)
_URGENCY = 1 << 24  # The weight of a line that needs no more stones; each one needed halves it.


def mnk(rows: int = 3, columns: int = 3, k: int = 3, *, misere: bool | str = False) -> Game:
    """The game on a board of ``rows`` by ``columns`` that ``k`` in a line wins.

    Under ``misere`` it loses.
    """
    misere = true_or_false(misere, "misere")
    rows = whole_number(rows, "the rows", 1, MAX_CELLS)
    columns = whole_number(columns, f"the columns of {rows} rows", 1, MAX_CELLS // rows)
    k = whole_number(k, "k", 1, min(max(rows, columns), _URGENCY.bit_length() - 1))
    cells, lines = rows * columns, _lines(rows, columns, k)
    board, least_image = (1 << cells) - 1, _make_least_image(rows, columns)

    def has_line(stones: int) -> bool:
        found = False
        for line in lines:
            found |= stones & line == line
        return found

    def moves(state: State, out: MoveList) -> int:
        if has_line(state[1 - player(state)]):
            return 0
        return _list_cells(board & ~(state[0] | state[1]), out)

    def score(state: State) -> int:
        return int(has_line(state[0])) - int(has_line(state[1]))

    def prospects(stones: int, blockers: int) -> tuple[int, int, int, int]:
        """Of the lines still open: their cells, those that win at once, the fewest stones that
        one needs, and their total weight."""
        useful = winning = weight = 0
        fewest = cells + 1
        for line in lines:
            is_open, missing = line & blockers == 0, line & ~stones
            useful |= missing if is_open else 0
            winning |= missing if is_open and popcount(missing) == 1 else 0
            fewest = min(fewest, popcount(missing) if is_open else cells + 1)
            weight += _URGENCY >> popcount(missing) if is_open else 0
        return useful, winning, fewest, weight

    def candidates(state: State, out: MoveList) -> int:
        """A win, or else a forced block, or else the cells that still matter to someone."""
        own, other = state[player(state)], state[1 - player(state)]
        useful, wins, _, _ = prospects(own, other)
        contested, threats, needed, _ = prospects(other, own)
        if needed == 0:
            return 0
        return _list_cells(wins or threats or useful | contested or board & ~(own | other), out)

    def bounds(state: State) -> tuple[int, int]:
        """By Erdos and Selfridge, a player whose open lines weigh too little can be stopped."""
        own, other = state[player(state)], state[1 - player(state)]
        _, _, own_need, own_weight = prospects(own, other)
        _, _, other_need, other_weight = prospects(other, own)
        if other_need == 0:
            return loss_in(0), loss_in(0)
        if own_need == 1:
            return win_in(1), win_in(1)
        empty = popcount(board & ~(own | other))
        may_win = 2 * own_need - 1 <= empty and 2 * own_weight >= _URGENCY
        may_lose = 2 * other_need <= empty and other_weight >= _URGENCY
        lower = loss_in(2 * other_need) if may_lose else 0
        return lower, win_in(2 * own_need - 1) if may_win else 0

    def priority(state: State, move: int, child: State) -> int:
        """The weight of the lines that the move extends or blocks."""
        mover, other = child[player(state)], child[1 - player(state)]
        return prospects(mover, other)[3] - prospects(other, mover)[3]

    def misere_score(state: State) -> int:
        return -score(state)

    def misere_candidates(state: State, out: MoveList) -> int:
        """The cells that do not lose at once, if there are any."""
        own, other = state[player(state)], state[1 - player(state)]
        if has_line(other):
            return 0
        empty, losing = board & ~(own | other), prospects(own, other)[1]
        return _list_cells(empty & ~losing or empty, out)

    def misere_bounds(state: State) -> tuple[int, int]:
        """Nobody loses before they have had the turns to fill a line."""
        own, other = state[player(state)], state[1 - player(state)]
        own_need, other_need = prospects(own, other)[2], prospects(other, own)[2]
        if other_need == 0:
            return win_in(0), win_in(0)
        empty = popcount(board & ~(own | other))
        lower = loss_in(2 * own_need - 1) if 2 * own_need - 1 <= empty else 0
        return lower, win_in(2 * other_need) if 2 * other_need <= empty else 0

    def misere_priority(state: State, move: int, child: State) -> int:
        return -priority(state, move, child)

    def canonical(state: State) -> None:
        state[0], state[1] = least_image(state)

    def packed_key(state: State) -> int:
        crosses, noughts = least_image(state)
        return crosses << 32 | int(crosses < 0) << 31 | noughts

    def open_lines(state: State) -> float:
        """The mover's share of the weight of all open lines, less the opponent's."""
        own, other = state[player(state)], state[1 - player(state)]
        own_weight, other_weight = prospects(own, other)[3], prospects(other, own)[3]
        return (own_weight - other_weight) / (own_weight + other_weight + _URGENCY)

    def misere_open_lines(state: State) -> float:
        return -open_lines(state)

    name = "tictactoe" if (rows, columns, k) == (3, 3, 3) else f"mnk:{rows},{columns},{k}"
    if misere:
        name += ",misere=true" if ":" in name else ":misere=true"
    return Game(
        name=name,
        initial=np.zeros(2, np.int64),
        player=player,
        moves=moves,
        play=play,
        score=misere_score if misere else score,
        max_moves=cells,
        max_plies=cells,
        key=packed_key if cells < 32 else None,
        canonical=canonical,
        bounds=misere_bounds if misere else bounds,
        candidates=misere_candidates if misere else candidates,
        priority=misere_priority if misere else priority,
        heuristics={"open-lines": misere_open_lines if misere else open_lines},
        notation=Notation(
            parse=partial(_parse, rows, columns, lines),
            format=partial(_format, cells),
            draw=partial(_draw, rows, columns),
            board=partial(_board, rows, columns),
            move_name=lambda state, move: str(move + 1),
            players=("X", "O"),
        ),
        is_layered=True,
        position_bound=3**cells,
    )


def player(state: State) -> int:
    return popcount(state[0] | state[1]) & 1


def play(state: State, move: int) -> None:
    state[player(state)] |= bit(move)


def _list_cells(cells: int, out: MoveList) -> int:
    count = 0
    while cells:
        out[count] = lowest_bit(cells)
        cells &= cells - 1
        count += 1
    return count


def _lines(rows: int, columns: int, k: int) -> NDArray[np.int64]:
    """The cells of every way to win."""
    lines = {
        sum(1 << (row + down * step) * columns + column + across * step for step in range(k))
        for row, column in np.ndindex(rows, columns)
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        if row + down * (k - 1) < rows and 0 <= column + across * (k - 1) < columns
    }
    return np.array(sorted(map(word, lines)), np.int64)


def _make_least_image(rows: int, columns: int) -> Callable[[State], tuple[int, int]]:
    """The least of a position's reflections and rotations."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    images = [grid[::-1], grid[:, ::-1], grid[::-1, ::-1]]
    if rows == columns:
        images += [image.T for image in (grid, *images)]
    # [symmetry, byte of the board, that byte's value] gives those stones' image.
    symmetries, board_bytes = len(images), -(-grid.size // 8)
    targets = np.zeros((symmetries, 8 * board_bytes), np.int64)
    targets[:, : grid.size] = [1 << image.ravel() for image in images]
    byte_bits = np.arange(256) >> np.arange(8)[:, None] & 1
    moved = targets.reshape(symmetries, board_bytes, 8) @ byte_bits

    def image_of(stones: int, symmetry: int) -> int:
        image = stones & _PASSED
        for index in range(board_bytes):
            image |= moved[symmetry, index, stones >> 8 * index & 255]
        return image

    def least_image(state: State) -> tuple[int, int]:
        least = state[0], state[1]
        for symmetry in range(symmetries):
            image = image_of(state[0], symmetry), image_of(state[1], symmetry)
            if image < least:
                least = image
        return least

    return least_image


def _parse(rows: int, columns: int, lines: NDArray[np.int64], text: str) -> State:
    marks, mover, o_began = grids.read_stones(text, rows, columns)
    state = np.array([sum(1 << i for i, c in enumerate(marks) if c == mark) for mark in "XO"])
    mover_lines, last_lines = (lines[state[side] & lines == lines] for side in (mover, 1 - mover))
    if len(mover_lines) or not np.bitwise_and.reduce(last_lines):
        may_be_os_turn = not len(last_lines) and marks.count("X") == marks.count("O") and not mover
        raise grids.BoardError(
            "this position cannot arise: play went on after a line was made"
            + "; if O began, add 'O to move'" * may_be_os_turn
        )
    state[0] |= _PASSED * o_began
    return state


def _marks(cells: int, state: State) -> str:
    return "".join(
        "X" if state[0] >> i & 1 else "O" if state[1] >> i & 1 else "." for i in range(cells)
    )


def _format(cells: int, state: State) -> str:
    """The cells, and who moves where the counts would suggest the wrong player."""
    return _marks(cells, state) + (":O" if state[0] & _PASSED and player(state) else "")


def _board(rows: int, columns: int, state: State) -> list[list[object]]:
    cells = grids.stones(_marks(rows * columns, state))
    return [cells[row * columns : (row + 1) * columns] for row in range(rows)]


def _draw(rows: int, columns: int, state: State) -> str:
    marks = _marks(rows * columns, state)
    lines = [" ".join(marks[row * columns : (row + 1) * columns]) for row in range(rows)]
    if state[0] & _PASSED:
        lines.append(grids.mover_line("XO"[player(state)]))
    return "\n".join(lines)
