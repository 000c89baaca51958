"""Working out an endgame entry from its children's, with the game's own rules."""

from collections.abc import Callable

from games.base.contract import FIRST, SCORE_LIMIT, Endgames, Game, MoveList, State
from solver.core import rules
from solver.core.layers import look_up
from solver.jit.records import Words

Derive = Callable[[Words, State, State, MoveList], int]
"""A position's margin, given the layers described, the position, and room for a child and moves."""


def make_derive(game: Game, endgames: Endgames) -> Derive:
    level_of, index_of, banked = endgames.level, endgames.index, game.banked or rules.banked
    player, list_moves, play, score = game.player, game.moves, game.play, game.score

    def derive(layers: Words, state: State, child: State, moves: MoveList) -> int:
        count, best = list_moves(state, moves), -SCORE_LIMIT
        if count == 0:
            best = score(state) if player(state) == FIRST else -score(state)
        for slot in range(count):
            for cell in range(state.size):
                child.flat[cell] = state.flat[cell]
            play(child, moves[slot])
            value = look_up(layers, level_of(child), index_of(child)) + banked(child)
            best = max(best, value if player(child) == player(state) else -value)
        return best - banked(state)

    return derive
