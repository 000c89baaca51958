"""The nodes of a picture, and how they are made from the recorded calls of a kernel."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from games.base.contract import CHANCE, SMALL_SCORE_LIMIT, WIN, Game, in_points
from games.base.errors import InputError
from games.base.position import Position, viewpoint
from games.base.text import quoted
from games.tree import Branch
from solver.core.values import CERTAIN, INFINITY, as_fraction, sign
from solver.tools.trees.recording import (
    BOUNDS,
    END,
    ETC,
    EXCLUDED,
    HORIZON,
    PRUNED,
    SEARCHED,
    TABLE,
    TooLarge,
    Visit,
)

EXACT, LOWER, UPPER = "exact", "lower", "upper"
TRUSTED = "trusted"

_MAX_LABEL = 24

_MAX_LEAF = 1e300

_SIGNS = {EXACT: "", LOWER: "≥ ", UPPER: "≤ "}

_MARKS = {
    TABLE: "table hit",
    ETC: "table hit by ETC",
    BOUNDS: "by bounds",
    PRUNED: "pruned",
    EXCLUDED: "not a candidate",
    TRUSTED: "trusted",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeNode:
    """A position as one call of a kernel left it. Numbers are for the mover at the tree's root."""

    move: str | None
    position: Position = field(repr=False)
    kind: str
    """``searched``, ``end`` of the game, guessed at the ``horizon``, ``table`` or ``pruned``.
    In a proof also settled by ``bounds`` or by ``etc``, or ``excluded`` from the candidates.
    In a strategy, ``trusted`` where the certificate leans on something and gives no move."""
    value: float | None = None
    """``None`` if pruned, except at the leaf of a nested list, or if left undecided."""
    bound: str | None = None
    """Whether ``value`` is ``exact``, or only a ``lower`` or an ``upper`` bound."""
    window: tuple[float, float] | None = None
    """Alpha and beta on entry, if the algorithm has them and the node was entered."""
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
            "children": [self._child_as_dict(child) for child in self.children],
        }

    def _child_as_dict(self, child: "TreeNode") -> dict[str, Any]:
        if self.position.player != CHANCE:
            return child.as_dict()
        return {"probability": float(_probability(self, [child]))} | child.as_dict()


def role(node: TreeNode, root: TreeNode) -> str:
    if node.position.player == CHANCE:
        return "chance"
    return "max" if node.position.player == viewpoint(root.position) else "min"


def branches(node: TreeNode) -> list[tuple[str, TreeNode]]:
    """The children to draw, with their labels. Leaves of one kind with no value share a branch."""
    shown, blanks = [], dict[str, list[TreeNode]]()
    for child in node.children:
        if child.value is None and not child.children:
            blanks.setdefault(child.kind, []).append(child)
        else:
            shown.append([child])
    return [(_branch_label(node, alike), alike[0]) for alike in (*shown, *blanks.values())]


def _branch_label(node: TreeNode, children: list[TreeNode]) -> str:
    moves = label(" ".join(str(child.move) for child in children))
    return f"{moves} ({_probability(node, children)})" if node.position.player == CHANCE else moves


def _probability(node: TreeNode, outcomes: list[TreeNode]) -> Fraction:
    """That chance picks one of these children of a node."""
    weights = node.position.weights
    return Fraction(sum(weights[str(child.move)] for child in outcomes), sum(weights.values()))


def mark(node: TreeNode) -> str:
    """Why the search went no further, unless it did or the game is over."""
    if node.kind == HORIZON:
        return "horizon" if node.value is None else "guess"
    return _MARKS.get(node.kind, "")


def label(text: str | None, width: int = _MAX_LABEL) -> str:
    """A user's text, cut short, and without what would upset a terminal or an XML parser."""
    text = text or ""
    short = text if len(text) <= width else text[: width - 3] + "..."
    return "".join(letter if letter.isprintable() else "?" for letter in short)


# From the kernels' integers to the numbers that a picture shows.


