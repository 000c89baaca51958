"""What the tools share for games with chance: a compiled roll, and a look at how play can go."""

import random
from collections.abc import Iterator

from games.base.contract import FIRST, SECOND, Game
from games.base.position import Position, read_position
from solver.core.nodes import is_chance, total_weight, weight
from solver.core.workspace import Node, Workspace
from solver.jit.intrinsics import multiply_high

_SCOUTING_MOVES = 5000


def random_slot(work: Workspace, node: Node, count: int, luck: int) -> int:
    """The move that a random word picks: by weight for chance, and evenly for a player."""
    if not is_chance(node):
        return multiply_high(luck, count)
    rest = multiply_high(luck, total_weight(work, node, count))
    for slot in range(count - 1):
        rest -= weight(work, node, slot)
        if rest < 0:
            return slot
    return count - 1


def is_seen_to_cycle(start: Position) -> bool:
    """Whether a position comes round again in some random game."""
    return any(len({each.state.tobytes() for each in line}) < len(line) for line in _scout(start))


def has_two_players(game: Game) -> bool:
    """Whether each player has a move in some random game."""
    unseen = {FIRST, SECOND}
    for line in _scout(read_position(game)):
        unseen -= {each.player for each in line if not each.is_over}
        if not unseen:
            return True
    return False


def _scout(start: Position) -> Iterator[list[Position]]:
    """The positions of some random games. Weights are ignored, so that rare outcomes show too."""
    chance, played = random.Random(0), 0
    while played < _SCOUTING_MOVES:
        line = [start]
        while not line[-1].is_over and len(line) <= start.game.max_plies:
            line.append(line[-1].after(chance.choice([*line[-1].moves.values()])))
        played += len(line)
        yield line
