"""Games as books and PGN and PDN files record them: ``1. e4 e5 2. Nf3 {why} (2. f4) Nc6 1-0``.

``split_records`` cuts a text into games and keeps the main line of each, and ``replay`` plays one.
A move may be named like a number or a result, so the numbering is checked and not just dropped.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from games.base.contract import CHANCE, FIRST, Game
from games.base.errors import InputError
from games.base.position import Position
from games.base.text import quoted, words

# The games that PGN and PDN are made for, and what a Variant or GameType tag may call each.
_STANDARD = {
    "chess": r"chess|standard|normal|classical|from position",
    "checkers": r"21(,b,8,8,n1(,0)?)?|(english|american)( draughts| checkers)?|checkers",
}

_TAG = r'\[[ \t]*(?P<name>[A-Za-z]\w*)[ \t]*"(?P<value>[^\n]{0,1000}?)"[ \t]*\]'
_OPEN_COMMENT = r'\{(?:(?!\n\[\w+[ ]")[^}])*'  # One left open ends at the next game's tags.
_TOKEN = re.compile(
    rf"""(?P<tag>{_TAG})
    | (?P<bad_tag>^\[.*)
    | (?P<comment>{_OPEN_COMMENT}\}} | ^%.* | ^\#.* | ^```.*)
    | (?P<remark>;.*)
    | (?P<number>[0-9]{{1,9}}(?:\.(?!0+(?![\w-]))|…)(?:[ ]?[.…])*)
    | (?P<glyph>\$[0-9]+ | e\.p\.)
    | (?P<word>[^\s,;|"'(){{}}\[\]$\ufeff]+)
    | (?P<bracket>{_OPEN_COMMENT} | [()}}\[\]$])""",
    re.VERBOSE | re.MULTILINE,
)
_RESULT = re.compile(r"1[-\u2013]0|0[-\u2013]1|(1/2|½)[-\u2013](1/2|½)|2-0|0-2|1-1|\*")
_ANNOTATION = re.compile(r"[!?]{1,2}|\+/?[-=]|[-=]/?\+|[=+#±∓⩲⩱∞…]|\.\.\.")
_OTHER_TAG = re.compile(rf"^[ \t]*(?!\[\s*FEN\b){_TAG}", re.MULTILINE | re.IGNORECASE)
_NUMBERED_LINE = re.compile(
    r"^[ \t]*[0-9]+\.[. ]*([A-Za-z]{1,4}[1-8][\w=-]*|[0-9]+[-x][0-9x-]+|O-O(-O)?)[+#!?]*(?!\S)",
    re.MULTILINE,
)


class Token(NamedTuple):
    kind: str
    text: str
    line: int

    @property
    def is_tag(self) -> bool:
        return self.kind in ("tag", "bad_tag")


@dataclass
class Record:
    """One game. ``line`` is where it starts, and ``fault`` the first thing wrong with its form."""

    line: int = 0
    tags: dict[str, str] = field(default_factory=dict)
    main_line: list[Token] = field(default_factory=list)
    """Its numbers, moves and result, and the remarks that follow semicolons."""
    fault: str = ""

    @property
    def is_numbered(self) -> bool:
        return any(token.kind == "number" for token in self.main_line)

    @property
    def has_moves(self) -> bool:
        return any(token.kind != "remark" for token in self.main_line)

    def lacks_result(self, last_word: str) -> bool:
        """Whether the tags say how the game ended, and the moves do not."""
        result = self.tags.get("result", "*")
        is_ended = last_word == result or _RESULT.fullmatch(last_word)
        return result != "*" and bool(_RESULT.fullmatch(result)) and not is_ended


def holds_records(game: Game, text: str) -> bool:
    """Whether a file is of games. One of positions may have FEN tags, and may number its lines."""
    return bool(_OTHER_TAG.search(text) or (game.name in _STANDARD and _NUMBERED_LINE.search(text)))


def as_record(game: Game, text: str) -> Record | None:
    """The game in some moves, unless they are a plain list, in which brackets mean nothing."""
    first, *others = [*split_records(game, text)] or [Record()]
    has_result = any(_RESULT.fullmatch(token.text) for token in first.main_line)
    if not (first.tags or first.is_numbered or (has_result and not re.search(r"[;({]", text))):
        return None
    if others:
        extra = quoted(others[0].main_line[0].text) if others[0].main_line else "a tag"
        raise InputError(f"the moves must be of one game, but {extra} comes after its end")
    return first


def split_records(game: Game, text: str) -> Iterator[Record]:
    """Each game in a text. A fault in one does not spread past the tags of the next."""
    record, variations = Record(), list[int]()  # The line of each variation that is open.

    def finished() -> Record:
        if variations and not record.fault:
            record.fault = f"the ( on line {variations[0]} is never closed"
        return record

    for token, match in _tokens(game, text):
        if (token.is_tag or not variations) and _starts_another(record, token, match):
            yield finished()
            record, variations = Record(), []
        if token.kind == "remark" and not record.line:
            continue
        record.line = record.line or token.line
        if token.kind == "tag":
            record.tags[match["name"].lower()] = match["value"].strip()
        elif token.kind == "bad_tag":
            record.fault = record.fault or f'{quoted(token.text)} is not a tag like [Name "value"]'
        elif token.text == "(" and record.has_moves:
            variations.append(token.line)
        elif token.text == ")" and variations:
            variations.pop()
        elif token.kind == "bracket":
            stray = f"the {token.text[0]} on line {token.line} is unmatched or out of place"
            record.fault = record.fault or stray
        elif not variations:
            record.main_line.append(token)
    if record.line:
        yield finished()


def _tokens(game: Game, text: str) -> Iterator[tuple[Token, re.Match[str]]]:
    line, counted = 1, 0
    for match in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        kind = str(match.lastgroup)
        if game.name in _STANDARD and re.fullmatch("[0-9]{1,9}", match[0]):
            kind = "number"  # No move of these games is a number, so the dot is optional.
        if kind not in ("comment", "glyph") and not _ANNOTATION.fullmatch(match[0]):
            yield Token(kind, match[0], line), match


def _starts_another(record: Record, token: Token, match: re.Match[str]) -> bool:
    if token.is_tag:
        name = (match["name"] or "").lower()
        is_repeated = name in record.tags and name in ("fen", next(iter(record.tags)))
        return is_repeated or record.has_moves
    if token.kind != "number" or token.text != "1." or not record.has_moves:
        return False
    last = next(each for each in reversed(record.main_line) if each.kind != "remark")
    return bool(_RESULT.fullmatch(last.text)) or (token.line > last.line and not record.tags)


def replay(record: Record, start: Position, read: Callable[[str], Position]) -> Position:
    """The position at the end of a game's main line, with its history. ``read`` reads a FEN."""
    if record.fault:
        raise InputError(record.fault)
    position = _set_up(record.tags, start, read)
    numbering, played = _Numbering(position), 0
    tokens = [token for token in record.main_line if token.kind != "remark" or not record.tags]
    last = next((token for token in reversed(tokens) if token.kind != "remark"), None)
    for token in tokens:
        try:
            if token.kind == "remark":
                _check_remark(position, token.text)
            elif token.kind == "number":
                numbering.note_number(token.text, position)
            elif token is last and _is_result(record, position, token.text, numbering.awaits_move):
                break
            else:
                numbering.note_move(position)
                position, played = position.play(_bare(position, token.text)), played + 1
        except InputError as error:
            where = numbering.label or str(played + 1)
            on_line = f" on line {token.line}" if token.line != record.line else ""
            raise InputError(f"move {where}{on_line}: {error}") from None
    if numbering.awaits_move and (
        position.game.name not in _STANDARD or (last and last.text.isdigit())
    ):
        raise InputError(f"no move follows the move number {numbering.label}")
    if last and record.lacks_result(last.text) and not position.is_over:
        raise InputError(
            f"the game seems cut short: its Result tag is {quoted(record.tags['result'])}, but its "
            "moves end with no result; if they are whole, add it"
        )
    return position


