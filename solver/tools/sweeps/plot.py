"""A sweep's picture: nodes, seconds and hit rate against the table's size."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from solver.support.memory import format_size
from solver.tools.plots import COLOURS, literal, log_panels
from solver.tools.sweeps.results import Run, Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FIELDS = {"Nodes visited": "nodes", "Seconds": "seconds", "Hit rate": "hit_rate"}
_DASHES, _MARKERS = ("-", "--", ":", "-."), "osDvPX"
_CUT_OFF: dict[str, Any] = {"marker": "^", "linestyle": "", "markerfacecolor": "none"}
_MAX_TICKS, _MAX_TITLE, _LEGEND_ROWS = 6, 120, 15


def draw(sweep: Sweep) -> "Figure":
    """Colours tell policies apart and markers searches; with one policy, colours do that too."""
    figure, panels = log_panels(*_FIELDS)
    tabled = [run for run in sweep.runs if run.policy]
    searches = [*dict.fromkeys(map(_search, tabled))]
    policies = [*dict.fromkeys(run.policy for run in tabled)]
    for (search, policy), group in groupby(tabled, lambda run: (_search(run), run.policy)):
        kind, runs = searches.index(search), [*group]
        colour = COLOURS[policies.index(policy) if len(policies) > 1 else kind]
        style = {"marker": _MARKERS[kind], "linestyle": _DASHES[kind % len(_DASHES)]}
        for panel, field in zip(panels, _FIELDS.values(), strict=True):
            _draw_line(panel, runs, field, colour, {"label": f"{search}, {policy}", **style})
    untabled = [run for run in sweep.runs if not run.policy]
    for run, dashes in zip(untabled, _DASHES, strict=False):
        label = f"{run.algorithm}, {'no table' if run.finished else 'cut off'}"
        for panel, height in zip(panels, (run.nodes, run.seconds), strict=False):
            panel.axhline(max(height, 1e-6), color="0.35", linestyle=dashes, label=label)
    if not all(run.finished for run in tabled):
        panels[0].plot([], [], color="0.35", label=f"cut off at {sweep.budget:g} s", **_CUT_OFF)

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
    """A run that was cut off is a hollow arrow off the line, since its figures are not final."""
    sizes = [run.table_bytes or 0 for run in runs]
    for finished, look in ((True, style), (False, _CUT_OFF)):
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
