"""``solver.time_against_theory``: what four searches visit, beside what theory expects."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

from games.base.catalog import games_in_range
from games.base.contract import Game
from games.base.errors import InputError, LimitError
from games.base.position import checked_game
from games.base.reading import read_position
from games.base.text import InWords, whole_number
from solver.binding.chance import cannot_serve, has_chance
from solver.binding.frameworks.loading import load
from solver.binding.heuristics import choose_heuristic
from solver.core.table import Table
from solver.core.values import MAX_DEPTH
from solver.engine.algorithms import (
    ALGORITHMS,
    CHANCE_ALGORITHMS,
    SOLVE,
    Algorithm,
    AlgorithmLike,
    choose_algorithm,
    usual_algorithm,
)
from solver.graph.position_sets import PositionSet
from solver.graph.state_space import StateSpace
from solver.results import resting_on
from solver.support.files import PathLike
from solver.support.plots import COLOURS, CUT_OFF_STYLE, add_cut_off_key, literal, log_panels, save
from solver.support.reports import Cell, aligned, brief, write_csv
from solver.tools.counting.counts import count
from solver.tools.counting.exact import count_positions
from solver.tools.timing import (
    Run,
    SearchTimer,
    Stopwatch,
    check_algorithms,
    check_outputs,
    checked_budget,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_THEORY: dict[str, tuple[str, dict[str, Any]]] = {  # A label: its field and its style.
    "state bound": ("bound", {"color": "0.65", "linewidth": 3}),
    "reachable": ("reachable", {"color": "black", "marker": "."}),
    "$b^d$": ("full_tree", {"color": "0.35", "linestyle": "--"}),
    "$b^{d/2}$": ("minimal_tree", {"color": "0.35", "linestyle": ":"}),
}
_HEADROOM = 10**6  # Theory further above the searches than this would flatten them.
_MAX_TICKS = 16
_NUDGE = 0.12  # Of a step, sideways: searches that are cut off together would hide each other.

_CUT_OFF = "cut off"
_CSV_HEADER = "game depth search finished nodes seconds reachable bound b d b^d b^(d/2)"

_TEXTBOOK = {"minimax": "minimax", "table": "table-minimax", "alpha-beta": "alpha-beta"}
MAX_ROWS, MAX_ADDED = 250, 8
_RANDOM_GAMES = 1000


@dataclass(frozen=True, kw_only=True)
class Timing:
    """One game, to the end or to one depth. ``None`` is not known."""

    game: str
    depth: int | None
    trials: Mapping[str, Run]
    reachable: int | None
    bound: int | None
    branching: float
    """b: the mean number of moves in random games."""
    length: float
    """d: their mean length, up to ``depth``."""
    trusted: tuple[str, ...] = ()
    """The user's claims that the trials' values still rest on, as in a ``Result``."""

    @property
    def full_tree(self) -> int:
        """b^d: minimax's leaves, if the tree were uniform."""
        return round(Decimal(self.branching) ** Decimal(self.length))

    @property
    def minimal_tree(self) -> int:
        """b^(d/2): the order of alpha-beta's leaves, if the best move also always came first."""
        return round(Decimal(self.branching) ** Decimal(self.length / 2))

    @property
    def name(self) -> str:
        return self.game if self.depth is None else f"{self.game} depth {self.depth}"


@dataclass(frozen=True, kw_only=True)
class Timings(InWords):
    rows: tuple[Timing, ...]
    budget: float
    """The seconds that each search and each count was allowed."""

    def __str__(self) -> str:
        searches = self.rows[0].trials
        nodes = [["Nodes", *searches, "reachable", "bound", "b", "d", "b^d", "b^(d/2)"]]
        seconds = [["Seconds", *searches]]
        for row in self.rows:
            trials = row.trials.values()
            theory = [brief(row.reachable), brief(row.bound)]
            theory += [f"{row.branching:.2f}", f"{row.length:.1f}"]
            theory += [brief(row.full_tree), brief(row.minimal_tree)]
            visited = [brief(trial.nodes) if trial.finished else _CUT_OFF for trial in trials]
            taken = [f"{trial.seconds:.6f}" if trial.finished else _CUT_OFF for trial in trials]
            nodes.append([row.name, *visited, *theory])
            seconds.append([row.name, *taken])
        note = "b and d are the mean branching and length of random games."
        if any(_CUT_OFF in line or "-" in line for line in nodes):
            note += f"\nEach search and count was allowed {self.budget:g} s. A dash is not known."
        if trusted := {name: None for row in self.rows for name in row.trusted}:
            note += f"\n{resting_on((*trusted,))}"
        return "\n\n".join([aligned(nodes), aligned(seconds), note])


