"""Finding the positions in a file: drawn boards, or one a line among headings and columns."""

import contextlib
import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from statistics import multimode
from typing import NamedTuple

from games.base.contract import Game
from games.base.errors import InputError
from games.base.grids import split_mover
from games.base.position import Position
from games.base.reading import VERDICT, read_position
from games.base.records import Record, holds_records, replay, split_records
from games.base.text import quoted, words
from solver.support.files import PathLike, read_text
from solver.support.reading import drawn_boards
from solver.support.reading.drawn_boards import Numbered
from solver.support.reading.tables import counts_up

_LINES_SAMPLED = 40
_COLUMNS_TRIED = 12
_BOARD_CELLS = 9  # This many columns of single marks are a board's cells.
_LIKENESS = 2 / 3  # A line with this share of a position's characters is meant to be one.

# Headings that are understood. Of several for the position, the earliest here is taken.
_POSITION = (
    "position",
    "positions",
    "fen",
    "epd",
    "board",
    "state",
    "opening",
    "moves",
    "sequence",
)
_TURN = ("player", "turn", "mover", "to move", "side")
_OTHER = (
    *("id", "index", "no", "number", "row", "name", "comment"),
    *("value", "score", "result", "class", "label", "winner", "outcome"),
)
_STORE = re.compile(r"store|kalah|mancala")
_SUMMARY = re.compile(r'(?i)[\s,;|"]*((grand |sub-?)?totals?|sum|mean|average):?"?\s*[,;|\t]')

_SPREADSHEET_ERROR = r"#(N/A|[A-Z/0]+[!?])"
_IGNORED = re.compile(rf'[\s,;"]*((?!{_SPREADSHEET_ERROR})#.*|```.*)?')
_BREAK = re.compile(rf" *((?!{_SPREADSHEET_ERROR})#.*|```.*)?")
_MOVER = re.compile(r"(?i)\b[xory]\W+(to move|to play|s turn|turn)|(move|turn|next) ?[:=]")
_GAP = re.compile(r"[0-9]([,;])\1[0-9]")
_DECIMAL_COMMA = re.compile(r"[;\t][0-9]+,[0-9]+[;\t]")
_MARK = re.compile(r"""[\[(']*(.?|-1|None|null)[\])',]*""")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]*)?")


class Line(NamedTuple):
    """A line of the file: its position, or what is wrong with it."""

    number: int
    position: Position | None
    problem: str = ""


class _Reading(NamedTuple):
    """Where a line has its position: in some of its cells, or with no separator in all of it."""

    separator: str = ""
    columns: tuple[int, ...] = ()
    width: int | None = None
    """How many columns there is room for. A number beyond them may be part of the position."""

    turn: int | None = None
    """A column of X or O, for a game whose positions have no field for who moves."""

    def part(self, text: str) -> str:
        if not self.separator:
            return text.strip().strip('"')
        cells = _cells(self.separator, text)
        chosen = [cells[column] for column in self.columns if column < len(cells)]
        # A spreadsheet or a data frame may save 3 as 3.0 or 3,0.
        decimals = r"^([0-9]+)\.0$" if len(chosen) == 1 else r"^(-?[0-9]+)[.,]0+$"
        part = " ".join(re.sub(decimals, r"\1", cell) for cell in chosen).strip()
        mover = "" if self.turn is None else "".join(cells[self.turn :][:1])
        return f"{part} {mover} to move" if part and mover else part

    def check_cells(self, text: str) -> None:
        """Refuse a line whose position would be cut short, or closed up over a gap."""
        if _GAP.search(self.part(text)):
            raise InputError("a cell is empty")
        if not self.separator:
            return
        cells = _cells(self.separator, text)
        filled = [bool(cells[column]) for column in self.columns if column < len(cells)]
        if filled != sorted(filled, reverse=True):
            raise InputError(f"column {self.columns[filled.index(False)] + 1} is empty")
        if self.width and any(map(_NUMBER.fullmatch, cells[self.width :][:1])):
            raise InputError(
                f"there are more than {self.width} columns; if a position has separators, quote it"
            )

    def __str__(self) -> str:
        if not self.separator:
            return "the whole line"
        first, last = self.columns[0] + 1, self.columns[-1] + 1
        return f"column {first}" if first == last else f"columns {first} to {last}"


