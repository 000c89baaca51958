"""Records: C-like structures that compiled code passes by one pointer, declared as classes.

The class is never instantiated. It tells the type checker and the reader what the fields are, and
``record_type`` makes the NumPy type from it. An ``int`` field is a 64-bit word, and
``Annotated[kind, size, ...]`` is an array, where a size may be a name that is filled in later.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item", bound="Record")
Words = NDArray[np.int64]
Shorts = NDArray[np.int16]


class Record:
    """In Python, ``record["name"]`` is a quicker way to a field."""

    def __getitem__(self, name: str) -> Any: ...

    def __setitem__(self, name: str, value: Any) -> None: ...


class Records(Generic[Item]):
    """An array of records."""

    def __getitem__(self, index: int | tuple[int, int]) -> Item:
        raise NotImplementedError

    def __setitem__(self, index: int | tuple[int, int], record: Item) -> None: ...

    def __len__(self) -> int:
        raise NotImplementedError


def record_type(kind: type[Record], **open_parts: Any) -> np.dtype[Any]:
    """``open_parts`` gives each named size, and each type that is named as in ``Annotated``."""
    fields = [(name, _field(hint, open_parts)) for name, hint in kind.__annotations__.items()]
    return np.dtype((np.record, np.dtype(fields, align=True)))


def _field(hint: Any, open_parts: Mapping[str, Any]) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        return np.dtype(np.int64) if hint is int else record_type(hint, **open_parts)
    kind, *sizes = get_args(hint)
    shape = tuple(open_parts[size] if isinstance(size, str) else size for size in sizes)
    if kind in (Words, Shorts):
        return np.dtype((np.int64 if kind == Words else np.int16, shape))
    if get_origin(kind) is Records:
        return np.dtype((record_type(get_args(kind)[0], **open_parts), shape))
    named: np.dtype[Any] = np.dtype(shape[0])
    return named
