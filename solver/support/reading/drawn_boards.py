"""Telling which of a file's lines make up each drawn board. The game reads the board itself."""

import contextlib
import re

from games.base.contract import Game
from games.base.errors import InputError
from games.base.grids import BoardError
from games.base.position import Position
from games.base.reading import read_position

_PARAGRAPHS_SAMPLED = 5
_BOARD_LINES = 200  # The most that one board may take: JSON may give each cell a line.
_STACKED_LINES = 40  # The same, for boards with nothing between them.
_BOARD_WORD = re.compile(r"(?i)move|play|turn|next|none|null|array|\b[xob]{3,}\b")

Numbered = list[tuple[int, str]]


def joined_if_one_board(game: Game, paragraphs: list[Numbered], file_lines: int) -> list[Numbered]:
    """The paragraphs as one, if they are a single board with gaps in it."""
    if len(paragraphs) > 1 and file_lines <= _BOARD_LINES:
        whole = [line for paragraph in paragraphs for line in paragraph]
        if not _try_board(game, paragraphs[0][:1]) and _try_board(game, whole):
            return [whole]
    return paragraphs


def holds_boards(game: Game, paragraphs: list[Numbered]) -> bool:
    sample = paragraphs[:_PARAGRAPHS_SAMPLED]
    return any(_split_boards(game, untitled(game, paragraph)) for paragraph in sample)


def boards_in(game: Game, lines: Numbered) -> list[Numbered]:
    """The lines of each position in an untitled paragraph. Lines that make none stay together."""
    singles = [[line] for line in lines]
    are_positions = all(_try_board(game, line) for line in singles)
    return singles if are_positions else _split_boards(game, lines) or [lines]


def read_board(game: Game, lines: Numbered) -> Position:
    position = _board(game, lines)
    if len(lines) > 1 and not _is_board(game, lines):
        raise InputError("these lines are neither one board nor a position each")
    return position


def _board(game: Game, lines: Numbered) -> Position:
    return read_position(game, "\n".join(text for _, text in lines))


def _try_board(game: Game, lines: Numbered) -> Position | None:
    with contextlib.suppress(InputError):
        return _board(game, lines) if len(lines) <= _BOARD_LINES else None
    return None


def _is_board(game: Game, lines: Numbered) -> bool:
    """Whether these lines together are one board, be it a possible one or not."""
    if not 1 < len(lines) <= _BOARD_LINES:
        return False
    if all(_try_board(game, lines[:end]) for end in (1, 2, -1)):
        return False  # Two lists of moves make a longer one.
    if not game.notation.parse and game.initial.ndim == 1 and "[" not in lines[0][1]:
        return False  # Its state has no rows, so these are short positions.
    try:
        _board(game, lines)
    except InputError as error:
        return isinstance(error, BoardError)
    return True


def untitled(game: Game, paragraph: Numbered) -> Numbered:
    """A paragraph less its first line, if that is words which are no part of a position."""
    text = paragraph[0][1]
    is_title = re.search(r"[A-Za-z]{3}", text) and not _BOARD_WORD.search(text)
    if is_title and not _try_board(game, paragraph[:1]) and not _try_board(game, paragraph):
        return paragraph[1:]
    return paragraph


def _split_boards(game: Game, lines: Numbered) -> list[Numbered]:
    """The lines as one board, or as boards of equal height with nothing between them."""
    if _is_board(game, lines):
        return [lines]
    for height in range(2, min(len(lines) // 2, _STACKED_LINES) + 1):
        if len(lines) % height == 0 and _is_board(game, lines[:height]):
            boards = [lines[at : at + height] for at in range(0, len(lines), height)]
            if all(_is_board(game, board) for board in boards):
                return boards
    return []
