"""Drawing the board, with a line for the rest of its FEN, and reading that back."""

import re

from games.base import grids
from games.base.contract import FIRST, State
from games.chess.board import PLAYER
from games.chess.fen import read_fen, write_fen
from games.chess.notation import EMPTY, FILES, PLAYERS, rows

_FIELDS = ("castling", "en passant", "clock", "move")
_FIELD = re.compile(rf",[ \t]*({'|'.join(_FIELDS)}) ([\w-]+)")
_RANKS = [*"87654321"]
_FIGURES = dict(zip("KQRBNP", "♚♛♜♝♞♟", strict=True))


def draw(state: State) -> str:
    labelled = [rank + row for rank, row in zip(_RANKS, rows(state), strict=True)]
    fields = zip(_FIELDS, write_fen(state).split()[2:], strict=True)
    facts = [grids.mover_line(PLAYERS[state[PLAYER]]), *map(" ".join, fields)]
    return "\n".join([*(" ".join(row) for row in [*labelled, f" {FILES}"]), ", ".join(facts)])


def board(state: State) -> list[list[object]]:
    def cell(mark: str) -> object:
        return (int(mark.islower()), _FIGURES[mark.upper()]) if mark.upper() in _FIGURES else mark

    return grids.captioned([[*map(cell, row)] for row in rows(state)], _RANKS, FILES)


def read_fen_or_drawing(text: str) -> State:
    if "/" in text or len(grids.row_texts(text, len(FILES))) < len(_RANKS):
        return read_fen(text)
    given = dict(_FIELD.findall(text))
    text, name = grids.split_mover(_FIELD.sub("", text))
    grid = grids.read_grid(text, len(_RANKS), len(FILES))
    if grid.row_labels and grid.row_labels != _RANKS:
        raise grids.BoardError("a chess board is drawn from White's side, with rank 8 at the top")
    marks = "".join(EMPTY if cell in ("", "-", "None") else cell for cell in grid.cells)
    if stray := re.search(r"[^KQRBNPkqrbnp.]", marks):
        raise grids.BoardError(f"{stray[0]!r} is not a piece (KQRBNP, kqrbnp) or a full stop")
    ranks, mover = re.findall(".{8}", marks), grids.named_mover(name, PLAYERS)

    may_castle = re.match("r...k|....k..r", ranks[0]) or re.match("R...K|....K..R", ranks[7])
    may_take = re.search("Pp|pP", ranks[3 if mover == FIRST else 4])
    for field, matters, example in (
        ("castling", may_castle, "KQkq"),
        ("en passant", may_take, "e6"),
    ):
        if matters and field not in given:
            raise grids.BoardError(
                f"the board does not show {field} rights; after who moves, add "
                f"', {field} -' or the like of ', {field} {example}'"
            )
    placement = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(ranks))
    rest = (given.get(field, default) for field, default in zip(_FIELDS, "--01", strict=True))
    return read_fen(" ".join([placement, "wb"[mover], *rest]))
