"""``solver.match``: two agents play each random opening twice, once from each side."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import cycle, islice, takewhile
from statistics import NormalDist, fmean
from typing import Any, NamedTuple

from tqdm import tqdm

from games.base.contract import CHANCE, FIRST, PLIES_LIMIT, SECOND, Game, compared_size, in_points
from games.base.errors import InputError
from games.base.position import MovesLike, Position, PositionLike, random_moves, roll
from games.base.reading import read_position
from games.base.text import AsJson, InWords, quoted, whole_number
from solver.binding.chance import ChanceFound, has_chance, restarting_for_chance
from solver.binding.scouting import is_ever_to_move
from solver.results import signed
from solver.support.watch import shows_bars
from solver.tools.agents import MAX_SEED, Agent, agent, ask, forget

_Z = NormalDist().inv_cdf(0.975)  # For 95% confidence.
_FIGURES = "games wins draws losses score interval mean_margin distinct_games unfinished"

MAX_OPENING_PLIES = 200
_MAX_DEFAULT_PLIES = 8
_MAX_MISSES = 200  # After this many fruitless tries in a row, there are few openings left, if any.

MAX_GAMES = 100_000


@dataclass(frozen=True, kw_only=True)
class GameRecord:
    """One game of a match."""

    side: int
    """The player, 0 or 1, that the first agent was."""
    moves: tuple[str, ...]
    """All of them, with the opening's."""
    margin: float
    """The first agent's result, in the game's own unit."""
    finished: bool
    """False if the game reached the limit of plies, which counts as a draw."""

    @property
    def score(self) -> float:
        return 0.5 if self.margin == 0 else float(self.margin > 0)