class _Heading(NamedTuple):
    """The line that names the columns."""

    number: int
    separator: str
    names: list[str]

    def columns(self, known: tuple[str, ...]) -> list[int]:
        return [self.names.index(name) for name in known if name in self.names]


def read_positions(game: Game, path: PathLike) -> Iterator[Line]:
    """Each game of a PGN or PDN file, each of a file's drawn boards, or each line's position."""
    content = read_text(path)
    if holds_records(game, content):
        yield from (_final_position(game, record) for record in split_records(game, content))
        return
    numbered = [*enumerate(content.split("\n"), start=1)]
    paragraphs = _paragraphs(game, numbered)
    if drawn_boards.holds_boards(game, paragraphs):
        for paragraph in paragraphs:
            yield from _read_boards(game, paragraph)
    else:
        yield from _read_lines(game, path, [line for each in paragraphs for line in each])


def _final_position(game: Game, record: Record) -> Line:
    try:
        return Line(record.line, replay(record, read_position(game), partial(read_position, game)))
    except InputError as error:
        return Line(record.line, None, str(error))


def _paragraphs(game: Game, numbered: Numbered) -> list[Numbered]:
    """The runs of lines between blanks, comments and verdicts; or all as one, if it is a board."""
    runs = groupby(numbered, lambda line: bool(_BREAK.fullmatch(line[1])))
    paragraphs = [[*run] for is_break, run in runs if not is_break]
    paragraphs = [each for each in paragraphs if not VERDICT.match(each[0][1])]
    return drawn_boards.joined_if_one_board(game, paragraphs, len(numbered))


def _read_boards(game: Game, paragraph: Numbered) -> Iterator[Line]:
    lines = drawn_boards.untitled(game, paragraph)
    if lines != paragraph:
        _skip("a heading", *paragraph[0])
    for board in drawn_boards.boards_in(game, lines):
        try:
            yield Line(board[0][0], drawn_boards.read_board(game, board))
        except InputError as error:
            yield Line(board[0][0], None, str(error))


def _skip(what: str, number: int, text: str) -> None:
    warnings.warn(f"line {number}: skipped as {what}: {quoted(text)}", stacklevel=2)


# A position a line.


def _read_lines(game: Game, path: PathLike, numbered: Numbered) -> Iterator[Line]:
    """Each line that is not blank, a ``#`` comment or a heading.

    The whole file is read one way, which its heading or else its first lines decide. A line that
    is only guessed to be a title, a heading or a total is skipped with a warning.
    """
    lines = [(number, text) for number, text in numbered if not _IGNORED.fullmatch(text)]
    heading = _find_heading(game, lines[:_LINES_SAMPLED])
    start = heading.number if heading else 0
    sample = [text for number, text in lines[: 2 * _LINES_SAMPLED] if number > start]
    if not sample:
        raise InputError(f"{quoted(path)} holds no positions")
    reading = _choose_reading(game, sample[:_LINES_SAMPLED], heading)
    alphabet = {*"".join(map(str, filter(None, _positions(game, reading, sample)))).lower()}
    for text in sample[:_LINES_SAMPLED]:  # Cells may be written in other marks than ours.
        if _read(game, reading, 0, text).position:
            alphabet |= {word.lower() for word in words(reading.part(text)) if len(word) == 1}

    is_named = heading and heading.columns(_POSITION)
    may_be_title = bool(alphabet)
    for number, text in lines:
        # A mistyped row may have a cell such as "no", so that alone does not make it a heading.
        if number == start and (is_named or _is_title(reading, text, alphabet)):
            _check_order(game, reading, text)
            may_be_title = False
            continue
        if _SUMMARY.match(text) and len(reading.columns) > 1:
            _skip("a total", number, text)
            continue
        line = _read(game, reading, number, text)
        may_be_title = may_be_title and line.position is None
        if may_be_title and _is_title(reading, text, alphabet):
            _check_order(game, reading, text)
            _skip("a heading", number, text)
        else:
            yield line


