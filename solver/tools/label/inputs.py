"""From whatever a user has, a file, a list or an array, to an array of valid states."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from games.base.contract import Game, State
from games.base.errors import InputError, LimitError
from games.base.position import Position, PositionLike
from games.base.reading import read_position
from games.base.text import quoted
from solver.support.files import PathLike, Rejection
from solver.support.reading.position_files import read_positions

Positions = Iterable[PositionLike] | State | PathLike

HALF_WAY = "only one of two simultaneous moves has been made; give both, or neither"


class Inputs(NamedTuple):
    states: State
    histories: dict[int, tuple[State, ...]]
    """By row, for those positions that have one."""
    rejected: tuple[Rejection, ...] = ()


def read_batch(game: Game, positions: Positions) -> Inputs:
    """A bad line of a file is set aside. Anywhere else, a bad position is an error."""
    if isinstance(positions, str | os.PathLike):
        if Path(positions).suffix.lower() in (".npy", ".npz"):
            return read_batch(game, _load_array(positions))
        lines = [
            ln._replace(position=None, problem=HALF_WAY) if _is_half_way(ln.position) else ln
            for ln in read_positions(game, positions)
        ]
        rejected = tuple(Rejection(ln.number, ln.problem) for ln in lines if ln.position is None)
        return _stacked(game, [ln.position for ln in lines if ln.position])._replace(
            rejected=rejected
        )
    if not np.iterable(positions):
        raise InputError(f"positions must be a list, an array or a file, not {quoted(positions)}")
    if isinstance(positions, np.ndarray) and _are_plainly_valid(game, positions):
        return Inputs(positions.copy(), {})
    return _stacked(game, [_read(game, index, each) for index, each in enumerate(positions)])


def _are_plainly_valid(game: Game, states: State) -> bool:
    if states.shape[1:] != game.initial.shape or states.dtype != game.initial.dtype:
        return False
    are_valid = game.notation.are_valid
    return bool(are_valid(states).all()) if are_valid else game.notation.parse is None


def _read(game: Game, index: int, given: PositionLike) -> Position:
    try:
        if _is_half_way(position := read_position(game, given)):
            raise InputError(HALF_WAY)
    except ValueError as error:
        raise InputError(f"position {index}: {error}") from None
    return position


def _is_half_way(position: Position | None) -> bool:
    """Its state alone would show the hidden move."""
    return bool(position and position.hidden_from)


def _stacked(game: Game, positions: list[Position]) -> Inputs:
    states = np.array([position.state for position in positions], game.initial.dtype)
    histories = {row: each.history for row, each in enumerate(positions) if each.history}
    return Inputs(states.reshape(-1, *game.initial.shape), histories)


def _load_array(path: PathLike) -> State:
    try:
        with open(path, "rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return np.atleast_1d(loaded if isinstance(loaded, np.ndarray) else loaded["states"])
    except MemoryError:
        raise LimitError(f"the array in {quoted(path)} does not fit in memory") from None
    except Exception as error:  # Damage surfaces from zipfile, zlib, tokenize and more.
        reason = (
            getattr(error, "strerror", None) or "it is not a NumPy file with an array of states"
        )
        raise InputError(f"cannot read {quoted(path)}: {reason}") from None
