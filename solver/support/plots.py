"""Figures in files. Matplotlib is optional, and its global state (pyplot) is never touched."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from games.base.errors import InputError, SolverError
from games.base.text import quoted
from solver.support.files import PathLike, check_writable, writing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
COLOURS = ("#d55e00", "#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#000000", "#f0e442")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
CUT_OFF_STYLE: dict[str, Any] = {"marker": "^", "linestyle": "", "markerfacecolor": "none"}
"""A run that was cut off is a hollow arrow off its line, since its figures are not final."""

_PANEL_INCHES, _LEGEND_INCHES, _HEIGHT_INCHES, _DOTS_AN_INCH = 4.4, 1.8, 4.2, 90


def check_plottable(path: PathLike) -> None:
    check_writable(path)
    if Path(path).suffix.lower() not in FORMATS:
        raise InputError(f"a plot's name must end in {', '.join(FORMATS)}, unlike {quoted(path)}")
    _figure_class()


def log_panels(*titles: str) -> "tuple[Figure, list[Axes]]":
    """A row of panels with logarithmic heights, and room for a legend on the right."""
    size = _PANEL_INCHES * len(titles) + _LEGEND_INCHES, _HEIGHT_INCHES
    figure = _figure_class()(figsize=size, layout="constrained")
    panels = [figure.add_subplot(1, len(titles), at + 1) for at in range(len(titles))]
    for panel, title in zip(panels, titles, strict=True):
        panel.set(title=title, yscale="log")
        panel.grid(axis="y", color="0.92")
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def stacked_panels(count: int) -> "tuple[Figure, list[Axes]]":
    """A column of low panels that share their horizontal scale."""
    figure = _figure_class()(figsize=(7, 1 + 0.6 * count), layout="constrained")
    panels = [*figure.subplots(count, sharex=True, squeeze=False).flat]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(axis="y", labelsize="x-small")
    return figure, panels


def add_cut_off_key(panel: "Axes", seconds: float) -> None:
    panel.plot([], [], color="0.35", label=f"cut off at {seconds:g} s", **CUT_OFF_STYLE)


def literal(text: str) -> str:
    """A user's text as a label: Matplotlib would read what lies between dollar signs as TeX."""
    return text.replace("$", r"\$")


def save(figure: "Figure", path: PathLike) -> None:
    with writing(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower(), dpi=_DOTS_AN_INCH)


def _figure_class() -> "type[Figure]":
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise SolverError(
            "plots need Matplotlib: pip install matplotlib, or install this package's plot extra"
        ) from None
    return Figure
