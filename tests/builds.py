"""Choosing which build of the kernels runs."""

import contextlib
import os
import threading
from unittest import mock

from solver.jit import linking, numba_internals

BUILDS = ("general", "specialised", "changing")


@contextlib.contextmanager
def running_on(build):
    """``changing`` goes back and forth between the two, in the middle of searches."""
    programs, is_over = [], threading.Event()

    class Program(linking.Program):
        def __init__(self, name, *details):
            super().__init__(None, *details)  # With no name, it starts general whatever is cached.
            if build != "general":
                self.specialise()
            programs.append(self)

    def change():
        turn = 0
        while not is_over.wait(0.0001):
            turn += 1
            with numba_internals.compiler_lock:
                for each in programs:  # Rules that run as Python are never specialised.
                    each._change_to((not turn % 2 and each._specialised) or each._general)

    with (
        mock.patch.multiple(linking, Program=Program, _programs={}),
        mock.patch.dict(os.environ, {linking.SETTING: "inf"}),
    ):
        changer = threading.Thread(target=change if build == "changing" else None)
        changer.start()
        try:
            yield
        finally:
            is_over.set()
            changer.join()
