"""Finding the positions in a file: one a line, perhaps under headings and beside other columns."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from games.errors import InputError
from games.game import Game
from games.position import Position, read_position
from games.text import quoted
from solver.files import PathLike, read_text

Reading = Callable[[str], str]

_LINES_SAMPLED = 40
_COLUMNS_TRIED = 12
_SEPARATORS = ",;\t"


class Line(NamedTuple):
    """A line of the file: its position, or what is wrong with it."""

    number: int
    position: Position | None
    problem: str = ""
    is_heading: bool = False


def read_positions(game: Game, path: PathLike) -> Iterator[Line]:
    """Each line that is not blank or a ``#`` comment.

    The whole file is read one way: whichever finds the most positions among its first lines.
    """
    numbered = enumerate(read_text(path).split("\n"), start=1)
    lines = [(n, text) for n, text in numbered if not re.fullmatch(r'[\s,;"]*(#.*)?', text)]
    if not lines:
        raise InputError(f"{quoted(path)} holds no positions")
    sample = lines[:_LINES_SAMPLED]
    best: Reading = _whole_line
    most_found = 0
    for reading in _readings([text for _, text in sample]):
        found = sum(_read(game, reading, *line).position is not None for line in sample)
        if found > most_found:
            best, most_found = reading, found
        if found == len(sample):
            break

    in_headings = most_found > 0
    for number, text in lines:
        line = _read(game, best, number, text)
        in_headings = in_headings and line.position is None
        yield line._replace(is_heading=in_headings and _is_prose(text))


def _read(game: Game, reading: Reading, number: int, text: str) -> Line:
    try:
        if not (part := reading(text).strip()):
            raise InputError("there is no position where the other lines have theirs")
        return Line(number, read_position(game, part))
    except (InputError, csv.Error) as error:
        return Line(number, None, str(error))


def _readings(sample: list[str]) -> Iterator[Reading]:
    """The ways that a line might hold a position, the plainest first."""
    yield _whole_line
    for separator in _SEPARATORS:
        if any(separator in text for text in sample):
            yield from (partial(_column, separator, index) for index in range(_COLUMNS_TRIED))
            yield partial(_numeric_columns, separator)
    yield lambda text: text.split()[0]


def _whole_line(text: str) -> str:
    return text.strip().strip('"')


def _cells(separator: str, text: str) -> list[str]:
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True))


def _column(separator: str, index: int, text: str) -> str:
    return "".join(_cells(separator, text)[index : index + 1])


def _numeric_columns(separator: str, text: str) -> str:
    """A number to a cell, without the names and comments at either end."""
    cells = _cells(separator, text)
    numeric = [index for index, cell in enumerate(cells) if cell.strip().isdecimal()]
    return " ".join(cells[numeric[0] : numeric[-1] + 1]) if numeric else ""


def _is_prose(text: str) -> bool:
    """Whether a line has a word, as a title does and a mistyped position does not."""
    return "/" not in text[:9] and any(
        len({*word.lower()}) >= 3 for word in re.findall(r"[^\W\d_]+", text)
    )
