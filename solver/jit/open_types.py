"""Constants, and places in a record, that compiling leaves open for ``linking.py`` to supply."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import lower_getattr_generic, models, register_model, typeof_impl
from numba.np import arrayobj

from solver.jit.backend import OPEN
from solver.jit.numba_internals import WORD, array_view, external

TWIN = OPEN + "twin."
"""The start of the name of a pointer that, once it is set, takes over a recursive kernel."""


class OpenConstant(NamedTuple):
    """Stands for a module's integer or flag."""

    symbol: str
    is_flag: bool


typeof_impl.register(OpenConstant, lambda each, _: types.boolean if each.is_flag else types.int64)


def load_constant(builder: Any, symbol: str) -> Any:
    constant = external(builder.module, symbol)
    constant.global_constant = True
    return builder.load(constant, typ=WORD)


class OpenRecord(types.Record):  # type: ignore[misc]
    """A record whose last fields have places and shapes that ``layout`` gives at link time."""

    def __init__(self, example: np.dtype[Any], open_fields: tuple[str, ...]) -> None:
        record = from_dtype(example)
        fields = [(name, field._asdict()) for name, field in record.fields.items()]
        for name, field in fields:
            if name in open_fields and isinstance(array := field["type"], types.Array):
                order = "A" if isinstance(array.dtype, types.Record) else "C"
                field["type"] = types.Array(array.dtype, array.ndim, order)
        self._example, self.open_fields = example, open_fields
        super().__init__(fields, record.size, record.aligned)

    def __repr__(self) -> str:
        return str(self.name)  # Numba asks often, and a record's own takes long.

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._example

    def layout(self, actual: np.dtype[Any]) -> dict[str, int]:
        """The constants to link with, for memory that really has this type."""
        constants = {}
        for name in self.open_fields:
            field, constants[f"{name}.offset"] = actual.fields[name][:2]  # type: ignore[index]
            for axis, size in enumerate(field.shape):
                stride = field.base.itemsize * math.prod(field.shape[axis + 1 :])
                constants |= {f"{name}.size{axis}": size, f"{name}.stride{axis}": stride}
        return constants


register_model(OpenRecord)(models.RecordModel)


@lower_getattr_generic(OpenRecord)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, record: Any, value: Any, name: str) -> Any:
    if name not in record.open_fields:
        return arrayobj.record_getattr(context, builder, record, value, name)

    def constant(what: str) -> Any:
        return load_constant(builder, f"{OPEN}{name}.{what}")

    kind = record.typeof(name)
    start = builder.gep(builder.bitcast(value, cgutils.voidptr_t), [constant("offset")])
    if not isinstance(kind, types.Array):
        return builder.bitcast(start, context.get_value_type(kind))
    shape = [constant(f"size{axis}") for axis in range(kind.ndim)]
    strides = [constant(f"stride{axis}") for axis in range(kind.ndim)]
    return array_view(context, builder, kind, start, shape, strides)
