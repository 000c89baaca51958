"""``time_against_theory``'s picture: nodes beside theory, and seconds."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from solver.tools.plots import COLOURS, literal, log_panels
from solver.tools.theory.timings import Timing, Timings
from solver.tools.theory.trials import SEARCHES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_THEORY: dict[str, tuple[str, dict[str, Any]]] = {  # A label: its field and its style.
    "state bound": ("bound", {"color": "0.65", "linewidth": 3}),
    "reachable": ("reachable", {"color": "black", "marker": "."}),
    "$b^d$": ("full_tree", {"color": "0.35", "linestyle": "--"}),
    "$b^{d/2}$": ("minimal_tree", {"color": "0.35", "linestyle": ":"}),
}
_CUT_OFF: dict[str, Any] = {"marker": "^", "linestyle": "", "markerfacecolor": "none"}
_HEADROOM = 10**6  # Theory further above the searches than this would flatten them.
_MAX_TICKS = 16
_NUDGE = 0.12  # Of a step, sideways: searches that are cut off together would hide each other.


def draw(timings: Timings) -> "Figure":
    rows = timings.rows
    figure, (nodes, seconds) = log_panels("Nodes visited", "Seconds")
    for search, colour in zip(SEARCHES, COLOURS, strict=False):
        _draw_search(nodes, rows, search, "nodes", colour)
        _draw_search(seconds, rows, search, "seconds", colour)
    trials = [trial for row in rows for trial in row.trials.values()]
    if not all(trial.finished for trial in trials):
        nodes.plot([], [], color="0.35", label=f"cut off at {timings.budget:g} s", **_CUT_OFF)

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
    """A search that was cut off is a hollow arrow off the line: its true place is higher."""
    trials = [row.trials[search] for row in rows]
    finished = [getattr(trial, field) if trial.finished else None for trial in trials]
    cut_off = [None if trial.finished else getattr(trial, field) for trial in trials]
    panel.plot(*_line(rows, finished), color=colour, marker="o", markersize=5, label=search)
    places, heights = _line(rows, cut_off)
    nudge = _NUDGE * [*SEARCHES].index(search)
    panel.plot([place + nudge for place in places], heights, color=colour, **_CUT_OFF)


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
