"""The top of a certificate's strategies: one move at the prover's turns, and every reply."""

from games.base.contract import in_points
from games.base.position import Position
from solver.certificates.strategies import Strategy
from solver.tools.trees.nodes import EXACT, LOWER, TRUSTED, UPPER, TreeNode, written
from solver.tools.trees.recording import END, HORIZON, SEARCHED, TooLarge


class StrategyBuilder:
    """Makes up to ``max_nodes`` nodes. Each is bounded by the value that its prover is sure of."""

    def __init__(self, strategy: Strategy, max_nodes: int) -> None:
        self._strategy, self._mover = strategy, strategy.start.player
        self._max_nodes, self._made = max_nodes, 0

    def build(self, depth: int) -> tuple[TreeNode, ...]:
        start = self._strategy.start
        return tuple(self._node(prover, None, start, depth) for prover in self._strategy.players)

    def _node(self, prover: int, move: str | None, position: Position, depth: int) -> TreeNode:
        self._made += 1
        if self._made > self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)
        if position.score is not None:
            score = in_points(position.game, (1 - 2 * self._mover) * position.score)
            return TreeNode(
                move=move,
                position=position,
                kind=END,
                value=score,
                bound=EXACT,
                value_text=written(score),
            )
        if depth == 0:
            return TreeNode(move=move, position=position, kind=HORIZON)
        names = self._moves(prover, position)
        bound, sign = (LOWER, "≥") if prover == self._mover else (UPPER, "≤")
        return TreeNode(
            move=move,
            position=position,
            kind=SEARCHED if names else TRUSTED,
            value=self._strategy.value,
            bound=bound,
            children=tuple(self._node(prover, n, position.play(n), depth - 1) for n in names),
            value_text=f"{sign} {written(self._strategy.value)}",
        )

    def _moves(self, prover: int, position: Position) -> list[str]:
        if position.player != prover:
            return [*position.moves]
        certified = self._strategy.move(position)
        return [] if certified is None else [certified]
