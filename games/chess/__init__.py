"""Chess in full."""

from collections.abc import Callable

from games.base.contract import Game, Heuristic, Notation, Repetition
from games.chess import algebraic, drawing, fen, generator, heuristics, hooks, notation, rules
from games.chess.algebraic import san

__all__ = ["chess", "san"]

# John Tromp's upper bound on the legal positions, from his Chess Position Ranking.
_POSITION_BOUND = 8726713169886222032347729969256422370854716254


def chess() -> Game:
    """Chess, in which threefold repetition and fifty moves are draws without a claim."""
    weighted: dict[str, Callable[..., Heuristic]] = {
        "positional": heuristics.make_positional,
        "material": heuristics.make_material,
    }
    return Game(
        name="chess",
        initial=fen.read_fen(fen.START),
        player=rules.player,
        moves=generator.moves,
        play=rules.play,
        score=rules.score,
        max_moves=generator.MOVES_LIMIT,
        max_plies=1024,
        repetition=Repetition(reversible=rules.clock),
        is_drawn=rules.is_drawn,
        counters=2,
        bounds=hooks.bounds,
        priority=hooks.priority,
        has_move=hooks.has_move,
        is_noisy=hooks.is_noisy,
        is_forced=rules.is_check,
        heuristics={name: make() for name, make in weighted.items()},
        weighted=weighted,
        notation=Notation(
            parse=drawing.read_fen_or_drawing,
            format=fen.write_fen,
            draw=drawing.draw,
            board=drawing.board,
            look="chequered",
            move_name=notation.uci,
            read_move=algebraic.read_move,
            players=notation.PLAYERS,
        ),
        position_bound=_POSITION_BOUND,
    )
