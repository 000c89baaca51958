"""``solver.sweep``: one position, searched with every combination of algorithm and table."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from functools import partial
from itertools import cycle, groupby, islice, product
from typing import TYPE_CHECKING, Any, TypeVar

from tqdm import tqdm

from games.base.contract import Game, Heuristic
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike
from games.base.reading import read_position
from games.base.text import AsJson, InWords, quoted, whole_number, words
from solver.binding.chance import cannot_serve, has_chance
from solver.binding.heuristics import choose_heuristic
from solver.core.table import BUCKET_BYTES, POLICIES, Table
from solver.core.values import MAX_DEPTH
from solver.engine.algorithms import ALGORITHMS, SOLVE, Algorithm, AlgorithmLike, choose_algorithm
from solver.engine.search import REUSES
from solver.results import resting_on, signed
from solver.support.files import PathLike
from solver.support.memory import MB, format_size
from solver.support.plots import COLOURS, CUT_OFF_STYLE, add_cut_off_key, literal, log_panels, save
from solver.support.reports import Cell, aligned, brief, write_csv
from solver.support.watch import shows_bars
from solver.tools.timing import (
    Run,
    SearchTimer,
    check_algorithms,
    check_outputs,
    checked_budget,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FIELDS = {"Nodes visited": "nodes", "Seconds": "seconds", "Hit rate": "hit_rate"}
_DASHES, _MARKERS = ("-", "--", ":", "-."), "osDvPX*h"
_MAX_TICKS, _MAX_TITLE, _LEGEND_ROWS = 6, 120, 15

_HEADER = ("Algorithm", "Reuse", "Policy", "Table", "Nodes", "Seconds", "Hit rate", "Evictions")

MAX_LISTED = 32

Item = TypeVar("Item")
Names = str | Iterable[str] | None
Setting = tuple[Algorithm, str | None, str, int]  # With a reuse mode, a policy and a size.

_PILOT_TABLE, _PILOT_SECONDS = 64 * MB, 5.0
_SOLVE_NODES, _SEARCH_NODES = 1_000_000, 100_000
_SIZES, _SIZE_STEP = 6, 4


@dataclass(frozen=True, kw_only=True)
class Sweep(InWords, AsJson):
    position: Position
    depth: int | None
    """``None`` is to the end of the game."""
    budget: float
    """The seconds that each run was allowed."""
    runs: tuple[Run, ...]
    trusted: tuple[str, ...] = ()
    """The user's claims that the values still rest on, as in a ``Result``."""

    @property
    def title(self) -> str:
        game = self.position.game
        is_start = (self.position.state == game.initial).all()
        where = "the start" if is_start else str(self.position)
        task = "solved" if self.depth is None else f"searched to depth {self.depth}"
        return f"{game.name} from {where}, {task}"

    def _json(self) -> dict[str, Any]:
        subject = {"game": self.position.game.name, "position": str(self.position)}
        runs = [asdict(run) for run in self.runs]
        found = {"depth": self.depth, "budget": self.budget, "runs": runs}
        return {**subject, **found, "trusted": [*self.trusted]}

    def __str__(self) -> str:
        rows = [[*_HEADER, "Fill", "Value"], *map(_cells, self.runs)]
        parts = [self.title, aligned(rows, text_columns=3)]
        if not all(run.finished for run in self.runs):
            parts.append(f"A run was cut off after {self.budget:g} s, with the figures so far.")
        return "\n\n".join(parts + [resting_on(self.trusted)] * bool(self.trusted))


def _csv_rows(sweep: Sweep) -> Iterator[list[Cell]]:
    yield ["game", "depth", *(field.name for field in fields(Run))]
    for run in sweep.runs:
        yield [sweep.position.game.name, sweep.depth, *astuple(run)]


