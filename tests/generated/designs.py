"""What kind of game a seed stands for. Every combination chosen here is a correct game."""

import random
from dataclasses import dataclass

DTYPES = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "bool")
KEYS = ("small", "wide", "pair", "small or NO_KEY", "pair or NO_KEY")
MIXERS = ("modular", "wrapping", "bits")
# A move's number is its index times the first of these, plus the second.
NUMBERINGS = ((1, 0), (1, 1), (1000, -1500), (-1, -1), (1 << 40, -(1 << 62)), (-3, (1 << 63) - 1))


@dataclass(frozen=True, kw_only=True)
class Design:
    seed: int

    dtype: str
    dimensions: int
    is_packed: bool
    """Whether the numbers of a position share a cell, as bit fields."""
    padding: int
    """How many cells never change."""

    variants: int
    stages: int
    nodes: int
    max_moves: int
    mixer: str
    numbering: tuple[int, int]
    extra_turns: bool
    final_score: int
    """The most that the last position adds to the score. 1 makes a win/loss game."""
    score_scale: int

    repetition: str | None
    compared: str | None
    """``position`` leaves out only padding, and ``board`` whose turn it is too."""
    reversible: str | None
    counters: int
    resets: str | None
    """The first counter goes back to 0 at each new ``stage``, at ``any move``, or ``never``."""
    is_drawn: bool

    key: str | None
    bounds: str | None
    priority: str | None
    banked: bool
    candidates: bool
    canonical: bool
    has_move: bool
    heuristics: bool
    is_layered: bool
    blends_priority: bool


def design_of(seed):
    rng = random.Random(seed)

    def chance(probability):
        return rng.random() < probability

    def maybe(probability, *options):
        return rng.choice(options) if chance(probability) else None

    dtype = rng.choice(DTYPES)
    repetition = maybe(0.45, "draw", "draw", "forbidden")
    final_score = rng.choice((1, 1, 1, 2, 9, 100_000))
    banked = final_score > 1 and not repetition and chance(0.5)
    # A draw would wipe out what is banked, and one boolean cannot count.
    counters = 0 if banked or dtype == "bool" else rng.choice((0, 0, 0, 1, 1, 2))
    resets = rng.choice(("stage", "stage", "any move", "never")) if counters else None
    reversibles = ("gate", "clock") if resets in ("stage", "never") else ("gate",)
    return Design(
        seed=seed,
        dtype=dtype,
        dimensions=rng.choice((1, 1, 2, 3)),
        is_packed=dtype.endswith(("32", "64")) and chance(0.4),
        padding=rng.choice((0, 0, 0, 1, 2, 5, 30)),
        # The naive solver tells histories apart, so a cyclic game is many tiny ones.
        variants=16 if repetition else 5,
        stages=rng.randint(2, 3) if repetition else rng.randint(6, 10 if banked else 15),
        nodes=rng.randint(3, 5 if repetition == "forbidden" else 4)
        if repetition
        else rng.randint(3, 6 if banked else 16),
        max_moves=3 if repetition else rng.randint(3, 6),
        mixer=rng.choice(MIXERS),
        numbering=rng.choice(NUMBERINGS),
        extra_turns=chance(0.5),
        final_score=final_score,
        score_scale=rng.choice((1, 2)) if final_score > 1 else 1,
        repetition=repetition,
        compared=maybe(0.5, "position", "board", "board") if repetition else None,
        reversible=maybe(0.6, *reversibles) if repetition else None,
        counters=counters,
        resets=resets,
        is_drawn=not banked and chance(0.8 if counters else 0.25),
        # A key may not read the counters, and so could not tell their values apart.
        key=None if counters else maybe(0.3 if repetition else 0.85, *KEYS),
        bounds=maybe(0.6, "plain", "timed" if final_score == 1 else "plain"),
        priority=maybe(0.6, "move", "child"),
        banked=banked,
        candidates=chance(0.4),
        canonical=chance(0.4),
        has_move=chance(0.4),
        heuristics=chance(0.4),
        is_layered=not repetition and chance(0.4),
        blends_priority=chance(0.4),
    )
