"""How a seed's rules are written: their moves, their idioms, and what cannot compile."""

import random
from dataclasses import dataclass

from generated.snippets import OBSTACLES, REWRITTEN

# The body of ``moves(state)``, once it has the ``count``.
LISTINGS = {
    "yielded": "for index in range(count):\n    yield as_move(index)",
    "delegated": "yield from map(as_move, range(count))",
    "appended": (
        "found = []\nfor index in range(count):\n    found.append(as_move(index))\nreturn found"
    ),
    "comprehension": "if not count:\n    return []\nreturn [as_move(i) for i in range(count)]",
    "generator": "return (as_move(index) for index in reversed(range(count)))",
    "set": "return {as_move(index) for index in range(count)}",
}

# A move from its ``index``, whose usual number is ``{number}``, and the index from the ``move``.
MOVES = {
    "integers": ("{number}", "{index}"),
    "NumPy integers": ("np.uint8(index + 250)", "int(move) - 250"),
    "pairs": ("index // 2 - 1, index % 2", "2 * move[0] + move[1] + 2"),
    "nested tuples": ("(index // 2, -7), index % 2 == 1", "2 * move[0][0] + move[1]"),
    "oversized pairs": ("index, (index == 2) << 40", "move[0]"),
    "pairs and a pass": ("None if index == 1 else (index, 0)", "1 if move is None else move[0]"),
    "strings": ("'abcdef'[index]", "'abcdef'.index(move)"),
}
_COMPILED_MOVES = [*MOVES][:4]

EVERYWHERE = "read"
"""Every rule calls it."""
_SHARE = 0.4


@dataclass(frozen=True, kw_only=True)
class Form:
    listing: str | None = None
    """Without one, ``moves`` fills ``out``."""
    moves: str = "integers"
    snippets: tuple[str, ...] = ()
    site: str = "play"
    """The function that runs the snippets."""

    def __str__(self):
        parts = [f"{self.listing} {self.moves}"] if self.listing else []
        parts += [f"{', '.join(self.snippets)} in {self.site}"] if self.snippets else []
        return "; ".join(parts)


def form_of(design, must_compile):
    """``None`` for the plainest way."""
    rng = random.Random(f"form {design.seed}")
    if rng.random() >= _SHARE:
        return None
    listing = rng.choice([*LISTINGS]) if rng.random() < 0.8 else None
    moves = rng.choice(_COMPILED_MOVES + ([] if must_compile else [*MOVES]))
    snippets = rng.sample([*REWRITTEN], rng.randint(not listing, 2))
    sites = ["play", "score", "count_moves"]
    if not must_compile and rng.random() < 0.35:
        snippets.append(rng.choice([*OBSTACLES]))
        sites += [EVERYWHERE] * 2
    return Form(
        listing=listing,
        moves=moves if listing else "integers",
        snippets=(*snippets,),
        site=rng.choice(sites),
    )
