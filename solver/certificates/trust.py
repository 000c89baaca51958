"""What a certificate may lean on besides the rules. Writing and checking both go by these."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from games.base.contract import NO_KEY, SCORE_LIMIT, Game, State
from games.base.errors import InputError
from games.base.text import as_text, quoted, words
from solver.binding.chance import cannot_serve, has_chance
from solver.certificates.checker import UNSHARED
from solver.core import rules
from solver.core.layers import Layer
from solver.core.values import sign
from solver.jit.intrinsics import load_byte
from solver.jit.records import Words
from solver.support.memory import GB

Names = str | Iterable[str]

MAX_DATABASE = 2 * GB
TRUSTABLE = KEY, SYMMETRY, BOUNDS, ENDGAMES = "key", "symmetry", "bounds", "endgames"

# Compiled code finds what is trusted in an array of words. The layers' addresses come last.
STOP_ADDRESS, TRUSTS_BOUNDS, LEVEL, LAYERS = range(4)


def require_certifiable(game: Game) -> None:
    if has_chance(game):
        raise cannot_serve(game, "a certificate")
    if game.repetition and game.repetition.rule == "forbidden":
        raise InputError(
            f"{game.name} cannot be certified, since its legal moves depend on its history; "
            "rules that keep what is forbidden in the state, as simple ko does, can be"
        )


def offered(game: Game) -> list[str]:
    """Twins with different histories differ, so repetition rules out all but the bounds."""
    hooks = game.key, game.canonical, game.bounds, game.endgames
    names = (name for name, hook in zip(TRUSTABLE, hooks, strict=True) if hook)
    return [name for name in names if name == BOUNDS or not game.repetition]


def read_names(game: Game, trust: Names) -> set[str]:
    names = words(as_text([*trust] if isinstance(trust, Iterator) else trust).lower())
    if unknown := [name for name in names if name not in offered(game)]:
        known = ", ".join(offered(game)) or "nothing"
        raise InputError(f"{game.name} cannot lean on {quoted(unknown[0])}; it offers {known}")
    return set(names)


def checked_trust(game: Game, trust: Names) -> tuple[str, ...]:
    """The names, in their usual order. A key takes the place of symmetry."""
    names = read_names(game, trust)
    return tuple(n for n in TRUSTABLE if n in names and not (n == SYMMETRY and KEY in names))


def refuse_trust(trust: Names) -> None:
    """For a call that names no certificate."""
    if trust:
        raise InputError("trust says what a certificate may lean on, so it needs one")


def as_words(trust: Sequence[str], layers: Sequence[Layer], stop: int) -> Words:
    """What is trusted, as the array that ``is_settled`` reads. The layers must not be packed."""
    addresses = (layer.payload.ctypes.data for layer in layers)
    return np.array([stop, BOUNDS in trust, len(layers) - 1, *addresses], np.int64)


def is_settled(state: State, prover: int, goal: int, trusted: Words) -> bool:
    """Whether the game's bounds or its endgame database say that the prover gets ``goal``."""
    side = 1 if rules.player(state) == prover else -1
    if trusted[TRUSTS_BOUNDS]:
        lower, upper = rules.bounds(state)
        least = lower if side > 0 else -upper
        if (sign(least) if rules.IS_WIN_LOSS else least) >= goal:
            return True
    if trusted[LEVEL] < 0 or rules.endgame_level(state) > trusted[LEVEL]:
        return False
    entry = trusted[LAYERS + rules.endgame_level(state)] + rules.endgame_index(state)
    return side * (rules.banked(state) + load_byte(entry)) >= goal


def tag_of(state: State, prover: int, goal: int) -> int:
    """What a shared label leaves out: whose turn it is, and what is still to be won."""
    is_provers = rules.player(state) == prover
    to_win = goal - (1 if is_provers else -1) * rules.banked(state)
    return 2 * (to_win + 2 * SCORE_LIMIT) + is_provers


def by_key(state: State, prover: int, goal: int, label: Words) -> int:
    """Label a position by its key, and return its tag."""
    label[0], label[1] = rules.key(state)
    return UNSHARED if label[0] == NO_KEY else tag_of(state, prover, goal)