def _cells(run: Run) -> list[str]:
    size = "-" if run.table_bytes is None else format_size(run.table_bytes)
    value = "cut off" if run.value is None else signed(round(run.value, 4))
    setting = [run.algorithm, run.reuse or "-", run.policy or "-", size]
    use = [_percent(run.hit_rate), brief(run.evictions), _percent(run.fill)]
    return [*setting, brief(run.nodes), f"{run.seconds:.4f}", *use, value]


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def sweep(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    tables: int | str | Iterable[int | str] | None = None,
    policies: Names = None,
    reuse: Names = None,
    algorithms: AlgorithmLike | Iterable[AlgorithmLike] | None = None,
    heuristic: str | Heuristic | None = None,
    seconds: float = 1.0,
    csv: PathLike | None = None,
    plot: PathLike | None = None,
    progress: bool = True,
) -> Sweep:
    """Measure one search with every combination of ``tables`` (sizes) and the next three lists.

    With no ``depth`` the position is solved, or if that is not quick a depth is chosen. Beside
    ``solve``, or a kernel of your own that takes no depth, every algorithm solves it. Each run is
    cut off after ``seconds``. ``csv`` and ``plot`` name files to write, and are checked first.
    """
    root = read_position(game, position, moves=moves)
    if has_chance(game):
        raise cannot_serve(game, "sweep")
    if root.is_over:
        raise InputError(f"there is nothing to search in {quoted(root)}: the game is over")
    depth = None if depth is None else whole_number(depth, "depth", 1, MAX_DEPTH)
    budget = checked_budget(seconds)
    sizes = _listed(tables, "table sizes", lambda size: Table(size).size)
    policies = _listed(policies, "policies", lambda name: Table(BUCKET_BYTES, policy=name).policy)
    modes = _listed(reuse, "reuse modes", _reuse)
    searches = _listed(algorithms, "algorithms", partial(choose_algorithm, or_solve=True))
    evaluate = choose_heuristic(game, heuristic)
    is_depth_limited = bool(depth or modes or heuristic) or (
        bool(searches) and not any(search.only_solves for search in searches)
    )
    check_algorithms(searches, is_depth_limited)
    check_outputs(csv, plot)

    timer = SearchTimer(root, None, progress)
    if is_depth_limited or not (searches or _is_quick_to_solve(timer)):
        timer, searches = SearchTimer(root, evaluate, progress), searches or [ALGORITHMS["pvs"]]
        depth = depth or min(_choose_depth(timer, search) for search in searches)
        modes = modes or ["same"]
    searches = searches or [SOLVE]
    if not sizes and (pilot := next((each for each in searches if each.uses_table), None)):
        sizes = _choose_sizes(timer, pilot, depth, budget)

    settings = _settings(searches, modes, policies or [*POLICIES], sorted(sizes))
    bar = tqdm(settings, unit=" runs", leave=False, delay=0.5, disable=not shows_bars(progress))
    runs = tuple(
        timer.run(algorithm, Table(size, policy=policy), seconds=budget, depth=depth, reuse=mode)
        for algorithm, mode, policy, size in bar
    )
    found = Sweep(position=root, depth=depth, budget=budget, runs=runs, trusted=timer.confirm())
    if csv is not None:
        write_csv(csv, _csv_rows(found))
    if plot is not None:
        save(draw(found), plot)
    return found


def _settings(
    algorithms: list[Algorithm], modes: Sequence[str | None], policies: list[str], sizes: list[int]
) -> list[Setting]:
    settings: list[Setting] = []
    for algorithm in algorithms:
        if algorithm.uses_table:
            settings += product([algorithm], [*modes] or [None], policies, sizes)
        else:
            settings.append((algorithm, None, policies[0], BUCKET_BYTES))
    return settings


def _listed(given: object, what: str, read: Callable[..., Item]) -> list[Item]:
    """Each different item of a list, or of text such as ``64 KB, 1 MB``. ``None`` has none."""
    if given is None:
        return []
    if isinstance(given, str):
        given = words(re.sub(r"(?i)(?<=\d)\s+(?=[kmgt]?i?b\b|[kmgt]\b|byte)", "", given))
        given = [word if ".py" in word.lower() else word.lower() for word in given]
    items = [*islice(given, MAX_LISTED + 1)] if isinstance(given, Iterable) else [given]
    if not items:
        raise InputError(f"the list of {what} is empty")
    if len(items) > MAX_LISTED:
        raise LimitError(f"a sweep takes at most {MAX_LISTED} {what}")
    return [*dict.fromkeys(map(read, items))]


def _reuse(mode: str) -> str:
    if mode not in REUSES:
        raise InputError(f"a reuse mode is {' or '.join(REUSES)}, not {quoted(mode)}")
    return mode


# The defaults: a job that is quick, and tables from far too small for it to ample. They come from
# pilot runs that count nodes, so they are the same on any usual machine.


