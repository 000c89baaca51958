"""``solver.normal_form``: both players choose a whole strategy at once, and it is played out."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, in_points
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import MovesLike, Position, PositionLike, random_moves
from games.base.reading import read_position
from games.base.text import AsJson, InWords, big_number, quoted
from solver.binding.chance import cannot_serve, has_chance
from solver.support.watch import Watch

Choices = tuple[tuple[str, str], ...]

_MAX_SHOWN = 32  # Rows or columns.
_SAMPLE_PLIES, _SAMPLE_GAMES = 1000, 100
MAX_POSITIONS = 200_000
MAX_MATRIX_POSITIONS = 10_000
USUAL_CELLS, MAX_CELLS = 10_000, 1_000_000
_HOPELESS = 10**7  # A game that seems to have this many positions is not worth starting to list.
_LARGEST = 10**300  # An estimate's logarithm must still be a float.


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalForm(InWords, AsJson):
    """Values are for the player to move, who has the rows and comes first in each pair."""

    players: tuple[str, str]
    exact: bool
    positions: tuple[float, float]
    branching: tuple[float, float]
    log10_counts: tuple[float, float]
    counts: tuple[int, int] | None = field(default=None, repr=False)  # Python may refuse to print.
    value: float | None = None
    matrix: NDArray[Any] | None = None
    """Integers, or floats in a game with half points."""
    maximin: float | None = None
    minimax: float | None = None
    saddle: tuple[int, int] | None = None
    saddle_moves: tuple[Choices, Choices] | None = None

    def _json(self) -> dict[str, Any]:
        """The fields as JSON holds them. Counts are text, as few readers take such integers."""
        return vars(self) | {
            "counts": self.counts and [str(Decimal(count)) for count in self.counts],
            "matrix": None if self.matrix is None else self.matrix.tolist(),
        }

    def sizes(self) -> list[str]:
        """Each player's number of strategies, short enough to read."""
        if self.counts:
            return [big_number(count) for count in self.counts]
        pairs = zip(self.branching, self.positions, strict=True)
        return [f"about {branching:.3g}^{_power(positions)}" for branching, positions in pairs]

    def __str__(self) -> str:
        if not self.exact:
            return (
                f"Each player has {self.sizes()[0]} strategies, which is "
                f"10^{_power(self.log10_counts[0])}.\n"
                "This is an estimate: the usual number of moves, to the power of the positions."
            )
        lines = [
            f"Strategies for {player}: {size}, over {positions:,} position{'s' * (positions != 1)}."
            for player, size, positions in zip(
                self.players, self.sizes(), self.positions, strict=True
            )
        ]
        lines.append(f"The game's minimax value is {self.value} for {self.players[0]}.")
        return "\n".join(lines + self._saddle_lines())

    def _saddle_lines(self) -> list[str]:
        if self.matrix is None or self.saddle is None or self.saddle_moves is None:
            return ["The counts are exact, and too large for the matrix to be shown."]
        lines = []
        if max(self.matrix.shape) <= _MAX_SHOWN:
            cells = self.matrix.astype(str).astype(object) + " "
            cells[self.saddle] = f"[{self.matrix[self.saddle]}]"
            widest = max(map(len, cells.flat))
            lines += ["".join(cell.rjust(widest + 1) for cell in row).rstrip() for row in cells]
        row, column = self.saddle
        lines.append(
            f"Row {row + 1} wins at least {self.maximin} and column {column + 1} concedes at most "
            f"{self.minimax}, so they meet in a saddle point of that value."
        )
        for player, choices in zip(self.players, self.saddle_moves, strict=True):
            lines += [f"  At {position}, {player} plays {move}." for position, move in choices]
        return lines


def _power(exponent: float) -> str:
    """An exponent as text, itself in powers of ten if it is too long to read."""
    if exponent < 10**6:
        return f"{exponent:,.0f}"
    digits, power = f"{exponent:.1e}".split("e")
    return f"({digits} x 10^{int(power)})".replace("1.0 x ", "")


# Where the players must choose: listed in full, or else sampled.


class Decision(NamedTuple):
    """A position. Side 0 is whoever moves at the root, and ``value`` is that player's."""

    side: int
    children: tuple[int, ...]
    value: float


