"""What ``solver.tree`` returns, and its picture in text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from games.base.text import AsJson, InWords
from solver.support.files import PathLike, writing
from solver.tools.trees.nodes import HORIZON, PRUNED, TABLE, TreeNode, branches, label
from solver.tools.trees.scales import written
from solver.tools.trees.svg import draw

_REMARKS = {HORIZON: "guess", TABLE: "table hit", PRUNED: "pruned"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Tree(InWords, AsJson):
    """The tree that a kernel searched. Every value in it is for the player to move at its root."""

    algorithm: str
    depth: int | None
    """``None`` for a nested list."""
    value: float
    exact: bool
    """Whether ``value`` is proven."""
    nodes: int
    """All that were visited, at shallower depths too."""
    roots: tuple[TreeNode, ...] = field(repr=False)
    """One, or for ``mtdf`` one for each test."""

    @property
    def line(self) -> tuple[str, ...]:
        """The best line, as far as the search knows it."""
        return tuple(node.move for node in self.walk() if node.is_best and node.move is not None)

    def walk(self) -> Iterator[TreeNode]:
        """Every node in the picture, depth first."""
        for root in self.roots:
            yield from root.walk()

    def _json(self) -> dict[str, Any]:
        names = ("algorithm", "depth", "value", "exact", "nodes")
        return {
            "game": self.roots[0].position.game.name,
            **{name: getattr(self, name) for name in names},
            "line": [*self.line],
            "roots": [root.as_dict() for root in self.roots],
        }

    def svg(self) -> str:
        """The picture as an SVG document."""
        return draw(self.roots, self.summary().splitlines())

    def save(self, path: PathLike) -> None:
        """Write the picture as SVG."""
        with writing(path) as file:
            file.write(self.svg().encode())

    def summary(self) -> str:
        """What the search found, in words."""
        start = self.roots[0].position
        mover = label(start.game.notation.players[start.player])
        drawn = sum(node.kind != PRUNED for node in self.walk())
        search = self.algorithm + ("" if self.depth is None else f" to depth {self.depth}")
        earlier = f", after {self.nodes - drawn:,} at smaller depths" if drawn < self.nodes else ""
        value = written(self.value) if self.exact else f"about {written(round(self.value, 3))}"
        lines = [
            f"The value for {mover} (max) is {value}.",
            f"Searched {drawn:,} node{'s' * (drawn != 1)} by {search}{earlier}.",
        ]
        if self.line:
            lines.insert(1, f"Best line: {label(' '.join(map(label, self.line)), 80)}")
        if any(" at " in node.value_text for node in self.walk()):
            lines.append("A win or a loss at N is max's, N plies from the root.")
        return "\n".join(lines)

    def __str__(self) -> str:
        mover, rows = self.roots[0].position.player, list[str]()
        for root in self.roots:
            rows += [_describe(root, mover), *_rows(root, mover, ""), ""]
        return "\n".join([*rows, self.summary()])

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        """Notebooks prefer HTML to SVG. This scrolls, where an image would be shrunk to fit."""
        return f'<div style="overflow: auto; max-height: 50em">{self.svg()}</div>'


def _rows(node: TreeNode, mover: int, indent: str) -> Iterator[str]:
    shown = branches(node)
    for place, (move, child) in enumerate(shown, start=1):
        fork, trunk = ("└─", "   ") if place == len(shown) else ("├─", "│  ")
        yield f"{indent}{fork}{'*' if child.is_best else ' '}{move}: {_describe(child, mover)}"
        yield from _rows(child, mover, indent + trunk)


def _describe(node: TreeNode, mover: int) -> str:
    role = "max" if node.position.player == mover else "min"
    parts = (role if node.children else "", node.value_text, node.window_text)
    return " ".join(filter(None, (*parts, _REMARKS.get(node.kind))))