def _csv_rows(timings: Timings) -> Iterator[list[Cell]]:
    """A header, then a line for each search. One that was cut off has no nodes or seconds."""
    yield [*_CSV_HEADER.split()]
    for row in timings.rows:
        theory = row.reachable, row.bound, row.branching, row.length
        for search, trial in row.trials.items():
            work = (trial.nodes, trial.seconds) if trial.finished else (None, None)
            trees = row.full_tree, row.minimal_tree
            yield [row.game, row.depth, search, trial.finished, *work, *theory, *trees]


def time_against_theory(
    games: Game | str | Iterable[Game | str],
    *,
    depths: Iterable[int] | None = None,
    algorithm: AlgorithmLike | Iterable[AlgorithmLike] | None = None,
    seconds: float = 1.0,
    table: int | str = "64MB",
    csv: PathLike | None = None,
    plot: PathLike | None = None,
    progress: bool = True,
) -> Timings:
    """Solve each game, or search it to each of the ``depths``, in four ways, or with dice in two.

    ``algorithm`` adds another, or several: a name as for ``search``, or a kernel of your own.
    Each search starts with an empty ``table`` of that size, and is cut off after ``seconds``.
    ``csv`` and ``plot`` name files to write, and are checked before the work starts.
    """
    family = [game for given in _listed(games, "games") for game in _games_in(given)]
    for game in family:
        if game.is_simultaneous:
            raise cannot_serve(game, "time_against_theory")
        if has_chance(game) != has_chance(family[0]):
            raise InputError("games with dice have other searches, so time them by themselves")
    limits: list[int | None] = [None]
    if depths is not None:
        limits = [whole_number(d, "a depth", 1, MAX_DEPTH) for d in _listed(depths, "depths")]
    if len(family) * len(limits) > MAX_ROWS:
        raise LimitError(f"the games times the depths must be at most {MAX_ROWS}")
    budget = checked_budget(seconds)
    searches = _searches(algorithm, depths is not None, family[0])
    check_outputs(csv, plot)

    memory = Table(table)
    measure = partial(_measure, searches, memory, budget, progress)
    rows = [measure(game, depth) for game in family for depth in limits]
    timings = Timings(rows=tuple(rows), budget=budget)
    if csv is not None:
        write_csv(csv, _csv_rows(timings))
    if plot is not None:
        save(draw(timings), plot)
    return timings


def _games_in(given: object) -> list[Game]:
    if not isinstance(given, str):
        return [checked_game(given)]
    return [*map(load, islice(games_in_range(given) or [given], MAX_ROWS + 1))]


def _listed(given: object, what: str) -> list[object]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    items = [*islice(given, MAX_ROWS + 1)] if is_many else [given]  # type: ignore[call-overload]
    if not items:
        raise InputError(f"there are no {what} to time")
    return items


def _searches(added: object, has_depth: bool, game: Game) -> dict[str, Algorithm]:
    searches = {name: ALGORITHMS[algorithm] for name, algorithm in _TEXTBOOK.items()}
    if has_chance(game):
        searches = {"expectiminimax": CHANCE_ALGORITHMS["expectiminimax"]}
    searches["production"] = usual_algorithm(game) if has_depth else SOLVE
    others = [*map(choose_algorithm, [] if added is None else _listed(added, "algorithms"))]
    check_algorithms(others, has_depth)
    if len(others) > MAX_ADDED:
        raise LimitError(f"at most {MAX_ADDED} algorithms can be added")
    for other in others:
        other.require_suited(game)
        is_taken = searches.get(other.name, other) is not other
        searches[f"your {other.name}" if is_taken else other.name] = other
    return searches


