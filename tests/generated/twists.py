"""What a seed adds to its design: Python that is hard to compile, a fault, an edit or dice."""

import random
from dataclasses import dataclass, replace

from generated.forms import Form, form_of
from generated.snippets import HOMES, IDIOMS, SLIPS

# How often each kind is drawn without a repetition rule, and with one. That rules out chance, and
# makes proofs ignore most hooks.
KINDS = {
    "plain": (1, 1),
    "python": (4, 6),
    "faulty": (3, 3),
    "claim": (6, 1),
    "edit": (4, 3),
    "chance": (4, 0),
}

# These two idioms are ways to write ``moves``.
SET_OF_MOVES, TRIAL_MOVE = "set of moves", "trial move"
MEDDLERS = ("moves", "score", "player")
"""The rules that may be made to change the state."""

# Which positions take the odd line. A game starts in variant 0, and checks that start there miss
# all but the first.
RARITIES = {
    "often": "luck % 4 == 0",
    "away": "variant != 0 and luck % 5 == 0",
    "rare": "variant % 5 == 2 and luck % 10 == 0",
}


@dataclass(frozen=True, kw_only=True)
class Twist:
    kind: str = "plain"
    features: tuple[str, ...] = ()
    """The names of snippets, of a rule that changes the state, or of a false claim."""
    site: str = "play"
    """The function that runs the snippets."""
    rarity: str = "often"
    players: int = 2
    heaviest: int | None = None
    """The greatest weight of a chance move. Without one, the game has no ``weight``."""
    form: Form | None = None

    def __str__(self):
        return f"{self.kind} ({', '.join(self.features)})" if self.features else self.kind

    @property
    def lists_moves(self):
        return bool(self.form and self.form.listing)

    @property
    def is_sound(self):
        return self.kind not in ("faulty", "claim")


def twist_of(design):
    twist = _unformed_twist(design)
    # Run as Python, a line that overflows is no fault: it means what NumPy makes of it.
    return replace(twist, form=form_of(design, must_compile=twist.kind == "faulty"))


def _unformed_twist(design):
    rng, claims = random.Random(f"twist {design.seed}"), _claims_open_to(design)
    weights = {kind: pair[bool(design.repetition)] for kind, pair in KINDS.items()}
    kind = _draw(rng, weights if claims else weights | {"claim": 0})
    site, rarity = rng.choice(("play", "score", "count_moves")), rng.choice([*RARITIES])
    unseen = rng.choice(("away", "rare"))
    match kind:
        case "python":
            idioms = rng.sample([*IDIOMS, SET_OF_MOVES, TRIAL_MOVE], rng.randint(1, 2))
            home = rng.sample([*HOMES], rng.random() < 0.2)
            return Twist(kind=kind, features=(*idioms, *home), site=site, rarity=rarity)
        case "faulty":
            slip = rng.choice([*SLIPS, *MEDDLERS])
            return Twist(kind=kind, features=(slip,), site=site, rarity=unseen)
        case "claim":
            return Twist(kind=kind, features=(_draw(rng, claims),), rarity=unseen)
        case "edit":
            # Most rules call count_moves, so an edit there would compile them all again.
            site = rng.choice(("play", "score"))
            return Twist(kind=kind, features=(rng.choice([*HOMES]),), site=site, rarity=rarity)
        case "chance":
            return Twist(
                kind=kind,
                features=rng.choice([(), (SET_OF_MOVES,), (rng.choice([*IDIOMS]),)]),
                site=site,
                rarity=rarity,
                players=rng.choice((1, 2, 2)),
                heaviest=rng.choice((None, 6, 10**9)),
            )
    return Twist()


def _claims_open_to(design):
    """Those that a proof would lean on. The fewer designs have one, the greater its weight."""
    shares = not design.repetition
    weights = {
        "key": 3 * bool(shares and design.key),
        "canonical": (2 if design.key else 6) * (shares and design.canonical),
        "bounds": 2 * bool(design.bounds),
        "candidates": 4 * (shares and design.candidates),
        "banked": 20 * bool(design.banked and design.key),
        "max_score": 2 * (design.final_score in (2, 9)),
    }
    return {claim: weight for claim, weight in weights.items() if weight}


def _draw(rng, weights):
    return rng.choices([*weights], [*weights.values()])[0]
