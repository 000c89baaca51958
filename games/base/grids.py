"""Reading a board as people draw it and as programs print it, for every game.

``read_grid`` finds the cells, whatever their rulings, labels or brackets. ``read_stones`` says
what the cells mean in a game of two kinds of stone. Neither guesses between two meanings.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from games.base.errors import InputError
from games.base.text import as_text, quoted, words

EMPTY = "."

_BLANKS = {"", ".", "-", "_", "·", "none", "null", "nan"}
_SIDES = (("x", "o"), ("1", "2"), ("1", "-1"), ("r", "y"))
_CLASS = re.compile(r"(?i)[,;\s]+['\"]?(positive|negative|win|loss|draw|true|false)['\"]?\s*$")

_NAME = r"(?:first|second) player|player [12]|black|white|red|yellow|[xory12]|-1"
_MOVER = re.compile(
    rf"(?<![^\s,;(])(?:the )?({_NAME})(?:'s|,)? (?:to move|to play|turn)\b\.?"
    rf"|\b(?:to move|to play|turn|next) ?[:=] ?({_NAME})\b"
    r"|(?<=\S):([xo])\s*$",
    re.IGNORECASE,
)
_GROUP = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,;|]+)""")
_ROW_LABEL = re.compile(r"\s*([0-9]{1,2}|[A-Za-z])[:)]?(?![^\s|,;])")
_BOX_DRAWING = dict.fromkeys(range(0x2500, 0x2580), "-") | dict.fromkeys(map(ord, "│┃║"), "|")

Rows = list[list[str]]


class BoardError(InputError):
    """The text is one board, however many lines it has, but it cannot be accepted."""


class Grid(NamedTuple):
    cells: list[str]
    """In the order given. An empty string is a cell left blank."""
    is_flat: bool = False
    """Whether they came as one list, which does not show where its rows end."""
    row_labels: Sequence[str] = ()


class Stones(NamedTuple):
    marks: str
    """``X``, ``O`` or ``EMPTY`` for each cell."""
    mover: int
    """0 for X and 1 for O."""
    o_began: bool


def written(given: object) -> str:
    """Lists, tuples or an array as text that keeps their rows and their blank cells."""
    if isinstance(given, Mapping):
        return as_text(dict(given))
    try:
        items = np.array(given, dtype=object).tolist()
    except ValueError:
        return as_text(given)
    if isinstance(items, list) and all(re.fullmatch(r"[^\s\[(]+", as_text(i)) for i in items):
        return " ".join(map(as_text, items))
    return as_text(items)


def without_numpy(text: str) -> str:
    """The lists in the ``repr`` of an array, or of NumPy's scalars."""
    text = re.sub(r",\s*(dtype=[\w'\"<|.]+|shape=\([\d, ]*\))", "", text)
    text = re.sub(r"\bnp\.\w+\(([^()\[\]]*)\)", r"\1", text)
    return re.sub(r"\b(?:np\.|numpy\.)?array\(([^()]*)\)", r"\1", text)


def captioned(
    rows: Sequence[Sequence[object]], side: Sequence[object], foot: Sequence[object]
) -> list[list[object]]:
    """For ``Notation.board``: the rows, with any captions to their left and with others below."""
    table: list[list[object]] = [*map(list, rows), [(None, str(each)) for each in foot]]
    starts = [*((None, str(each)) for each in side), None]
    return [[start, *row] for start, row in zip(starts, table, strict=True)] if side else table


def stones(marks: str) -> list[object]:
    """For ``Notation.board``: a row of ``X``, ``O`` and ``EMPTY``."""
    return [EMPTY if mark == EMPTY else ("XO".index(mark), "") for mark in marks]


def mover_line(name: str) -> str:
    """The line of a drawing that ``split_mover`` reads."""
    return f"{name[0].upper()}{name[1:]} to move"


def split_mover(text: str) -> tuple[str, str | None]:
    """The text less a phrase such as ``O to move``, and the name in it, in lower case."""
    if board := re.fullmatch(r"""(?s)\s*\{.*['"]board['"]:\s*(\[[^:]*\]).*\}\s*""", text):
        mark = re.search(r"""['"]mark['"]:\s*(\w+)""", text)  # A ConnectX observation.
        return board[1], mark[1] if mark else None
    names = {"".join(groups).lower() for groups in _MOVER.findall(text)}
    if len(names) > 1:
        raise InputError("the position names two players to move")
    if not names:
        return text, None
    return _MOVER.sub("", text).rstrip(" ,;()\n"), names.pop()


