"""``solver.match``: two agents play each random opening twice, once from each side."""

import random
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from tqdm import tqdm

from games.base.contract import FIRST, PLIES_LIMIT, SECOND, Game, in_points
from games.base.errors import InputError
from games.base.position import MovesLike, PositionLike, read_position
from games.base.text import quoted, whole_number
from solver.tools.agents import MAX_SEED, Agent, agent, ask, forget
from solver.tools.matches.openings import MAX_OPENING_PLIES, Opening, draw_openings
from solver.tools.matches.results import Match, Record

MAX_GAMES = 100_000


class _Entrant(NamedTuple):
    name: str
    agent: Agent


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

    >>> from solver import load
    >>> match(load("tictactoe"), "perfect", "random", games=10, opening_plies=0).losses
    0
    """
    start = read_position(game, position, moves=moves)
    if start.is_over:
        raise InputError(f"a match cannot start from {quoted(start)}: the game is over")
    games, seed = (
        whole_number(games, "games", 2, MAX_GAMES),
        whole_number(seed, "seed", 0, MAX_SEED),
    )
    if games % 2:
        raise InputError(f"games are played in pairs, so give an even number, not {games}")
    if opening_plies is not None:
        opening_plies = whole_number(opening_plies, "opening plies", 0, MAX_OPENING_PLIES)
    longest = game.max_plies if max_plies is None else max_plies
    longest = whole_number(longest, "max plies", 1, PLIES_LIMIT)

    chance = random.Random(seed)
    entrants = [
        _Entrant(_name(spec), agent(game, spec, seed=chance.randint(0, MAX_SEED)))
        for spec in (first, second)
    ]
    openings = draw_openings(start, games // 2, opening_plies, chance)
    fixtures = cycle((opening, side) for opening in openings for side in (FIRST, SECOND))
    records: list[Record] = []
    hidden = None if progress else True  # With None, the bar shows only on a terminal.
    with tqdm(total=games, unit=" games", leave=False, delay=0.5, disable=hidden) as bar:
        for number, (opening, side) in enumerate(islice(fixtures, games), start=1):
            records.append(_play(entrants, opening, side, longest, number))
            bar.update()
    return Match(
        position=start,
        first=entrants[0].name,
        second=entrants[1].name,
        seed=seed,
        opening_plies=len(openings[0].moves),
        records=tuple(records),
    )


def _name(spec: str | Agent) -> str:
    return spec.strip() if isinstance(spec, str) else getattr(spec, "__name__", type(spec).__name__)


def _play(
    entrants: Sequence[_Entrant], opening: Opening, side: int, longest: int, number: int
) -> Record:
    """One game, in which the first of the entrants is the player ``side``."""
    position = opening.position
    moves: list[str] = []
    for entrant in entrants:
        forget(entrant.agent)
    while len(moves) < longest and not position.is_over:
        mover = entrants[position.player != side]
        try:
            moves.append(ask(mover.agent, position))
        except InputError as error:
            where = f"in game {number}, at {str(position)!r}"
            raise InputError(f"the agent {quoted(mover.name)} failed {where}: {error}") from error
        position = position.play(moves[-1])
    score = position.score or 0
    return Record(
        side=side,
        moves=(*opening.moves, *moves),
        margin=in_points(position.game, score if side == FIRST else -score),
        finished=position.is_over,
    )
