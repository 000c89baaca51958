"""Guesses at a chess position's worth to the mover, and their weights."""

import math

from games.base.bits import popcount
from games.base.contract import Heuristic, State, share
from games.base.errors import InputError
from games.base.text import quoted
from games.chess import features
from games.chess.board import DIAGONAL, KNIGHTS, OTHER, OWN, PAWNS, STRAIGHT, View, views

HALF_WAY = 600
"""The lead, in hundredths of a pawn, that the positional heuristic values at 0.5."""


def make_positional(
    *,
    material: float = 1,
    mobility: float = 1,
    attack: float = 1,
    castling: float = 1,
    pawns: float = 1,
    king_safety: float = 1,
) -> Heuristic:
    """The mover's lead in a weighted sum of features, as ``lead / (abs(lead) + HALF_WAY)``."""
    scale, weights = _scaled(
        material=material,
        mobility=mobility,
        attack=attack,
        castling=castling,
        pawns=pawns,
        king_safety=king_safety,
    )
    ballast = scale * HALF_WAY / 2

    def worth(view: View) -> float:
        danger = features.danger_to(view)
        freedom, aggression = features.activity(view)
        return (
            weights[0] * features.material(view)
            + weights[1] * freedom
            + weights[2] * aggression
            + weights[3] * features.castling(view, danger)
            + weights[4] * features.pawns(view, danger)
            + weights[5] * features.king_safety(view, danger)
        )

    def positional(state: State) -> float:
        own, other = views(state)
        lead = worth(own) - worth(other)
        return share(ballast + max(lead, 0.0), ballast + max(-lead, 0.0))

    return positional


def make_material(
    *, queen: float = 9, rook: float = 5, bishop: float = 3, knight: float = 3, pawn: float = 1
) -> Heuristic:
    """The mover's lead in material, as a share of all that is on the board."""
    _, worths = _scaled(queen=queen, rook=rook, bishop=bishop, knight=knight, pawn=pawn)

    def material(state: State) -> float:
        queens = state[DIAGONAL] & state[STRAIGHT]
        rooks, bishops = state[STRAIGHT] ^ queens, state[DIAGONAL] ^ queens
        own = other = 0.0
        for index, pieces in enumerate((queens, rooks, bishops, state[KNIGHTS], state[PAWNS])):
            # A piece with a negative weight counts for the opponent.
            asset, burden = (OWN, OTHER) if worths[index] >= 0 else (OTHER, OWN)
            own += abs(worths[index]) * popcount(pieces & state[asset])
            other += abs(worths[index]) * popcount(pieces & state[burden])
        return share(own, other)

    return material


def _scaled(**weights: float) -> tuple[float, tuple[float, ...]]:
    """A power of two that shrinks the weights so that no sum overflows, and them shrunk by it."""
    numbers = [_finite(name, weight) for name, weight in weights.items()]
    _, exponent = math.frexp(max(1.0, *map(abs, numbers)))
    scale = math.ldexp(1.0, -exponent)
    return scale, tuple(scale * number for number in numbers)


def _finite(name: str, weight: float) -> float:
    try:
        if math.isfinite(number := float(weight)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"the weight of {name} must be a finite number, not {quoted(weight)}")