class Sample(NamedTuple):
    branching: float
    """The geometric mean of the number of moves."""
    positions: int
    """The game tree's estimated size, or the game's bound on its positions if that is less."""
    to_list: int
    """The same, except that no bound holds where a position's past is part of it."""


def list_positions(
    root: Position, limit: int, watch: Watch
) -> list[tuple[Decision, Position]] | None:
    """Each position after all that follow it, or ``None`` if there are more than ``limit``."""
    nodes: list[tuple[Decision, Position]] = []
    numbers: dict[bytes, int | None] = {_identity(root): None}  # None until it is finished.
    line = [(root, _successors(root), list[int]())]
    watch.unit, watch.report = "positions", lambda: (len(numbers), "")
    while line:
        if len(numbers) > limit or len(line) > root.game.max_plies + 1 or watch.stopped:
            return None
        position, successors, children = line[-1]
        if (child := next(successors, None)) is None:
            numbers[_identity(position)] = len(nodes)
            values = [nodes[number][0].value for number in children]
            node = _node(position, root.player, tuple(children), values)
            # A new Position forgets the moves that this one has cached, which are most of its size.
            nodes.append((node, Position(root.game, position.state, position.history)))
            line.pop()
            if line:
                line[-1][2].append(len(nodes) - 1)
        elif (identity := _identity(child)) not in numbers:
            numbers[identity] = None
            line.append((child, _successors(child), []))
        elif (number := numbers[identity]) is not None:
            children.append(number)
        else:
            raise RulesError(f"{root.game.name}: a position can recur, with no repetition rule")
    return nodes


def _identity(position: Position) -> bytes:
    """A past that might be repeated changes what can happen, so it is part of the position."""
    return b"".join(state.tobytes() for state in (*position.history, position.state))


def _successors(position: Position) -> Iterator[Position]:
    return map(position.after, () if position.is_over else position.moves.values())


def _node(
    position: Position, mover: int, children: tuple[int, ...], values: list[float]
) -> Decision:
    if not children:
        score = position.score or 0
        return Decision(0, (), in_points(position.game, -score if mover else score))
    side = int(position.player != mover)
    return Decision(side, children, min(values) if side else max(values))


def sample(root: Position, watch: Watch) -> Sample:
    """Play random games, always the same ones. The tree's size is Knuth's estimate."""
    chance, logarithms, sizes = random.Random(0), list[float](), list[int]()
    while len(logarithms) < _SAMPLE_PLIES and len(sizes) < _SAMPLE_GAMES:
        position, lines, size = root, 1, 1
        for _, child in islice(random_moves(root, chance), root.game.max_plies):
            if watch.stopped:
                break
            logarithms.append(math.log(len(position.moves)))
            lines *= len(position.moves)
            size += lines
            position = child
        sizes.append(size)
    tree = sum(sizes) // len(sizes)
    positions = min(tree, root.game.position_bound or tree)
    return Sample(
        math.exp(fmean(logarithms or [0])), positions, tree if root.game.repetition else positions
    )


# Counting the strategies, and writing out their matrix.


def normal_form(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    matrix: bool = False,
    positions: float | None = None,
    branching: float | None = None,
    progress: bool = True,
) -> NormalForm:
    """Count each player's strategies, and for a tiny game find their matrix's saddle point.

    ``matrix`` insists on the matrix. ``positions`` (each player's) or ``branching`` asks for an
    estimate from that figure in place of a count.
    """
    root, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    if has_chance(game):
        raise cannot_serve(game, "the normal form")
    positions, branching = _figure(positions, "positions"), _figure(branching, "branching")
    if matrix and (positions or branching):
        raise InputError("positions and branching ask for an estimate, which has no matrix")

    def job() -> NormalForm:
        with watch.doing("playing random games"):
            seen = sample(root, watch)
        listed = None
        if not (positions or branching) and seen.to_list < _HOPELESS:
            limit = MAX_MATRIX_POSITIONS if matrix else MAX_POSITIONS
            with watch.doing("listing positions"):
                listed = list_positions(root, limit, watch)
        if listed is None:
            each = positions or min(seen.positions, _LARGEST) / 2
            return _estimated(root, each, branching or seen.branching)
        form = _counted(root, [node for node, _ in listed])
        fits = math.prod(form.counts or ()) <= (MAX_CELLS if matrix else USUAL_CELLS)
        return _with_matrix(game, form, listed) if fits else form

    form = watch.run(job)
    if matrix and form.matrix is None:
        raise LimitError(
            f"the matrix would be {' by '.join(form.sizes())}; the limits are "
            f"{MAX_CELLS:,} payoffs and {MAX_MATRIX_POSITIONS:,} positions"
        )
    return form


