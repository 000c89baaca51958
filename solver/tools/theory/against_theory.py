"""``solver.time_against_theory``: what four searches visit, beside what theory expects."""

from collections.abc import Iterable
from itertools import islice

from games.base.catalog import load
from games.base.contract import Game
from games.base.errors import InputError, LimitError
from games.base.position import checked_game
from games.base.text import quoted, whole_number
from solver.core.table import Table
from solver.core.values import MAX_DEPTH
from solver.support.files import PathLike, check_writable
from solver.support.reports import write_csv
from solver.support.watch import checked_seconds
from solver.tools.counting.counts import count
from solver.tools.plots import check_plottable, save
from solver.tools.theory.timing_plot import draw
from solver.tools.theory.timings import Timing, Timings, csv_rows
from solver.tools.theory.trials import SEARCHES, Budget, count_reachable, time_search

MAX_ROWS = 250
_RANDOM_GAMES = 1000


def time_against_theory(
    games: Game | str | Iterable[Game | str],
    *,
    depths: Iterable[int] | None = None,
    seconds: float = 1.0,
    table: int | str = "64MB",
    csv: PathLike | None = None,
    plot: PathLike | None = None,
    progress: bool = True,
) -> Timings:
    """Solve each game, or search it to each of the ``depths``, in four ways.

    Each search starts with an empty ``table`` of that size, and is cut off after ``seconds``.
    ``csv`` and ``plot`` name files to write, and are checked before the work starts.
    """
    family = [load(g) if isinstance(g, str) else checked_game(g) for g in _listed(games, "games")]
    limits: list[int | None] = [None]
    if depths is not None:
        limits = [whole_number(d, "a depth", 1, MAX_DEPTH) for d in _listed(depths, "depths")]
    if len(family) * len(limits) > MAX_ROWS:
        raise LimitError(f"the games times the depths must be at most {MAX_ROWS}")
    if not (budget := checked_seconds(seconds)):
        raise InputError(f"seconds must be more than 0, not {quoted(seconds)}")
    if csv is not None:
        check_writable(csv)
    if plot is not None:
        check_plottable(plot)

    memory = Table(table)
    rows = [_measure(game, depth, memory, budget, progress) for game in family for depth in limits]
    timings = Timings(rows=tuple(rows), budget=budget)
    if csv is not None:
        write_csv(csv, csv_rows(timings))
    if plot is not None:
        save(draw(timings), plot)
    return timings


def _listed(given: object, what: str) -> list[object]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    items = [*islice(given, MAX_ROWS + 1)] if is_many else [given]  # type: ignore[call-overload]
    if not items:
        raise InputError(f"there are no {what} to time")
    return items


def _measure(game: Game, depth: int | None, table: Table, budget: float, progress: bool) -> Timing:
    def watch(activity: str) -> Budget:
        return Budget(
            f"{game.name}{f' depth {depth}' if depth else ''}: {activity}", budget, progress
        )

    plies = depth and min(depth, game.max_plies)
    sampled = count(game, depth=plies, samples=_RANDOM_GAMES, progress=progress)
    return Timing(
        game=game.name,
        depth=depth,
        trials={name: time_search(game, depth, name, table, watch(name)) for name in SEARCHES},
        reachable=count_reachable(game, plies, watch("counting")),
        bound=game.position_bound,
        branching=sampled.branching or 1.0,
        length=sampled.length or 0.0,
    )