def _check_order(game: Game, reading: _Reading, heading: str) -> None:
    """Columns are read from left to right, so refuse a heading that shows another order."""
    separator = reading.separator or max(",;\t", key=heading.count)
    cells = [cell.lower().replace("_", " ") for cell in _cells(separator, heading)]
    names = [cells[at] for at in reading.columns if at < len(cells)] if reading.columns else cells
    start = words(str(Position(game, game.initial)))
    if not game.notation.parse or len(names) < max(4, len(start) - 1) or {*names} & {*_POSITION}:
        return
    series = dict[str, list[list[int]]]()
    for name in names:
        numbers = [*map(int, re.findall(r"[0-9]{1,9}", name))]
        series.setdefault(re.sub(r"[0-9]+", "", name), []).append(numbers)
    is_unsorted = any(a > b for each in series.values() for a, b in pairwise(each))
    if is_unsorted or _misplaces_pits(names, start):
        raise InputError(
            f"the columns {quoted(heading)} are not in the order in which {game.name} writes a "
            f"position, as in {quoted(Position(game, game.initial))}; put them in that order"
        )


def _misplaces_pits(names: list[str], start: list[str]) -> bool:
    """For two like sides of pits, in which the stores are the places that start empty."""
    if start.count("0") != 2 or not all(map(str.isdecimal, start)):
        return False
    stems, half = [re.sub(r"[0-9]+", "", name) for name in names], len(start) // 2
    first, second = ([a == b for a, b in pairwise(stems[at : at + half])] for at in (0, half))
    places = zip(names, start, strict=False)
    has_stray_store = any(_STORE.search(name) and count != "0" for name, count in places)
    return has_stray_store or first != second or bool({*names[:-1]} & {*_TURN})


def _read(game: Game, reading: _Reading, number: int, text: str) -> Line:
    try:
        if not (part := reading.part(text).strip()):
            raise InputError("there is no position where the other lines have theirs")
        reading.check_cells(text)
        return Line(number, read_position(game, part))
    except InputError as error:
        return Line(number, None, str(error))


def _positions(game: Game, reading: _Reading, sample: list[str]) -> list[Position | None]:
    return [_read(game, reading, 0, text).position for text in sample]


