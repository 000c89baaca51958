"""``solver.tree``: searching a game or a nested list as ``search`` would, and keeping the tree."""

import contextlib
from dataclasses import dataclass

import games.tree
from games.base.contract import Game, Heuristic
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike, read_position
from games.base.text import quoted, whole_number
from games.tree import MAX_DEPTH, flatten
from solver.core.binding import choose_heuristic
from solver.core.table import Table
from solver.engine.algorithms import ALGORITHMS, choose_algorithm
from solver.engine.search import IterativeDeepening
from solver.support.watch import SEARCHING, Watch
from solver.tools.trees.building import Builder
from solver.tools.trees.picture import Tree
from solver.tools.trees.recording import Recorder, TooManyNodes
from solver.tools.trees.scales import LeafScale, Scale

MAX_NODES = 5_000
_READABLE_NODES = 100
_TABLE = "16MB"


@dataclass(frozen=True)
class _Tracer:
    start: Position
    algorithm: str
    scale: Scale
    heuristic: Heuristic | None
    """``None`` for a nested list, whose leaves then keep their size."""
    watch: Watch

    def trace(self, depth: int, most: int) -> Tree:
        algorithm = ALGORITHMS[self.algorithm]
        recorder = Recorder(self.start.game, self.heuristic, most)
        first = 1 if algorithm.orders_moves and self.heuristic else max(1, depth)
        deepening, work = (
            IterativeDeepening(self.start, self.watch),
            recorder.workspace(Table(_TABLE)),
        )
        deepening.run(work, recorder.trace(algorithm.entry), range(first, depth + 1), None)
        if self.watch.stopped:
            raise KeyboardInterrupt
        result = deepening.result()
        return Tree(
            algorithm=self.algorithm,
            depth=result.depth if self.heuristic else None,
            value=self.scale.number(recorder.value),
            exact=result.exact,
            nodes=result.nodes,
            roots=Builder(self.start, self.scale, most).build(recorder.roots),
        )

    def deepest_readable(self) -> Tree:
        picture = self.trace(1, MAX_NODES)
        with contextlib.suppress(TooManyNodes):
            for depth in range(2, MAX_DEPTH + 1):
                if picture.exact:
                    break
                picture = self.trace(depth, _READABLE_NODES)
        return picture

    def run(self, depth: int | None) -> Tree:
        with self.watch.doing(SEARCHING):
            try:
                return self.deepest_readable() if depth is None else self.trace(depth, MAX_NODES)
            except TooManyNodes:
                advice = "a smaller depth or a later position" if self.heuristic else "alpha-beta"
                raise LimitError(
                    f"a picture has at most {MAX_NODES:,} nodes, searched or pruned, "
                    f"and this search has more; try {advice}"
                ) from None


def tree(
    game: object,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    algorithm: str = "alpha-beta",
    heuristic: str | Heuristic | None = None,
    progress: bool = True,
) -> Tree:
    """The tree that a kernel searches, in a ``Game`` or a nested list of leaves. Print it.

    The options are those of ``search``. By default ``depth`` is the greatest at which the picture
    stays small. A nested list is always searched whole.

    >>> picture = tree([[3, 12], [2, 4]])
    >>> picture.value, picture.line, picture.nodes
    (3, ('1', '1'), 6)
    """
    chosen = choose_algorithm(algorithm)
    name = next(name for name, known in ALGORITHMS.items() if known is chosen)
    if isinstance(game, Game):
        scale, guess = Scale(), choose_heuristic(game, heuristic)
        depth = None if depth is None else whole_number(depth, "depth", 0, MAX_DEPTH)
    elif moves or any(option is not None for option in (position, depth, heuristic)):
        raise InputError("a nested list is searched whole: no depth, position, moves or heuristic")
    else:
        scale, guess = _leaf_scale(game), None
        game = games.tree.tree(game, scale.score)
        depth = game.max_plies
    start, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    return watch.run(lambda: _Tracer(start, name, scale, guess, watch).run(depth))


def _leaf_scale(nested: object) -> LeafScale:
    outline = flatten(nested, MAX_NODES)
    if not outline[0].children:
        raise InputError(f"expected a Game or a nested list of numbers, not {quoted(nested)}")
    return LeafScale(outline)
