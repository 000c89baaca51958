"""``solver.tree``: searching a game or a nested list as ``search`` or ``solve`` would."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import games.tree
from games.base.contract import Game, Heuristic
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike, checked_game, viewpoint
from games.base.reading import read_position
from games.base.text import AsJson, InWords, quoted, whole_number
from games.tree import MAX_DEPTH, flatten
from solver.binding.binding import Binding
from solver.binding.chance import has_chance, restarting_for_chance
from solver.binding.heuristics import choose_heuristic
from solver.certificates.strategies import Strategy
from solver.certificates.trust import Names, refuse_trust
from solver.core.table import Table
from solver.core.workspace import needs_horizon
from solver.engine.algorithms import (
    SOLVE,
    Algorithm,
    AlgorithmLike,
    choose_algorithm,
    usual_algorithm,
)
from solver.engine.claims import Confirmer
from solver.engine.search import IterativeDeepening
from solver.results import resting_on
from solver.support.files import PathLike, writing
from solver.support.watch import SEARCHING, Watch
from solver.tools.trees.certificates import StrategyBuilder
from solver.tools.trees.nodes import (
    ChanceScale,
    LeafScale,
    NodeBuilder,
    ProofScale,
    Scale,
    TreeNode,
    branches,
    label,
    mark,
    role,
    written,
)
from solver.tools.trees.proofs import ProofRecorder
from solver.tools.trees.recording import (
    EXCLUDED,
    HORIZON,
    PRUNED,
    NoTreeOfCalls,
    Recorder,
    RootRecorder,
    TooLarge,
)
from solver.tools.trees.svg import draw
from solver.tools.trees.visits import VisitRecorder

MAX_NODES = 5_000
_READABLE_NODES = 100
_TABLE = "16MB"
_CERTIFICATE = "certificate"
_SIMPLEST = "alpha-beta"  # Of the searches that prune.


@dataclass(frozen=True, kw_only=True, eq=False)
class Tree(InWords, AsJson):
    """The tree that a kernel searched. Every value in it is for the player to move at its root.

    In a game with chance they are expected scores, and the first player's if chance moves first.
    """

    algorithm: str
    depth: int | None
    """``None`` for a nested list, or a search that takes none."""
    value: float
    exact: bool
    """Whether ``value`` is proven. What a user's kernel finds never is."""
    nodes: int
    """All that were visited, at shallower depths too."""
    roots: tuple[TreeNode, ...] = field(repr=False)
    """One, or for ``mtdf`` and ``solve`` one for each null-window search, or for a certificate one
    for each strategy."""
    trusted: tuple[str, ...] = ()
    """The user's claims that ``value`` still rests on, as in a ``Result``."""
    _noun: str = field(default=Scale.NOUN, repr=False)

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
            "trusted": [*self.trusted],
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
        mover = label(start.game.notation.players[viewpoint(start)])
        noun, value = self._noun, written(round(self.value, 10))
        if not self.exact:
            value = f"about {written(round(self.value, 3))}"
        if self._is_proof and start.game.is_win_loss and self.value:
            value += f", a {self.roots[-1].value_text.lstrip('≤≥ ')}"  # It closed the bounds.
        lines = [f"The {noun} for {mover} (max) is {value}.", self._effort()]
        if self.line:
            lines.insert(1, f"Best line: {label(' '.join(map(label, self.line)), 80)}")
        if any(" at " in node.value_text for node in self.walk()):
            lines.append("A win or a loss at N is max's, N plies from the root.")
        if self.trusted:
            lines.append(resting_on(self.trusted))
        return "\n".join(lines)

    @property
    def _is_proof(self) -> bool:
        return self.algorithm == SOLVE.name and self.exact

    def _effort(self) -> str:
        if self.algorithm == _CERTIFICATE and self.exact:
            winner = "max" if self.value > 0 else "min"
            provers = winner if len(self.roots) == 1 else "max, and then of min"
            return f"The certified strategy of {provers}, to depth {self.depth}."
        drawn = sum(node.kind not in (PRUNED, EXCLUDED) for node in self.walk())
        if self._is_proof:
            windows = _counted(sum(root.window is not None for root in self.roots), "null window")
            searched = f"Searched {_counted(self.nodes, 'node')} by solve, in {windows}"
            others = drawn - self.nodes
            return searched + (f", and settled {others:,} without a search." if others else ".")
        search = label(self.algorithm, 80) + (
            "" if self.depth is None else f" to depth {self.depth}"
        )
        others = self.nodes - drawn
        if others > 0:
            is_deepening = self.algorithm in ("pvs", "mtdf", "star1")
            search += (
                f", after {others:,} at smaller depths"
                if is_deepening
                else f", in {self.nodes:,} visits"
            )
        return f"Searched {_counted(drawn, 'node')} by {search}."

    def __str__(self) -> str:
        rows = list[str]()
        for root in self.roots:
            rows += [_describe(root, root), *_rows(root, root, ""), ""]
        return "\n".join([*rows, self.summary()])

    def _repr_svg_(self) -> str:
        return self.svg()

    def _repr_html_(self) -> str:
        """Notebooks prefer HTML to SVG. This scrolls, where an image would be shrunk to fit."""
        return f'<div style="overflow: auto; max-height: 50em">{self.svg()}</div>'


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _rows(node: TreeNode, root: TreeNode, indent: str) -> Iterator[str]:
    shown = branches(node)
    for place, (move, child) in enumerate(shown, start=1):
        fork, trunk = ("└─", "   ") if place == len(shown) else ("├─", "│  ")
        yield f"{indent}{fork}{'*' if child.is_best else ' '}{move}: {_describe(child, root)}"
        yield from _rows(child, root, indent + trunk)