def _measure(
    searches: Mapping[str, Algorithm],
    table: Table,
    budget: float,
    progress: bool,
    game: Game,
    depth: int | None,
) -> Timing:
    plies = depth and min(depth, game.max_plies)
    longest = plies or (game.max_plies if has_chance(game) else None)  # Dice may never end a game.
    sampled = count(game, depth=longest, samples=_RANDOM_GAMES, progress=progress)
    timer = SearchTimer(
        read_position(game), choose_heuristic(game, None) if depth else None, progress
    )
    trials = {
        name: timer.run(algorithm, table, seconds=budget, depth=depth)
        for name, algorithm in searches.items()
    }
    counting = Stopwatch(f"{game.name}: counting", budget, progress)
    return Timing(
        game=game.name,
        depth=depth,
        trials=trials,
        reachable=_count_reachable(game, plies, counting),
        bound=game.position_bound,
        branching=sampled.branching or 1.0,
        length=sampled.length or 0.0,
        trusted=timer.confirm(),
    )


def _count_reachable(game: Game, depth: int | None, watch: Stopwatch) -> int | None:
    """The distinct positions within ``depth`` plies, unless time or memory runs out."""

    def job() -> int | None:
        start = PositionSet.of(StateSpace(game, watch, is_timed=True), game.initial, (), depth)
        start.space.compile_for(start.packing)
        counting = partial(count_positions, start.space, game.initial, depth)
        tally, _ = watch.measure(counting)
        return None if watch.stopped else tally.total

    watch.unit = "positions"
    try:
        return watch.run(job)
    except LimitError:
        return None


# The plot: nodes beside theory, and seconds.


def draw(timings: Timings) -> "Figure":
    rows = timings.rows
    figure, (nodes, seconds) = log_panels("Nodes visited", "Seconds")
    for search, colour in zip(rows[0].trials, cycle(COLOURS)):
        _draw_search(nodes, rows, search, "nodes", colour)
        _draw_search(seconds, rows, search, "seconds", colour)
    trials = [trial for row in rows for trial in row.trials.values()]
    if not all(trial.finished for trial in trials):
        add_cut_off_key(nodes, timings.budget)

    ceiling = _HEADROOM * max(1, *(trial.nodes for trial in trials))
    for label, (field, style) in _THEORY.items():
        counts = [getattr(row, field) for row in rows]
        heights = [float(n) if n and n <= ceiling else None for n in counts]
        if not any(heights):
            label += " (off scale)" if any(counts) else " (not known)"
        alone: dict[str, Any] = {"marker": "_", "markersize": 20} if len(rows) == 1 else {}
        nodes.plot(*_line(rows, heights), label=label, zorder=1.9, **style | alone)

    for panel in (nodes, seconds):
        _name_rows(panel, rows)
    figure.legend(*nodes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def _draw_search(
    panel: "Axes", rows: Sequence[Timing], search: str, field: str, colour: str
) -> None:
    trials = [row.trials[search] for row in rows]
    finished = [getattr(trial, field) if trial.finished else None for trial in trials]
    cut_off = [None if trial.finished else getattr(trial, field) for trial in trials]
    panel.plot(*_line(rows, finished), color=colour, marker="o", markersize=5, label=search)
    places, heights = _line(rows, cut_off)
    nudge = _NUDGE * [*rows[0].trials].index(search)
    panel.plot([place + nudge for place in places], heights, color=colour, **CUT_OFF_STYLE)


def _line(rows: Sequence[Timing], heights: Sequence[float | None]) -> tuple[list[int], list[float]]:
    """Points with a gap for each unknown height, and between one game's depths and the next's."""
    places, points = [], []
    for place, (row, height) in enumerate(zip(rows, heights, strict=True)):
        if place and row.depth and row.game != rows[place - 1].game:
            places.append(place)
            points.append(math.nan)
        places.append(place)
        points.append(height or math.nan)
    return places, points


def _name_rows(panel: "Axes", rows: Sequence[Timing]) -> None:
    places = range(0, len(rows), math.ceil(len(rows) / _MAX_TICKS))
    if rows[0].depth and len({row.game for row in rows}) == 1:
        panel.set_xticks(places, [str(rows[place].depth) for place in places])
        panel.set_xlabel(f"Depth in {literal(rows[0].game)}")
    else:
        names = [literal(rows[place].name) for place in places]
        panel.set_xticks(places, names, rotation=30, ha="right", rotation_mode="anchor")
