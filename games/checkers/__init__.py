"""English checkers, also called English draughts or American checkers."""

from games.base.contract import Game, Repetition
from games.checkers import hooks, notation, rules
from games.checkers.placements import placements


def checkers() -> Game:
    """Checkers on 8 by 8, with forced jumps and kings that move one square. Black moves first."""
    return Game(
        name="checkers",
        initial=notation.parse(notation.START),
        player=rules.player,
        moves=rules.moves,
        play=rules.play,
        score=rules.score,
        max_moves=rules.MOVES_LIMIT,
        repetition=Repetition(reversible=rules.clock),
        is_drawn=rules.is_drawn,
        counters=1,
        priority=hooks.priority,
        is_forced=hooks.is_forced,
        heuristics={"material": hooks.make_material(), "pieces": hooks.pieces},
        weighted={"material": hooks.make_material},
        notation=notation.NOTATION,
        position_bound=sum(placements()[1:]),
    )
