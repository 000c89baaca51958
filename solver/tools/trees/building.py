"""From a kernel's visits to a picture's nodes: one point of view, bounds, and what was pruned."""

from collections.abc import Iterator

from games.base.position import Position
from solver.tools.trees.nodes import (
    END,
    EXACT,
    HORIZON,
    LOWER,
    PRUNED,
    SEARCHED,
    TABLE,
    UPPER,
    TreeNode,
)
from solver.tools.trees.recording import TooManyNodes, Visit
from solver.tools.trees.scales import LeafScale, Scale

_SIGNS = {EXACT: "", LOWER: "≥ ", UPPER: "≤ "}


class Builder:
    """Makes up to ``most`` nodes. Of a nested list, that includes all that lies below a cut."""

    def __init__(self, start: Position, scale: Scale, most: int) -> None:
        self._start, self._scale, self._left = start, scale, most
        self._found: set[int] = set()

    def build(self, roots: list[Visit]) -> tuple[TreeNode, ...]:
        self._found = {self._sign(visit) * visit.value for visit in _all(roots)}
        # Of several tests, only one that succeeds names a move.
        decisive = next((root for root in reversed(roots) if root.best), None)
        return tuple(self._searched(root, None, root is decisive) for root in roots)

    def _sign(self, visit: Visit) -> int:
        return 1 if visit.speaks_for == self._start.player else -1

    def _searched(self, visit: Visit, move: str | None, is_best: bool) -> TreeNode:
        self._count()
        position, sign = Position(self._start.game, visit.state), self._sign(visit)
        value, kind, scale = sign * visit.value, _kind(visit), self._scale
        window, window_text, bound = None, "", EXACT
        if visit.window:
            alpha, beta = sorted(sign * end for end in visit.window)
            window = scale.number(alpha), scale.number(beta)
            window_text = scale.window(alpha, beta, self._found)
            if kind in (SEARCHED, TABLE) and not visit.is_table_exact:
                bound = UPPER if value <= alpha else LOWER if value >= beta else EXACT

        best = visit.best if is_best and (bound == EXACT or move is None) else None
        children = [
            self._searched(child, position.name_of(visit.moves[child.slot]), child is best)
            for child in visit.children
        ]
        if kind == SEARCHED:
            tried = {child.slot for child in visit.children}
            skipped = [move for slot, move in enumerate(visit.moves) if slot not in tried]
            children += [self._pruned(position, move) for move in skipped]
        return TreeNode(
            move=move,
            position=position,
            kind=kind,
            value=scale.number(value),
            bound=bound,
            window=window,
            is_best=is_best,
            children=tuple(children),
            value_text=_SIGNS[bound] + scale.label(value),
            window_text=window_text,
        )

    def _pruned(self, parent: Position, move: int) -> TreeNode:
        self._count()
        name, position = parent.name_of(move), parent.after(move)
        if not isinstance(self._scale, LeafScale):
            return TreeNode(move=name, position=position, kind=PRUNED)
        if below := self._scale.outline[move].children:
            children = tuple(self._pruned(position, child) for child in below)
            return TreeNode(move=name, position=position, kind=PRUNED, children=children)
        score = self._scale.score(self._scale.outline[move].leaf)
        value, text = self._scale.number(score), self._scale.label(score)
        return TreeNode(move=name, position=position, kind=PRUNED, value=value, value_text=text)

    def _count(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise TooManyNodes


def _kind(visit: Visit) -> str:
    if visit.children:
        return SEARCHED
    return TABLE if visit.is_table_hit else HORIZON if visit.is_guess else END


def _all(visits: list[Visit]) -> Iterator[Visit]:
    for visit in visits:
        yield visit
        yield from _all(visit.children)