class Scale:
    """A game's values: evaluations between -1 and 1, and wins and losses with their ply."""

    NOUN = "value"

    def number(self, value: float) -> float:
        if abs(value) >= INFINITY:
            return math.copysign(math.inf, value)
        return as_fraction(int(value))

    def label(self, value: float) -> str:
        if CERTAIN < abs(value) < INFINITY:
            return f"{'win' if value > 0 else 'loss'} at {WIN - abs(value)}"
        return written(round(self.number(value), 3))

    def window(self, alpha: int, beta: int, found: set[float]) -> str:
        """A null window's ends look alike, so one is shown as the other, a value found, ± ε."""
        low, high = self.label(alpha), self.label(beta)
        if beta - alpha == 1 and low == high:
            low, high = (low, f"{low}+ε") if alpha in found else (f"{high}-ε", high)
        return f"({low}, {high})"

    def question(self, beta: int) -> str:
        """What a proof's null window asks."""
        if math.isinf(self.number(beta)):
            return f"(is it > {self.label(beta - 1)}?)"
        return f"(is it ≥ {self.label(beta)}?)"


class ProofScale(Scale):
    """Values at the game's end: the margin as people count it, or who wins and when."""

    def __init__(self, game: Game) -> None:
        self._game = game

    def number(self, value: float) -> float:
        if abs(value) >= INFINITY:
            return math.copysign(math.inf, value)
        return sign(value) if self._game.is_win_loss else in_points(self._game, int(value))

    def label(self, value: float) -> str:
        if not self._game.is_win_loss or not 0 < abs(value) < INFINITY:
            return written(self.number(value))
        outcome, plies = "win" if value > 0 else "loss", WIN - abs(value)
        return f"{outcome} at {plies}" if plies <= self._game.max_plies else outcome


class ChanceScale(Scale):
    """Expected scores, in points. A search to a depth has ``max_score`` at ``CERTAIN``."""

    NOUN = "expected score"

    def __init__(self, game: Game, *, is_estimating: bool) -> None:
        self._game, self._unit = game, CERTAIN / game.max_score if is_estimating else 1

    def number(self, value: float) -> float:
        if abs(value) >= INFINITY:
            return math.copysign(math.inf, value)
        score = value / self._unit
        if round(round(score) * self._unit) == value:  # Undo ``final_score``'s rounding.
            return in_points(self._game, round(score))
        return score / self._game.score_scale

    def label(self, value: float) -> str:
        return written(round(self.number(value), 3))


class LeafScale(Scale):
    """A nested list's own numbers.

    Kernels take only small integers. A search only compares leaves, so others go by their rank.
    """

    def __init__(self, outline: list[Branch]) -> None:
        self.outline = outline
        self._leaves = sorted({_checked_leaf(node.leaf) for node in outline if not node.children})
        self._is_ranked = any(leaf % 1 or abs(leaf) > SMALL_SCORE_LIMIT for leaf in self._leaves)
        self._zero = bisect_left(self._leaves, 0)

    def score(self, leaf: object) -> int:
        number = _checked_leaf(leaf)
        return bisect_left(self._leaves, number) - self._zero if self._is_ranked else int(number)

    def number(self, value: float) -> float:
        rank = int(value) + self._zero
        if self._is_ranked:
            is_leaf = 0 <= rank < len(self._leaves)
            return self._leaves[rank] if is_leaf else math.copysign(math.inf, rank)
        return value if abs(value) <= SMALL_SCORE_LIMIT + 1 else math.copysign(math.inf, value)

    def label(self, value: float) -> str:
        return written(self.number(value))


def _checked_leaf(leaf: object) -> float:
    if isinstance(leaf, Real) and not isinstance(leaf, bool):
        number = int(leaf) if isinstance(leaf, Integral) else leaf
        if -_MAX_LEAF < number < _MAX_LEAF:  # type: ignore[operator]
            return number if isinstance(number, int) else float(number)
    kind = "the text " if isinstance(leaf, str) else ""
    raise InputError(f"a leaf must be a number between -1e300 and 1e300, not {kind}{quoted(leaf)}")


