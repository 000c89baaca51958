"""One generated game, put through the comparison that suits its kind."""

import contextlib
from typing import NamedTuple
from unittest import mock

from builds import running_on
from generated.comparing import Comparison
from generated.comparing_chance import ChanceComparison
from generated.comparing_edits import EditComparison

_COMPARISONS = {"edit": EditComparison, "chance": ChanceComparison}


class Report(NamedTuple):
    positions: int
    differences: list[tuple[str, str]]
    """The nature of each, and what was seen."""


def compare(design, twist, folder, build, certifies=True):
    comparison = _COMPARISONS.get(twist.kind, Comparison)(design, twist, folder)
    with eager_threads(), running_on(build):
        comparison.run(certifies)
    return Report(len(comparison.cases), comparison.differences)


@contextlib.contextmanager
def eager_threads():
    """Let threads, and the turns of iterative deepening, into the smallest search."""
    settings = {
        "solver.engine.threads._SOLO_NODES": 1,
        "solver.core.parallel._WORTH_SHARING": 1,
        "solver.core.nodes.NODES_A_POLL": 4,
        "solver.core.deepening._FIRST_TURN": 2,
        "solver.core.deepening._LEAST_SHARE": 32,
    }
    with contextlib.ExitStack() as stack:
        for name, value in settings.items():
            stack.enter_context(mock.patch(name, value))
        yield
