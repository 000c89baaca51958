"""A rule from a few lines of source, compiled and compared with itself as untouched Python."""

import dataclasses
import textwrap
import warnings
from unittest import mock

import numba
import numpy as np

import solver
from solver.binding import guards, referee
from solver.binding.check.callers import guarded_alone
from solver.bits import word
from solver.jit import numba_calls
from solver.jit.compiler import compile_function
from solver.jit.snapshot import Refereed

STATES = np.random.default_rng(0).integers(-2, 7, (24, 6))
STATES[:3] = np.array([[0], [1], [5]])

_BASE = solver.Game(initial=STATES[0], player=len, moves=len, play=len, score=len, max_score=9)
_FAULT = "a fault"
_HEADING = """
import copy
import itertools
from collections import deque

import numpy as np


def mixed(items):
    total = 1
    for item in items:
        total = (total * 31 + int(item)) % 1_000_003
    return total
"""


class Uncompilable(Exception):
    """A solver would run the rule as Python."""


def defined(body, folder, helpers=""):
    """``rule(s)``, which returns its last line. It needs a file, for its source to be rewritten."""
    *lines, last = textwrap.dedent(body).strip().splitlines()
    rule = textwrap.indent("\n".join([*lines, f"return {last}"]), "    ")
    (path := folder / "rule.py").write_text(f"{_HEADING}\n{helpers}\ndef rule(s):\n{rule}\n")
    exec(compile(path.read_text(), path, "exec"), names := {"__name__": "rule"})
    return names["rule"]


def compiled(rule, like):
    """With its guard, which takes no samples, and with an arena as when it is linked."""
    with (
        mock.patch.object(guards, "Refereed", lambda **f: Refereed(**f | {"is_sampled": False})),
        mock.patch.object(guards, "is_wide_key", lambda game: False),
        mock.patch.object(numba_calls, "OPEN", numba_calls.ENTRY),
    ):
        guard = guarded_alone(dataclasses.replace(_BASE, initial=like, key=rule), "key", rule)
        try:
            return compile_function(lambda cells: guard(cells)[0], [numba.typeof(like)])
        except Exception as error:
            raise Uncompilable from error


def doubts(rule, states=STATES):
    """Check that the machine code agrees on each state. The result is what it left to Python."""
    machine_code, raised, ask = compiled(rule, states[0]), [], referee.Referee.__call__

    def asking(self, frame, error, compiled_rule):
        raised.append(repr(error))
        ask(self, frame, error, compiled_rule)

    with mock.patch.object(referee.Referee, "__call__", asking):
        for state in states:
            with warnings.catch_warnings(record=True, action="always") as overflows:
                right = _answer(lambda state: word(rule(state)), state, Exception)
            allowed = (right, _FAULT) if overflows else (right,)
            assert _answer(machine_code, state, solver.RulesError) in allowed, state.tolist()
    return raised


def _answer(function, state, refusal):
    try:
        return function(state.copy())
    except refusal:
        return _FAULT
