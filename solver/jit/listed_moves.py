"""Machine code for the numbering of moves that ``games/base/listed_moves.py`` defines.

A move's form is its Numba type. One that is numbered by its place is left to Python.
"""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from games.base.listed_moves import BY_PLACE, PLACES, TUPLE_BITS, in_order, move_of, number_of
from solver.jit.intrinsics import NATIVE_FUNCTIONS
from solver.jit.numba_internals import WORD, raise_if


class UnusualMove(Exception):
    """To the referee, this is like any doubt."""


_UNUSUAL = "a move is unlike the game's first, or its numbers are too large to share a word"


def _like(kind: Any, is_field: bool = False) -> Any:
    if isinstance(kind, types.BaseAnonymousTuple):
        return tuple(_like(each, True) for each in kind)
    if is_field and isinstance(kind, types.Boolean):
        return types.boolean
    return types.int64 if isinstance(kind, types.Integer) else None


def _fields(builder: Any, kind: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    if not isinstance(kind, types.BaseTuple):
        yield kind, value
    for place, part in enumerate(kind) if isinstance(kind, types.BaseTuple) else ():
        yield from _fields(builder, part, builder.extract_value(value, place))


def _lower_number_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind, like, _), fits, number = signature.args, cgutils.true_bit, WORD(0)
    fields = [*_fields(builder, kind, values[0])] if _like(kind) == _like(like) else []
    usual = [types.unliteral(each) for each, _ in _fields(builder, like, values[1])]
    for (field, value), wanted in reversed([*zip(fields, usual, strict=False)]):
        word = context.cast(builder, value, field, types.int64)
        cut = context.cast(builder, word, types.int64, wanted)
        kept = builder.icmp_signed("==", word, context.cast(builder, cut, wanted, types.int64))
        fits = builder.and_(fits, kept)
        if types.uint64 in (field, wanted):
            fits = builder.and_(fits, builder.icmp_signed(">=", word, WORD(0)))
        if isinstance(like, types.BaseTuple):
            width = TUPLE_BITS // len(fields)
            raised = builder.add(word, WORD(1 << width - 1))
            fits = builder.and_(fits, builder.icmp_unsigned("<", raised, WORD(1 << width)))
            number = builder.or_(builder.shl(number, WORD(width)), raised)
        else:
            fits = builder.and_(fits, builder.icmp_signed(">=", word, WORD(BY_PLACE + PLACES)))
            number = word
    raise_if(
        context, builder, builder.not_(fits if fields else fits.type(0)), UnusualMove, _UNUSUAL
    )
    return number


def _lower_move_of(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    number, kind = (
        context.cast(builder, values[0], signature.args[0], types.int64),
        signature.return_type,
    )
    is_by_place = builder.icmp_signed("<", number, WORD(BY_PLACE + PLACES))
    raise_if(context, builder, is_by_place, UnusualMove, _UNUSUAL)
    if not isinstance(kind, types.BaseTuple):
        return context.cast(builder, number, types.int64, kind)
    width = TUPLE_BITS // len([*_fields(builder, signature.args[1], values[1])])
    shifts = iter(range(0, TUPLE_BITS, width))

    def filled(part: Any) -> Any:
        if isinstance(part, types.BaseTuple):
            return context.make_tuple(builder, part, [*map(filled, part)])
        raised = builder.and_(builder.lshr(number, WORD(next(shifts))), WORD((1 << width) - 1))
        return context.cast(builder, builder.sub(raised, WORD(1 << width - 1)), types.int64, part)

    return filled(kind)


def _lower_in_order(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if isinstance(signature.args[0], types.Set):
        return context.compile_internal(builder, lambda moves: sorted(moves), signature, values)
    context.nrt.incref(builder, signature.args[0], values[0])
    return values[0]


def _type_of_move(like: Any) -> Any:
    is_tuple = isinstance(like, types.BaseTuple)
    return types.Tuple([*map(_type_of_move, like)]) if is_tuple else types.unliteral(like)


def register() -> None:
    def type_in_order(moves: Any) -> Any:
        return types.List(moves.dtype) if isinstance(moves, types.Set) else moves

    def type_number_of(move: Any, like: Any, place: Any) -> Any:
        return types.int64 if _like(move) is not None or move == types.none else None

    def type_move_of(number: Any, like: Any, moves: Any, state: Any) -> Any:
        return _type_of_move(like)

    for function, typer, lower in (
        (in_order, type_in_order, _lower_in_order),
        (number_of, type_number_of, _lower_number_of),
        (move_of, type_move_of, _lower_move_of),
    ):
        type_callable(function)(lambda context, typer=typer: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        NATIVE_FUNCTIONS.add(function)
