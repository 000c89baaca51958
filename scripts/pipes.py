"""Ending a script quietly when its reader, such as ``head``, has had enough."""

import signal


def end_with_the_reader() -> None:
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