def _figure(given: Any, name: str) -> float | None:
    if given is None:
        return None
    try:
        figure = float(given)
    except (TypeError, ValueError, OverflowError):
        figure = math.nan
    if not 1 <= figure <= float(_LARGEST):
        raise InputError(f"{name} must be a number from 1 to 1e300, not {quoted(given)}")
    return figure


def _players(root: Position) -> tuple[str, str]:
    names = root.game.notation.players
    return names[root.player], names[1 - root.player]


def _estimated(root: Position, positions: float, branching: float) -> NormalForm:
    logarithm = positions * math.log10(branching)
    return NormalForm(
        players=_players(root),
        exact=False,
        positions=(positions, positions),
        branching=(branching, branching),
        log10_counts=(logarithm, logarithm),
    )


def _counted(root: Position, nodes: list[Decision]) -> NormalForm:
    def tally(side: int) -> tuple[int, float, float, int]:
        widths = Counter(len(node.children) for node in nodes if node.side == side)
        del widths[0]
        count = math.prod(width**times for width, times in widths.items())
        logarithm = math.log10(count)
        return widths.total(), 10 ** (logarithm / (widths.total() or 1)), logarithm, count

    positions, branching, logarithms, counts = zip(tally(0), tally(1), strict=True)
    return NormalForm(
        players=_players(root),
        exact=True,
        positions=positions,
        branching=branching,
        log10_counts=logarithms,
        counts=(int(counts[0]), int(counts[1])),
        value=nodes[-1].value,
    )


def _with_matrix(
    game: Game, form: NormalForm, listed: list[tuple[Decision, Position]]
) -> NormalForm:
    """Add the matrix and its saddle point.

    A strategy is numbered in mixed radix, with a digit for each position where its player chooses.
    The digit nearest the root is the most significant.
    """
    nodes = [node for node, _ in listed]
    places, counts = [], [1, 1]
    for node in nodes:
        places.append(counts[node.side])
        counts[node.side] *= len(node.children) or 1
    payoffs = _play_out(nodes, places, counts, int if game.score_scale == 1 else float)
    saddle = int(payoffs.min(axis=1).argmax()), int(payoffs.max(axis=0).argmin())
    strategies: tuple[list[tuple[str, str]], list[tuple[str, str]]] = [], []
    for (node, position), place in zip(reversed(listed), reversed(places), strict=True):
        if len(node.children) > 1:
            digit = saddle[node.side] // place % len(node.children)
            strategies[node.side].append((str(position), [*position.moves][digit]))
    payoffs.flags.writeable = False
    return replace(
        form,
        matrix=payoffs,
        maximin=payoffs[saddle[0]].min().item(),
        minimax=payoffs[:, saddle[1]].max().item(),
        saddle=saddle,
        saddle_moves=(tuple(strategies[0]), tuple(strategies[1])),
    )


def _play_out(
    nodes: list[Decision], places: list[int], counts: list[int], kind: type
) -> NDArray[Any]:
    """Follow every pair of strategies down from the root, and record the score where each ends."""
    payoffs: NDArray[Any] = np.empty(counts, kind)
    # The pairs that reach a position by one line are some rows crossed with some columns.
    waiting = [(len(nodes) - 1, [np.arange(count) for count in counts])]
    while waiting:
        number, reaching = waiting.pop()
        side, children, value = nodes[number]
        if not children:
            payoffs[np.ix_(*reaching)] = value
            continue
        digits = reaching[side] // places[number] % len(children)
        for digit, child in enumerate(children):
            following = reaching.copy()
            following[side] = reaching[side][digits == digit]
            waiting.append((child, following))
    return payoffs
