"""Ending a script quietly when its reader, such as ``head``, has had enough."""

import atexit
import os
import signal
import sys
from types import TracebackType

from solver.cli.shared import CLOSED_PIPE, is_closed_pipe


def end_with_the_reader() -> None:
    if sys.platform == "win32":  # It has no such signal, so a write raises an error.
        sys.excepthook = _unless_closed_pipe
        atexit.register(_flush)
    else:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _unless_closed_pipe(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    if is_closed_pipe(error):
        os._exit(CLOSED_PIPE)
    sys.__excepthook__(kind, error, traceback)


def _flush() -> None:
    """Before Python's own last flush, which would complain."""
    try:
        sys.stdout.flush()
    except OSError as error:
        _unless_closed_pipe(type(error), error, error.__traceback__)
