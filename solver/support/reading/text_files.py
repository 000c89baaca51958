"""A user's file as text, however it was saved."""

import math
import os
import re
import sys

from charset_normalizer import from_bytes

from games.base.errors import InputError, LimitError
from games.base.text import quoted, reading
from solver.support.files import PathLike
from solver.support.memory import MB, format_size

MAX_FILE_BYTES = 256 * MB
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: PathLike) -> str:
    """A file's text, or standard input's for ``-``, with plain line ends."""
    with reading(path):
        if isinstance(path, str) and path == "-":
            content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
        else:
            with open(os.fspath(path), "rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise LimitError(f"{quoted(path)} is over the limit of {format_size(MAX_FILE_BYTES)}")
    # The library's own ranking favours prose, and takes a short table in UTF-8 for Windows-1252.
    fits = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(fits, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{quoted(path)} is not text; save it as CSV or plain text, in UTF-8")
    return re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").removesuffix("\x1a")