def named_mover(name: str | None, players: Sequence[str]) -> int:
    """Which of the players a drawing says is to move, where the board cannot show it."""
    for side, player in enumerate(players):
        if name == player.lower():
            return side
    raise missing_mover(players)


def missing_mover(players: Sequence[str]) -> BoardError:
    choices = " or ".join(repr(mover_line(player)) for player in players)
    return BoardError(f"the board does not say whose move it is; add a line {choices}")


def row_texts(text: str, columns: int) -> list[str]:
    """The innermost lists, or else the lines that are not rulings."""
    text = without_numpy(text).translate(_BOX_DRAWING).replace("\ufeff", "")
    text = re.sub(r"\[([^\[\],\n]?)\] ?(?=\[[^\[\],\n]?\])", r"\1|", text)  # As in [X][ ][O].
    text = re.sub(r"\|\[([^\[\],\n]?)\]", r"|\1", text)
    if (lists := _GROUP.findall(text)) and not words(_GROUP.sub("", text)):
        return [row for each in lists for row in each.split("/")]
    lines = [line for line in re.split(r"[\r\n/]", text) if line.strip(" ") not in ("", "\t")]
    if len(lines) < 2:
        return lines
    bands: list[list[str]] = [[]]
    for line in lines:
        if re.fullmatch(r"[-+=|:\s]*", line) and len(re.findall(r"[-+=]", line)) > columns:
            bands.append([])
        else:
            bands[-1].append(line)
    # A tall cell has a line of bare bars above and below its mark.
    are_tall = len(bands) > 1 and all(
        len(band) == 3 and not words(band[0] + band[2]) for band in bands if band
    )
    return [line for band in bands for line in (band[1:2] if are_tall else band)]


def read_grid(text: str, rows: int, columns: int) -> Grid:
    """The cells of a board that is given row by row, or as one list."""
    lines = row_texts(text, columns)
    for end in (0, -1):
        if len(lines) > rows and _are_labels(_characters_or_words(lines[end], columns), columns):
            del lines[end]
    if len(lines) == rows and (grid := _labelled_grid(lines, columns)):
        return grid
    if len(lines) in (1, rows * columns) and (cells := _cells([",".join(lines)], rows * columns)):
        return Grid(cells, is_flat=True)

    sizes = [len(_characters_or_words(line, columns)) for line in lines]
    if len(lines) < 2:
        raise InputError(
            f"a position has {rows * columns} cells, row by row, not {sum(sizes)}; "
            "write an empty cell as a full stop"
        )
    found = f"{min(sizes)} to {max(sizes)}" if len({*sizes}) > 1 else sizes[0]
    raise (BoardError if sum(sizes) == rows * columns else InputError)(
        f"the board has {rows} rows of {columns} cells, top row first, not {len(lines)} of "
        f"{found}; write an empty cell as a full stop"
    )


def _labelled_grid(lines: list[str], columns: int) -> Grid | None:
    plain = _cells(lines, columns)
    starts = [match for line in lines if (match := _ROW_LABEL.match(line))]
    labels = [match[1] for match in starts]
    if _are_labels(labels, len(lines)) or _are_labels(labels[::-1], len(lines)):
        rest = [line[match.end() :] for line, match in zip(lines, starts, strict=True)]
        # Among cells that are numbers, a first column may count 0, 1, 2 by chance.
        may_be_cells = plain and re.search("[0-9]", "".join(rest))
        if not may_be_cells and (cells := _cells(rest, columns)):
            return Grid(cells, row_labels=labels)
    return Grid(plain) if plain else None


def _are_labels(labels: list[str], count: int) -> bool:
    numbers = [*map(str, range(count + 1))]
    alphabets = (ascii_lowercase, ascii_lowercase.replace("i", ""))
    series = [numbers[:-1], numbers[1:], *([*letters[:count]] for letters in alphabets)]
    return [label.lower() for label in labels] in series


def _cells(lines: list[str], width: int) -> list[str] | None:
    """The cells of lines that can all be split in the same way into ``width`` of them."""
    ways: list[Callable[[str], list[str]]] = [
        *(_between(mark, width) for mark in "|,;\t" if all(mark in line for line in lines)),
        _items,
        _characters,
        _quoted_characters,
    ]
    for split in ways:
        rows = [split(line) for line in lines]
        cells = [cell for row in rows for cell in row]
        if all(len(row) == width for row in rows) and all(map(_is_one_cell, cells)):
            return [re.sub(r"^\+?(-?[0-9]+)\.0*$", r"\1", cell) for cell in cells]
    return None


