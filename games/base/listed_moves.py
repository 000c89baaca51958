"""Adapting rules whose ``moves(state)`` returns or yields its moves, which need not be integers.

To the solver a move is a 64-bit *number*. The game's first move shows their usual form, its *like*:
an integer, which is its own number, or a tuple of integers, which share the number's low 62 bits.
Any other move is numbered by its place in the position's list, counting up from ``BY_PLACE``.

This numbering is part of the stored formats.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from games.base.adapters import adapted, adapting

Rule = Callable[..., Any]

BY_PLACE, PLACES = -(2**63), 2**16
TUPLE_BITS = 62
_MOST_FIELDS = 31


class Listing(NamedTuple):
    """What each adapter goes by."""

    moves: Rule
    like: Any
    """The first move with zeros for its integers, or ``None`` if it is not made of those.

    The zeros keep their classes, Python's or NumPy's, and ``play`` is given those.
    """


# Numbers for moves. Compiled code has its own versions, in ``solver/jit/listed_moves.py``.


def in_order(moves: Iterable[Any]) -> Iterable[Any]:
    """A set is sorted, since its own order may differ from one process to the next."""
    if not isinstance(moves, set | frozenset):
        return moves
    likes = {*map(_like, moves)}
    return sorted(moves) if len(likes) == 1 and None not in likes else sorted(moves, key=repr)


def number_of(move: Any, like: Any, place: int) -> int:
    if not _is_like(move, like):
        return BY_PLACE + place
    if not isinstance(like, tuple):
        return int(move) if BY_PLACE + PLACES <= int(move) < 2**63 else BY_PLACE + place
    fields, number = [*_fields(move)], 0
    width = TUPLE_BITS // len(fields)
    for field in reversed(fields):
        if not 0 <= (raised := int(field) + (1 << width - 1)) < 1 << width:
            return BY_PLACE + place
        number = number << width | raised
    return number


def move_of(number: int, like: Any, moves: Rule, state: Any) -> Any:
    if number < BY_PLACE + PLACES:
        return next(islice(in_order(moves(state.copy())), int(number) - BY_PLACE, None))
    if not isinstance(like, tuple):
        return type(like)(number)
    width = TUPLE_BITS // len([*_fields(like)])
    shifts = iter(range(0, TUPLE_BITS, width))

    def filled(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(filled, part))
        return type(part)((int(number) >> next(shifts)) % (1 << width) - (1 << width - 1))

    return filled(like)


def _like(move: Any, is_field: bool = False) -> Any:
    if type(move) is tuple:
        like = tuple(_like(each, True) for each in move)
        return like if like and None not in like and len([*_fields(like)]) <= _MOST_FIELDS else None
    is_flag = is_field and isinstance(move, bool | np.bool_)
    return type(move)(0) if is_flag or type(move) is int or isinstance(move, np.integer) else None


def _is_like(move: Any, like: Any) -> bool:
    if isinstance(like, tuple):
        return type(move) is tuple and len(move) == len(like) and all(map(_is_like, move, like))
    if isinstance(like, bool | np.bool_):
        return isinstance(move, bool | np.bool_)
    if like is None or not isinstance(move, int | np.integer | np.bool_):
        return False
    return type(like) is int or np.iinfo(like).min <= int(move) <= np.iinfo(like).max


def _fields(move: tuple[Any, ...]) -> Iterator[Any]:
    for part in move:
        yield from _fields(part) if isinstance(part, tuple) else [part]


def _plain(move: Any) -> Any:
    """With Python's numbers in place of NumPy's, which print with their types."""
    if isinstance(move, np.generic | np.ndarray):
        return move.tolist()
    return type(move)(map(_plain, move)) if type(move) in (tuple, list) else move


# The adapters.


def adapters(game: Any) -> dict[str, Any]:
    """What is to take the place of a ``Game``'s fields. Nothing, if its ``moves`` fills ``out``."""
    moves = as_written(game.moves)
    if not (listing := _listing(moves, game.initial)):
        return {}
    made = {"moves": _writing(listing, moves)}
    for name in ("play", "weight", "is_noisy", "priority"):
        if callable(rule := as_written(getattr(game, name))):
            made[name] = _taking_numbers(listing, rule)
    if game.candidates and _listing(candidates := as_written(game.candidates), game.initial):
        made["candidates"] = _choosing(listing, _writing(listing, candidates), made["moves"])
    return made | {"notation": _notation(listing, game.notation)}


def as_written(rule: Any) -> Any:
    original = adapted(rule)
    return original.rule if original and isinstance(original.setting, Listing) else rule


def listing_written_by(rule: Rule) -> Listing | None:
    """If a function is the adapter that writes to ``out`` what a user's function lists."""
    original = adapted(rule)
    is_adapter = original is not None and isinstance(original.setting, Listing)
    return (
        original.setting
        if original and is_adapter and "listed" in rule.__code__.co_freevars
        else None
    )


def _listing(moves: Rule, start: Any) -> Listing | None:
    if not _takes(moves, 1):
        return None
    try:
        with np.errstate(all="ignore"):
            return Listing(moves, _like(next(iter(in_order(moves(start.copy()))), 0)))
    except Exception:  # If it is at fault, the check of the rules will say how.
        return None if _takes(moves, 2) else Listing(moves, 0)


def _takes(rule: Rule, arguments: int) -> bool:
    try:
        inspect.signature(rule).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


def _writing(listing: Listing, listed: Rule) -> Rule:
    like = listing.like

    @adapting(listed, listing, _obstacle(listing))
    def moves(state: Any, out: Any) -> int:
        count = 0
        for move in in_order(listed(state)):
            out[count] = number_of(move, like, count)
            count += 1
        return count

    return moves


def _choosing(listing: Listing, chosen: Rule, every: Rule) -> Rule:
    @adapting(as_written(chosen), listing, _obstacle(listing))
    def candidates(state: Any, out: Any) -> Any:
        count = chosen(state, out)
        for place in range(count):
            if out[place] < BY_PLACE + PLACES:  # That is no place in the list of moves.
                return every(state, out)
        return count

    return candidates


def _taking_numbers(listing: Listing, rule: Rule) -> Rule:
    moves, like = listing

    def of_move(state: Any, number: int) -> Any:
        return rule(state, move_of(number, like, moves, state))

    def of_child(state: Any, number: int, child: Any) -> Any:
        return rule(state, move_of(number, like, moves, state), child)

    sees_child = _takes(rule, 3) and not _takes(rule, 2)
    return adapting(rule, listing, _obstacle(listing))(of_child if sees_child else of_move)


def _obstacle(listing: Listing) -> str:
    return "let each move be an integer, or a tuple of them" * (listing.like is None)


def _notation(listing: Listing, notation: Any) -> Any:
    (moves, like), name, read = listing, *map(as_written, (notation.move_name, notation.read_move))

    @adapting(name, listing)
    def move_name(state: Any, number: int) -> Any:
        move = move_of(number, like, moves, state)
        return name(state, move) if name else str(_plain(move))

    @adapting(read, listing)
    def read_move(state: Any, text: str) -> int | None:
        if (wanted := read(state, text)) is None:
            return None
        listed = enumerate(in_order(moves(state.copy())))
        found = (number_of(m, like, n) for n, m in listed if _plain(m) == _plain(wanted))
        return next(found, None)

    return replace(notation, move_name=move_name, read_move=read and read_move)