def _is_quick_to_solve(timer: SearchTimer) -> bool:
    table = Table(_PILOT_TABLE)
    return timer.run(SOLVE, table, seconds=_PILOT_SECONDS, max_nodes=_SOLVE_NODES).finished


def _choose_depth(timer: SearchTimer, algorithm: Algorithm) -> int:
    """The first depth that is enough work to time, or at which the tree stops growing."""
    table, nodes = Table(_PILOT_TABLE // 4), 0
    for depth in range(1, MAX_DEPTH):
        pilot = timer.run(algorithm, table, seconds=_PILOT_SECONDS, depth=depth)
        if pilot.nodes >= _SEARCH_NODES or pilot.nodes == nodes or not pilot.finished:
            return depth
        nodes = pilot.nodes
    return MAX_DEPTH


def _choose_sizes(
    timer: SearchTimer, algorithm: Algorithm, depth: int | None, seconds: float
) -> list[int]:
    """The largest is the first power of two that holds all that the search stores."""
    table = Table(_PILOT_TABLE)
    timer.run(algorithm, table, seconds=seconds, depth=depth)
    largest = 1 << math.ceil(math.log2(max(BUCKET_BYTES, table.fill * table.size)))
    return sorted({max(BUCKET_BYTES, largest // _SIZE_STEP**step) for step in range(_SIZES)})


# The plot: nodes, seconds and hit rate against the table's size.


def draw(sweep: Sweep) -> "Figure":
    """Each search has its own marker. Colours tell the policies apart, or else the searches."""
    figure, panels = log_panels(*_FIELDS)
    tabled = [run for run in sweep.runs if run.policy]
    searches = [*dict.fromkeys(map(_search, tabled))]
    policies = [*dict.fromkeys(run.policy for run in tabled)]
    for (search, policy), group in groupby(tabled, lambda run: (_search(run), run.policy)):
        kind, runs = searches.index(search), [*group]
        colour = COLOURS[(policies.index(policy) if len(policies) > 1 else kind) % len(COLOURS)]
        marker, dashes = _MARKERS[kind % len(_MARKERS)], _DASHES[kind % len(_DASHES)]
        style = {"marker": marker, "linestyle": dashes}
        for panel, field in zip(panels, _FIELDS.values(), strict=True):
            _draw_line(panel, runs, field, colour, {"label": f"{search}, {policy}", **style})
    untabled = [run for run in sweep.runs if not run.policy]
    for run, dashes in zip(untabled, cycle(_DASHES)):
        label = f"{run.algorithm}, {'no table' if run.finished else 'cut off'}"
        for panel, height in zip(panels, (run.nodes, run.seconds), strict=False):
            panel.axhline(max(height, 1e-6), color="0.35", linestyle=dashes, label=label)
    if not all(run.finished for run in tabled):
        add_cut_off_key(panels[0], sweep.budget)

    _label_axes(panels, sorted({run.table_bytes for run in tabled if run.table_bytes}))
    figure.suptitle(literal(sweep.title[:_MAX_TITLE]))
    lines, labels = panels[0].get_legend_handles_labels()
    columns = math.ceil(len(labels) / _LEGEND_ROWS)
    figure.legend(lines, labels, loc="outside right center", frameon=False, ncols=columns)
    return figure


def _search(run: Run) -> str:
    return f"{run.algorithm} (deeper)" if run.reuse == "deeper" else run.algorithm


def _draw_line(
    panel: "Axes", runs: Sequence[Run], field: str, colour: str, style: dict[str, Any]
) -> None:
    sizes = [run.table_bytes or 0 for run in runs]
    for finished, look in ((True, style), (False, CUT_OFF_STYLE)):
        heights = [getattr(run, field) if run.finished == finished else math.nan for run in runs]
        panel.plot(sizes, heights, color=colour, markersize=5, **look)


def _label_axes(panels: "Sequence[Axes]", sizes: list[int]) -> None:
    ticks = sizes[:: math.ceil(len(sizes) / _MAX_TICKS) or 1]
    for panel in panels:
        panel.set_xscale("log", base=2)
        panel.set_xticks(ticks, [*map(format_size, ticks)])
        panel.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
        panel.set_xlabel("Table size")
    hit_rate = panels[-1]
    hit_rate.set_yscale("linear")
    hit_rate.set_ylim(bottom=0)
    hit_rate.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