def _is_one_cell(cell: str) -> bool:
    return len(cell) < 2 or bool(re.fullmatch(r"(?i)[-+]?[1-9]?[0-9](\.0*)?|none|null|nan", cell))


def _between(mark: str, width: int) -> Callable[[str], list[str]]:
    def split(line: str) -> list[str]:
        cells = [cell.strip().strip("'\"_ ") for cell in line.split(mark)]
        if mark == "|" and len(cells) == width + 2 and not cells[0] + cells[-1]:
            return cells[1:-1]  # The outer bars are a frame.
        return cells[1:] if len(cells) == width + 1 and line.startswith(mark) else cells

    return split


def _items(line: str) -> list[str]:
    return ["".join(groups).strip() for groups in _ITEM.findall(line)]


def _characters(line: str) -> list[str]:
    return re.findall(r"(?i)none|null|nan|-1|.", "".join(words(line)))


def _quoted_characters(line: str) -> list[str]:
    """For a list of strings, in which a space is an empty cell."""
    return [mark.strip() for groups in _ITEM.findall(line) for mark in "".join(groups)]


def _characters_or_words(line: str, columns: int) -> list[str]:
    return words(line) if len(words(line)) == columns else _characters(line)


def read_stones(text: str, rows: int, columns: int, *, stacked: bool = False) -> Stones:
    """A board on which two players have taken turns to put a stone, and who is to move.

    A row of a UCI data set has ``b`` for a blank, and ends with its class. Where the stones are
    ``stacked``, it goes up each column in turn.
    """
    text, name = split_mover(text)
    text, has_class = _CLASS.subn("", text)
    grid = read_grid(text, rows, columns)
    cells = [cell.lower() for cell in grid.cells]
    if {*cells} <= {"x", "o", "b"} and (has_class or "b" in cells):
        cells = [EMPTY if cell == "b" else cell for cell in cells]
        if stacked and grid.is_flat:
            cells = np.reshape(cells, (columns, rows)).T[::-1].ravel().tolist()
    cells = _with_plain_blanks(cells)

    used = {*cells} - {EMPTY}
    fitting = [sides for sides in _SIDES if used <= {*sides}]
    if not fitting:
        strange = sorted(used - {"x", "o"})[0]
        raise BoardError(
            f"a cell is X, O or a full stop (or 1, 2 or -1, and 0 if empty), not {quoted(strange)}"
        )
    marks = "".join(EMPTY if cell == EMPTY else "XO"[fitting[0].index(cell)] for cell in cells)
    lead = marks.count("X") - marks.count("O")
    if abs(lead) > 1:
        raise BoardError(
            "the players take turns, so one has as many stones as the other or one more, "
            f"not {marks.count('X')} and {marks.count('O')}"
        )
    if name is None and lead == 0 and used == {"r", "y"}:
        raise BoardError("either colour may have begun; add 'R to move' or 'Y to move'")
    mover = int(lead > 0) if name is None else _side_named(name, fitting)
    if lead and mover != (lead > 0):
        raise BoardError(f"{name and name.upper()} has more stones, and so cannot be to move")
    return Stones(marks, mover, o_began=lead != mover)


def _with_plain_blanks(cells: list[str]) -> list[str]:
    """An empty cell may also hold its own number, or 0 if none is written in another way."""
    numbers = {place - int(cell) for place, cell in enumerate(cells) if cell.isdecimal()}
    others = {cell for cell in cells if not cell.isdecimal()}
    if numbers in ({0}, {-1}) and others <= {"x", "o"} and (others or len(cells) > 3):
        return [EMPTY if cell.isdecimal() else cell for cell in cells]
    if "0" in cells and others & _BLANKS:
        raise BoardError("beside other empty cells, 0 may be a stone; write X, O and full stops")
    return [EMPTY if cell in _BLANKS or cell == "0" else cell for cell in cells]


def _side_named(name: str, fitting: list[tuple[str, str]]) -> int:
    mark = {"red": "r", "yellow": "y"}.get(name, name.removeprefix("player "))
    for sides in fitting:
        if mark in sides:
            return sides.index(mark)
    choices = " or ".join(fitting[0]).upper()
    raise BoardError(f"on this board the player to move is {choices}, not {quoted(name)}")
