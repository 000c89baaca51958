"""Expected scores as exact fractions, by backward induction in whole numbers.

The floats' bounds only rule out moves that are proven worse. They never decide between the rest.
"""

from fractions import Fraction
from math import lcm

from games.base.contract import CHANCE, FIRST
from solver.graph.components import Floats, Graph
from solver.graph.retrograde import Integers

MAX_POSITIONS = 100_000
MAX_DIGITS = 100
_LARGEST = 10 ** (4 * MAX_DIGITS)  # Of a denominator on the way, which may yet cancel.


class Fractions:
    """The first player's expected scores in a solved graph. Each is found when first needed."""

    def __init__(self, graph: Graph, scores: Integers, lower: Floats, upper: Floats) -> None:
        self._graph, self._scores, self._lower, self._upper = graph, scores, lower, upper
        self._known: dict[int, Fraction | None] = {}

    def of(self, root: int) -> Fraction | None:
        """``None`` if best play can cycle from here, or the fraction is too long to print."""
        known, path = self._known, dict[int, list[int]]()
        if root >= len(self._scores):  # Parts of a stored table may merge twins differently.
            return None
        if root not in known:
            path[root] = self._children(root)
        while path:  # Depth first. A dictionary keeps its order, and finds a cycle at once.
            row, waiting = next(reversed(path.items()))
            while waiting and known.get(waiting[-1]) is not None:
                waiting.pop()
            if not waiting and (value := self._backed_up(row)).denominator < _LARGEST:
                known[path.popitem()[0]] = value
            elif waiting and waiting[-1] not in known and waiting[-1] not in path:
                path[waiting[-1]] = self._children(waiting[-1])
            else:
                known |= dict.fromkeys(path)
                break
        found = known[root]
        return found if found is not None and found.denominator < 10**MAX_DIGITS else None

    def _children(self, row: int) -> list[int]:
        """Every outcome of chance, or each of a player's moves that may be best."""
        starts, children, _, movers = self._graph
        rows = children[starts[row] : starts[row + 1]]
        if movers[row] == FIRST:
            rows = rows[self._upper[rows] >= self._lower[row]]
        elif movers[row] != CHANCE:
            rows = rows[self._lower[rows] <= self._upper[row]]
        return [*rows.tolist()]

    def _backed_up(self, row: int) -> Fraction:
        starts, _, weights, movers = self._graph
        values: list[Fraction] = [self._known[child] for child in self._children(row)]  # type: ignore[misc]
        if not values:
            return Fraction(int(self._scores[row]))
        if movers[row] != CHANCE:
            return max(values) if movers[row] == FIRST else min(values)
        odds = weights[starts[row] : starts[row + 1]].tolist()
        common = lcm(*(value.denominator for value in values))
        terms = (value.numerator * (common // value.denominator) for value in values)
        return Fraction(sum(map(int.__mul__, odds, terms)), common * sum(odds))