def _describe(node: TreeNode, root: TreeNode) -> str:
    parts = (role(node, root) if node.children else "", node.value_text, node.window_text)
    return " ".join(filter(None, (*parts, mark(node))))


@dataclass(frozen=True)
class _Tracer:
    start: Position
    algorithm: Algorithm
    scale: Scale
    heuristic: Heuristic | None
    """``None`` for a proof, and for a nested list, whose leaves then keep their size."""
    watch: Watch
    turns: bool

    def trace(self, depth: int, max_nodes: int) -> tuple[Tree, bool]:
        """The picture, and whether no greater depth could change its value."""
        # What a search to a horizon returns is no value, and so must not be drawn as one.
        if not (self.algorithm.proves and needs_horizon(self.start.game)):
            for kind in (Recorder, RootRecorder):
                with contextlib.suppress(NoTreeOfCalls):
                    return self._trace_with(kind, depth, max_nodes)
        return self._trace_with(VisitRecorder, depth, max_nodes)

    def _trace_with(self, kind: type[Recorder], depth: int, max_nodes: int) -> tuple[Tree, bool]:
        algorithm = self.algorithm
        recorder = kind(self.start.game, self.heuristic, algorithm, max_nodes)
        depths = algorithm.depths(depth, is_timed=False)
        deepening = IterativeDeepening(self.start, self.watch, algorithm.own is None)
        work, entry = recorder.workspace(Table(_TABLE)), recorder.trace(algorithm.entry)
        work.counts_turns = self.turns
        deepening.run(work, entry, depths if self.heuristic else depths[-1:], None)
        if self.watch.stopped:
            raise KeyboardInterrupt
        result = deepening.result()
        picture = Tree(
            algorithm=algorithm.name,
            depth=result.depth if self.heuristic and algorithm.takes_depth else None,
            value=self.scale.number(recorder.value),
            exact=result.exact,
            nodes=result.nodes,
            roots=NodeBuilder(self.start, self.scale, max_nodes, False).build(recorder.roots),
            _noun=self.scale.NOUN,
        )
        if deepening.is_settled and self._keeps_fractions():
            picture = self._in_whole_scores(picture, max_nodes)
        return picture, deepening.is_settled or self.start.is_over

    def _keeps_fractions(self) -> bool:
        """Whether it rounds nothing but the scores, which a search to a depth has to scale."""
        is_plain = not (self.algorithm.own or self.algorithm.rounds_means)
        return isinstance(self.scale, ChanceScale) and is_plain and self.heuristic is not None

    def _in_whole_scores(self, picture: Tree, max_nodes: int) -> Tree:
        """A search that met no horizon, made again without a heuristic, which makes it exact."""
        scale = ChanceScale(self.start.game, is_estimating=False)
        unscaled, _ = replace(self, scale=scale, heuristic=None).trace(MAX_DEPTH, max_nodes)
        return replace(unscaled, depth=picture.depth, exact=True)

    def prove(self) -> Tree:
        recorder = ProofRecorder(self.start.game, MAX_NODES)
        work = recorder.workspace(Table(_TABLE))
        work.stop = self.watch.stop_address
        recorder.prove(work, self.start)
        if self.watch.stopped:
            raise KeyboardInterrupt
        return Tree(
            algorithm=SOLVE.name,
            depth=None,
            value=self.scale.number(recorder.value),
            exact=True,
            nodes=int(work.nodes),
            roots=NodeBuilder(self.start, self.scale, MAX_NODES, True).build(recorder.roots),
        )

    def deepest_readable(self) -> Tree:
        picture, is_settled = self.trace(1, MAX_NODES)
        with contextlib.suppress(TooLarge):
            for depth in range(2, MAX_DEPTH + 1):
                if is_settled or not self.algorithm.takes_depth:
                    break
                picture, is_settled = self.trace(depth, _READABLE_NODES)
        return picture

    def run(self, depth: int | None) -> Tree:
        with self.watch.doing(SEARCHING):
            try:
                if self.algorithm.proves and not self.algorithm.own:
                    return self.prove()
                return self.deepest_readable() if depth is None else self.trace(depth, MAX_NODES)[0]
            except TooLarge as limit:
                raise LimitError(
                    f"a picture has at most {limit}, and this search has more; try {self._advice()}"
                ) from None

    def _advice(self) -> str:
        if isinstance(self.scale, LeafScale):
            return "alpha-beta"
        if not self.algorithm.takes_depth:
            usual = usual_algorithm(self.start.game, _SIMPLEST).name
            return f"a later position, a smaller game, or {usual} to a depth"
        return "a smaller depth or a later position"


