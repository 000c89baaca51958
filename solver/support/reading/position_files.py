"""Finding the positions in a file: drawn boards, or one a line among headings and columns."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby, pairwise, product
from statistics import multimode
from typing import NamedTuple

from games.base.contract import Game
from games.base.errors import InputError
from games.base.grids import split_mover
from games.base.position import Position
from games.base.reading import VERDICT, read_position
from games.base.records import Record, holds_records, replay, split_records
from games.base.text import quoted, words
from solver.support.files import PathLike
from solver.support.reading import drawn_boards
from solver.support.reading.cells import SPREADSHEET_ERROR, Row, is_number, number, split_cells
from solver.support.reading.drawn_boards import Numbered
from solver.support.reading.tables import (
    LABEL,
    counts_up,
    is_known,
    plain,
    split_heading,
    summaries,
)
from solver.support.reading.text_files import read_text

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
_OTHER = re.compile(rf"{LABEL.pattern}|comment|value|score|result|class|winner|outcome")
_KNOWN = re.compile("|".join([*_POSITION, *_TURN, _OTHER.pattern]))
_STORE = re.compile(r"store|kalah|mancala")
_SECOND_SIDE = re.compile(r"second|2nd|north|top|upper|opp|other|black|^b ?[0-9]|[ _]b( |[0-9]|$)")

_BREAK = re.compile(rf" *((?!{SPREADSHEET_ERROR})#.*|```.*)?")
_IGNORED = re.compile(rf'[\s,;"]*{_BREAK.pattern}')
_MOVER = re.compile(r"(?i)\b[xory]\W+(to move|to play|s turn|turn)|(move|turn|next) ?[:=]")
_GAP = re.compile(r"[0-9]([,;])\1[0-9]")
_MARK = re.compile(r"""[\[(']*(.?|-1|None|null)[\])',]*""")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]*)?(E[+-][0-9]+)?", re.IGNORECASE)


class Line(NamedTuple):
    """A line of the file: its position, or what is wrong with it."""

    number: int
    position: Position | None
    problem: str = ""


class _Entry(NamedTuple):
    """A row of the file, and its text."""

    row: Row
    text: str


class _Reading(NamedTuple):
    """Where a line has its position: in some of its cells, or with no columns in all of it."""

    columns: tuple[int, ...] = ()
    width: int | None = None
    """How many columns there is room for. A number beyond them may be part of the position."""

    turn: int | None = None
    """The column that a heading says holds the player to move."""

    def part(self, entry: _Entry) -> str:
        if not self.columns:
            return entry.text.strip().strip('"')
        cells = [*map(entry.row.cell, self.columns)]
        # A data frame may save 3344 as 3344.0, but 3.344E+03 may have lost some of its moves.
        cells = [*map(_whole, cells)] if cells[1:] else [re.sub(r"^(\d+)\.0$", r"\1", cells[0])]
        part = " ".join(cells).strip()
        if part and self.turn is not None and self.turn not in self.columns:
            return f"{part} {entry.row.cell(self.turn)} to move"
        return part

    def read(self, game: Game, entry: _Entry) -> Line:
        try:
            return Line(entry.row.line, read_position(game, self._checked_part(entry)))
        except InputError as error:
            return Line(entry.row.line, None, str(error))

    def _checked_part(self, entry: _Entry) -> str:
        """Refuse a line whose position would be cut short, or closed up over a gap."""
        row, part = entry.row, self.part(entry).strip()
        if not part:
            raise InputError("there is no position where the other lines have theirs")
        starts_empty = not (self.columns or row.cell(0)) and is_number(row.cell(2))
        if starts_empty or _GAP.search(part):
            raise InputError("a cell is empty")
        if self.turn is not None and not row.cell(self.turn):
            raise InputError(f"column {self.turn + 1} is empty; it must say who moves")
        filled = [bool(row.cell(at)) for at in self.columns]
        if filled != sorted(filled, reverse=True):
            raise InputError(f"column {self.columns[filled.index(False)] + 1} is empty")
        if self.width and _NUMBER.fullmatch(row.cell(self.width)):
            raise InputError(
                f"there are more than {self.width} columns; if a position has separators, quote it"
            )
        return part

    def positions(self, game: Game, sample: list[_Entry]) -> list[Position | None]:
        return [self.read(game, entry).position for entry in sample]

    def __str__(self) -> str:
        if not self.columns:
            return "the whole line"
        first, last = self.columns[0] + 1, self.columns[-1] + 1
        return f"column {first}" if first == last else f"columns {first} to {last}"


def _whole(cell: str) -> str:
    """A spreadsheet may save 3 as 3.0, 3,0 or 3E+00."""
    cell = re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", cell)
    return str(value) if "e" in cell.lower() and isinstance(value := number(cell), int) else cell


def read_positions(game: Game, path: PathLike) -> Iterator[Line]:
    """Each game of a PGN or PDN file, each of a file's drawn boards, or each line's position."""
    content = read_text(path)
    if holds_records(game, content):
        yield from (_final_position(game, record) for record in split_records(game, content))
        return
    numbered = [*enumerate(content.split("\n"), start=1)]
    paragraphs = _paragraphs(game, numbered)
    if not _has_column_of_positions(game, numbered) and drawn_boards.holds_boards(game, paragraphs):
        for paragraph in paragraphs:
            yield from _read_boards(game, paragraph)
    else:
        kept = {n for each in paragraphs for n, _ in each}
        lines = [text if n in kept and not _IGNORED.fullmatch(text) else "" for n, text in numbered]
        yield from _read_lines(game, path, lines)


def _has_column_of_positions(game: Game, numbered: Numbered) -> bool:
    """Then it is a table, even if its rows and columns are as many as a board's."""
    rows = [re.split(r"[,;\t|]", text) for _, text in numbered[:_LINES_SAMPLED] if text.strip()]
    for at, heading in enumerate(rows):
        for column in _columns([plain(cell.strip('" ')) for cell in heading], _POSITION):
            cells = (row[column] for row in rows[at + 1 :] if len(row) == len(heading) > 1)
            if any(_Reading().read(game, _Entry(Row(0, []), cell)).position for cell in cells):
                return True
    return False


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
    for board in drawn_boards.boards_in(game, drawn_boards.untitled(game, paragraph)):
        try:
            yield Line(board[0][0], drawn_boards.read_board(game, board))
        except InputError as error:
            yield Line(board[0][0], None, str(error))


# A position a line.


def _read_lines(game: Game, path: PathLike, lines: list[str]) -> Iterator[Line]:
    """The whole file is read one way, which its heading or else its first lines decide."""
    rows, separator = split_cells(lines, cache(lambda cell: _is_value(game, cell)))

    def entries(rows: list[Row]) -> list[_Entry]:
        return [_Entry(row, lines[row.line - 1]) for row in rows]

    titles = _titles(game, entries(rows[:_LINES_SAMPLED]), separator)
    heading, body = split_heading(rows, lambda row: row.line in titles, _KNOWN)
    if not body:
        raise InputError(f"{quoted(path)} holds no positions")
    totals = summaries([row.cells for row in body], "," if separator == ";" else ".")
    sample = entries([row for at, row in enumerate(body) if at not in totals][:_LINES_SAMPLED])
    names = [*map(plain, heading)]
    reading = _named_reading(game, sample, names) or _best_reading(game, sample, names, separator)
    _check_order(game, [names[at] for at in reading.columns if at < len(names)] or names)
    for at, entry in enumerate(entries(body)):
        if at not in totals:
            yield reading.read(game, entry)
        elif totals[at]:
            yield Line(entry.row.line, None, totals[at])


def _is_value(game: Game, cell: str) -> bool:
    """Whether a cell is a sign that its line was split in the right places."""
    if len(cell) < 2 or is_number(cell) or _KNOWN.fullmatch(plain(cell)):
        return bool(cell)
    return bool(_Reading().read(game, _Entry(Row(0, []), cell)).position)


def _start(game: Game) -> list[str]:
    return words(str(Position(game, game.initial)))


def _has_fields(game: Game) -> bool:
    """Whether a position is written in several parts, as Kalah's pits are, and not as one word."""
    return len(_start(game)) > 1


def _titles(game: Game, sample: list[_Entry], separator: str) -> set[int]:
    """The lines that have words where a position should be, and not a mistyped position."""
    if not sample:
        return set()
    found = {each: each.positions(game, sample) for each in _readings(game, sample, [], separator)}
    reading = max(found, key=lambda each: sum(map(bool, found[each])))
    alphabet = set[str]()
    for entry, position in zip(sample, found[reading], strict=True):
        if position:  # Its cells may be written in other marks than ours.
            marks = [word for word in words(reading.part(entry)) if len(word) == 1]
            alphabet.update(f"{position}{''.join(marks)}".lower())

    def is_title(entry: _Entry) -> bool:
        names = [*map(plain, entry.row.cells)]
        if {*names} & {*_POSITION}:
            return True
        written = "".join(words(reading.part(entry) or entry.text)).lower()
        is_alike = sum(map(alphabet.__contains__, written)) >= _LIKENESS * len(written)
        if is_alike or re.match(SPREADSHEET_ERROR, written.upper()) or names[0].isdecimal():
            return False
        return any(map(str.isalpha, written)) if alphabet else is_known(entry.row, _KNOWN)

    unread = (entry for entry, position in zip(sample, found[reading], strict=True) if not position)
    return {entry.row.line for entry in unread if is_title(entry)}


def _check_order(game: Game, names: list[str]) -> None:
    """Columns are read from left to right, so refuse a heading that shows another order."""
    start = _start(game)
    if not game.notation.parse or len(names) < max(4, len(start) - 1) or {*names} & {*_POSITION}:
        return
    series = dict[str, list[list[int]]]()
    for name in names:
        numbers = [*map(int, re.findall(r"[0-9]{1,9}", name))]
        series.setdefault(re.sub(r"[0-9]+", "", name), []).append(numbers)
    is_unsorted = any(a > b for each in series.values() for a, b in pairwise(each))
    if is_unsorted or _misplaces_pits(names, start):
        raise InputError(
            f"the columns {quoted(','.join(names))} are not in the order in which {game.name} "
            f"writes a position, as in {quoted(' '.join(start))}; put them in that order"
        )


def _misplaces_pits(names: list[str], start: list[str]) -> bool:
    """For two like sides of pits, in which the stores are the places that start empty."""
    if start.count("0") != 2 or not all(map(str.isdecimal, start)):
        return False
    stems, half = [re.sub(r"[0-9]+", "", name) for name in names], len(start) // 2
    first, second = ([a == b for a, b in pairwise(stems[at : at + half])] for at in (0, half))
    places = [*zip(names, start, strict=False)]
    pits = [name for name, count in places if count != "0"]
    is_stray = any(map(_STORE.search, pits)) or _SECOND_SIDE.search(pits[0])
    return bool(is_stray or first != second or {*names[:-1]} & {*_TURN})


def _columns(names: list[str], known: tuple[str, ...]) -> list[int]:
    return [names.index(name) for name in known if name in names]


def _named_reading(game: Game, sample: list[_Entry], names: list[str]) -> _Reading | None:
    """The column that the heading names, with that of the player to move if it has one."""
    for column in _columns(names, _POSITION) if names[1:] else []:
        named = _Reading((column,), len(names))
        lengths = {len(words(named.part(entry))) for entry in sample}
        lacks_mover = lengths == {len(_start(game)) - 1}
        for turn in _columns(names, _TURN):
            movers = {entry.row.cell(turn).upper() for entry in sample} - {""}
            reading = _Reading((column, turn), len(names), turn)
            if not _has_fields(game) and movers & {"X", "O"}:
                reading = named._replace(turn=turn)
            elif not _has_fields(game) or not (movers or lacks_mover):
                continue
            if lacks_mover or any(reading.positions(game, sample)):
                return reading
        if any(named.positions(game, sample)):
            return named
    return None


def _best_reading(game: Game, sample: list[_Entry], names: list[str], separator: str) -> _Reading:
    """The reading that finds the most positions, unless another finds as many and differs."""
    readings = _readings(game, sample, names, separator)
    found = {each: each.positions(game, sample) for each in readings}
    counts = {each: sum(map(bool, positions)) for each, positions in found.items()}
    best, *rivals = (each for each in counts if counts[each] == max(counts.values()))
    if _has_fields(game):  # One part of such a position may be another, as a FEN's first field is.
        rivals = [each for each in rivals if len(best.columns) == len(each.columns) == 1]
    for rival in rivals:
        for entry, one, other in zip(sample, found[best], found[rival], strict=True):
            if one and other and str(one) != str(other):
                raise InputError(
                    f"the position in {quoted(entry.text)} could be {best} or {rival}; "
                    "head its column 'position', or write it alone and without separators"
                )
    return best


def _readings(game: Game, sample: list[_Entry], names: list[str], separator: str) -> list[_Reading]:
    """The ways that these lines might hold a position, the plainest first."""
    rows, texts = [entry.row.cells for entry in sample], [entry.text for entry in sample]
    if all(text.lstrip().startswith("{") and split_mover(text)[0] != text for text in texts):
        return [_Reading()]
    if separator == " " and any(map(_MOVER.search, texts)):
        return [_Reading()]
    has_fields, width = _has_fields(game), max(map(len, rows))
    others = {at for at, name in enumerate(names) if _OTHER.fullmatch(name) or not (at or name)}
    others = others if names[1:] else set()
    if not has_fields and not others:
        if _are_spelt_out(rows):
            return [_Reading()]
        others = {0} if counts_up([r[0] for r in rows if r[1:] and r[0].isdecimal()]) else set()
    kept = tuple(at for at in range(width) if at not in others)
    marks = [[row[at] for at in kept if at < len(row)] for row in rows]
    if others and not has_fields and len(kept) >= _BOARD_CELLS and _are_spelt_out(marks):
        return [_Reading(kept)]
    readings = [_Reading((at,)) for at in _widest(rows, [*kept[:_COLUMNS_TRIED]])]
    if has_fields and separator == " " and not others:
        readings = [_Reading((0,))]  # Spaces part a position's own fields, and not columns.
    elif has_fields or _are_spelt_out([row[len(others) :] for row in rows]):
        spans = _numeric_columns(rows, others)
        for span, turn in product(spans, _columns(names, _TURN) if has_fields else []):
            if span.columns[-1] in (turn, turn - 1):
                return [_Reading(tuple(sorted({*span.columns, turn})), len(names), turn)]
        readings += spans
    return readings if others and readings else [_Reading(), *readings]


def _are_spelt_out(rows: list[list[str]]) -> bool:
    """Whether most lines are one word with a character to a cell, such as ``3,3,4,4``."""
    return 2 * sum(all(map(_MARK.fullmatch, row)) for row in rows) > len(rows)


def _widest(rows: list[list[str]], columns: list[int]) -> list[int]:
    """Beside a column of longer numbers, one of small numbers holds values and not positions."""

    def longest_number(column: int) -> int:
        cells = (row[column] for row in rows if column < len(row))
        return max((len(cell) for cell in cells if _NUMBER.fullmatch(cell)), default=0)

    has_long = any(longest_number(column) > 2 for column in columns)
    return [column for column in columns if not (has_long and longest_number(column) in (1, 2))]


def _numeric_columns(rows: list[list[str]], others: set[int]) -> list[_Reading]:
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
        _Reading(columns, None if end in others else end)
        for end in reversed(ends)
        if (columns := tuple(at for at in range(first, end) if at in used))
    ]
