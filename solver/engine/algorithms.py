"""The depth-limited searches that a user can choose, as entry points with one signature.

Each searches ``work.tree[0, 0]`` to a depth, returns the mover's value, and leaves the best line
in ``work.lines[0]``. Those whose kernel has no window ignore ``alpha`` and ``beta``.
"""

from collections.abc import Callable
from typing import NamedTuple

from games.base.errors import InputError
from games.base.text import as_text, quoted
from solver import kernels
from solver.core.nodes import finish, side
from solver.core.workspace import Workspace


def minimax(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    root = work.tree[0, 0]
    return finish(work, side(root) * kernels.depth_limited_minimax(work, root, depth))


def negamax(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    return finish(work, kernels.negamax(work, work.tree[0, 0], depth))


def table_minimax(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    return finish(work, kernels.table_minimax(work, work.tree[0, 0], depth))


def alpha_beta(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    return finish(work, kernels.alpha_beta(work, work.tree[0, 0], depth, alpha, beta))


def table_alpha_beta(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    return finish(work, kernels.table_alpha_beta(work, work.tree[0, 0], depth, alpha, beta))


def pvs(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    return finish(
        work, kernels.principal_variation_search(work, work.tree[0, 0], depth, alpha, beta)
    )


def mtdf(work: Workspace, depth: int, alpha: int, beta: int) -> int:
    return finish(work, kernels.mtdf(work, work.tree[0, 0], depth))


class Algorithm(NamedTuple):
    entry: Callable[[Workspace, int, int, int], int]
    uses_table: bool = False
    orders_moves: bool = False
    """Such a search gains from the shallower ones before it, and can be selective."""


ALGORITHMS = {
    "minimax": Algorithm(minimax),
    "negamax": Algorithm(negamax),
    "table-minimax": Algorithm(table_minimax, uses_table=True),
    "alpha-beta": Algorithm(alpha_beta),
    "table-alpha-beta": Algorithm(table_alpha_beta, uses_table=True),
    "pvs": Algorithm(pvs, uses_table=True, orders_moves=True),
    "mtdf": Algorithm(mtdf, uses_table=True, orders_moves=True),
}


def choose_algorithm(name: str) -> Algorithm:
    """By its name, however that is punctuated."""

    def letters(text: object) -> str:
        return "".join(filter(str.isalpha, as_text(text).lower()))

    for known, algorithm in ALGORITHMS.items():
        if letters(known) == letters(name):
            return algorithm
    raise InputError(f"algorithm must be one of {', '.join(ALGORITHMS)}, not {quoted(name)}")