def _strategy_tree(strategy: Strategy, depth: int, max_nodes: int) -> Tree:
    roots = StrategyBuilder(strategy, max_nodes).build(depth)
    nodes = sum(1 for root in roots for _ in root.walk())
    return Tree(
        algorithm=_CERTIFICATE,
        depth=depth,
        value=strategy.value,
        exact=True,
        nodes=nodes,
        roots=roots,
        trusted=strategy.trusted,
    )


def _top_of(strategy: Strategy, depth: int | None) -> Tree:
    try:
        picture = _strategy_tree(strategy, depth or 1, MAX_NODES)
    except TooLarge as limit:
        raise LimitError(
            f"a picture has at most {limit}, and this strategy has more; try a smaller depth"
        ) from None
    with contextlib.suppress(TooLarge):
        for deeper in range(2, MAX_DEPTH + 1):
            if depth is not None or all(node.kind != HORIZON for node in picture.walk()):
                break
            picture = _strategy_tree(strategy, deeper, _READABLE_NODES)
    return picture


@restarting_for_chance
def tree(
    game: object,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    turns: bool = False,
    algorithm: AlgorithmLike | None = None,
    heuristic: str | Heuristic | None = None,
    certificate: PathLike | None = None,
    trust: Names = (),
    progress: bool = True,
) -> Tree:
    """The tree that a kernel searches, in a ``Game`` or a nested list of leaves. Print it.

    The options are those of ``search``. By default ``depth`` is the greatest at which the picture
    stays small. A nested list is always searched whole. The algorithm ``solve`` draws the proof
    that ``solver.solve`` makes, and takes no depth or heuristic. ``algorithm`` may also be a
    kernel of your own. By default it is ``alpha-beta``, or in a game with chance ``star1``.
    With a ``certificate``, the tree is the top of its strategies. ``trust`` is as for ``verify``.

    >>> picture = tree([[3, 12], [2, 4]])
    >>> picture.value, picture.line, picture.nodes
    (3, ('1', '1'), 6)
    """
    if certificate is not None:
        has_search_options = turns or algorithm not in (None, "alpha-beta") or heuristic is not None
        if has_search_options or moves or position is not None:
            raise InputError("a certificate is drawn from its own position, and takes only a depth")
        depth = None if depth is None else whole_number(depth, "depth", 1, MAX_DEPTH)
        return _top_of(Strategy(checked_game(game), certificate, trust, progress=progress), depth)
    refuse_trust(trust)
    chosen = choose_algorithm(_SIMPLEST if algorithm is None else algorithm, or_solve=True)
    if isinstance(game, Game):
        chosen = usual_algorithm(game, _SIMPLEST) if algorithm is None else chosen
        chosen.require_suited(game, turns=turns)
    if chosen.only_solves and (depth is not None or heuristic is not None):
        raise InputError(f"{chosen.name} searches to the end: it takes no depth or heuristic")
    if depth is not None and not chosen.takes_depth:
        raise InputError(f"{chosen.name} takes no depth")
    scale: Scale
    if isinstance(game, Game) and chosen.only_solves:
        scale, evaluate = ProofScale(game), None
    elif isinstance(game, Game):
        scale, evaluate = Scale(), choose_heuristic(game, heuristic, turns=turns)
        depth = None if depth is None else whole_number(depth, "depth", 0, MAX_DEPTH)
    elif moves or any(option is not None for option in (position, depth, heuristic)):
        raise InputError("a nested list is searched whole: no depth, position, moves or heuristic")
    else:
        scale, evaluate = _leaf_scale(game), None
        game = games.tree.tree(game, scale.score)
        depth = game.max_plies
    if has_chance(game):
        scale = ChanceScale(game, is_estimating=evaluate is not None)
    start, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    tracer = _Tracer(start, chosen, scale, evaluate, watch, bool(turns))
    picture = watch.run(lambda: tracer.run(depth))
    if isinstance(scale, ProofScale) and picture.exact:
        confirmer = Confirmer(Binding(game))
        return replace(
            picture, trusted=confirmer.confirm_value(start, picture.value, picture.nodes)
        )
    return picture


def _leaf_scale(nested: object) -> LeafScale:
    outline = flatten(nested, MAX_NODES)
    if not outline[0].children:
        raise InputError(f"expected a Game or a nested list of numbers, not {quoted(nested)}")
    return LeafScale(outline)
