"""Format 3 of the store's files: a description in JSON, and then some arrays.

A large bundle is mapped, and each of its pages is checked when it is first needed. So a look-up
starts at once, and still never reads a damaged byte. ``docs/internals/formats.md`` has the layout.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from solver.db import store
from solver.db.store import Subject, Unusable
from solver.graph.key_tables import Bytes
from solver.jit.records import Words
from solver.support.watch import Watch

_PAGE_BITS = 16
_PAGE = 1 << _PAGE_BITS
_DAMAGED = "is damaged: its contents fail their checksum"


class Paged:
    """One array's bytes."""

    def __init__(self, path: Path, data: Bytes, checksums: NDArray[np.uint64]) -> None:
        self.data, self._path, self._checksums = data, path, checksums
        self._is_unchecked = np.ones(len(checksums), bool)

    def check(self, starts: Words | None = None, ends: Words | None = None) -> None:
        """The pages that hold these spans of bytes, or by default all."""
        if not self._is_unchecked.any():
            return
        is_due = self._is_unchecked
        if starts is not None and ends is not None:
            size = len(is_due) + 1
            opened = np.bincount(starts >> _PAGE_BITS, minlength=size)[:size]
            closed = np.bincount(ends + _PAGE - 1 >> _PAGE_BITS, minlength=size)[:size]
            is_due = is_due & (np.cumsum(opened - closed)[:-1] > 0)
        for page in np.flatnonzero(is_due).tolist():
            if _checksum(self.data, page) != self._checksums[page]:
                raise Unusable(_DAMAGED, self._path)
            self._is_unchecked[page] = False


class Bundle(NamedTuple):
    description: dict[str, Any]
    arrays: list[Paged]


def _checksum(data: Bytes, page: int) -> int:
    return xxh3_64_intdigest(data[page * _PAGE : (page + 1) * _PAGE].data)


def _pages(size: int) -> int:
    return -(-size // _PAGE)


def write(
    path: Path,
    header: store.Header,
    description: Mapping[str, Any],
    arrays: Sequence[Sequence[NDArray[Any]]],
    watch: Watch,
) -> None:
    """Each array is given in pieces, all but the last of whole pages. The size is filled in."""
    pieces = [[piece.reshape(-1).view(np.uint8) for piece in array] for array in arrays]
    sizes = [sum(map(len, array)) for array in pieces]
    text = json.dumps({**description, "sizes": sizes}).encode()
    text += b" " * (-len(text) % 8)
    payload = [np.array([len(text), xxh3_64_intdigest(text)], "<u8"), np.frombuffer(text, np.uint8)]
    for array, size in zip(pieces, sizes, strict=True):
        checksums = [_checksum(each, page) for each in array for page in range(_pages(len(each)))]
        payload += [*array, np.zeros(-size % 8, np.uint8), np.array(checksums, "<u8")]
    header = header._replace(size=sum(each.nbytes for each in payload), is_bundle=True)
    store.require_disk(path.parent, header.size, f"a file of {header.entries:,} positions")
    store.write(path, header, [each.view(np.int8) for each in payload], watch)


def read(path: Path, subject: Subject, level: int, watch: Watch, *, is_lazy: bool) -> Bundle | None:
    """``None`` after a stop. Unless it ``is_lazy``, the whole file is checked now."""
    header = store.read_header(path)._replace(subject=subject, level=level, is_bundle=True)
    payload = store.read(path, header, watch, may_be_replaced=True, is_lazy=is_lazy)
    if payload is None:
        return None
    try:
        length, checksum = payload[:16].view("<u8").tolist()
        text, rest = np.split(payload[16:].view(np.uint8), [length])
        if xxh3_64_intdigest(text.data) != checksum:
            raise ValueError
        description, arrays = json.loads(text.tobytes()), []
        for size in description["sizes"]:
            padded = size + -size % 8
            data, _, checksums, rest = np.split(rest, [size, padded, padded + 8 * _pages(size)])
            arrays.append(Paged(path, data, checksums.view("<u8").reshape(_pages(size))))
    except (ValueError, KeyError, TypeError, OverflowError):
        raise Unusable(_DAMAGED, path) from None
    return Bundle(description, arrays)
