"""Reading ``position``, and playing on where the rules here would stop."""

from collections.abc import Sequence

from games.base.contract import Game
from games.base.errors import InputError
from games.base.position import Position, read_position


class PositionReader:
    """Reads the words after ``position``. ``current`` is the last that made sense.

    A GUI sends the whole game before every move. Replaying it would cost more than a fast game's
    move is worth, so only the new moves are played.
    """

    def __init__(self, game: Game) -> None:
        self.current = read_position(game)
        self._start: Sequence[str] = ["startpos"]
        self._moves: Sequence[str] = []

    def read(self, words: Sequence[str]) -> None:
        split = words.index("moves") if "moves" in words else len(words)
        start, moves = words[:split], words[split + 1 :]
        if start == self._start and moves[: len(self._moves)] == self._moves:
            position, played = self.current, len(self._moves)
        elif start == ["startpos"] or start[:1] == ["fen"]:
            position, played = read_position(self.current.game, " ".join(start)), 0
        else:
            raise InputError("expected position startpos or position fen FEN, then any moves")
        for move in moves[played:]:
            position = position.play(move)
        self.current, self._start, self._moves = position, start, moves


def unclaimed(position: Position) -> Position:
    """The position without any draw by repetition or by fifty moves, which nobody has claimed."""
    if not position.is_over:
        return position
    *fields, _clock, move_number = str(position).split()
    return read_position(position.game, " ".join([*fields, "0", move_number]))