def _set_up(tags: dict[str, str], start: Position, read: Callable[[str], Position]) -> Position:
    game = start.game
    known = _STANDARD.get(game.name, re.escape(game.name))
    for tag in ("Variant", "GameType"):
        value = tags.get(tag.lower())
        if value and not re.fullmatch(known, value, re.IGNORECASE):
            raise InputError(f"the {tag} {quoted(value)} is another game than {game.name}")
    fen, set_up = tags.get("fen"), tags.get("setup")
    if not fen:
        if set_up not in (None, "", "0"):
            raise InputError("the SetUp tag promises a position, but there is no FEN tag")
        return start
    position = read(fen)
    if set_up == "0" and not _is_initial(position):
        raise InputError('the FEN tag gives a position, but SetUp is "0"; make it "1"')
    if not _is_initial(start) and str(start) != str(position):
        raise InputError("the FEN tag and the position given differ; leave one out")
    return position


def _is_initial(position: Position) -> bool:
    return bool((position.state == position.game.initial).all())


def _is_legal(position: Position, text: str) -> bool:
    try:
        position.read_move(text)
    except InputError:
        return False
    return True


def _bare(position: Position, text: str) -> str:
    """A move without the marks that praise it, or in PDN call it forced."""
    if text in position.moves:
        return text
    if _RESULT.fullmatch(text):
        raise InputError(f"the result {text} must come last")
    return text.rstrip("!?*") or text


