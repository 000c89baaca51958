"""The nodes of a picture, as both the text and the SVG show them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from games.base.position import Position

SEARCHED, END, HORIZON, TABLE, PRUNED = "searched", "end", "horizon", "table", "pruned"
EXACT, LOWER, UPPER = "exact", "lower", "upper"

_LABEL_CHARACTERS = 24


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeNode:
    """A position as one call of a kernel left it. Numbers are for the mover at the tree's root."""

    move: str | None
    position: Position = field(repr=False)
    kind: str
    """``searched``, ``end`` of the game, guessed at the ``horizon``, ``table`` or ``pruned``."""
    value: float | None = None
    """``None`` if pruned, except at the leaf of a nested list."""
    bound: str | None = None
    """Whether ``value`` is ``exact``, or only a ``lower`` or an ``upper`` bound."""
    window: tuple[float, float] | None = None
    """Alpha and beta on entry, if the algorithm has them."""
    is_best: bool = False
    """Whether the move is on the best line."""
    children: tuple["TreeNode", ...] = field(default=(), repr=False)
    """In the order searched, and then the pruned ones. A move searched twice comes twice."""
    value_text: str = field(default="", repr=False)
    window_text: str = field(default="", repr=False)

    def walk(self) -> Iterator["TreeNode"]:
        """This node and all below it, depth first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def as_dict(self) -> dict[str, Any]:
        window = self.window and [end if math.isfinite(end) else None for end in self.window]
        return {
            "move": self.move,
            "position": str(self.position),
            "player": self.position.player,
            "kind": self.kind,
            "value": self.value,
            "bound": self.bound,
            "window": window,
            "is_best": self.is_best,
            "children": [child.as_dict() for child in self.children],
        }


def branches(node: TreeNode) -> list[tuple[str, TreeNode]]:
    """The children to draw, with their labels. One stands for all that have nothing to show."""
    blank = [child for child in node.children if child.value is None and not child.children]
    shown = [(label(child.move), child) for child in node.children if child not in blank]
    return [*shown, (label(" ".join(str(n.move) for n in blank)), blank[0])] if blank else shown


def label(text: str | None, most: int = _LABEL_CHARACTERS) -> str:
    """A user's text, cut short, and without what would upset a terminal or an XML parser."""
    text = text or ""
    short = text if len(text) <= most else text[: most - 3] + "..."
    return "".join(letter if letter.isprintable() else "?" for letter in short)
