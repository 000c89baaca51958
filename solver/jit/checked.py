"""The run-time checks that Numba's ``boundscheck=True`` leaves out, for all code of a user's."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numba import types
from numba.core import cgutils, compiler_machinery, typed_passes

from solver.jit.fields import check_typed
from solver.jit.numba_internals import raise_if, shift
from solver.jit.passes import Lower, Pipeline

FOLLOWS_NUMBA = "follows Numba"
"""A key in the metadata of a function that is compiled here."""

_ARRAY_UPDATES = {
    operator.iadd: operator.add,
    operator.isub: operator.sub,
    operator.imul: operator.mul,
    operator.ilshift: operator.lshift,
    operator.ior: operator.or_,
    operator.ixor: operator.xor,
}


class CheckedLower(Lower):
    """Raises where compiled code would crash or silently lose bits. Long shifts act as NumPy's."""

    def init(self) -> None:
        super().init()
        self.metadata[FOLLOWS_NUMBA] = True
        check_typed(self.func_ir.func_id.func.__name__, self.blocks, self.fndesc.typemap)

    def lower_getitem(self, kind: Any, call: Any, array: Any, index: Any, signature: Any) -> Any:
        if not isinstance(signature.args[0], types.NumpyFlatType):
            return super().lower_getitem(kind, call, array, index, signature)
        item = self._access_flat(operator.getitem, signature, array, index)
        return self.context.cast(self.builder, item, signature.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (narrow := _narrow_type(signature.args[0])) is not None:
            self._check_store(value, narrow)
        if isinstance(signature.args[0], types.NumpyFlatType):
            stored = self._cast_var(value, signature.args[2])
            return self._access_flat(operator.setitem, signature, array, index, stored)
        return super().lower_setitem(array, index, value, signature)

    def lower_binop(self, kind: Any, call: Any, operation: Any) -> Any:
        if operation in (operator.lshift, operator.rshift) and isinstance(kind, types.Integer):
            word, places = (self._cast_var(each, kind) for each in (call.lhs, call.rhs))
            right = "ashr" if kind.signed else "lshr"
            return shift(
                self.builder, "shl" if operation is operator.lshift else right, word, places
            )
        if operation in _ARRAY_UPDATES and (narrow := _narrow_type(kind)) is not None:
            self._run(_make_update_check(_ARRAY_UPDATES[operation], narrow), call.lhs, call.rhs)
        return super().lower_binop(kind, call, operation)

    def _access_flat(self, access: Any, signature: Any, flat: Any, index: Any, *value: Any) -> Any:
        """Numba neither checks an index of ``array.flat`` nor counts it from the end."""
        builder, context, flat_type = self.builder, self.context, signature.args[0]
        cells, place = self.loadvar(flat.name), self._cast_var(index, types.int64)
        size = context.get_function(len, types.int64(flat_type))(builder, [cells])
        place = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, size), place)
        self._raise_if(
            builder.icmp_unsigned(">=", place, size), IndexError, "index is out of bounds"
        )
        widened = signature.replace(args=(flat_type, types.int64, *signature.args[2:]))
        return context.get_function(access, widened)(builder, [cells, place, *value])

    def _check_store(self, value: Any, narrow: Any) -> None:
        kind, builder, cast = self.typeof(value.name), self.builder, self.context.cast
        if isinstance(kind, types.Integer | types.Float):
            whole = self._cast_var(value, types.int64)
            kept = cast(builder, cast(builder, whole, types.int64, narrow), narrow, types.int64)
            self._raise_if(builder.icmp_signed("!=", kept, whole), OverflowError, _too_big(narrow))
        elif isinstance(kind, types.Array | types.Sequence) and kind.dtype != narrow:
            self._run(_make_store_check(narrow, isinstance(kind, types.Array)), value)

    def _run(self, check: Callable[..., None], *variables: Any) -> None:
        signature = types.void(*(self.typeof(variable.name) for variable in variables))
        values = [self.loadvar(variable.name) for variable in variables]
        self.context.compile_internal(self.builder, check, signature, values)

    def _raise_if(self, condition: Any, error: type[Exception], message: str) -> None:
        raise_if(self.context, self.builder, condition, error, message)


def _narrow_type(container: Any) -> Any:
    """The type of an array's items, if they are integers of less than a word."""
    array = container.array_type if isinstance(container, types.NumpyFlatType) else container
    is_integers = isinstance(array, types.Array) and isinstance(array.dtype, types.Integer)
    return array.dtype if is_integers and array.dtype.bitwidth < 64 else None


def _too_big(narrow: Any) -> str:
    return f"an array of {narrow} holds only {narrow.minval} to {narrow.maxval}"


def _make_store_check(narrow: Any, is_array: bool) -> Callable[[Any], None]:
    least, most, message = narrow.minval, narrow.maxval, _too_big(narrow)

    def of_sequence(values: Any) -> None:
        for value in values:
            if not least <= np.int64(value) <= most:
                raise OverflowError(message)

    def of_array(values: Any) -> None:
        for value in values.flat:
            if not least <= np.int64(value) <= most:
                raise OverflowError(message)

    return of_array if is_array else of_sequence


def _make_update_check(operation: Any, narrow: Any) -> Callable[[Any, Any], None]:
    least, most, message = narrow.minval, narrow.maxval, _too_big(narrow)

    def of_update(array: Any, operand: Any) -> None:
        for old, change in np.nditer((array, operand)):
            if not least <= operation(np.int64(old.item()), np.int64(change.item())) <= most:
                raise OverflowError(message)

    return of_update


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CheckedLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "checked_lowering"
    lowering_class = CheckedLower


class CheckedPipeline(Pipeline):
    """Numba's ``pipeline_class`` for a user's function."""

    replaced: ClassVar = {typed_passes.NativeLowering: _CheckedLowering}
    skipped = ()