@dataclass(frozen=True, kw_only=True)
class Match(InWords, AsJson):
    """What a match shows. Every figure is for the first agent, whichever side it had."""

    position: Position
    """Where every game's moves start."""
    first: str
    second: str
    seed: int
    opening_plies: int
    records: tuple[GameRecord, ...]
    """The games. Each two in a row share an opening, and their dice."""
    _has_dice: bool = field(default=False, repr=False)

    @property
    def games(self) -> int:
        return len(self.records)

    @property
    def wins(self) -> int:
        return sum(record.margin > 0 for record in self.records)

    @property
    def draws(self) -> int:
        return self.games - self.wins - self.losses

    @property
    def losses(self) -> int:
        return sum(record.margin < 0 for record in self.records)

    @property
    def unfinished(self) -> int:
        """How many of the draws are games that reached the limit of plies."""
        return sum(not record.finished for record in self.records)

    @property
    def score(self) -> float:
        """From 0 to 1: a win counts 1, and a draw a half."""
        return fmean(record.score for record in self.records)

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the score."""
        return score_interval(self.records, has_dice=self._has_dice)

    @property
    def mean_margin(self) -> float:
        return fmean(record.margin for record in self.records)

    @property
    def distinct_games(self) -> int:
        """How many different sequences of moves were played."""
        return len({record.moves for record in self.records})

    def _json(self) -> dict[str, Any]:
        names = ["first", "second", "seed", "opening_plies", *_FIGURES.split()]
        return {
            "game": self.position.game.name,
            "position": str(self.position),
            **{name: getattr(self, name) for name in names},
            "records": [asdict(record) for record in self.records],
        }

    def __str__(self) -> str:
        game, (lower, upper) = self.position.game, self.interval
        opening = f"{self.opening_plies}-ply random" if self.opening_plies else "no"
        lines = [
            f"{self.first} against {self.second} at {game.name}, with {opening} openings",
            f"Won {self.wins:,}, drew {self.draws:,} and lost {self.losses:,}"
            f" of {self.games:,} games ({self.distinct_games:,} distinct)",
            f"Score: {self.score:.1%}, with a 95% interval from {lower:.1%} to {upper:.1%}",
        ]
        if not game.is_win_loss:
            lines.append(f"Mean margin: {signed(round(self.mean_margin, 2))}")
        if self.unfinished:
            lines.append(f"Stopped at the limit of plies, and drawn: {self.unfinished:,}")
        if lower > 0.5 or upper < 0.5:
            return "\n".join([*lines, f"{self.first if lower > 0.5 else self.second} is stronger."])
        return "\n".join([*lines, "These games do not show which is stronger."])


def score_interval(records: Sequence[GameRecord], *, has_dice: bool = False) -> tuple[float, float]:
    """A 95% interval that covers both the normal interval and Agresti and Coull's.

    The two games of an opening count as one observation. Agresti and Coull add a few made-up
    pairs, half won and half lost, which keep the interval wide when the real ones are few or all
    alike. Alone, that would understate a lopsided score. Copies of a pair say no more than one
    does, so the sample's size is Kish's effective one. With dice every pair is a fresh sample.
    """
    pairs = Counter(zip(records[::2], records[1::2], strict=True))
    weight = 1 if has_dice else pairs.total() / sum(copies**2 for copies in pairs.values())
    real = [((a.score + b.score) / 2, copies * weight) for (a, b), copies in pairs.items()]
    made_up = [(0.0, _Z**2 / 2), (1.0, _Z**2 / 2)]
    ends = *_normal_interval(real), *_normal_interval(real + made_up)
    return max(0.0, min(ends)), min(1.0, max(ends))


def _normal_interval(weighted_scores: list[tuple[float, float]]) -> tuple[float, float]:
    scores, weights = zip(*weighted_scores, strict=True)
    centre = fmean(scores, weights)
    variance = fmean([(score - centre) ** 2 for score in scores], weights)
    reach = _Z * math.sqrt(variance / sum(weights))
    return centre - reach, centre + reach


# Random openings that reach unfinished positions: different ones, unless there are dice.


class Opening(NamedTuple):
    moves: tuple[str, ...]
    position: Position


def _draw_openings(
    start: Position, wanted: int, plies: int | None, chance: random.Random
) -> list[Opening]:
    """At most ``wanted``. By default, of the fewest plies that give enough."""
    largest: list[Opening] = []
    for length in range(_MAX_DEFAULT_PLIES + 1) if plies is None else [plies]:
        largest = max(largest, _distinct(start, wanted, length, chance), key=len)
        if len(largest) == wanted:
            break
    return largest


def _roll_openings(
    start: Position, wanted: int, plies: int | None, chance: random.Random
) -> list[Opening]:
    """Dice vary the games by themselves. To leave out repeats would favour the unlikely rolls."""
    drawn = takewhile(bool, (_distinct(start, 1, plies or 0, chance) for _ in range(wanted)))
    return [opening for (opening,) in drawn]


def _distinct(start: Position, wanted: int, plies: int, chance: random.Random) -> list[Opening]:
    found: dict[bytes, Opening] = {}
    misses, size = 0, compared_size(start.game)
    while len(found) < wanted and misses < _MAX_MISSES:
        opening = _random_opening(start, plies, chance)
        key = opening.position.state.ravel()[:size].tobytes()
        if key in found or opening.position.is_over:
            misses += 1
        else:
            found[key], misses = opening, 0
    return [*found.values()]


def _random_opening(start: Position, plies: int, chance: random.Random) -> Opening:
    line = [*islice(random_moves(start, chance), plies)]
    return Opening(tuple(name for name, _ in line), line[-1][1] if line else start)


# Playing the games.


class _Entrant(NamedTuple):
    name: str
    agent: Agent


@restarting_for_chance
def match(
    game: Game,
    first: str | Agent,
    second: str | Agent,
    *,
    games: int = 100,
    seed: int = 0,
    opening_plies: int | None = None,
    max_plies: int | None = None,
    position: PositionLike = None,
    moves: MovesLike = (),
    progress: bool = True,
) -> Match:
    """Play an even number of ``games`` between two agents, as ``solver.agent`` describes them.

    Each pair of games starts with ``opening_plies`` random moves: by default, the fewest that
    give every pair its own opening. A game is drawn once the agents have made ``max_plies`` moves.
    With chance the default is no opening, and a pair shares its dice, whose rolls count as plies.

    >>> from solver import load
    >>> match(load("tictactoe"), "perfect", "random", games=10, opening_plies=0).losses
    0
    """
    start = read_position(game, position, moves=moves)
    has_dice = has_chance(game)
    if start.is_over:
        raise InputError(f"a match cannot start from {quoted(start)}: the game is over")
    if has_dice and any(_never_moves(player, start) for player in (FIRST, SECOND)):
        raise InputError(f"a match needs two players, and {game.name} has fewer; use grade")
    games = whole_number(games, "games", 2, MAX_GAMES)
    seed = whole_number(seed, "seed", 0, MAX_SEED)
    if games % 2:
        raise InputError(f"games are played in pairs, so give an even number, not {games}")
    if opening_plies is not None:
        opening_plies = whole_number(opening_plies, "opening plies", 0, MAX_OPENING_PLIES)
    max_plies = game.max_plies if max_plies is None else max_plies
    max_plies = whole_number(max_plies, "max plies", 1, PLIES_LIMIT)

    chance = random.Random(seed)
    entrants = [
        _Entrant(_name(spec), agent(game, spec, seed=chance.randint(0, MAX_SEED)))
        for spec in (first, second)
    ]
    draw = _roll_openings if has_dice else _draw_openings
    openings = draw(start, games // 2, opening_plies, chance)
    if not openings:
        raise InputError(
            f"{_MAX_MISSES} random games of {game.name} were all over within {opening_plies} plies;"
            " give fewer opening plies"
        )
    pairs = ((opening, chance.randint(0, MAX_SEED)) for opening in cycle(openings))
    schedule = ((*pair, side) for pair in pairs for side in (FIRST, SECOND))
    records: list[GameRecord] = []
    bar = tqdm(
        range(1, games + 1), unit=" games", leave=False, delay=0.5, disable=not shows_bars(progress)
    )
    with bar:
        for number, (opening, dice, side) in zip(bar, schedule, strict=False):
            rolls = random.Random(dice) if has_dice else None
            records.append(_play(entrants, opening, rolls, side, max_plies, number))
    return Match(
        position=start,
        first=entrants[0].name,
        second=entrants[1].name,
        seed=seed,
        opening_plies=len(openings[0].moves),
        records=tuple(records),
        _has_dice=has_dice,
    )


def _never_moves(player: int, start: Position) -> bool:
    """Whether that is certain, both from the match's start and from the game's."""
    states = start.state, start.game.initial
    return all(is_ever_to_move(start.game, player, state) is False for state in states)


def _name(spec: str | Agent) -> str:
    return spec.strip() if isinstance(spec, str) else getattr(spec, "__name__", type(spec).__name__)


def _play(
    entrants: Sequence[_Entrant],
    opening: Opening,
    dice: random.Random | None,
    side: int,
    max_plies: int,
    number: int,
) -> GameRecord:
    """One game, in which the first of the entrants is the player ``side``."""
    position = opening.position
    moves: list[str] = []
    for entrant in entrants:
        forget(entrant.agent)
    while len(moves) < max_plies and not position.is_over:
        if position.player == CHANCE:
            if dice is None:
                raise ChanceFound.of(position.game)
            moves.append(roll(position, dice))
        else:
            moves.append(_move_of(entrants[position.player != side], position, number))
        position = position.play(moves[-1])
    score = position.score or 0
    return GameRecord(
        side=side,
        moves=(*opening.moves, *moves),
        margin=in_points(position.game, score if side == FIRST else -score),
        finished=position.is_over,
    )


def _move_of(mover: _Entrant, position: Position, number: int) -> str:
    try:
        return ask(mover.agent, position)
    except InputError as error:
        where = f"in game {number}, at {str(position)!r}"
        raise InputError(f"the agent {quoted(mover.name)} failed {where}: {error}") from error
