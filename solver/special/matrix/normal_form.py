"""``solver.normal_form``: both players choose a whole strategy at once, and it is played out."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game
from games.base.errors import InputError, LimitError
from games.base.position import MovesLike, Position, PositionLike, read_position
from games.base.text import quoted
from solver.special.matrix.decisions import Node, list_positions, sample
from solver.special.matrix.normal_form_result import NormalForm
from solver.support.watch import Watch

MAX_POSITIONS = 200_000
MAX_MATRIX_POSITIONS = 10_000
USUAL_CELLS, MAX_CELLS = 10_000, 1_000_000
_HOPELESS = 10**7  # A game that seems to have this many positions is not worth starting to list.
_LARGEST = 10**300  # An estimate's logarithm must still be a float.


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
    positions, branching = _figure(positions, "positions"), _figure(branching, "branching")
    if matrix and (positions or branching):
        raise InputError("positions and branching ask for an estimate, which has no matrix")

    def job() -> NormalForm:
        with watch.doing("playing random games"):
            seen = sample(root, watch)
        listed = None
        if not (positions or branching) and seen.to_list < _HOPELESS:
            most = MAX_MATRIX_POSITIONS if matrix else MAX_POSITIONS
            with watch.doing("listing positions"):
                listed = list_positions(root, most, watch)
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


def _counted(root: Position, nodes: list[Node]) -> NormalForm:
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


def _with_matrix(game: Game, form: NormalForm, listed: list[tuple[Node, Position]]) -> NormalForm:
    """A strategy's number has a digit for each of its player's choices, the root's leading."""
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


def _play_out(nodes: list[Node], places: list[int], counts: list[int], kind: type) -> NDArray[Any]:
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