def _is_result(record: Record, position: Position, text: str, follows_number: bool) -> bool:
    if text == record.tags.get("result"):  # Such as PDN's 0-0, which in chess is castling.
        return True
    if not _RESULT.fullmatch(text):
        return False
    if text in position.moves and not follows_number:
        raise InputError(f"{text} could be a move or the result; end with * to make it a move")
    return text not in position.moves


def _check_remark(position: Position, remark: str) -> None:
    """In PGN a semicolon starts a comment, but people also put one between moves."""
    for word in words(remark)[:1]:
        if re.match(r"[0-9]+\.", word) or _is_legal(position, word):
            raise InputError(
                f"{quoted(remark)} could be a comment or more moves; "
                "drop the semicolon, or put the comment in braces"
            )


class _Numbering:
    """Checks that move numbers count up, and fall on the right player's turn.

    A number may cover a move of each player, or just one. Once a player has moved twice running,
    or chance is to move, people number in too many ways for the turn to be checked.
    """

    def __init__(self, start: Position) -> None:
        self.label, self.awaits_move = "", False
        self._is_whole_game, self._alternates = _is_initial(start), True
        self._last_mover: int | None = None
        self._leader, self._is_paired = FIRST, False

    def note_move(self, position: Position) -> None:
        self._alternates &= position.player not in (self._last_mover, CHANCE)
        self.awaits_move, self._last_mover = False, position.player
        self._is_paired |= bool(self.label) and position.player != self._leader

    def note_number(self, text: str, position: Position) -> None:
        number, is_reply = int(text.rstrip(".… ")), text.count(".") > 1 or "…" in text
        if self.awaits_move:
            raise InputError(f"no move follows its number, only {quoted(text)}")
        if self.label:
            is_in_order = number - int(self.label) in ((0, 1) if is_reply else (1,))
        elif self._last_mover is not None:
            is_in_order = position.game.name in _STANDARD
        else:
            is_in_order = number == 1 or not self._is_whole_game
        if not is_in_order:
            raise InputError(f"the move number {quoted(text)} is out of order")
        leads = position.player == self._leader
        is_misplaced = leads if is_reply else self._is_paired and not leads
        if is_misplaced and self._alternates and position.player not in (self._last_mover, CHANCE):
            mover = position.game.notation.players[position.player]
            raise InputError(f"{quoted(text)} comes when {mover} is to move; is a move missing?")
        if not is_reply:
            self._leader = position.player
        self.label, self.awaits_move = str(number), True
