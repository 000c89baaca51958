"""``solver.sweep``: one position under every combination of algorithm and table."""

import re
from collections.abc import Callable, Iterable
from itertools import islice, product
from typing import TypeVar

from tqdm import tqdm

from games.base.contract import Game, Heuristic
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, PositionLike, read_position
from games.base.text import quoted, whole_number, words
from solver.core.binding import choose_heuristic
from solver.core.table import BUCKET_BYTES, POLICIES, Table
from solver.core.values import MAX_DEPTH
from solver.engine.algorithms import ALGORITHMS, choose_algorithm
from solver.engine.search import REUSES
from solver.support.files import PathLike, check_writable
from solver.support.reports import write_csv
from solver.support.watch import checked_seconds
from solver.tools.plots import check_plottable, save
from solver.tools.sweeps.choosing import choose_depth, choose_sizes, is_quick_to_solve
from solver.tools.sweeps.plot import draw
from solver.tools.sweeps.results import Sweep, csv_rows
from solver.tools.sweeps.running import SOLVE, Runner, uses_table

MAX_SIZES = 32

Item = TypeVar("Item")
Names = str | Iterable[str] | None
Setting = tuple[str, str | None, str, int]  # An algorithm, a reuse mode, a policy and a size.


def sweep(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    tables: int | str | Iterable[int | str] | None = None,
    policies: Names = None,
    reuse: Names = None,
    algorithms: Names = None,
    heuristic: str | Heuristic | None = None,
    seconds: float = 1.0,
    csv: PathLike | None = None,
    plot: PathLike | None = None,
    progress: bool = True,
) -> Sweep:
    """Measure one search with every combination of ``tables`` (sizes) and the next three lists.

    With no ``depth`` the position is solved, or if that is not quick a depth is chosen; the
    algorithm ``solve`` insists. Each run is cut off after ``seconds``. ``csv`` and ``plot`` name
    files to write, and are checked before the work starts.
    """
    root = read_position(game, position, moves=moves)
    if root.is_over:
        raise InputError(f"there is nothing to search in {quoted(root)}: the game is over")
    depth = None if depth is None else whole_number(depth, "depth", 1, MAX_DEPTH)
    if not (budget := checked_seconds(seconds)):
        raise InputError(f"seconds must be more than 0, not {quoted(seconds)}")
    sizes = _listed(tables, "table sizes", lambda size: Table(size).size)
    rules = _listed(policies, "policies", lambda name: Table(BUCKET_BYTES, policy=name).policy)
    modes, names = (
        _listed(reuse, "reuse modes", _reuse),
        _listed(algorithms, "algorithms", _algorithm),
    )
    guess = choose_heuristic(game, heuristic)
    estimates = bool(depth or modes or heuristic or {*names} - {SOLVE})
    if estimates and SOLVE in names:
        raise InputError("solve takes no depth, reuse or heuristic, and is swept on its own")
    if csv is not None:
        check_writable(csv)
    if plot is not None:
        check_plottable(plot)

    runner = Runner(root, None, progress)
    if estimates or not (names or is_quick_to_solve(runner)):
        runner, names = Runner(root, guess, progress), names or ["pvs"]
        depth = depth or min(choose_depth(runner, name) for name in names)
    names = names or [SOLVE]
    if not sizes and (pilot := next(filter(uses_table, names), None)):
        sizes = choose_sizes(runner, pilot, depth, budget)

    settings = _settings(names, modes or ["same"], rules or [*POLICIES], sorted(sizes))
    bar = tqdm(settings, unit=" runs", leave=False, delay=0.5, disable=None if progress else True)
    runs = tuple(
        runner.run(name, Table(size, policy=policy), seconds=budget, depth=depth, reuse=mode)
        for name, mode, policy, size in bar
    )
    found = Sweep(position=root, depth=depth, budget=budget, runs=runs)
    if csv is not None:
        write_csv(csv, csv_rows(found))
    if plot is not None:
        save(draw(found), plot)
    return found


def _settings(
    algorithms: list[str], modes: list[str], policies: list[str], sizes: list[int]
) -> list[Setting]:
    settings: list[Setting] = []
    for name in algorithms:
        if uses_table(name):
            settings += product([name], [None] if name == SOLVE else modes, policies, sizes)
        else:
            settings.append((name, None, policies[0], BUCKET_BYTES))
    return settings


def _listed(given: object, what: str, read: Callable[..., Item]) -> list[Item]:
    """Each different item of a list, or of text such as ``64 KB, 1 MB``. ``None`` has none."""
    if given is None:
        return []
    if isinstance(given, str):
        given = words(re.sub(r"(?<=\d)\s+(?=[a-z])", "", given.lower()))
    items = [*islice(given, MAX_SIZES + 1)] if isinstance(given, Iterable) else [given]
    if not items:
        raise InputError(f"the list of {what} is empty")
    if len(items) > MAX_SIZES:
        raise LimitError(f"a sweep takes at most {MAX_SIZES} {what}")
    return [*dict.fromkeys(map(read, items))]


def _reuse(mode: str) -> str:
    if mode not in REUSES:
        raise InputError(f"a reuse mode is {' or '.join(REUSES)}, not {quoted(mode)}")
    return mode


def _algorithm(name: str) -> str:
    if name == SOLVE:
        return name
    try:
        chosen = choose_algorithm(name)
    except InputError:
        known = ", ".join([SOLVE, *ALGORITHMS])
        raise InputError(f"an algorithm is one of {known}, not {quoted(name)}") from None
    return next(known for known, algorithm in ALGORITHMS.items() if algorithm is chosen)
