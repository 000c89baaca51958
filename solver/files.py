"""Reading text files as people save them."""

import codecs
import os
import re
import sys
from dataclasses import dataclass

from games.errors import InputError, LimitError
from games.text import quoted, reading
from solver.memory import MB, format_size

PathLike = str | os.PathLike[str]

MOST_FILE_BYTES = 256 * MB
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class Rejection:
    """A line of a file that was left out."""

    line: int
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


def read_text(path: PathLike) -> str:
    """A file's text, or standard input's for ``-``, with plain line ends."""
    with reading(path):
        if isinstance(path, str) and path == "-":
            content = sys.stdin.buffer.read(MOST_FILE_BYTES + 1) if sys.stdin else b""
        else:
            with open(os.fspath(path), "rb") as file:
                content = file.read(MOST_FILE_BYTES + 1)
    if len(content) > MOST_FILE_BYTES:
        raise LimitError(f"{quoted(path)} is over the limit of {format_size(MOST_FILE_BYTES)}")
    text = _decode(content)
    if "\0" in text:
        raise InputError(f"{quoted(path)} is not text; save it as CSV or plain text")
    return re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").removesuffix("\x1a")


def _decode(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return content.decode(encoding, "replace")
    start = content[:200]
    for zeros, encoding in ((start[1::2], "utf-16-le"), (start[::2], "utf-16-be")):
        if zeros.count(0) > len(start) // 4:
            return content.decode(encoding, "replace")
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        return content.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
