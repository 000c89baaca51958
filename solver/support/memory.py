"""Sizes in bytes, how much memory is free, and large aligned allocations."""

import contextlib
import mmap
import re

import numpy as np
import psutil
from numpy.typing import NDArray

from games.base.errors import InputError, LimitError
from games.base.text import quoted
from solver.support import cgroups

KB, MB, GB = 1 << 10, 1 << 20, 1 << 30
_UNITS = ["B", "KB", "MB", "GB", "TB", "PB", "EB"]
_HUGE_PAGE = 2 * MB


class DoesNotFit(LimitError):
    """A job is too large to hold."""


class OutOfMemory(DoesNotFit):
    """It might fit on a larger machine."""


def parse_size(size: int | str) -> int:
    """Bytes, from a number or from text such as ``256MB`` or ``1.5 GiB``. A KB is 1024 bytes."""
    if isinstance(size, int | np.integer) and not isinstance(size, bool) and size >= 0:
        return int(size)
    text = size.strip().upper() if isinstance(size, str) else ""
    match = re.fullmatch(r"([0-9]{1,30}(?:\.[0-9]{1,30})?)\s*(?:([KMGTPE])I?)?B?", text)
    if not match:
        raise InputError(f"a size is a number of bytes, or like 256MB or 2GB, not {quoted(size)}")
    return int(float(match[1]) * KB ** _UNITS.index(f"{match[2] or ''}B"))


def format_size(size: int) -> str:
    power = max(0, size.bit_length() - 1) // 10
    if power >= len(_UNITS):
        return f"about 10^{int(size.bit_length() * np.log10(2))} bytes"
    return f"{size / KB**power:,.1f}".removesuffix(".0") + f" {_UNITS[power]}"


def free_memory() -> int:
    """Bytes that this process can still use, within a container's or a shell's limit too."""
    free: int = min([psutil.virtual_memory().available, *cgroups.memory_headrooms()])
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            free = min(free, limit - process.memory_info().vms)
    return max(0, free)


def require_memory(size: int, what: str) -> None:
    """Refuse a job before it starts, rather than be killed in the middle."""
    if size > 16 * MB and size > (free := free_memory()):
        raise OutOfMemory(
            f"{what} needs {format_size(size)} of memory, and only {format_size(free)} is free"
        )


def allocate(size: int, what: str, *, huge_pages: bool = True) -> NDArray[np.uint8]:
    """Zeroed bytes that start on a page. They cost nothing until they are touched.

    Huge pages, where the system has them, make random access about half as fast again.
    """
    require_memory(size, what)
    padding = _HUGE_PAGE if size >= _HUGE_PAGE else 1
    private = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}
    try:
        pages = mmap.mmap(-1, size + padding, **private)
    except OSError as error:
        raise OutOfMemory(f"{what} needs {format_size(size)} of memory: {error.strerror}") from None
    if huge_pages and hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    whole = np.frombuffer(pages, np.uint8)
    start = -whole.ctypes.data % padding
    return whole[start : start + size]
