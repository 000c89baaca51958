"""From another framework's game to a ``Game``: rules and notation, over a table of positions."""

import math
import re
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from games.base.adapters import adapting
from games.base.contract import (
    MOVES_LIMIT,
    PLIES_LIMIT,
    SCORE_LIMIT,
    Game,
    MoveList,
    Repetition,
    State,
)
from games.base.errors import InputError, RulesError, SolverError
from games.base.foreign import ForeignNotation
from games.base.position import Position
from games.base.reading import play_text
from games.base.text import quoted
from games.base.user_files import describe_error, file_behind
from solver.binding.frameworks.framework import Framework
from solver.binding.frameworks.horizons import Tabulated
from solver.binding.frameworks.open_spiel import OpenSpiel
from solver.binding.frameworks.positions import Key, Positions
from solver.binding.frameworks.scouting import Findings, as_fraction, scout

_ENCODING = 1  # Raise it if any position's state, or any move's number, changes.
_MOST_NODES = 2_000_000  # Of a search's workspace: max_moves times max_plies.
_ROOM_FOR_MOVES, _ROOM_FOR_SCORES = 8, 100  # Times the most that scouting saw.
_TEXT = re.compile(r"\s*(?:start|#(?P<key>[0-9a-f]{48}))(?:[\s;]+|$)(?P<moves>.*)", re.DOTALL)


def as_game(framework: Framework, name: str) -> Game:
    found = scout(framework)
    limits = _limits(framework, found)
    table: Positions
    if isinstance(framework, OpenSpiel) and framework.horizon:
        table = Tabulated(framework)
        rules, on_bytes, obstacle = table.rules(), {}, ""
    else:
        table = Positions(framework)
        rules, on_bytes = _rules(table, limits["score_scale"]), _on_bytes(table)
        obstacle = f"the game is written for {framework.title}"
    if not framework.has_chance:
        del rules["weight"]
    if framework.has_rounds:
        rules["is_simultaneous"] = _is_simultaneous(table)
    has_means = framework.has_chance or framework.has_rounds
    setting = _ENCODING, framework.title, framework.setting(), limits["score_scale"]
    marked: dict[str, Any] = {
        role: adapting(framework.rule, (role, setting), obstacle, on_bytes.get(role))(rule)
        for role, rule in rules.items()
    }
    text = _Text(table)
    text.game = Game(
        name=name,
        initial=_state(table.start),
        player=_player,
        repetition=Repetition() if found.can_cycle and not has_means else None,
        notation=text.notation(),
        **marked,
        **limits,
    )
    return text.game


def _rules(table: Positions, scale: int) -> dict[str, Callable[..., Any]]:
    def moves(state: State, out: MoveList) -> int:
        places = table.opened(state.tobytes()).places
        out[: len(places)] = [*places][: len(out)]
        return len(places)

    def play(state: State, move: int) -> None:
        state[:] = np.frombuffer(table.child(state.tobytes(), int(move)), np.int64)

    def score(state: State) -> int:
        points = table.opened(state.tobytes()).score
        if (units := as_fraction(points) * scale).denominator != 1:
            raise RulesError(f"the score {points} is finer than any in the first games played")
        return int(units)

    def weight(state: State, move: int) -> int:
        opened = table.opened(state.tobytes())
        opened.weights = opened.weights or table.framework.weights(opened.position)
        return opened.weights[opened.places[int(move)]]

    return {"moves": moves, "play": play, "score": score, "weight": weight}


def _is_simultaneous(table: Positions) -> Callable[[State], bool]:
    def is_simultaneous(state: State) -> bool:
        return table.framework.is_simultaneous(table.opened(state.tobytes()).position)

    return is_simultaneous


def _on_bytes(table: Positions) -> dict[str, Callable[..., bytes]]:
    """Arrays would cost as much as the other framework's own work."""

    def moves(key: Key) -> bytes:
        places = table.opened(key).places
        return struct.pack(f"={len(places)}q", *places)

    return {"moves": moves, "play": table.child}


def _player(state: State) -> int:
    return state[2]  # type: ignore[no-any-return]


def _state(key: Key) -> State:
    return np.frombuffer(key, np.int64).copy()