def _cells(separator: str, text: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        cells = next(csv.reader([text.strip(" ")], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]
    return [text]


def _separators(game: Game, sample: list[str]) -> list[str]:
    has_spaces = _has_fields(game) or any(_MOVER.search(text) for text in sample)
    possible = ",;\t|" if has_spaces else ",;\t| "
    if any(map(_DECIMAL_COMMA.search, sample)):
        possible = possible.replace(",", "")
    return [separator for separator in possible if any(separator in text for text in sample)]


def _has_fields(game: Game) -> bool:
    """Whether a position is written in several parts, as Kalah's pits are, and not as one word."""
    return len(words(str(Position(game, game.initial)))) > 1


def _find_heading(game: Game, lines: Numbered) -> _Heading | None:
    """The last line before any position that has a known heading for a cell."""
    found = None
    for at, (number, text) in enumerate(lines):
        if any(_positions(game, each, [text])[0] for each in _readings(game, [text], None)):
            break
        below = [text for _, text in lines[at + 1 :]]
        for separator in [each for each in _separators(game, below) if each in text] or [","]:
            names = [cell.lower().replace("_", " ") for cell in _cells(separator, text)]
            is_row = found is not None and not {*names} & {*_POSITION}
            if {*names} & {*_POSITION, *_TURN, *_OTHER} and not is_row:
                found = _Heading(number, separator, names)
                break
        if found and found.number == number and found.columns(_POSITION):
            break
    return found


def _choose_reading(game: Game, sample: list[str], heading: _Heading | None) -> _Reading:
    """The column that the heading names, or else the reading that finds the most positions."""
    if heading and len(heading.names) > 1:
        for column in heading.columns(_POSITION):
            named = _Reading(heading.separator, (column,), len(heading.names))
            turns = [_with_turn(game, named, at, sample) for at in heading.columns(_TURN)]
            for reading in [*turns, named]:
                if any(_positions(game, reading, sample)):
                    return reading

    found = {each: _positions(game, each, sample) for each in _readings(game, sample, heading)}
    counts = {each: sum(map(bool, positions)) for each, positions in found.items()}
    best, *rivals = (each for each in counts if counts[each] == max(counts.values()))
    if _has_fields(game):  # One part of such a position may be another, as a FEN's first field is.
        rivals = [each for each in rivals if len(best.columns) == len(each.columns) == 1]
    for rival in rivals:
        for text, one, other in zip(sample, found[best], found[rival], strict=True):
            if one and other and str(one) != str(other):
                raise InputError(
                    f"the position in {quoted(text)} could be {best} or {rival}; "
                    "head its column 'position', or write it alone and without separators"
                )
    return best


def _with_turn(game: Game, reading: _Reading, column: int, sample: list[str]) -> _Reading:
    if _has_fields(game):
        return reading._replace(columns=(*reading.columns, column))
    names = {_Reading(reading.separator, (column,)).part(text).upper() for text in sample}
    return reading._replace(turn=column) if names & {"X", "O"} else reading


def _readings(game: Game, sample: list[str], heading: _Heading | None) -> list[_Reading]:
    """The ways that these lines might hold a position, the plainest first."""
    if all(text.lstrip().startswith("{") and split_mover(text)[0] != text for text in sample):
        return [_Reading()]
    has_fields, readings, may_be_whole = _has_fields(game), list[_Reading](), True
    for separator in _separators(game, sample):
        rows = [_cells(separator, text) for text in sample]
        others = set[int]()
        if heading and heading.separator == separator and len(heading.names) > 1:
            others = {*heading.columns(_OTHER), *([0] if not heading.names[0] else [])}
        if not has_fields and not others:
            if _are_spelt_out(rows):
                continue
            others = _row_numbers(rows)
        may_be_whole = may_be_whole and not others
        kept = tuple(at for at in range(max(map(len, rows))) if at not in others)
        marks = [[row[at] for at in kept if at < len(row)] for row in rows]
        if others and not has_fields and len(kept) >= _BOARD_CELLS and _are_spelt_out(marks):
            readings.append(_Reading(separator, kept))
            continue
        columns = [at for at in range(min(max(map(len, rows)), _COLUMNS_TRIED)) if at not in others]
        readings += [_Reading(separator, (at,)) for at in _widest(rows, columns)]
        if has_fields or _are_spelt_out([row[len(others) :] for row in rows]):
            readings += _numeric_columns(separator, rows, others)
    if has_fields:
        readings.append(_Reading(" ", (0,)))
    return [_Reading(), *readings] if may_be_whole or not readings else readings


def _are_spelt_out(rows: list[list[str]]) -> bool:
    """Whether most lines are one word with a character to a cell, such as ``3,3,4,4``."""
    return 2 * sum(all(map(_MARK.fullmatch, row)) for row in rows) > len(rows)


def _row_numbers(rows: list[list[str]]) -> set[int]:
    """The first column, if it counts the rows."""
    firsts = [row[0] for row in rows if row[1:] and row[0].isdecimal()]
    return {0} if counts_up(firsts) else set()


def _widest(rows: list[list[str]], columns: list[int]) -> list[int]:
    """Beside a column of longer numbers, one of small numbers holds values and not positions."""

    def longest_number(column: int) -> int:
        cells = (row[column] for row in rows if column < len(row))
        return max((len(cell) for cell in cells if _NUMBER.fullmatch(cell)), default=0)

    has_long = any(longest_number(column) > 2 for column in columns)
    return [column for column in columns if not (has_long and longest_number(column) in (1, 2))]


def _numeric_columns(separator: str, rows: list[list[str]], others: set[int]) -> list[_Reading]:
    """A number to a cell, in the columns where rows have them: not their names and comments."""
    used = {at for row in rows for at, cell in enumerate(row) if cell} - others
    numeric = [[at for at, cell in enumerate(row) if _NUMBER.fullmatch(cell)] for row in rows]
    spans = [span for columns in numeric if len(span := sorted(used & {*columns})) > 1]
    if not spans:
        return []
    first = min(multimode(span[0] for span in spans))
    # Some rows may end with an optional number, such as whose turn it is.
    ends = sorted((end for end, _ in Counter(span[-1] + 1 for span in spans).most_common(3)))
    return [
        _Reading(separator, columns, None if end in others else end)
        for end in reversed(ends)
        if (columns := tuple(at for at in range(first, end) if at in used))
    ]


def _is_title(reading: _Reading, text: str, alphabet: set[str]) -> bool:
    """Whether there are words where a position should be, and not a mistyped one."""
    written = "".join(words(reading.part(text) or text)).lower()
    is_alike = sum(character in alphabet for character in written) >= _LIKENESS * len(written)
    is_error = re.match(_SPREADSHEET_ERROR, written.upper())
    return any(map(str.isalpha, written)) and not is_alike and not is_error