def written(number: float) -> str:
    return f"{number + 0.0:.15g}".replace("inf", "∞")  # Adding zero turns -0.0 into 0.0.


# From calls to nodes: one point of view, bounds, and the moves that were pruned.


class NodeBuilder:
    """Makes up to ``max_nodes`` nodes. In a nested list, all that is pruned is drawn too."""

    def __init__(self, start: Position, scale: Scale, max_nodes: int, is_proof: bool) -> None:
        self._start, self._scale, self._is_proof = start, scale, is_proof
        self._max_nodes, self._made = max_nodes, 0
        self._found: set[float] = set()

    def build(self, roots: list[Visit]) -> tuple[TreeNode, ...]:
        self._found = {self._sign(v) * v.value for v in _all(roots) if v.value is not None}
        # Of several null-window searches, only one that fails high finds a best move.
        decisive = next((root for root in reversed(roots) if root.best), None)
        return tuple(self._searched(root, None, root is decisive) for root in roots)

    def _sign(self, visit: Visit) -> int:
        return 1 if visit.viewpoint == viewpoint(self._start) else -1

    def _searched(self, visit: Visit, move: str | None, is_best: bool) -> TreeNode:
        self._count()
        position, scale = Position(self._start.game, visit.state), self._scale
        value, bound, value_text = None, None, "?"
        if visit.value is not None:
            own, bound = self._sign(visit) * visit.value, self._bound(visit, visit.value)
            value, value_text = scale.number(own), _SIGNS[bound] + scale.label(own)

        window, window_text = None, ""
        if visit.window and visit.is_entered:
            alpha, beta = sorted(self._sign(visit) * end for end in visit.window)
            window = scale.number(alpha), scale.number(beta)
            if not self._is_proof:
                window_text = scale.window(alpha, beta, self._found)
            elif move is None:  # Every node below has the same window.
                window_text = scale.question(beta)

        best = visit.best if is_best and (bound == EXACT or move is None) else None
        children = [
            self._searched(child, position.name_of(child.move), child is best)
            for child in visit.children
        ]
        if visit.kind == SEARCHED:
            tried = {child.move for child in visit.children}
            skipped = [move for move in visit.moves if move not in tried]
            children += [self._pruned(position, move) for move in skipped]
            children += [self._pruned(position, move, EXCLUDED) for move in visit.excluded]
        return TreeNode(
            move=move,
            position=position,
            kind=visit.kind,
            value=value,
            bound=bound,
            window=window,
            is_best=is_best,
            children=tuple(children),
            value_text=value_text,
            window_text=window_text,
        )

    def _bound(self, visit: Visit, value: float) -> str:
        if not visit.window or visit.is_exact or visit.kind in (END, HORIZON):
            return EXACT
        alpha, beta = visit.window
        below, above = (UPPER, LOWER) if self._sign(visit) > 0 else (LOWER, UPPER)
        return below if value <= alpha else above if value >= beta else EXACT

    def _pruned(self, parent: Position, move: int, kind: str = PRUNED) -> TreeNode:
        self._count()
        name, position = parent.name_of(move), parent.after(move)
        if not isinstance(self._scale, LeafScale):
            return TreeNode(move=name, position=position, kind=kind)
        if below := self._scale.outline[move].children:
            children = tuple(self._pruned(position, child) for child in below)
            return TreeNode(move=name, position=position, kind=PRUNED, children=children)
        score = self._scale.score(self._scale.outline[move].leaf)
        value, text = self._scale.number(score), self._scale.label(score)
        return TreeNode(move=name, position=position, kind=PRUNED, value=value, value_text=text)

    def _count(self) -> None:
        self._made += 1
        if self._made > self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)


def _all(visits: list[Visit]) -> Iterator[Visit]:
    for visit in visits:
        yield visit
        yield from _all(visit.children)