def _limits(framework: Framework, found: Findings) -> dict[str, Any]:
    max_moves = framework.max_moves or MOVES_LIMIT + 1
    if max_moves > MOVES_LIMIT:
        max_moves = min(max(Game.max_moves, _ROOM_FOR_MOVES * found.most_moves), MOVES_LIMIT)
    max_plies = min(framework.max_plies or PLIES_LIMIT, PLIES_LIMIT, _MOST_NODES // max_moves)
    scale = math.lcm(*(score.denominator for score in found.scores))
    largest = max((abs(float(score)) for score in found.scores), default=1)
    if largest * scale > SCORE_LIMIT:
        raise RulesError(f"its scores, in steps of 1/{scale}, go beyond {SCORE_LIMIT:,} steps")
    is_win_loss = largest <= 1 and scale == 1
    most = framework.max_score or (1 if is_win_loss else _ROOM_FOR_SCORES * math.ceil(largest))
    return {
        "max_moves": max_moves,
        "max_plies": max_plies,
        "max_score": math.ceil(min(max(most, 1) * scale, SCORE_LIMIT)),
        "score_scale": scale,
    }


class _Text:
    """A position is written as ``start`` and its moves. One with no known moves is ``#KEY``."""

    game: Game

    def __init__(self, table: Positions) -> None:
        self._table, self._framework = table, table.framework

    def notation(self) -> ForeignNotation:
        table, framework = self._table, self._framework
        return ForeignNotation(
            parse=self._parse,
            format=self._format,
            draw=self._draw,
            move_name=self._move_name if framework.names_moves else None,
            players=framework.players,
            state_of=self._state_of,
            native=lambda state: table.position(state.tobytes()),
            native_moves=lambda state: table.moves(state.tobytes()),
            agent=framework.agent,
            note_root=lambda state: setattr(table, "root", state.tobytes()),
        )

    def _move_name(self, state: State, move: int) -> str:
        return self._table.names(state.tobytes())[move]

    def _draw(self, state: State) -> str:
        """A game's own drawing often serves only its usual size."""
        try:
            drawn = self._framework.draw(self._table.position(state.tobytes()))
        except SolverError:
            raise
        except Exception:
            drawn = ""
        return drawn.strip("\n") or self._format(state)

    def _format(self, state: State) -> str:
        origin, steps = self._table.route(state.tobytes())
        parts = ["start" if origin == self._table.start else f"#{origin.hex()}"]
        for key, move in steps:
            names = self._table.names(key)
            pairs = (sorted((names[move], other), key=len) for other in names.values())
            # Where one name begins another, a space would not show where it ends.
            is_unclear = any(longer.startswith(f"{shorter} ") for shorter, longer in pairs)
            parts.append(names[move] + ";" * is_unclear)
        return " ".join(parts)

    def _parse(self, text: str) -> State:
        key, found = self._table.start, _TEXT.fullmatch(text)
        if found and found["key"]:
            self._table.require(key := bytes.fromhex(found["key"]))
        if not found and (own := self._state_of(text)) is not None:
            return own
        return play_text(Position(self.game, _state(key)), found["moves"] if found else text).state

    def _state_of(self, given: Any) -> State | None:
        if _is_state(given):
            return None
        try:
            return _as_input(partial(self._admit, given))
        except InputError as error:
            raise InputError(
                f"{quoted(given)} is no position of {self.game.name}: {error}"
            ) from None

    def _admit(self, given: Any) -> State | None:
        table, key = self._table, self._table.start
        if (position := self._framework.admit(given)) is None:
            return None
        for move in self._framework.history(position):  # So that it can be written as its moves.
            if move in table.opened(key).places:
                key = table.child(key, move)
        table.opened(key := table.add(position))
        return _state(key)


def _is_state(given: Any) -> bool:
    """A board of three numbers has none as large as a hash."""
    is_alike = isinstance(given, np.ndarray) and (given.shape, given.dtype) == ((3,), np.int64)
    return is_alike and bool(np.any(np.abs(given[:2]) >> 32))


def _as_input(read: Callable[[], State | None]) -> State | None:
    try:
        return read()
    except RulesError as error:
        raise InputError(str(error)) from None
    except (SolverError, MemoryError):
        raise
    except Exception as error:
        raise InputError(describe_error(error, file_behind(error))) from error
